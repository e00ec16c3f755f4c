//! Checks that a keyword's value has the shape that its draft asks for.
//!
//! This does the job of validating against a meta-schema, but takes one pass and gives a fault its
//! exact place.

use super::{Draft, Keyword, Shape, TYPE_NAMES};
use crate::fields::field;
use crate::json::{Value, ValueKind, canonical, quote};
use crate::{Code, Fault};
use std::collections::BTreeSet;

/// The characters of a wrong value that a message quotes, so that it stays on one line.
const MAX_QUOTED: usize = 60;
/// The Jaro-Winkler similarity, out of 1, above which a word is taken for a misspelt type.
const MISSPELT_SIMILARITY: f64 = 0.8;

/// A value that its draft forbids, but that common generators write and whose meaning is plain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Oddity {
    /// It stands for a keyword that is not there, as `null` does in Go and `[]` in PHP.
    Unset,
    /// It is an exclusive bound as another draft writes one.
    OtherDraft,
}

impl Keyword {
    /// What is odd about `value`, which then needs no [check](Self::check).
    pub fn oddity(&self, value: Value<'_>, draft: Draft) -> Option<Oddity> {
        let has_sibling = |name| value.parent().is_some_and(|schema| field(schema, name).is_some());
        let is_empty = |is_container: bool| is_container && value.children().len() == 0;
        let is_unset = match self.shape {
            // YAML reads the name of the type `null` as the value.
            Shape::Any | Shape::Types => false,
            // It takes a reference with no quotes for a comment.
            _ if self.name.ends_with("ref") || self.name.ends_with("Ref") => false,
            _ if *value.kind() == ValueKind::Null => true,
            Shape::SchemaMap | Shape::Dependencies | Shape::NamesMap => is_empty(value.is_array()),
            Shape::Items => is_empty(value.is_array()) && !has_sibling("additionalItems"),
            Shape::Names => {
                is_empty(value.is_object() || (value.is_array() && draft == Draft::Four))
            }
            _ => false,
        };
        let is_of_other_draft = self.shape == Shape::Exclusive
            && match draft {
                Draft::Unstated => false,
                Draft::Four => value.as_number().is_some(),
                _ => value
                    .as_bool()
                    .is_some_and(|is_on| !is_on || has_sibling(self.inclusive_bound())),
            };
        is_unset.then_some(Oddity::Unset).or(is_of_other_draft.then_some(Oddity::OtherDraft))
    }

    /// The keyword that an exclusive one qualifies in draft 4.
    fn inclusive_bound(&self) -> &'static str {
        if self.name == "exclusiveMinimum" { "minimum" } else { "maximum" }
    }

    /// Checks the shape of `value`, but not of the subschemas in it.
    pub fn check(&self, value: Value<'_>, draft: Draft) -> Result<(), Fault> {
        let number = value.as_number();
        let is_filled = value.children().len() > 0;
        let is_bool = value.as_bool().is_some();
        let require = |fits: bool, expected: &str| {
            if fits { Ok(()) } else { Err(self.mismatch(value, expected)) }
        };
        match self.shape {
            Shape::Items if value.is_array() => {
                require(draft != Draft::Twenty, "one schema")?;
                require(is_filled, "a schema or a non-empty array of them")
            }
            Shape::Schema | Shape::Additional | Shape::Items | Shape::Any => Ok(()),
            Shape::Schemas => {
                require(value.is_array() && is_filled, "a non-empty array of schemas")
            }
            Shape::SchemaMap => require(value.is_object(), "an object of schemas"),
            Shape::Dependencies | Shape::NamesMap => {
                for (_, member) in value.members() {
                    if member.is_array() || self.shape == Shape::NamesMap {
                        self.check_names(member, draft)?;
                    }
                }
                require(value.is_object(), "an object")
            }
            Shape::Names => self.check_names(value, draft),
            Shape::Types => self.check_types(value),
            Shape::Enum if draft == Draft::Four && value.is_array() => {
                self.check_distinct(value)?;
                require(is_filled, "a non-empty array in draft 4")
            }
            Shape::Enum | Shape::List => require(value.is_array(), "an array"),
            Shape::Count => {
                let count = number.and_then(|number| number.to_count());
                require(count.is_some(), "a non-negative integer")
            }
            Shape::Exclusive if is_bool && draft == Draft::Unstated => Ok(()),
            Shape::Exclusive if draft == Draft::Four => {
                let bound = self.inclusive_bound();
                let has_bound = value.parent().is_some_and(|schema| schema.get(bound).is_some());
                require(is_bool && has_bound, "a boolean beside its bound in draft 4")
            }
            Shape::Number | Shape::Exclusive => require(number.is_some(), "a number"),
            Shape::Positive => {
                require(number.is_some_and(|number| *number > 0.into()), "a number above zero")
            }
            Shape::Text => require(value.as_str().is_some(), "a string"),
            Shape::Flag => require(is_bool, "true or false"),
        }
    }

    fn mismatch(&self, value: Value<'_>, expected: &str) -> Fault {
        let found = if value.children().len() == 0 {
            value.to_string().chars().take(MAX_QUOTED).collect()
        } else {
            value.describe().to_owned()
        };
        let message = format!("`{}` takes {expected}, not {found}", self.name);
        let fault = value.fault(Code::InvalidSchema, message);
        let help = match self.shape {
            Shape::Names if value.as_bool().is_some() => {
                "list the key in the `required` array of the object that holds it"
            }
            Shape::Exclusive if value.as_bool().is_some() => {
                "a boolean goes beside its bound in draft 4; later drafts take the bound itself"
            }
            Shape::Items if value.is_array() => "a tuple is written `prefixItems`",
            _ => return fault,
        };
        fault.with_help(help)
    }

    fn check_names(&self, list: Value<'_>, draft: Draft) -> Result<(), Fault> {
        if !list.is_array() {
            return Err(self.mismatch(list, "an array of keys"));
        }
        if draft == Draft::Four && list.children().len() == 0 {
            return Err(self.mismatch(list, "at least one key in draft 4").with_help("remove it"));
        }
        if let Some(name) = list.children().find(|name| name.as_str().is_none()) {
            return Err(self.mismatch(name, "keys as strings"));
        }
        self.check_distinct(list)
    }

    fn check_types(&self, value: Value<'_>) -> Result<(), Fault> {
        let is_list = value.is_array() && value.children().len() > 0;
        let names = if is_list { value.children().collect() } else { vec![value] };
        for name in names {
            if name.as_str().is_some_and(|name| TYPE_NAMES.contains(&name)) {
                continue;
            }
            let help = match meant_type(name) {
                Some(meant) => format!("did you mean {}?", quote(meant)),
                None => format!("the types are {}", TYPE_NAMES.join(", ")),
            };
            return Err(self.mismatch(name, "the name of a JSON type").with_help(help));
        }
        self.check_distinct(value)
    }

    fn check_distinct(&self, list: Value<'_>) -> Result<(), Fault> {
        let mut seen = BTreeSet::new();
        for item in list.children() {
            if !seen.insert(canonical(item)) {
                let message = format!("`{}` lists {item} twice", self.name);
                let fault = item.fault(Code::InvalidSchema, message);
                return Err(fault.with_help("remove one of the two"));
            }
        }
        Ok(())
    }
}

/// The type that was probably meant by a value that names none.
fn meant_type(written: Value<'_>) -> Option<&'static str> {
    let Some(name) = written.as_str() else {
        // YAML reads an unquoted `null` as the value.
        return (written.children().len() == 0).then_some("null");
    };
    match name.to_lowercase().as_str() {
        "float" | "double" => Some("number"),
        "list" | "tuple" => Some("array"),
        "dict" | "map" => Some("object"),
        name => {
            let is_near = |known: &&str| strsim::jaro_winkler(known, name) > MISSPELT_SIMILARITY;
            TYPE_NAMES.into_iter().find(is_near)
        }
    }
}

/// Checks that `value` is of a type that a schema can have.
pub fn check_schema(value: Value<'_>, draft: Draft) -> Result<(), Fault> {
    let takes_booleans = draft != Draft::Four;
    if value.is_object() || (takes_booleans && value.as_bool().is_some()) {
        return Ok(());
    }
    let expected = if takes_booleans { "an object or a boolean" } else { "an object in draft 4" };
    let subject = match value.key() {
        Some(key) => format!("the schema for `{key}`"),
        None => "a schema".to_owned(),
    };
    let message = format!("{subject} must be {expected}, not {}", value.describe());
    let fault = value.fault(Code::InvalidSchema, message);
    if let Some(name) = value.as_str().filter(|name| TYPE_NAMES.contains(name)) {
        return Err(fault.with_help(format!("write {{\"type\": \"{name}\"}}")));
    }
    if value.key() == Some("required") && value.is_array() {
        return Err(fault.with_help("`required` goes beside `properties`, not inside it"));
    }
    Err(fault)
}
