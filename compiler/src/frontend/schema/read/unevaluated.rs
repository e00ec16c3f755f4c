//! `unevaluatedProperties` and `unevaluatedItems`, rewritten without annotations.
//!
//! Each subschema that applies to the same value evaluates some keys or items, provided that its
//! guard holds: its `anyOf` branch passes, say. So a key must satisfy the keyword unless the guard
//! of a subschema that names it holds, and that is an ordinary term.

use super::keywords::{Keywords, has};
use super::{Schema, Subschema};
use crate::frontend::schema::algebra::{Algebra, Node, Result, Term, Type, deeper};
use crate::json::Value;
use std::collections::BTreeMap;

/// What the subschemas evaluate, each thing with the guards under which they do.
#[derive(Default)]
struct Evaluated<'d> {
    everything: Vec<Term>,
    names: BTreeMap<&'d str, Vec<Term>>,
    /// Key sets of `patternProperties`, or the terms of `contains`.
    sets: BTreeMap<Term, Vec<Term>>,
    /// Lengths of tuples.
    prefixes: BTreeMap<usize, Vec<Term>>,
    /// The subschemas on the way to the current one.
    path: Vec<(usize, u32)>,
}

impl<'d> Schema<'d> {
    pub(super) fn unevaluated(
        &mut self,
        a: &mut Algebra<'_>,
        kind: Type,
        schema: Subschema<'d>,
        keyword: Subschema<'d>,
    ) -> Result<Term> {
        let (rest, mut found) = (self.subschema(a, keyword)?, Evaluated::default());
        self.collect(a, kind, schema, Term::TRUE, &mut found)?;
        // For each choice of sets: the guard of them all, and their union.
        let mut choices = vec![(Term::TRUE, Term::FALSE)];
        for (&set, guards) in &found.sets {
            let guard = a.or(guards);
            a.spend(100 * choices.len())?;
            let with =
                choices.iter().map(|&(all, union)| (a.and(&[all, guard]), a.or(&[union, set])));
            let with: Vec<_> = with.collect();
            if guard == Term::TRUE { choices = with } else { choices.extend(with) }
        }
        found.prefixes.entry(0).or_default().push(Term::TRUE);
        let mut options = found.everything;
        for (guard, covered) in choices {
            if kind == Type::Array {
                let of = a.or(&[rest, covered]);
                for (&from, guards) in &found.prefixes {
                    let items = a.atom(Node::Misses { from, of, most: 0 });
                    let parts = [guard, a.or(guards), a.atom(Node::For(kind, items))];
                    options.push(a.and(&parts));
                }
                continue;
            }
            let mut parts = vec![guard];
            let mut require = |a: &mut Algebra<'_>, keys: Term, unless: Term| {
                let keys = a.and(&[keys, !covered]);
                let members = self.members(a, keys, rest, keyword);
                let members = a.atom(Node::For(kind, members));
                parts.push(a.implies(!unless, members));
            };
            let mut by_guard: BTreeMap<Term, Vec<&str>> = BTreeMap::new();
            for (name, guards) in &found.names {
                by_guard.entry(a.or(guards)).or_default().push(name);
            }
            for (unless, names) in by_guard {
                let keys = a.names(names);
                require(a, keys, unless);
            }
            let others = !a.names(found.names.keys().copied());
            require(a, others, Term::FALSE);
            options.push(a.and(&parts));
        }
        // A condition rather than a choice: these options bring no key order of their own.
        let failures: Vec<_> = options.into_iter().map(|option| !option).collect();
        Ok(!a.and(&failures))
    }

    fn collect(
        &mut self,
        a: &mut Algebra<'_>,
        kind: Type,
        schema: Subschema<'d>,
        guard: Term,
        found: &mut Evaluated<'d>,
    ) -> Result<()> {
        a.spend(10 + found.path.len())?;
        if !schema.place.value.is_object() || found.path.contains(&schema.place.id()) {
            return Ok(());
        }
        let schema = self.enter(a, schema)?;
        let (all, is_outermost) = (Keywords(self.active(schema)), found.path.is_empty());
        let mut below = Vec::new();
        for &(name, keyword) in &all.0 {
            let value = keyword.place.value;
            match (name, kind) {
                ("properties", Type::Object) => {
                    all.properties()
                        .for_each(|key| found.names.entry(key).or_default().push(guard));
                }
                ("patternProperties", Type::Object) => {
                    for keys in self.key_patterns(a, &all)? {
                        found.sets.entry(keys).or_default().push(guard);
                    }
                }
                ("contains", Type::Array)
                    if self.resources.of(schema.place).draft >= super::Draft::Twenty =>
                {
                    found.sets.entry(self.subschema(a, keyword)?).or_default().push(guard);
                }
                ("prefixItems" | "items", Type::Array) if value.is_array() => {
                    found.prefixes.entry(value.children().len()).or_default().push(guard);
                }
                ("additionalItems", _) if all.tuple_length("items").is_none() => {}
                ("unevaluatedProperties" | "unevaluatedItems", _) if is_outermost => {}
                ("additionalProperties" | "unevaluatedProperties", Type::Object)
                | ("items" | "additionalItems" | "unevaluatedItems", Type::Array) => {
                    found.everything.push(guard);
                }
                ("$ref" | "$dynamicRef" | "$recursiveRef", _) => {
                    below.push((self.follow(keyword)?, Term::TRUE));
                }
                ("allOf", _) => below.extend(value.children().map(|c| (keyword.at(c), Term::TRUE))),
                ("anyOf" | "oneOf", _) => {
                    for branch in value.children().map(|child| keyword.at(child)) {
                        below.push((branch, self.subschema(a, branch)?));
                    }
                }
                ("if" | "then" | "else", _) => {
                    if let Some(condition) = all.get("if") {
                        below.push((keyword, self.subschema(a, condition)?.signed(name != "else")));
                    }
                }
                ("dependencies" | "dependentSchemas", Type::Object) => {
                    let schemas = value.members().filter(|(_, schema)| Value::is_object(*schema));
                    below.extend(schemas.map(|(key, schema)| (keyword.at(schema), has(a, key))));
                }
                _ => {}
            }
        }
        found.path.push(schema.place.id());
        for (subschema, condition) in below {
            let guard = a.and(&[guard, condition]);
            deeper(|| self.collect(a, kind, subschema, guard, found))?;
        }
        found.path.pop();
        Ok(())
    }
}
