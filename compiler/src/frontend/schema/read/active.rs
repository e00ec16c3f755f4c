//! Picks the keywords of a subschema that constrain its values, and warns about those that look as
//! if they were meant to.

use super::location::SchemaLocation;
use super::{Schema, Subschema};
use crate::base::Code;
use sgc_spec::fields::{any_field, field, text_field};
use sgc_spec::json::Value;
use sgc_spec::keywords::{Draft, KEYWORDS, Oddity, is_evident_schema, keyword};

/// A shorter keyword, such as `if` or `type`, is one slip away from too many ordinary words.
const MIN_SUGGESTED_LENGTH: usize = 5;

/// A keyword that constrains under the draft of its schema.
#[derive(Clone, Copy)]
pub(super) struct ActiveKeyword<'d> {
    pub name: &'d str,
    /// The keyword's value, which need not be a schema.
    pub argument: Subschema<'d>,
}

/// The active keywords of one subschema.
pub(super) struct ActiveKeywords<'d> {
    /// The draft that the subschema is read under.
    pub draft: Draft,
    /// In the order written.
    keywords: Vec<ActiveKeyword<'d>>,
}

impl<'d> ActiveKeywords<'d> {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ActiveKeyword<'d>> {
        self.keywords.iter().copied()
    }

    pub fn get(&self, name: &str) -> Option<Subschema<'d>> {
        self.iter().find(|keyword| keyword.name == name).map(|keyword| keyword.argument)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<Value<'d>> {
        self.get(name).map(Subschema::value)
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.value(name).and_then(Value::as_bool) == Some(true)
    }

    /// How many items the keyword `name` lists a schema for, if its value is a list.
    pub fn tuple_length(&self, name: &str) -> Option<usize> {
        self.value(name).filter(|value| value.is_array()).map(|value| value.children().len())
    }

    /// The keys that `properties` declares.
    pub fn property_names(&self) -> impl Iterator<Item = &'d str> {
        self.value("properties").into_iter().flat_map(Value::members).map(|(key, _)| key)
    }
}

impl<'d> Schema<'d> {
    pub(super) fn active_keywords(&mut self, schema: Subschema<'d>) -> ActiveKeywords<'d> {
        let draft = self.resources.of(schema.location).draft;
        let ref_hides_others = draft <= Draft::Seven && field(schema.value(), "$ref").is_some();
        let earlier_warnings = self.warned.len();
        let mut active = Vec::new();
        for (name, value) in schema.value().members() {
            let argument = schema.at(value);
            let Some(known) = keyword(name) else {
                self.warn_if_misspelled(name, argument.location);
                continue;
            };
            if !known.constrains || known.oddity(value, draft) == Some(Oddity::Unset) {
                continue;
            }
            if !known.is_in(draft) {
                let draft = draft.name();
                let message =
                    format!("`{name}` is ignored, because it is not a keyword of {draft}");
                let help = "remove `$schema` to have every keyword apply";
                self.warn_ignored(argument.location, &message, help);
            } else if ref_hides_others && name != "$ref" {
                let message = format!("`{name}` is ignored beside `$ref` in {}", draft.name());
                self.warn_ignored(argument.location, &message, "put the two in an `allOf`");
            } else {
                active.push(ActiveKeyword { name, argument });
            }
        }
        let is_root = schema.location == self.resources.root();
        let says_little = active.iter().all(|keyword| keyword.name == "type");
        if is_root && says_little && self.warned.len() == earlier_warnings {
            self.warn_if_not_a_schema(schema.location, active.is_empty());
        }
        ActiveKeywords { draft, keywords: active }
    }

    fn warn_if_misspelled(&mut self, name: &str, location: SchemaLocation<'d>) {
        if let Some(meant) = intended_keyword(name) {
            let message = format!("`{name}` is ignored, because it is not a keyword");
            self.warn_ignored(location, &message, &format!("did you mean `{meant}`?"));
        }
    }

    /// A root with at most a `type` is likely meant to say more if it holds schemas, or if it
    /// `allows_all` or any object, and has an unknown key.
    fn warn_if_not_a_schema(&mut self, root: SchemaLocation<'d>, allows_all: bool) {
        let unknown = || root.value.members().filter(|(name, _)| keyword(name).is_none());
        let allowed = if allows_all { "any JSON" } else { "any value of its type" };
        let property =
            unknown().find(|(name, value)| !name.starts_with("x-") && is_evident_schema(*value));
        let is_bare_object = text_field(root.value, "type") == Some("object");
        let is_extension = |name: &str| name.starts_with("x-") || matches!(name, "id" | "example");
        let other =
            unknown().find(|(name, _)| allows_all || (is_bare_object && !is_extension(name)));
        if let Some((name, value)) = property.or(other) {
            let message = format!("`{name}` is not a keyword, so this schema allows {allowed}");
            let help = "an object's keys go under `properties`, each with a schema";
            self.warn_ignored(root.at(value), &message, help);
        } else if let Some(map) = any_field(root.value, &["$defs", "definitions"])
            && let Some(first) = map.children().next().filter(|_| allows_all)
        {
            let message = "nothing refers to these definitions, so this schema allows any JSON";
            let help = format!("pick one with a pointer, as in `FILE#{}`", first.pointer());
            self.warn_ignored(root.at(map), message, &help);
        }
    }

    pub(super) fn warn_ignored(&mut self, keyword: SchemaLocation<'d>, message: &str, help: &str) {
        self.warn(keyword, Code::IgnoredKeyword, message, help);
    }

    /// Warns, unless the same has been said of another place.
    pub(super) fn warn(
        &mut self,
        location: SchemaLocation<'d>,
        code: Code,
        message: &str,
        help: &str,
    ) {
        if self.warned.insert(message.to_owned()) {
            let warning = self.resources.diagnostic(location, code, message).with_help(help);
            self.resources.warnings.push(warning);
        }
    }
}

/// The constraining keyword that `name` is one slip away from.
fn intended_keyword(name: &str) -> Option<&'static str> {
    let constraining = KEYWORDS.iter().filter(|keyword| keyword.constrains);
    constraining.map(|keyword| keyword.name).find(|keyword| is_slip_for(name, keyword))
}

/// Whether the two start alike and differ by at most one edit, whatever their case.
fn is_slip_for(name: &str, keyword: &str) -> bool {
    keyword.len() >= MIN_SUGGESTED_LENGTH
        && keyword.len().abs_diff(name.len()) <= 1
        && keyword.as_bytes()[0].eq_ignore_ascii_case(&name.as_bytes()[0])
        && strsim::osa_distance(&keyword.to_lowercase(), &name.to_lowercase()) <= 1
}
