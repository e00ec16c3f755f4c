//! The choices that shape a compiled grammar, and their names in flags, manifests and records.

use crate::{Diagnostic, Limits};
use std::fmt;
use std::str::FromStr;

/// What an option's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    /// `true` or `false`.
    Switch,
    /// A whole number.
    Number,
    /// A string.
    Text,
}

/// The names that [`Options::set`] takes.
pub const OPTIONS: &[(&str, OptionKind)] = &[
    ("whitespace", OptionKind::Text),
    ("closed-objects", OptionKind::Switch),
    ("lenient", OptionKind::Switch),
    ("leading-space", OptionKind::Switch),
    ("deny-fallback", OptionKind::Switch),
    ("reasoning-end", OptionKind::Text),
    ("max-nesting", OptionKind::Number),
    ("max-pattern-states", OptionKind::Number),
    ("max-schema-steps", OptionKind::Number),
    ("max-states", OptionKind::Number),
    ("max-table-steps", OptionKind::Number),
];

/// The whitespace that JSON output may hold between its parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Whitespace {
    /// None.
    Compact,
    /// Exactly `", "` and `": "`.
    Spaced,
    /// In each gap nothing, one space, or one line break and up to 64 spaces or tabs.
    #[default]
    Flexible,
    /// Whatever JSON allows. Models can loop on it.
    Any,
}

/// How to compile. Start from `Options::default()` and set fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The whitespace allowed in JSON.
    pub whitespace: Whitespace,
    /// Forbid the keys that an object's schema does not declare.
    pub closed_objects: bool,
    /// Leave out, with a warning and a record in the artifact, what cannot be enforced.
    pub lenient: bool,
    /// Allow one space before the text, as SentencePiece models write.
    pub leading_space: bool,
    /// Fail if some masks would have to be computed while decoding.
    pub deny_fallback: bool,
    /// Allow free text up to this closing tag, such as `</think>`, before the grammar applies.
    pub reasoning_end: Option<String>,
    /// The bounds on a compile's work.
    pub limits: Limits,
}

impl Whitespace {
    /// Every mode.
    pub const ALL: &[Self] = &[Self::Compact, Self::Spaced, Self::Flexible, Self::Any];

    /// The name that `--whitespace` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compact => "compact",
            Self::Spaced => "spaced",
            Self::Flexible => "flexible",
            Self::Any => "any",
        }
    }
}

impl fmt::Display for Whitespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Whitespace {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        Self::ALL.iter().copied().find(|mode| mode.name() == name).ok_or_else(|| {
            Diagnostic::new("invalid-option", format!("`{name}` is not a whitespace mode"))
                .with_help("use compact, spaced, flexible or any")
        })
    }
}

impl Options {
    /// The names and values that an artifact records. An option at its default is left out, but
    /// for `whitespace`, so old records stay valid when a new option comes.
    pub(crate) fn record(&self) -> Vec<(String, String)> {
        // The record is part of the cache key. With no `..`, a new option cannot be left out of it.
        let Self {
            whitespace,
            closed_objects,
            lenient,
            leading_space,
            deny_fallback,
            reasoning_end,
            limits: Limits { nesting, pattern_states, schema_steps, states, table_steps },
        } = self;
        fn changed<T: PartialEq + ToString>(value: &T, default: T) -> Option<String> {
            (*value != default).then(|| value.to_string())
        }
        let default = Limits::default();
        let values = [
            ("whitespace", Some(whitespace.name().into())),
            ("closed-objects", changed(closed_objects, false)),
            ("lenient", changed(lenient, false)),
            ("leading-space", changed(leading_space, false)),
            ("deny-fallback", changed(deny_fallback, false)),
            ("reasoning-end", reasoning_end.clone()),
            ("max-nesting", changed(nesting, default.nesting)),
            ("max-pattern-states", changed(pattern_states, default.pattern_states)),
            ("max-schema-steps", changed(schema_steps, default.schema_steps)),
            ("max-states", changed(states, default.states)),
            ("max-table-steps", changed(table_steps, default.table_steps)),
        ];
        values.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
    }

    /// Sets the option whose flag is `--name`. A switch takes `true` or `false`.
    ///
    /// ```
    /// let mut options = sgc_compiler::Options::default();
    /// options.set("closed-objects", "true")?;
    /// assert!(options.closed_objects);
    /// # Ok::<(), sgc_compiler::Diagnostic>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Diagnostic> {
        fn parse<T: FromStr>(name: &str, value: &str, kind: &str) -> Result<T, Diagnostic> {
            let message = || format!("`{name}` takes {kind}, not `{value}`");
            value.parse().map_err(|_| Diagnostic::new("invalid-option", message()))
        }
        let switch = || parse(name, value, "true or false");
        let number = || parse(name, value, "a whole number");
        match name {
            "whitespace" => self.whitespace = value.parse()?,
            "closed-objects" => self.closed_objects = switch()?,
            "lenient" => self.lenient = switch()?,
            "leading-space" => self.leading_space = switch()?,
            "deny-fallback" => self.deny_fallback = switch()?,
            "reasoning-end" => self.reasoning_end = Some(value.into()),
            "max-nesting" => self.limits.nesting = number()?,
            "max-pattern-states" => self.limits.pattern_states = number()?,
            "max-schema-steps" => self.limits.schema_steps = parse(name, value, "a whole number")?,
            "max-states" => self.limits.states = number()?,
            "max-table-steps" => self.limits.table_steps = parse(name, value, "a whole number")?,
            _ => {
                return Err(Diagnostic::new(
                    "invalid-option",
                    format!("`{name}` is not an option"),
                ));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Options {
    /// Such as `whitespace=compact lenient=true`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.record().into_iter().map(|(name, value)| {
            let is_plain = value.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"');
            format!("{name}={}", if is_plain { value } else { format!("{value:?}") })
        });
        f.write_str(&words.collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_survive_their_record() {
        let changed = Options {
            whitespace: Whitespace::Any,
            closed_objects: true,
            lenient: true,
            leading_space: true,
            deny_fallback: true,
            reasoning_end: Some("a lenient=true".into()),
            limits: Limits {
                nesting: 1,
                pattern_states: 2,
                schema_steps: 5,
                states: 3,
                table_steps: 4,
            },
        };
        let mut options = Options::default();
        changed.record().iter().for_each(|(name, value)| options.set(name, value).unwrap());
        assert_eq!(options, changed);
        assert!(changed.record().iter().map(|(name, _)| name).eq(OPTIONS.iter().map(|o| o.0)));
        assert!(changed.to_string().contains(r#" reasoning-end="a lenient=true" "#));
        assert_eq!(options.set("lenient", "no").unwrap_err().code(), "invalid-option");
    }
}
