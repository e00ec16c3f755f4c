//! What each keyword means, as a term. Shapes have been checked by now.

use super::dialect::TYPE_NAMES;
use super::{Schema, Site, Subschema};
use crate::frontend::schema::algebra::{Algebra, Node, Result, Term, Type};
use crate::json::{Kind, Value};
use crate::regular::{Dialect, Regex, StringFormat};

/// The codes of the errors that are a pattern's own, and not those of the whole compile.
const PATTERN_FAULTS: [&str; 4] =
    ["invalid-regex", "unsupported-regex", "pattern-too-large", "count-too-large"];

/// The active keywords of one subschema.
pub(super) struct Keywords<'d>(pub Vec<(&'d str, Subschema<'d>)>);

impl<'d> Keywords<'d> {
    pub fn get(&self, name: &str) -> Option<Subschema<'d>> {
        self.0.iter().find(|keyword| keyword.0 == name).map(|keyword| keyword.1)
    }

    pub fn value(&self, name: &str) -> Option<Value<'d>> {
        self.get(name).map(|keyword| keyword.place.value)
    }

    fn is_true(&self, name: &str) -> bool {
        self.value(name).and_then(Value::as_bool) == Some(true)
    }

    /// How many items the keyword `name` lists a schema for.
    pub fn tuple_length(&self, name: &str) -> Option<usize> {
        self.value(name).filter(|value| value.is_array()).map(|value| value.children().len())
    }

    /// The keys that `properties` declares.
    pub fn properties(&self) -> impl Iterator<Item = &'d str> {
        self.value("properties").into_iter().flat_map(Value::members).map(|(key, _)| key)
    }
}

fn count(value: Value<'_>) -> u64 {
    value.as_number().and_then(|number| number.to_count()).unwrap_or(0)
}

impl<'d> Schema<'d> {
    pub(super) fn keywords(&mut self, a: &mut Algebra<'_>, schema: Subschema<'d>) -> Result<Term> {
        let (all, first_site) = (Keywords(self.active(schema)), self.sites.len());
        let mut parts = Vec::with_capacity(all.0.len());
        for &(name, keyword) in &all.0 {
            let (kind, formula) = match name {
                "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
                    (Type::Number, self.number(a, name, keyword, &all))
                }
                "minLength" | "maxLength" => self.size(a, name, Type::String, keyword),
                "minItems" | "maxItems" => self.size(a, name, Type::Array, keyword),
                "minProperties" | "maxProperties" => self.size(a, name, Type::Object, keyword),
                "format" => (Type::String, self.format(a, keyword)),
                "pattern" => {
                    let text = keyword.place.value.as_str().unwrap_or_default();
                    (Type::String, self.pattern(a, text, keyword)?)
                }
                "prefixItems" | "items" | "additionalItems" | "contains" | "uniqueItems" => {
                    (Type::Array, self.array(a, name, keyword, &all)?)
                }
                "properties"
                | "patternProperties"
                | "additionalProperties"
                | "propertyNames"
                | "required" => (Type::Object, self.object(a, name, keyword, &all)?),
                _ => {
                    parts.push(self.any_type(a, name, keyword, &all, schema)?);
                    continue;
                }
            };
            parts.push(a.atom(Node::For(kind, formula)));
        }
        let term = a.and(&parts);
        for site in &mut self.sites[first_site..] {
            site.owner.get_or_insert(term);
        }
        Ok(term)
    }

    /// Notes where `atom` was written, in case it has to be refused.
    fn site(&mut self, atom: Term, kind: Type, keyword: Subschema<'d>) -> Term {
        self.sites.push(Site { atom, kind, keyword: keyword.place, owner: None, fault: None });
        atom
    }

    fn children(&mut self, a: &mut Algebra<'_>, list: Subschema<'d>) -> Result<Vec<Term>> {
        list.place.value.children().map(|child| self.subschema(a, list.at(child))).collect()
    }

    fn any_type(
        &mut self,
        a: &mut Algebra<'_>,
        name: &str,
        keyword: Subschema<'d>,
        all: &Keywords<'d>,
        schema: Subschema<'d>,
    ) -> Result<Term> {
        let value = keyword.place.value;
        Ok(match name {
            "type" => types(a, value, all.is_true("nullable")),
            "nullable" if all.is_true(name) && all.get("type").is_none() => {
                if ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|name| all.get(name).is_some()) {
                    let message = "`nullable` is ignored, because no `type` stands beside it";
                    let help = r#"write {"anyOf": [the schema, {"type": "null"}]}"#;
                    self.warn(keyword.place, "ignored-keyword", message.into(), help.into());
                }
                Term::TRUE
            }
            "const" => self.constants(a, [value]),
            "enum" => self.constants(a, value.children()),
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                let target = self.follow(keyword)?;
                let term = self.subschema(a, target)?;
                self.definitions.extend(target.place.value.key().map(|name| (term, name)));
                term
            }
            "not" => !self.subschema(a, keyword)?,
            "allOf" | "anyOf" | "oneOf" => match (name, self.children(a, keyword)?) {
                ("allOf", parts) => a.and(&parts),
                ("oneOf", parts) if parts.len() > 1 => a.atom(Node::One(parts.into())),
                (_, parts) => a.or(&parts),
            },
            "then" | "else" => {
                let Some(condition) = all.get("if") else { return Ok(Term::TRUE) };
                let condition = self.subschema(a, condition)?;
                let mut consequence = self.subschema(a, keyword)?;
                if name == "then" && consequence != Term::TRUE {
                    // The keys that decide come before the keys that depend on them.
                    let keys = a.atom(Node::Declares(condition));
                    let keys = a.atom(Node::For(Type::Object, keys));
                    consequence = a.and(&[keys, consequence]);
                }
                a.implies(condition.signed(name == "then"), consequence)
            }
            "dependencies" | "dependentRequired" | "dependentSchemas" => {
                let mut rules = Vec::new();
                for (key, dependent) in value.members() {
                    let consequence = if dependent.is_array() {
                        let keys = required(a, dependent);
                        a.atom(Node::For(Type::Object, keys))
                    } else {
                        self.subschema(a, keyword.at(dependent))?
                    };
                    let present = has(a, key);
                    rules.push(a.implies(present, consequence));
                }
                a.and(&rules)
            }
            "unevaluatedProperties" => self.unevaluated(a, Type::Object, schema, keyword)?,
            "unevaluatedItems" => self.unevaluated(a, Type::Array, schema, keyword)?,
            // The rest only qualify a neighbour.
            _ => Term::TRUE,
        })
    }

    fn constants(
        &mut self,
        a: &mut Algebra<'_>,
        values: impl IntoIterator<Item = Value<'d>>,
    ) -> Term {
        let (scalars, mut pending): (Vec<_>, Vec<_>) =
            values.into_iter().partition(|value| Type::of(value.kind()).is_scalar());
        let mut options = vec![a.among(scalars.iter().map(|value| value.kind().clone()))];
        options.extend(pending.iter().map(|&value| a.exactly(value)));
        pending.extend(scalars);
        while let Some(value) = pending.pop() {
            pending.extend(value.children());
            self.pointed.extend(value.as_number().filter(|_| value.has_idle_point()).cloned());
        }
        a.or(&options)
    }

    fn number(
        &mut self,
        a: &mut Algebra<'_>,
        name: &str,
        keyword: Subschema<'d>,
        all: &Keywords<'d>,
    ) -> Term {
        let Some(limit) = keyword.place.value.as_number().cloned() else { return Term::TRUE };
        let (or_equal, is_lower) = match name {
            "minimum" => (!all.is_true("exclusiveMinimum"), true),
            "exclusiveMinimum" => (false, true),
            "maximum" => (all.is_true("exclusiveMaximum"), false),
            "exclusiveMaximum" => (true, false),
            _ => return self.site(a.atom(Node::MultipleOf(limit)), Type::Number, keyword),
        };
        self.site(a.atom(Node::Above { limit, or_equal }).signed(is_lower), Type::Number, keyword)
    }

    fn size(
        &mut self,
        a: &mut Algebra<'_>,
        name: &str,
        kind: Type,
        keyword: Subschema<'d>,
    ) -> (Type, Term) {
        let count = count(keyword.place.value);
        let bound =
            if name.starts_with("min") { a.atom(Node::AtLeast(count)) } else { at_most(a, count) };
        (kind, self.site(bound, kind, keyword))
    }

    fn format(&mut self, a: &mut Algebra<'_>, keyword: Subschema<'d>) -> Term {
        let name = keyword.place.value.as_str().unwrap_or_default();
        if StringFormat::named(name).is_some() {
            return self.site(a.atom(Node::Format(name.into())), Type::String, keyword);
        }
        let message =
            format!("the format `{name}` is not enforced: JSON Schema does not define it");
        self.warn(keyword.place, "unknown-format", message, "a `pattern` would be enforced".into());
        Term::TRUE
    }

    /// The strings in which `text` finds a match. A pattern with no automaton is opaque.
    pub(super) fn pattern(
        &mut self,
        a: &mut Algebra<'_>,
        text: &'d str,
        at: Subschema<'d>,
    ) -> Result<Term> {
        let formula = self.patterns.entry(text).or_insert_with(|| {
            let (dfa, length) =
                Regex::parse(text, Dialect::Ecma, a.budget())?.search_counted(a.budget())?;
            a.spend(10 * dfa.states())?;
            let parts = [
                if dfa.is_any() { Term::TRUE } else { a.atom(Node::Matches(text.into(), dfa)) },
                a.atom(Node::AtLeast(length.min)),
                at_most(a, length.max.unwrap_or(u64::MAX)),
            ];
            Ok(a.and(&parts))
        });
        match formula.clone() {
            Ok(formula) => {
                for atom in a.conjuncts(formula) {
                    self.site(atom, Type::String, at);
                }
                Ok(formula)
            }
            Err(error) if PATTERN_FAULTS.contains(&error.code()) => {
                let is_key = at.place.value.as_str().is_none();
                let name = if is_key { "patternProperties" } else { "pattern" };
                let (shown, why) = (crate::json::quote(text), error.message());
                let message = format!("`{name}` {shown} cannot be enforced: {why}");
                let mut fault = self.resources.diagnostic(at.place, error.code(), message);
                if let Some(help) = error.help() {
                    fault = fault.with_help(help);
                }
                let atom = a.atom(Node::Opaque(text.into()));
                let (kind, fault) = (Type::String, Some(fault));
                self.sites.push(Site { atom, kind, keyword: at.place, owner: None, fault });
                Ok(atom)
            }
            Err(error) => Err(error),
        }
    }

    fn array(
        &mut self,
        a: &mut Algebra<'_>,
        name: &str,
        keyword: Subschema<'d>,
        all: &Keywords<'d>,
    ) -> Result<Term> {
        let from = match name {
            "uniqueItems" if all.is_true(name) => {
                return Ok(self.site(a.atom(Node::Unique), Type::Array, keyword));
            }
            "contains" => {
                // Items that miss the negation are items that match.
                let of = !self.subschema(a, keyword)?;
                let mut bound = |name, most, holds| {
                    let literal = a.atom(Node::Misses { from: 0, of, most }).signed(holds);
                    self.site(literal, Type::Array, all.get(name).unwrap_or(keyword))
                };
                let too_few = all.value("minContains").map_or(1, count).checked_sub(1);
                let most = all.value("maxContains").map(count);
                let bounds = [
                    too_few.map_or(Term::TRUE, |most| bound("minContains", most, false)),
                    most.map_or(Term::TRUE, |most| bound("maxContains", most, true)),
                ];
                return Ok(a.and(&bounds));
            }
            _ if keyword.place.value.is_array() => {
                let items = self.children(a, keyword)?.into_iter().enumerate();
                let items: Vec<_> = items.map(|(at, term)| a.atom(Node::Item(at, term))).collect();
                return Ok(a.and(&items));
            }
            "items" => Some(all.tuple_length("prefixItems").unwrap_or(0)),
            "additionalItems"
                if all.get("prefixItems").is_some() && all.tuple_length("items").is_none() =>
            {
                let message = "`additionalItems` is ignored beside `prefixItems`".to_owned();
                self.warn(keyword.place, "ignored-keyword", message, "write `items`".to_owned());
                None
            }
            "additionalItems" => all.tuple_length("items"),
            _ => None,
        };
        let Some(from) = from else { return Ok(Term::TRUE) };
        let of = self.subschema(a, keyword)?;
        Ok(a.atom(Node::Misses { from, of, most: 0 }))
    }

    fn object(
        &mut self,
        a: &mut Algebra<'_>,
        name: &str,
        keyword: Subschema<'d>,
        all: &Keywords<'d>,
    ) -> Result<Term> {
        let (value, mut parts) = (keyword.place.value, Vec::new());
        match name {
            "required" => parts.push(required(a, value)),
            "properties" => {
                for ((key, _), term) in value.members().zip(self.children(a, keyword)?) {
                    parts.push(a.atom(Node::Member(key.into(), term)));
                }
            }
            "patternProperties" => {
                for (keys, values) in
                    self.key_patterns(a, all)?.into_iter().zip(self.children(a, keyword)?)
                {
                    parts.push(self.members(a, keys, values, keyword));
                }
            }
            "additionalProperties" => {
                let mut declared = self.key_patterns(a, all)?;
                declared.push(a.names(all.properties()));
                let (keys, values) = (!a.or(&declared), self.subschema(a, keyword)?);
                parts.push(self.members(a, keys, values, keyword));
            }
            _ => {
                let keys = !self.subschema(a, keyword)?;
                parts.push(self.members(a, keys, Term::FALSE, keyword));
            }
        }
        Ok(a.and(&parts))
    }

    /// The key set of each entry of `patternProperties`.
    pub(super) fn key_patterns(
        &mut self,
        a: &mut Algebra<'_>,
        all: &Keywords<'d>,
    ) -> Result<Vec<Term>> {
        let Some(map) = all.get("patternProperties") else { return Ok(Vec::new()) };
        let entries = map.place.value.members();
        entries.map(|(text, value)| self.pattern(a, text, map.at(value))).collect()
    }

    pub(super) fn members(
        &mut self,
        a: &mut Algebra<'_>,
        keys: Term,
        values: Term,
        keyword: Subschema<'d>,
    ) -> Term {
        // Allowing any value says nothing, but it does declare the keys.
        let is_idle = values == Term::TRUE && !self.closed_objects;
        if is_idle {
            Term::TRUE
        } else {
            self.site(a.atom(Node::Members { keys, values }), Type::Object, keyword)
        }
    }
}

fn types(a: &mut Algebra<'_>, value: Value<'_>, nullable: bool) -> Term {
    let names = value.children().chain([value]).filter_map(|name| match name.kind() {
        Kind::String(name) => TYPE_NAMES.iter().position(|known| *known == &**name),
        _ => None,
    });
    let integer = 1 << Type::ALL.len();
    let mask = names.fold(if nullable { Type::Null.bit() } else { 0 }, |mask, at| mask | 1 << at);
    if mask & integer == 0 || mask & Type::Number.bit() != 0 {
        return a.atom(Node::Types(mask & !integer));
    }
    let whole = a.atom(Node::Integer);
    let parts = [Node::Types(mask & !integer | Type::Number.bit()), Node::For(Type::Number, whole)];
    let parts = parts.map(|node| a.atom(node));
    a.and(&parts)
}

fn at_most(a: &mut Algebra<'_>, count: u64) -> Term {
    count.checked_add(1).map_or(Term::TRUE, |past| !a.atom(Node::AtLeast(past)))
}

fn required(a: &mut Algebra<'_>, keys: Value<'_>) -> Term {
    let keys = keys.children().filter_map(Value::as_str);
    let present: Vec<_> = keys.map(|key| a.atom(Node::Has(key.into()))).collect();
    a.and(&present)
}

/// The objects that have `key`.
pub(super) fn has(a: &mut Algebra<'_>, key: &str) -> Term {
    let present = a.atom(Node::Has(key.into()));
    a.typed(Type::Object, present)
}
