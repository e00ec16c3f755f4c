//! What each keyword means, as a term.
//!
//! A subschema is the conjunction of its keywords. Most keywords speak of one type and let every
//! other pass, so their formulas go inside a [`TermKind::For`]: `"minLength": 2` is
//! `For(String, AtLeast(2))`. The shapes of the keywords' values have been checked already.

mod arrays;
mod combinators;
mod discriminator;
mod formats;
mod objects;
mod scalars;
mod unevaluated;
mod values;

use super::active::{ActiveKeyword, ActiveKeywords};
use super::{Schema, Subschema};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type};
pub(super) use discriminator::leaves_tag_open;
use sgc_spec::json::{Decimal, Value};

/// About what it takes to sort a listed value, to test it and to spell it.
const STEPS_PER_CONSTANT: usize = 4;

impl<'d> Schema<'d> {
    /// The conjunction of the keywords of `schema`.
    pub(super) fn read_keywords(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Term> {
        let siblings = self.active_keywords(schema);
        let first_origin = self.atom_origins.len();
        let mut parts = Vec::with_capacity(siblings.iter().len());
        for keyword in siblings.iter() {
            parts.push(self.read_keyword(algebra, schema, keyword, &siblings)?);
        }
        parts.push(self.require_tag(algebra, schema));
        let term = algebra.and(&parts);
        // The atoms of inner subschemas have their owners already.
        for origin in &mut self.atom_origins[first_origin..] {
            origin.owner.get_or_insert(term);
        }
        Ok(term)
    }

    /// The term of one keyword of `schema`.
    pub(super) fn read_keyword(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Result<Term> {
        let Some(kind) = constrained_type(keyword.name) else {
            return self.read_general_keyword(algebra, schema, keyword, siblings);
        };
        let formula = self.read_typed_keyword(algebra, kind, keyword, siblings)?;
        Ok(algebra.atom(TermKind::For(kind, formula)))
    }

    /// What `keyword` says about values of type `kind`, the only ones that it constrains.
    fn read_typed_keyword(
        &mut self,
        algebra: &mut Algebra<'_>,
        kind: Type,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Result<Term> {
        let ActiveKeyword { name, argument } = keyword;
        match name {
            "minLength" | "minItems" | "minProperties" => {
                let bound = algebra.atom(TermKind::AtLeast(count(argument.value())));
                self.note_origin(bound, kind, argument);
                Ok(bound)
            }
            "maxLength" | "maxItems" | "maxProperties" => {
                let bound = size_at_most(algebra, count(argument.value()));
                self.note_origin(bound, kind, argument);
                Ok(bound)
            }
            "pattern" => {
                let pattern = argument.value().as_str().unwrap_or_default();
                self.read_pattern(algebra, pattern, argument)
            }
            _ if kind == Type::Number => Ok(self.read_number_keyword(algebra, keyword, siblings)),
            _ if kind == Type::Array => self.read_array_keyword(algebra, keyword, siblings),
            _ => self.read_object_keyword(algebra, keyword, siblings),
        }
    }

    /// The term of a keyword of `schema` that is not a formula about one type.
    fn read_general_keyword(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Result<Term> {
        let ActiveKeyword { name, argument } = keyword;
        Ok(match name {
            "type" => values::read_type(algebra, argument.value(), siblings),
            "nullable" => {
                self.warn_if_nullable_is_ignored(argument, siblings);
                Term::TRUE
            }
            "format" => self.read_format(algebra, argument, siblings)?,
            "const" => self.read_constants(algebra, [argument.value()]),
            "enum" => {
                // A list that is sure to pass the limit is refused before it is copied.
                let steps = STEPS_PER_CONSTANT * argument.value().children().len();
                if steps as u64 > algebra.step_limit() {
                    algebra.spend(steps)?;
                }
                self.read_constants(algebra, argument.value().children())
            }
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                self.read_reference(algebra, schema, argument)?
            }
            "not" => !self.read_subschema(algebra, argument)?,
            "allOf" | "anyOf" | "oneOf" => self.read_branches(algebra, schema, keyword)?,
            "then" | "else" => self.read_consequence(algebra, keyword, siblings)?,
            "dependencies" | "dependentRequired" | "dependentSchemas" => {
                self.read_dependencies(algebra, argument)?
            }
            "unevaluatedProperties" => {
                self.read_unevaluated(algebra, Type::Object, schema, argument)?
            }
            "unevaluatedItems" => self.read_unevaluated(algebra, Type::Array, schema, argument)?,
            // The rest, such as `if` and `minContains`, only qualify a sibling.
            _ => Term::TRUE,
        })
    }

    /// The term of each schema in an array or object.
    fn read_children(
        &mut self,
        algebra: &mut Algebra<'_>,
        parent: Subschema<'d>,
    ) -> Result<Vec<Term>> {
        parent.children().map(|child| self.read_subschema(algebra, child)).collect()
    }
}

/// The type that `keyword` is a formula about, if there is just one.
fn constrained_type(keyword: &str) -> Option<Type> {
    match keyword {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            Some(Type::Number)
        }
        "minLength" | "maxLength" | "pattern" => Some(Type::String),
        "minItems" | "maxItems" | "prefixItems" | "items" | "additionalItems" | "contains"
        | "uniqueItems" => Some(Type::Array),
        "minProperties"
        | "maxProperties"
        | "properties"
        | "patternProperties"
        | "additionalProperties"
        | "propertyNames"
        | "required" => Some(Type::Object),
        _ => None,
    }
}

/// The value of a keyword that takes a non-negative integer.
fn count(value: Value<'_>) -> u64 {
    value.as_number().and_then(Decimal::to_count).unwrap_or(0)
}

/// At most `max` characters, items or members.
fn size_at_most(algebra: &mut Algebra<'_>, max: u64) -> Term {
    match max.checked_add(1) {
        Some(too_many) => !algebra.atom(TermKind::AtLeast(too_many)),
        None => Term::TRUE,
    }
}
