//! The drafts, their keywords, and the shape that each keyword's value must have.
//!
//! The table restates the five meta-schemas. Checking against it takes one pass and gives a fault
//! its exact place.

use crate::Diagnostic;
use crate::frontend::schema::algebra::{Result, canonical};
use crate::json::{Value, quote};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Draft {
    Four,
    Six,
    Seven,
    Nineteen,
    Twenty,
    /// No `$schema`: 2020-12, with the older spellings and OpenAPI's `nullable`.
    Unstated,
}

impl Draft {
    /// The draft that a `$schema` value names, if it names one.
    pub fn named(value: Value<'_>) -> Result<Option<Self>> {
        let uri = value.as_str().unwrap_or_default();
        let path =
            uri.split_once("://json-schema.org/").map(|(_, path)| path.trim_end_matches('#'));
        Ok(Some(match path.and_then(|path| path.strip_suffix("schema")) {
            Some("draft-04/" | "draft-05/") => Self::Four,
            Some("draft-06/") => Self::Six,
            Some("draft-07/") => Self::Seven,
            Some("draft/2019-09/") => Self::Nineteen,
            Some("draft/2020-12/") => Self::Twenty,
            Some("") => Self::Unstated,
            Some("draft-00/" | "draft-01/" | "draft-02/" | "draft-03/") => {
                return Err(value
                    .diagnostic("unsupported-draft", format!("`$schema` {uri} is not supported"))
                    .with_help("rewrite the schema for draft 4 or a later one"));
            }
            _ => return Ok(None),
        }))
    }

    pub fn name(self) -> &'static str {
        ["draft 4", "draft 6", "draft 7", "draft 2019-09", "draft 2020-12", "any draft"]
            [self as usize]
    }
}

/// What a keyword's value must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Schema,
    /// A schema, or a boolean even in draft 4.
    Additional,
    Schemas,
    SchemaMap,
    /// A schema, or before 2020-12 a list of them.
    Items,
    /// A map to schemas or to lists of names.
    Dependencies,
    Names,
    NamesMap,
    Types,
    Enum,
    List,
    Count,
    Number,
    Positive,
    /// A number, or in draft 4 a boolean.
    Exclusive,
    Text,
    Flag,
    Any,
}

pub struct Keyword {
    pub name: &'static str,
    pub shape: Shape,
    drafts: RangeInclusive<Draft>,
    /// Whether it can rule a value out.
    pub constrains: bool,
}

macro_rules! keywords {
    ($($constrains:literal $first:ident $last:ident $shape:ident: $($name:literal)+;)+) => {
        pub const KEYWORDS: &[Keyword] = &[$($(keywords!(@ $constrains $first $last $shape $name)),+),+];

        pub fn keyword(name: &str) -> Option<&'static Keyword> {
            match name {
                $($($name => Some(&keywords!(@ $constrains $first $last $shape $name)),)+)+
                _ => None,
            }
        }
    };
    (@ $constrains:literal $first:ident $last:ident $shape:ident $name:literal) => {
        const {
            let drafts = Draft::$first..=Draft::$last;
            Keyword { name: $name, shape: Shape::$shape, drafts, constrains: $constrains }
        }
    };
}

keywords! {
    true Four Twenty Schema: "not";
    true Six Twenty Schema: "contains" "propertyNames";
    true Seven Twenty Schema: "if" "then" "else";
    true Nineteen Twenty Schema: "unevaluatedItems" "unevaluatedProperties";
    true Four Twenty Additional: "additionalProperties";
    true Four Nineteen Additional: "additionalItems";
    true Four Twenty Schemas: "allOf" "anyOf" "oneOf";
    true Twenty Twenty Schemas: "prefixItems";
    true Four Twenty SchemaMap: "properties" "patternProperties";
    true Nineteen Twenty SchemaMap: "dependentSchemas";
    true Four Twenty Items: "items";
    true Four Twenty Dependencies: "dependencies";
    true Four Twenty Names: "required";
    true Nineteen Twenty NamesMap: "dependentRequired";
    true Four Twenty Types: "type";
    true Four Twenty Enum: "enum";
    true Six Twenty Any: "const";
    true Four Twenty Count: "minLength" "maxLength" "minItems" "maxItems" "minProperties" "maxProperties";
    true Nineteen Twenty Count: "minContains" "maxContains";
    true Four Twenty Number: "minimum" "maximum";
    true Four Twenty Exclusive: "exclusiveMinimum" "exclusiveMaximum";
    true Four Twenty Positive: "multipleOf";
    true Four Twenty Text: "pattern" "format" "$ref";
    true Nineteen Nineteen Text: "$recursiveRef";
    true Twenty Twenty Text: "$dynamicRef";
    true Four Twenty Flag: "uniqueItems";
    true Unstated Unstated Flag: "nullable";
    false Four Twenty SchemaMap: "definitions";
    false Nineteen Twenty SchemaMap: "$defs";
    false Nineteen Twenty Schema: "contentSchema";
    false Four Twenty Text: "$schema" "title" "description";
    false Six Twenty Text: "$id";
    false Seven Twenty Text: "$comment" "contentEncoding" "contentMediaType";
    false Nineteen Twenty Text: "$anchor";
    false Twenty Twenty Text: "$dynamicAnchor";
    false Nineteen Nineteen Flag: "$recursiveAnchor";
    false Seven Twenty Flag: "readOnly" "writeOnly";
    false Nineteen Twenty Flag: "deprecated";
    false Six Twenty List: "examples";
    false Four Twenty Any: "default";
}

pub const TYPE_NAMES: [&str; 7] =
    ["string", "number", "boolean", "null", "array", "object", "integer"];

impl Keyword {
    pub fn is_in(&self, draft: Draft) -> bool {
        draft == Draft::Unstated || self.drafts.contains(&draft)
    }

    /// The subschemas in `value`.
    pub fn subschemas<'d>(&self, value: Value<'d>) -> Vec<Value<'d>> {
        match self.shape {
            Shape::Items if value.is_array() => value.children().collect(),
            Shape::Additional if value.as_bool().is_some() => Vec::new(),
            Shape::Schema | Shape::Additional | Shape::Items => vec![value],
            Shape::Schemas | Shape::SchemaMap => value.children().collect(),
            Shape::Dependencies => value.children().filter(|child| !child.is_array()).collect(),
            _ => Vec::new(),
        }
    }

    /// Checks the shape of `value`, but not of the subschemas in it.
    pub fn check(&self, value: Value<'_>, draft: Draft) -> Result<()> {
        let (number, filled) = (value.as_number(), value.children().len() > 0);
        let (fits, expected) = match self.shape {
            Shape::Items if value.is_array() && draft == Draft::Twenty => (false, "one schema"),
            Shape::Items if value.is_array() => (filled, "a schema or a non-empty array of them"),
            Shape::Schema | Shape::Additional | Shape::Items | Shape::Any => (true, ""),
            Shape::Schemas => (value.is_array() && filled, "a non-empty array of schemas"),
            Shape::SchemaMap => (value.is_object(), "an object of schemas"),
            Shape::Dependencies | Shape::NamesMap => {
                let lists = value.members().map(|(_, list)| list);
                let mut lists = lists.filter(|l| l.is_array() || self.shape == Shape::NamesMap);
                lists.try_for_each(|list| self.check_names(list, draft))?;
                (value.is_object(), "an object")
            }
            Shape::Names => return self.check_names(value, draft),
            Shape::Types => return self.check_types(value),
            Shape::Enum if draft == Draft::Four && value.is_array() => {
                self.check_distinct(value)?;
                (filled, "a non-empty array in draft 4")
            }
            Shape::Enum | Shape::List => (value.is_array(), "an array"),
            Shape::Count => {
                (number.is_some_and(|n| n.to_count().is_some()), "a non-negative integer")
            }
            Shape::Exclusive if value.as_bool().is_some() && draft == Draft::Unstated => (true, ""),
            Shape::Exclusive if draft == Draft::Four => {
                let bound = if self.name == "exclusiveMinimum" { "minimum" } else { "maximum" };
                let bounded = value.parent().and_then(|schema| schema.get(bound)).is_some();
                (value.as_bool().is_some() && bounded, "a boolean beside its bound in draft 4")
            }
            Shape::Number | Shape::Exclusive => (number.is_some(), "a number"),
            Shape::Positive => (number.is_some_and(|n| *n > 0.into()), "a number above zero"),
            Shape::Text => (value.as_str().is_some(), "a string"),
            Shape::Flag => (value.as_bool().is_some(), "true or false"),
        };
        if fits { Ok(()) } else { Err(self.fault(value, expected)) }
    }

    fn fault(&self, value: Value<'_>, expected: &str) -> Diagnostic {
        let found = match value.children().len() {
            0 => value.to_string().chars().take(60).collect(),
            _ => value.describe().to_owned(),
        };
        let message = format!("`{}` takes {expected}, not {found}", self.name);
        let error = value.diagnostic("invalid-schema", message);
        match self.shape {
            Shape::Names if value.as_bool().is_some() => {
                error.with_help("list the key in the `required` array of the object that holds it")
            }
            Shape::Exclusive if value.as_bool().is_some() => error.with_help(
                "a boolean goes beside its bound in draft 4; later drafts take the bound itself",
            ),
            Shape::Items if value.is_array() => error.with_help("a tuple is written `prefixItems`"),
            _ => error,
        }
    }

    fn check_names(&self, list: Value<'_>, draft: Draft) -> Result<()> {
        if !list.is_array() {
            return Err(self.fault(list, "an array of keys"));
        }
        if draft == Draft::Four && list.children().len() == 0 {
            return Err(self.fault(list, "at least one key in draft 4").with_help("remove it"));
        }
        match list.children().find(|name| name.as_str().is_none()) {
            Some(name) => Err(self.fault(name, "keys as strings")),
            None => self.check_distinct(list),
        }
    }

    fn check_types(&self, value: Value<'_>) -> Result<()> {
        let listed = value.is_array() && value.children().len() > 0;
        for name in if listed { value.children().collect() } else { vec![value] } {
            let text = name.as_str().unwrap_or_default();
            if !TYPE_NAMES.contains(&text) {
                let meant = match &*text.to_lowercase() {
                    "" if name.as_str().is_none() && name.children().len() == 0 => Some("null"),
                    "float" | "double" => Some("number"),
                    "list" | "tuple" => Some("array"),
                    "dict" | "map" => Some("object"),
                    text => TYPE_NAMES.into_iter().find(|n| strsim::jaro_winkler(n, text) > 0.8),
                };
                let help = meant.map_or_else(
                    || format!("the types are {}", TYPE_NAMES.join(", ")),
                    |meant| format!("did you mean {}?", quote(meant)),
                );
                return Err(self.fault(name, "the name of a JSON type").with_help(help));
            }
        }
        self.check_distinct(value)
    }

    fn check_distinct(&self, list: Value<'_>) -> Result<()> {
        let mut seen = BTreeSet::new();
        let Some(repeat) = list.children().find(|&item| !seen.insert(canonical(item))) else {
            return Ok(());
        };
        let message = format!("`{}` lists {repeat} twice", self.name);
        Err(repeat.diagnostic("invalid-schema", message).with_help("remove one of the two"))
    }
}

/// Checks that `value` is of a type that a schema can have.
pub fn check_schema(value: Value<'_>, draft: Draft) -> Result<()> {
    if value.is_object() || value.as_bool().is_some() && draft != Draft::Four {
        return Ok(());
    }
    let expected =
        if draft == Draft::Four { "an object in draft 4" } else { "an object or a boolean" };
    let subject = value.key().map_or("a schema".into(), |key| format!("the schema for `{key}`"));
    let message = format!("{subject} must be {expected}, not {}", value.describe());
    let error = value.diagnostic("invalid-schema", message);
    Err(match value.as_str().filter(|name| TYPE_NAMES.contains(name)) {
        Some(name) => error.with_help(format!("write {{\"type\": \"{name}\"}}")),
        None if value.key() == Some("required") && value.is_array() => {
            error.with_help("`required` goes beside `properties`, not inside it")
        }
        None => error,
    })
}
