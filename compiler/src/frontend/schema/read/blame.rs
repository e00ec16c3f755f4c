//! Finds the keyword to blame when a schema passes the limit on steps.
//!
//! The steps may run out anywhere, so the place where they do says little. The algebra notes the
//! terms that took a good part of them, and the innermost of those subschemas is blamed.

use super::active::{ActiveKeyword, ActiveKeywords};
use super::location::SchemaLocation;
use super::scope::ScopeId;
use super::{Schema, Subschema};
use crate::base::{Code, Diagnostic};
use crate::frontend::schema::algebra::Algebra;

/// The keywords that are likeliest to cost far more than their text.
const LIKELY_CAUSES: &[&str] = &[
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "contains",
    "minContains",
    "maxContains",
    "uniqueItems",
    "patternProperties",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// The keywords that are blamed if a subschema has none of the likely ones.
const POSSIBLE_CAUSES: &[&str] = &[
    "$ref",
    "$dynamicRef",
    "$recursiveRef",
    "enum",
    "const",
    "pattern",
    "multipleOf",
    "propertyNames",
    "properties",
    "required",
    "prefixItems",
    "items",
];

impl<'d> Schema<'d> {
    /// Places an error about the steps at the innermost subschema that took a good part of them.
    pub fn blame(&mut self, algebra: &Algebra<'_>, error: Diagnostic) -> Diagnostic {
        let costly = self.term_origins.iter().find(|origin| algebra.costly.contains(&origin.term));
        let location = costly.map_or(self.resources.root(), |origin| origin.location);
        self.blame_at(algebra, error, location)
    }

    /// Places an error about the steps at `schema`, or at its one costly keyword. Other errors,
    /// and those that have a place, are left as they are.
    pub(super) fn blame_at(
        &mut self,
        algebra: &Algebra<'_>,
        error: Diagnostic,
        schema: SchemaLocation<'d>,
    ) -> Diagnostic {
        if error.kind() != Code::SchemaTooComplex || error.pointer().is_some() {
            return error;
        }
        let keywords = self.active_keywords(Subschema { location: schema, scope: ScopeId::EMPTY });
        let causes = causes(&keywords);
        let names: Vec<_> = causes.iter().map(|cause| format!("`{}`", cause.name)).collect();
        let subject = match &names[..] {
            [] => "this schema takes".to_owned(),
            [only] => format!("{only} takes"),
            [others @ .., last] => format!("{} and {last} take", others.join(", ")),
        };
        let location = match causes[..] {
            [only] => only.argument.location,
            _ => schema,
        };
        let help = if causes.iter().any(|cause| matches!(cause.name, "oneOf" | "anyOf")) {
            "give overlapping branches a constant field that tells them apart"
        } else {
            "simplify the schema"
        };
        let message = format!("{subject} more than {} steps to resolve", algebra.step_limit());
        let error = self.resources.diagnostic(location, Code::SchemaTooComplex, message);
        error.with_help(format!("{help}, or raise `--max-schema-steps`"))
    }
}

/// Those of `keywords` that may be why their subschema is costly.
fn causes<'d>(keywords: &ActiveKeywords<'d>) -> Vec<ActiveKeyword<'d>> {
    let among = |names: &[&str]| -> Vec<_> {
        keywords.iter().filter(|keyword| names.contains(&keyword.name)).collect()
    };
    let likely = among(LIKELY_CAUSES);
    if likely.is_empty() { among(POSSIBLE_CAUSES) } else { likely }
}
