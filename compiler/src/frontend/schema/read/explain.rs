//! Finds the place to blame when nothing satisfies a schema.
//!
//! From the root it goes down to a subschema that every value needs and that is itself empty, for
//! as long as there is one.

use super::keywords::Keywords;
use super::{Schema, Subschema};
use crate::Diagnostic;
use crate::frontend::schema::algebra::{Algebra, Result, Term, Type};
use crate::json::{Value, quote};

impl<'d> Schema<'d> {
    pub fn unsatisfiable(&mut self, a: &mut Algebra<'_>) -> Result<Diagnostic> {
        let (mut at, mut keys) = (self.root(), Vec::new());
        let mut seen = rustc_hash::FxHashSet::from_iter([at.place.id()]);
        let mut endless = false;
        'descend: loop {
            for (needed, key) in self.needed(a, at)? {
                let term = self.subschema(a, needed)?;
                let term = self.closed(a, term);
                if !a.inhabited(term)? {
                    endless = !seen.insert(needed.place.id());
                    if endless {
                        break 'descend;
                    }
                    at = needed;
                    keys.extend(key);
                    continue 'descend;
                }
            }
            break;
        }
        let names: Vec<_> = self.active(at).iter().map(|(name, _)| format!("`{name}`")).collect();
        let cause = match (self.impossible_key(a, at)?, &names[..]) {
            _ if endless => "every value would have to hold another, without end".to_owned(),
            (Some(key), _) => {
                format!("the key {} is required, but no value is allowed for it", quote(&key))
            }
            (None, []) => "it is `false`".to_owned(),
            (None, [only]) => format!("{only} allows no value"),
            (None, names) => format!("{} cannot all hold", names.join(", ")),
        };
        let subject = match keys.last() {
            Some(key) => format!("the schema of the required property {}", quote(key)),
            None => "this schema".to_owned(),
        };
        let message = format!("nothing satisfies {subject}: {cause}");
        Ok(self.resources.diagnostic(at.place, "unsatisfiable", message))
    }

    /// The subschemas that a value of `schema` must satisfy, or a part of it; each with its key.
    fn needed(
        &mut self,
        a: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Vec<(Subschema<'d>, Option<&'d str>)>> {
        let schema = self.enter(a, schema)?;
        let (all, mut needed) = (Keywords(self.active(schema)), Vec::new());
        let has_items =
            all.value("minItems").and_then(Value::as_number).is_some_and(|n| !n.is_zero());
        for &(name, keyword) in &all.0 {
            let value = keyword.place.value;
            match name {
                "$ref" => needed.push((self.follow(keyword)?, None)),
                "allOf" => needed.extend(value.children().map(|child| (keyword.at(child), None))),
                "items" if has_items && !value.is_array() => needed.push((keyword, None)),
                "required" => needed.extend(value.children().filter_map(|key| {
                    let property = all.value("properties")?.get(key.as_str()?)?;
                    Some((keyword.at(property), key.as_str()))
                })),
                _ => {}
            }
        }
        Ok(needed)
    }

    /// A required key whose constraints, once merged, allow no value.
    fn impossible_key(
        &mut self,
        a: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Option<String>> {
        let term = self.subschema(a, schema)?;
        let Some(case) = a.all_cases(term, Type::Object)?.into_iter().next() else {
            return Ok(None);
        };
        for slot in a.layout(&case)?.slots.iter().filter(|slot| slot.required) {
            if slot.value == Term::FALSE || !a.inhabited(slot.value)? {
                return Ok(slot.key.name().map(str::to_owned));
            }
        }
        Ok(None)
    }
}
