//! Finds the place to blame when nothing satisfies a schema.
//!
//! From the root it goes down to a subschema that every value needs and that is itself empty, for
//! as long as there is one. In `{"required": ["a"], "properties": {"a": false}}` that ends at the
//! schema of `a`.

use super::active::{ActiveKeyword, ActiveKeywords};
use super::{Schema, Subschema};
use crate::base::{Code, Diagnostic};
use crate::frontend::schema::algebra::{Algebra, Result, Term, Type};
use rustc_hash::FxHashSet;
use sgc_spec::json::{Value, quote};

/// A subschema that has to hold of a value, or of a part that the value must have.
struct NeededSchema<'d> {
    schema: Subschema<'d>,
    /// The required property that it describes, if it describes one.
    property: Option<&'d str>,
}

impl<'d> NeededSchema<'d> {
    fn new(schema: Subschema<'d>) -> Self {
        Self { schema, property: None }
    }
}

/// Where the way down through empty subschemas ends.
struct InnermostEmpty<'d> {
    schema: Subschema<'d>,
    /// The last required property on the way.
    property: Option<&'d str>,
    /// Whether the way goes on in a circle.
    is_endless: bool,
}

impl<'d> Schema<'d> {
    /// The error for a schema that is known to allow no value.
    pub fn unsatisfiable(&mut self, algebra: &mut Algebra<'_>) -> Result<Diagnostic> {
        let InnermostEmpty { schema, property, is_endless } = self.innermost_empty(algebra)?;
        let keywords = self.active_keywords(schema);
        let impossible_key = self.impossible_key(algebra, schema)?;
        let cause = if is_endless {
            "every value would have to hold another, without end".to_owned()
        } else if let Some(key) = impossible_key {
            format!("the key {} is required, but no value is allowed for it", quote(&key))
        } else {
            describe_conflict(&keywords)
        };
        let subject = match property {
            Some(key) => format!("the schema of the required property {}", quote(key)),
            None => "this schema".to_owned(),
        };
        let message = format!("nothing satisfies {subject}: {cause}");
        Ok(self.resources.diagnostic(schema.location, Code::Unsatisfiable, message))
    }

    fn innermost_empty(&mut self, algebra: &mut Algebra<'_>) -> Result<InnermostEmpty<'d>> {
        let mut found = InnermostEmpty { schema: self.root(), property: None, is_endless: false };
        let mut passed = FxHashSet::from_iter([found.schema.location]);
        while let Some(needed) = self.first_empty_need(algebra, found.schema)? {
            if !passed.insert(needed.schema.location) {
                found.is_endless = true;
                break;
            }
            found.schema = needed.schema;
            found.property = needed.property.or(found.property);
        }
        Ok(found)
    }

    /// The first subschema that `schema` needs and that allows no value.
    fn first_empty_need(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Option<NeededSchema<'d>>> {
        for needed in self.needed_schemas(algebra, schema)? {
            let term = self.read_subschema(algebra, needed.schema)?;
            let term = self.closed(algebra, term);
            if !algebra.inhabited(term)? {
                return Ok(Some(needed));
            }
        }
        Ok(None)
    }

    fn needed_schemas(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Vec<NeededSchema<'d>>> {
        let schema = self.enter_resource(algebra, schema)?;
        let keywords = self.active_keywords(schema);
        let min_items = keywords.value("minItems").and_then(Value::as_number);
        let needs_an_item = min_items.is_some_and(|count| !count.is_zero());
        let mut needed = Vec::new();
        for ActiveKeyword { name, argument } in keywords.iter() {
            match name {
                "$ref" => needed.push(NeededSchema::new(self.follow(argument)?)),
                "allOf" => needed.extend(argument.children().map(NeededSchema::new)),
                "items" if needs_an_item && !argument.value().is_array() => {
                    needed.push(NeededSchema::new(argument));
                }
                "required" => {
                    let keys = argument.value().children().filter_map(Value::as_str);
                    needed.extend(keys.filter_map(|key| property_schema(&keywords, key)));
                }
                _ => {}
            }
        }
        Ok(needed)
    }

    /// A required key whose constraints, once merged, allow no value.
    fn impossible_key(
        &mut self,
        algebra: &mut Algebra<'_>,
        schema: Subschema<'d>,
    ) -> Result<Option<String>> {
        let term = self.read_subschema(algebra, schema)?;
        let Some(case) = algebra.all_cases(term, Type::Object)?.into_iter().next() else {
            return Ok(None);
        };
        let layout = algebra.layout(&case)?;
        for slot in layout.slots.iter().filter(|slot| slot.required) {
            if slot.value == Term::FALSE || !algebra.inhabited(slot.value)? {
                return Ok(slot.key.name().map(str::to_owned));
            }
        }
        Ok(None)
    }
}

/// The schema that `properties` gives to the required `key`.
fn property_schema<'d>(keywords: &ActiveKeywords<'d>, key: &'d str) -> Option<NeededSchema<'d>> {
    let properties = keywords.get("properties")?;
    let schema = properties.at(properties.value().get(key)?);
    Some(NeededSchema { schema, property: Some(key) })
}

/// Why a subschema is empty, when no one part of it can be blamed.
fn describe_conflict(keywords: &ActiveKeywords<'_>) -> String {
    let names: Vec<_> = keywords.iter().map(|keyword| format!("`{}`", keyword.name)).collect();
    match &names[..] {
        [] => "it is `false`".to_owned(),
        [only] => format!("{only} allows no value"),
        _ => format!("{} cannot all hold", names.join(", ")),
    }
}
