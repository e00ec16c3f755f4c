//! `unevaluatedProperties` and `unevaluatedItems`, rewritten without annotations.
//!
//! Each subschema that applies to the same value evaluates some keys or items, provided that its
//! *condition* holds: that its `anyOf` branch passes, say. So a key must satisfy the keyword unless
//! the condition of a subschema that names it holds, and that is an ordinary term. For example,
//!
//! ```text
//! {"anyOf": [{"properties": {"a": A}}, B], "unevaluatedProperties": false}
//! ```
//!
//! forbids `a` unless the first branch holds, and forbids every key that no branch names.

use super::arrays::items_from;
use super::objects::objects_with_key;
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type, deeper};
use crate::frontend::schema::read::active::{ActiveKeyword, ActiveKeywords};
use crate::frontend::schema::read::location::SchemaLocation;
use crate::frontend::schema::read::{Schema, Subschema};
use sgc_spec::keywords::Draft;
use std::collections::BTreeMap;

/// The steps that each [`SetSelection`] counts for. Their number can double with every set, so the
/// weight is high enough for the limit on steps to stop that early.
const STEPS_PER_SELECTION: usize = 100;
/// The steps that a visit to a subschema counts for. One subschema is visited once for each route
/// to it, and references can make the routes many.
const STEPS_PER_VISIT: usize = 10;

/// What the subschemas of one schema evaluate. Each thing has a list of conditions, and is
/// evaluated if any of them holds.
struct Evaluated<'d> {
    /// Whether this is about objects or arrays.
    kind: Type,
    /// The conditions under which every key or item is evaluated.
    everything: Vec<Term>,
    /// The keys of `properties`.
    names: BTreeMap<&'d str, Vec<Term>>,
    /// The key sets of `patternProperties`, or the item sets of `contains`.
    sets: BTreeMap<Term, Vec<Term>>,
    /// The lengths of tuples.
    prefixes: BTreeMap<usize, Vec<Term>>,
    /// The subschemas on the way to the one being visited.
    path: Vec<SchemaLocation<'d>>,
}

/// A subschema that applies to the same value as its parent, if `condition` holds.
struct ConditionalSchema<'d> {
    schema: Subschema<'d>,
    condition: Term,
}

/// Some of the [sets](Evaluated::sets), taken to be evaluated together. Sets may overlap, so they
/// cannot be treated one at a time as names can.
struct SetSelection {
    /// Holds if each of the sets is evaluated.
    condition: Term,
    union: Term,
}

/// An `unevaluatedProperties` keyword.
#[derive(Clone, Copy)]
struct UnevaluatedProperties<'d> {
    keyword: Subschema<'d>,
    /// The values that it allows.
    values: Term,
}

impl<'d> Schema<'d> {
    /// Reads the `keyword` of `schema` that constrains the unevaluated parts of values of `kind`.
    pub(super) fn read_unevaluated(
        &mut self,
        algebra: &mut Algebra<'_>,
        kind: Type,
        schema: Subschema<'d>,
        keyword: Subschema<'d>,
    ) -> Result<Term> {
        let values = self.read_subschema(algebra, keyword)?;
        let mut evaluated = Evaluated::new(kind);
        self.collect_evaluated(algebra, schema, Term::TRUE, &mut evaluated)?;
        // The empty prefix is always evaluated.
        evaluated.prefixes.entry(0).or_default().push(Term::TRUE);

        // The keyword holds if any of these does.
        let mut options = evaluated.everything.clone();
        for selection in evaluated.set_selections(algebra)? {
            if kind == Type::Array {
                options.extend(evaluated.array_options(algebra, &selection, values));
            } else {
                let unevaluated = UnevaluatedProperties { keyword, values };
                options.push(self.object_option(algebra, &evaluated, &selection, unevaluated));
            }
        }
        // An `Or` would give each option a key order of its own, which a negated `And` does not.
        let failures: Vec<_> = options.into_iter().map(|option| !option).collect();
        Ok(!algebra.and(&failures))
    }

    /// The sets of `selection` are evaluated, and every member outside them satisfies the keyword
    /// unless it is evaluated by name.
    fn object_option(
        &mut self,
        algebra: &mut Algebra<'_>,
        evaluated: &Evaluated<'d>,
        selection: &SetSelection,
        UnevaluatedProperties { keyword, values }: UnevaluatedProperties<'d>,
    ) -> Term {
        let mut constrain_unless = |algebra: &mut Algebra<'_>, keys: Term, are_evaluated: Term| {
            let keys = algebra.and(&[keys, !selection.union]);
            let members = self.constrain_members(algebra, keys, values, keyword);
            let members = algebra.atom(TermKind::For(Type::Object, members));
            algebra.implies(!are_evaluated, members)
        };
        let mut parts = vec![selection.condition];
        for (condition, names) in evaluated.names_by_condition(algebra) {
            let keys = algebra.names(names);
            parts.push(constrain_unless(algebra, keys, condition));
        }
        let other_keys = !algebra.names(evaluated.names.keys().copied());
        parts.push(constrain_unless(algebra, other_keys, Term::FALSE));
        algebra.and(&parts)
    }

    /// Adds what `schema` and its subschemas evaluate, given that it applies under `condition`.
    fn collect_evaluated(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
        condition: Term,
        evaluated: &mut Evaluated<'d>,
    ) -> Result<()> {
        algebra.spend(STEPS_PER_VISIT + evaluated.path.len())?;
        if !schema.value().is_object() || evaluated.path.contains(&schema.location) {
            return Ok(());
        }
        let schema = self.enter_resource(algebra, schema)?;
        let keywords = self.active_keywords(schema);
        let mut applied = Vec::new();
        for keyword in keywords.iter() {
            self.collect_from_keyword(algebra, keyword, &keywords, condition, evaluated)?;
            applied.extend(self.applied_schemas(algebra, keyword, &keywords, evaluated.kind)?);
        }
        evaluated.path.push(schema.location);
        for inner in applied {
            let condition = algebra.and(&[condition, inner.condition]);
            deeper(|| self.collect_evaluated(algebra, inner.schema, condition, evaluated))?;
        }
        evaluated.path.pop();
        Ok(())
    }

    /// Adds the keys or items that `keyword` itself evaluates.
    fn collect_from_keyword(
        &mut self,
        algebra: &mut Algebra<'_>,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
        condition: Term,
        evaluated: &mut Evaluated<'d>,
    ) -> Result<()> {
        let ActiveKeyword { name, argument } = keyword;
        match (name, evaluated.kind) {
            ("properties", Type::Object) => {
                for key in siblings.property_names() {
                    evaluated.names.entry(key).or_default().push(condition);
                }
            }
            ("patternProperties", Type::Object) => {
                for keys in self.read_key_patterns(algebra, siblings)? {
                    evaluated.sets.entry(keys).or_default().push(condition);
                }
            }
            ("contains", Type::Array) if siblings.draft >= Draft::Twenty => {
                let items = self.read_subschema(algebra, argument)?;
                evaluated.sets.entry(items).or_default().push(condition);
            }
            ("prefixItems" | "items", Type::Array) if argument.value().is_array() => {
                let length = argument.value().children().len();
                evaluated.prefixes.entry(length).or_default().push(condition);
            }
            ("additionalItems", _) if siblings.tuple_length("items").is_none() => {}
            // This is the keyword that is being read.
            ("unevaluatedProperties" | "unevaluatedItems", _) if evaluated.path.is_empty() => {}
            ("additionalProperties" | "unevaluatedProperties", Type::Object)
            | ("items" | "additionalItems" | "unevaluatedItems", Type::Array) => {
                evaluated.everything.push(condition);
            }
            _ => {}
        }
        Ok(())
    }

    /// The subschemas that `keyword` applies to a value of `kind` as a whole.
    fn applied_schemas(
        &mut self,
        algebra: &mut Algebra<'_>,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
        kind: Type,
    ) -> Result<Vec<ConditionalSchema<'d>>> {
        let ActiveKeyword { name, argument } = keyword;
        let mut applied = Vec::new();
        let mut apply = |schema, condition| applied.push(ConditionalSchema { schema, condition });
        match name {
            "$ref" | "$dynamicRef" | "$recursiveRef" => apply(self.follow(argument)?, Term::TRUE),
            "allOf" => {
                for branch in argument.children() {
                    apply(branch, Term::TRUE);
                }
            }
            "anyOf" | "oneOf" => {
                for branch in argument.children() {
                    apply(branch, self.read_subschema(algebra, branch)?);
                }
            }
            "if" | "then" | "else" => {
                if let Some(test) = siblings.get("if") {
                    let test = self.read_subschema(algebra, test)?;
                    apply(argument, if name == "else" { !test } else { test });
                }
            }
            "dependencies" | "dependentSchemas" if kind == Type::Object => {
                for (key, dependent) in argument.value().members() {
                    if dependent.is_object() {
                        apply(argument.at(dependent), objects_with_key(algebra, key));
                    }
                }
            }
            _ => {}
        }
        Ok(applied)
    }
}

impl<'d> Evaluated<'d> {
    fn new(kind: Type) -> Self {
        Self {
            kind,
            everything: Vec::new(),
            names: BTreeMap::new(),
            sets: BTreeMap::new(),
            prefixes: BTreeMap::new(),
            path: Vec::new(),
        }
    }

    /// Every selection of sets that includes those that are always evaluated.
    fn set_selections(&self, algebra: &mut Algebra<'_>) -> Result<Vec<SetSelection>> {
        let mut selections = vec![SetSelection { condition: Term::TRUE, union: Term::FALSE }];
        for (&set, conditions) in &self.sets {
            let is_evaluated = algebra.or(conditions);
            algebra.spend(STEPS_PER_SELECTION * selections.len())?;
            let mut with_set = Vec::new();
            for selection in &selections {
                let condition = algebra.and(&[selection.condition, is_evaluated]);
                let union = algebra.or(&[selection.union, set]);
                with_set.push(SetSelection { condition, union });
            }
            if is_evaluated == Term::TRUE {
                selections.clear();
            }
            selections.extend(with_set);
        }
        Ok(selections)
    }

    /// One term for each prefix: it and the sets of `selection` are evaluated, and every later item
    /// is in one of those sets or in `values`.
    fn array_options(
        &self,
        algebra: &mut Algebra<'_>,
        selection: &SetSelection,
        values: Term,
    ) -> Vec<Term> {
        let allowed_item = algebra.or(&[values, selection.union]);
        let mut options = Vec::new();
        for (&length, conditions) in &self.prefixes {
            let later_items = items_from(algebra, length, allowed_item);
            let is_evaluated = algebra.or(conditions);
            let later_items = algebra.atom(TermKind::For(Type::Array, later_items));
            options.push(algebra.and(&[selection.condition, is_evaluated, later_items]));
        }
        options
    }

    /// The names, grouped by the term that holds when they are evaluated.
    fn names_by_condition(&self, algebra: &mut Algebra<'_>) -> BTreeMap<Term, Vec<&'d str>> {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (&name, conditions) in &self.names {
            groups.entry(algebra.or(conditions)).or_default().push(name);
        }
        groups
    }
}
