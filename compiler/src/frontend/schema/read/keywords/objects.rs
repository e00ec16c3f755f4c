//! The keywords about an object's members. A set of keys is a term too: a set of strings.

use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type};
use crate::frontend::schema::read::active::{ActiveKeyword, ActiveKeywords};
use crate::frontend::schema::read::{Schema, Subschema};
use sgc_spec::json::Value;

impl<'d> Schema<'d> {
    pub(super) fn read_object_keyword(
        &mut self,
        algebra: &mut Algebra<'_>,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Result<Term> {
        let ActiveKeyword { name, argument } = keyword;
        let mut parts = Vec::new();
        match name {
            "required" => parts.push(required_keys(algebra, argument.value())),
            "properties" => {
                let values = self.read_children(algebra, argument)?;
                for (key, value) in siblings.property_names().zip(values) {
                    parts.push(algebra.atom(TermKind::Member(key.into(), value)));
                }
            }
            "patternProperties" => {
                let key_sets = self.read_key_patterns(algebra, siblings)?;
                let value_sets = self.read_children(algebra, argument)?;
                for (keys, values) in key_sets.into_iter().zip(value_sets) {
                    parts.push(self.constrain_members(algebra, keys, values, argument));
                }
            }
            "additionalProperties" => {
                let mut declared = self.read_key_patterns(algebra, siblings)?;
                declared.push(algebra.names(siblings.property_names()));
                let other_keys = !algebra.or(&declared);
                let values = self.read_subschema(algebra, argument)?;
                parts.push(self.constrain_members(algebra, other_keys, values, argument));
            }
            "propertyNames" => {
                let refused_keys = !self.read_subschema(algebra, argument)?;
                parts.push(self.constrain_members(algebra, refused_keys, Term::FALSE, argument));
            }
            _ => unreachable!("`{name}` is not a keyword about members"),
        }
        Ok(algebra.and(&parts))
    }

    /// The key set of each entry of `patternProperties`.
    pub(in crate::frontend::schema::read) fn read_key_patterns(
        &mut self,
        algebra: &mut Algebra<'_>,
        keywords: &ActiveKeywords<'d>,
    ) -> Result<Vec<Term>> {
        let Some(patterns) = keywords.get("patternProperties") else { return Ok(Vec::new()) };
        let mut key_sets = Vec::new();
        for (pattern, schema) in patterns.value().members() {
            key_sets.push(self.read_pattern(algebra, pattern, patterns.at(schema))?);
        }
        Ok(key_sets)
    }

    /// Every member whose key is in `keys` is in `values`, as `keyword` asks.
    pub(super) fn constrain_members(
        &mut self,
        algebra: &mut Algebra<'_>,
        keys: Term,
        values: Term,
        keyword: Subschema<'d>,
    ) -> Term {
        // To allow any value only declares the keys, which matters only if objects are closed.
        if values == Term::TRUE && !self.closed_objects {
            return Term::TRUE;
        }
        let members = algebra.atom(TermKind::Members { keys, values });
        self.note_origin(members, Type::Object, keyword);
        members
    }
}

/// The formula that says that an object has every key in `list`.
pub(super) fn required_keys(algebra: &mut Algebra<'_>, list: Value<'_>) -> Term {
    let keys = list.children().filter_map(Value::as_str);
    let present: Vec<_> = keys.map(|key| algebra.atom(TermKind::Has(key.into()))).collect();
    algebra.and(&present)
}

/// The values that are objects and have `key`.
pub(super) fn objects_with_key(algebra: &mut Algebra<'_>, key: &str) -> Term {
    let present = algebra.atom(TermKind::Has(key.into()));
    algebra.typed(Type::Object, present)
}
