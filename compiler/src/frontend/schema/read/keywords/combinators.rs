//! The keywords that apply other schemas to the same value: references, branches and conditions.

use super::discriminator::leaves_tag_open;
use super::objects::{objects_with_key, required_keys};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type};
use crate::frontend::schema::read::active::{ActiveKeyword, ActiveKeywords};
use crate::frontend::schema::read::{Schema, Subschema};

impl<'d> Schema<'d> {
    pub(super) fn read_reference(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
        reference: Subschema<'d>,
    ) -> Result<Term> {
        let target = self.follow(reference)?;
        let term = if let Some(branch) = self.extending_branch(schema, target) {
            self.read_base_of(algebra, target, branch)?
        } else if leaves_tag_open(schema.value()) {
            self.read_subschema(algebra, target)?
        } else {
            self.read_with_subtypes(algebra, target)?
        };
        if let Some(name) = target.value().key() {
            self.definitions.push((term, name));
        }
        Ok(term)
    }

    /// Reads `allOf`, `anyOf` or `oneOf`.
    pub(super) fn read_branches(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
        keyword: ActiveKeyword<'d>,
    ) -> Result<Term> {
        let mut branches = Vec::new();
        for branch in keyword.argument.children() {
            let mut term = self.read_subschema(algebra, branch)?;
            if keyword.name != "allOf" {
                term = self.with_tag_of_branch(algebra, schema, branch, term)?;
            }
            branches.push(term);
        }
        Ok(match keyword.name {
            "allOf" => algebra.and(&branches),
            "oneOf" if branches.len() > 1 => algebra.atom(TermKind::One(branches.into())),
            _ => algebra.or(&branches),
        })
    }

    /// Reads `then` or `else`, which mean nothing without an `if` beside them.
    pub(super) fn read_consequence(
        &mut self,
        algebra: &mut Algebra<'_>,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Result<Term> {
        let Some(condition) = siblings.get("if") else { return Ok(Term::TRUE) };
        let condition = self.read_subschema(algebra, condition)?;
        let mut consequence = self.read_subschema(algebra, keyword.argument)?;
        if keyword.name == "else" {
            return Ok(algebra.implies(!condition, consequence));
        }
        if consequence != Term::TRUE {
            // The keys that decide come before the keys that depend on them.
            let deciding_keys = algebra.atom(TermKind::Declares(condition));
            let deciding_keys = algebra.atom(TermKind::For(Type::Object, deciding_keys));
            consequence = algebra.and(&[deciding_keys, consequence]);
        }
        Ok(algebra.implies(condition, consequence))
    }

    /// Reads a map from a key to what an object with that key needs: more keys, or a schema.
    pub(super) fn read_dependencies(
        &mut self,
        algebra: &mut Algebra<'_>,
        dependencies: Subschema<'d>,
    ) -> Result<Term> {
        let mut implications = Vec::new();
        for (key, dependent) in dependencies.value().members() {
            let consequence = if dependent.is_array() {
                let keys = required_keys(algebra, dependent);
                algebra.atom(TermKind::For(Type::Object, keys))
            } else {
                self.read_subschema(algebra, dependencies.at(dependent))?
            };
            let has_key = objects_with_key(algebra, key);
            implications.push(algebra.implies(has_key, consequence));
        }
        Ok(algebra.and(&implications))
    }
}
