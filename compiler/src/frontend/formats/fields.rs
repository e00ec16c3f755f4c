//! The fields of a description, with those that it takes from another through `like`.

use super::Result;
use crate::base::{Allowance, Code, Interrupt, Limits, PlacedValue};
use crate::frontend::regular::{Dfa, Regex, RegexDialect};
use sgc_spec::fields::{expected, field, refuse_unknown_fields, string};
use sgc_spec::json::Value;

pub(super) struct Fields<'d> {
    /// The description, and then each built-in one that the one before is like.
    layers: Vec<Value<'d>>,
}

impl<'d> Fields<'d> {
    /// `description` is an object, or the name of a member of `built_in`.
    pub fn new(description: Value<'d>, built_in: Value<'d>) -> Result<Self> {
        let mut layers = Vec::new();
        let mut next = Some(description);
        while let Some(mut layer) = next {
            if let Some(name) = layer.as_str() {
                layer = built_in.get(name).ok_or_else(|| {
                    let names: Vec<_> = built_in.members().map(|(name, _)| name).collect();
                    let message = format!("nothing that is built in is called `{name}`");
                    let error = layer.diagnostic(Code::UnsupportedConstruct, message);
                    error.with_help(format!("the names are {}", names.join(", ")))
                })?;
            } else if !layer.is_object() {
                return Err(expected(layer, "a name or a description").into());
            }
            layers.push(layer);
            next = field(layer, "like");
        }
        Ok(Self { layers })
    }

    /// The description itself, which takes the blame for a field that is missing.
    pub fn own(&self) -> Value<'d> {
        self.layers[0]
    }

    pub fn refuse_others_than(&self, known: &[&str]) -> Result<()> {
        for &layer in &self.layers {
            refuse_unknown_fields(layer, known)?;
        }
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<Value<'d>> {
        self.layers.iter().find_map(|&layer| field(layer, key))
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        let Some(value) = self.get(key) else { return Ok(default) };
        Ok(value.as_bool().ok_or_else(|| expected(value, "true or false"))?)
    }

    /// The items of a field that is a list, or else its one value.
    pub fn each(&self, key: &str) -> Option<Vec<Value<'d>>> {
        let value = self.get(key)?;
        Some(if value.is_array() { value.children().collect() } else { vec![value] })
    }

    /// The texts of a field, none of which may be blank.
    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        for value in self.each(key).unwrap_or_default() {
            let text = string(value)?;
            if text.is_empty() {
                return Err(expected(value, "a text that is not empty").into());
            }
            texts.push(text.into());
        }
        Ok(texts)
    }
}

/// Which texts a regular expression stands for.
#[derive(Clone, Copy)]
pub(super) enum Matching {
    Whole,
    Anywhere,
}

/// The automaton of a field that holds a regular expression.
pub(super) fn regex(value: Value<'_>, matching: Matching) -> Result<Dfa> {
    let (limits, interrupt) = (Limits::default(), Interrupt::default());
    let allowance = Allowance::new(&limits, &interrupt);
    let regex = Regex::parse(string(value)?, RegexDialect::Ecma, allowance);
    let dfa = regex.and_then(|regex| match matching {
        Matching::Whole => regex.whole(allowance),
        Matching::Anywhere => regex.search(allowance),
    });
    dfa.map_err(|error| error.at(value.span()))
}
