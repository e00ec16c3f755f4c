//! Warns of an optional property that no value fits. The grammar just leaves it out.

use super::Schema;
use super::location::SchemaLocation;
use crate::base::{Code, Diagnostic, PlacedValue};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use sgc_spec::json::{Value, ValueKind, quote};

impl<'d> Schema<'d> {
    /// This only advises, so it stops without an error if the steps run out.
    pub fn empty_properties(&self, algebra: &mut Algebra<'_>) -> Vec<Diagnostic> {
        let declared =
            self.term_origins.iter().filter_map(|it| it.location.value.get("properties"));
        // A key that some schema forbids outright is meant to be left out.
        let forbidden =
            declared.flat_map(Value::members).filter(|(_, schema)| forbids_all(*schema));
        let mut settled: FxHashSet<String> = forbidden.map(|(key, _)| key.into()).collect();
        let mut warnings = Vec::new();
        for origin in &self.term_origins {
            let schema = origin.location.value;
            if ["properties", "allOf"].iter().all(|name| schema.get(name).is_none()) {
                continue;
            }
            let Ok(keys) = empty_keys(algebra, origin.term) else { break };
            for key in keys.into_iter().filter(|key| settled.insert(key.clone())) {
                warnings.push(self.empty_property(origin.location, &key));
            }
        }
        warnings
    }

    fn empty_property(&self, object: SchemaLocation<'d>, key: &str) -> Diagnostic {
        let property = object.value.get("properties").and_then(|properties| properties.get(key));
        let place = property.unwrap_or(object.value);
        let message = format!(
            "the optional property {} can never be written: no value fits all that applies to it",
            quote(key)
        );
        let warning =
            self.resources.in_file(object, place.diagnostic(Code::EmptyProperty, message));
        warning.with_help("look for keywords that conflict; `false` forbids a key on purpose")
    }
}

fn forbids_all(schema: Value<'_>) -> bool {
    let allows_all =
        |it: Value<'_>| it.as_bool() == Some(true) || (it.is_object() && it.children().len() == 0);
    schema.as_bool() == Some(false) || schema.get("not").is_some_and(allows_all)
}

/// The optional keys of `object` whose values conflict, whatever conditions it has.
fn empty_keys(algebra: &mut Algebra<'_>, object: Term) -> Result<Vec<String>> {
    let formula = algebra.project(object, Type::Object)?;
    let mut declared = IndexMap::<_, Vec<Term>>::new();
    let mut required = FxHashSet::default();
    let mut classes = Vec::new();
    for part in algebra.conjuncts(formula).into_iter().filter(|part| part.is_positive()) {
        match &*algebra.node(part) {
            TermKind::Member(key, values) => declared.entry(key.clone()).or_default().push(*values),
            TermKind::Has(key) => _ = required.insert(key.clone()),
            &TermKind::Members { keys, values } => classes.push((keys, values)),
            _ => {}
        }
    }
    let mut empty = Vec::new();
    for (key, mut parts) in declared.into_iter().filter(|(key, _)| !required.contains(key)) {
        algebra.spend(1 + classes.len())?;
        for &(keys, values) in &classes {
            if algebra.contains_scalar(keys, &ValueKind::String((*key).into()))? == Some(true) {
                parts.push(values);
            }
        }
        let values = algebra.and(&parts);
        if !algebra.inhabited(values)? {
            empty.push(key.to_string());
        }
    }
    Ok(empty)
}
