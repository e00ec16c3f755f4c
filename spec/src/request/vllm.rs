//! vLLM's `structured_outputs`: one constraint, and options for the JSON in it.

use super::Answer;
use crate::fields::{field, is_on, refuse_unknown_fields};
use crate::json::Value;
use crate::{Code, Fault};

/// The fields that hold the constraint. Exactly one of them is set.
const CONSTRAINTS: &[&str] =
    &["json", "regex", "choice", "grammar", "json_object", "structural_tag"];
/// The fields that may stand beside it.
const OPTIONS: &[&str] = &[
    "disable_any_whitespace",
    "disable_additional_properties",
    "whitespace_pattern",
    "disable_fallback",
];
/// The fields that vLLM's dataclass has for its own use.
const PRIVATE_FIELDS: &[&str] = &["_backend", "_backend_was_auto"];

/// The object under `structured_outputs`.
#[derive(Clone, Copy)]
pub struct VllmSettings<'d> {
    object: Value<'d>,
}

impl<'d> VllmSettings<'d> {
    /// The settings that one level of a request holds, or that it is by itself.
    pub(super) fn at(level: Value<'d>) -> Option<Self> {
        if let Some(object) = field(level, "structured_outputs") {
            return Some(Self { object });
        }
        let is_setting =
            |key| [CONSTRAINTS, OPTIONS, PRIVATE_FIELDS].iter().any(|it| it.contains(&key));
        let has_only_settings = level.members().all(|(key, _)| is_setting(key));
        (has_only_settings && level.children().len() > 0).then_some(Self { object: level })
    }

    pub(super) fn object(self) -> Value<'d> {
        self.object
    }

    pub(super) fn answer(self) -> Result<Answer<'d>, Fault> {
        refuse_unknown_fields(self.object, &[CONSTRAINTS, OPTIONS, PRIVATE_FIELDS].concat())?;
        let fields = CONSTRAINTS.iter().filter_map(|key| field(self.object, key));
        let given: Vec<_> = fields.filter(|value| value.as_bool() != Some(false)).collect();
        let [constraint] = given[..] else {
            let names = CONSTRAINTS.join(", ");
            let message = format!("`structured_outputs` takes exactly one of {names}");
            return Err(self.object.fault(Code::InvalidRequest, message));
        };
        Ok(match constraint.key() {
            Some("json") => Answer::Schema(constraint),
            Some("regex") => Answer::Regex(constraint),
            Some("choice") => Answer::Choice(constraint),
            Some("grammar") => Answer::Grammar(constraint),
            Some("structural_tag") => Answer::Tag(constraint),
            _ => Answer::AnyObject,
        })
    }

    /// Whether any option is on.
    pub(super) fn has_options(self) -> bool {
        self.options().any(|option| option.as_bool() != Some(false))
    }

    /// The options that are set.
    pub fn options(self) -> impl Iterator<Item = Value<'d>> {
        OPTIONS.iter().filter_map(move |key| field(self.object, key))
    }

    /// Whether objects take only the keys that their schemas declare.
    pub fn disables_additional_properties(self) -> Result<bool, Fault> {
        is_on(self.object, "disable_additional_properties")
    }

    /// Whether there is no whitespace.
    pub fn disables_any_whitespace(self) -> Result<bool, Fault> {
        is_on(self.object, "disable_any_whitespace")
    }

    /// The regular expression that each gap has to match.
    pub fn whitespace_pattern(self) -> Option<Value<'d>> {
        field(self.object, "whitespace_pattern")
    }
}

/// Fails on the `guided_*` fields that vLLM has removed, and says what to write instead.
pub(super) fn refuse_removed_fields(level: Value<'_>) -> Result<(), Fault> {
    let removed = level.members().filter_map(|(key, _)| {
        let name = key.strip_prefix("guided_")?;
        Some((name, field(level, key)?))
    });
    // The field that holds the constraint makes the most useful message.
    let constraint = removed.clone().find(|(name, _)| CONSTRAINTS.contains(name));
    let Some((name, value)) = constraint.or(removed.clone().next()) else { return Ok(()) };
    let help = match name {
        "decoding_backend" => "leave it out, and put the constraint in `structured_outputs`".into(),
        "decoding" => "write `\"structured_outputs\": {...}`".into(),
        _ => format!("write `\"structured_outputs\": {{\"{name}\": ...}}`"),
    };
    let message = format!("vLLM has replaced `guided_{name}` with `structured_outputs`");
    Err(value.fault(Code::RemovedField, message).at(value.key_span()).with_help(help))
}
