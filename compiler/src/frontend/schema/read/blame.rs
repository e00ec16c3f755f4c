//! Finds the keyword to blame when a schema passes the limit on steps.

use super::{Place, Schema, Subschema};
use crate::Diagnostic;
use crate::frontend::schema::algebra::{Algebra, TOO_COMPLEX};

/// The keywords whose cost can grow faster than their text, the likeliest causes first.
const SUSPECTS: [&str; 2] = [
    "allOf anyOf oneOf not if dependencies dependentRequired dependentSchemas contains \
     minContains maxContains uniqueItems patternProperties unevaluatedItems unevaluatedProperties",
    "$ref $dynamicRef $recursiveRef enum const pattern multipleOf propertyNames properties \
     required prefixItems items",
];

impl<'d> Schema<'d> {
    /// Places an error about the steps at the innermost subschema that took a good part of them.
    pub fn blame(&mut self, a: &Algebra<'_>, error: Diagnostic) -> Diagnostic {
        let place = self.places.iter().find(|own| a.costly.contains(&own.0)).map(|own| own.1);
        self.blame_at(a, error, place.unwrap_or(self.resources.root()))
    }

    /// Other errors, and those that have a place, are left as they are.
    pub(super) fn blame_at(
        &mut self,
        a: &Algebra<'_>,
        error: Diagnostic,
        place: Place<'d>,
    ) -> Diagnostic {
        if error.code() != TOO_COMPLEX || error.pointer().is_some() {
            return error;
        }
        let active = self.active(Subschema { place, scope: 0 });
        let among = |names: &&str| {
            let found = active.iter().filter(|(name, _)| names.split(' ').any(|n| n == *name));
            Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        let suspects = SUSPECTS.iter().find_map(among).unwrap_or_default();
        let names: Vec<_> = suspects.iter().map(|(name, _)| format!("`{name}`")).collect();
        let (subject, place) = match &names[..] {
            [] => ("this schema takes".to_owned(), place),
            [only] => (format!("{only} takes"), suspects[0].1.place),
            [rest @ .., last] => (format!("{} and {last} take", rest.join(", ")), place),
        };
        let help = match suspects.iter().any(|(name, _)| matches!(*name, "oneOf" | "anyOf")) {
            true => "give overlapping branches a constant field that tells them apart",
            false => "simplify the schema",
        };
        let message = format!("{subject} more than {} steps to resolve", a.step_limit());
        let error = self.resources.diagnostic(place, TOO_COMPLEX, message);
        error.with_help(format!("{help}, or raise the `schema_steps` limit"))
    }
}
