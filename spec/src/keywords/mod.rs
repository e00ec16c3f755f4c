//! The keywords of JSON Schema: which drafts have each, and what its value must be.
//!
//! The table restates the five meta-schemas. It is the one place that knows which keywords hold
//! subschemas, so a keyword that is added here is also walked, checked and normalised.

mod check;
mod draft;
pub mod openapi;
mod signs;
mod walk;

use crate::json::Value;
pub use check::{Oddity, check_schema};
pub use draft::Draft;
pub use signs::{is_evident_schema, looks_like_schema};
use std::ops::RangeInclusive;
pub use walk::{InnerSchema, inner_schemas, subschemas};

/// What a keyword's value must be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A schema.
    Schema,
    /// A schema, or a boolean even in draft 4.
    Additional,
    /// A list of schemas.
    Schemas,
    /// A map to schemas.
    SchemaMap,
    /// A schema, or before 2020-12 a list of them.
    Items,
    /// A map to schemas or to lists of keys.
    Dependencies,
    /// A list of keys.
    Names,
    /// A map to lists of keys.
    NamesMap,
    /// The name of a type, or a list of them.
    Types,
    /// A list of values, which in draft 4 are distinct.
    Enum,
    /// A list of any values.
    List,
    /// A whole number, zero or more.
    Count,
    /// A number.
    Number,
    /// A number above zero.
    Positive,
    /// A number, or in draft 4 a boolean.
    Exclusive,
    /// A string.
    Text,
    /// A boolean.
    Flag,
    /// Any value.
    Any,
}

/// One row of the table.
pub struct Keyword {
    /// Its key in a schema.
    pub name: &'static str,
    /// What its value must be.
    pub shape: Shape,
    /// Whether it can rule a value out.
    pub constrains: bool,
    drafts: RangeInclusive<Draft>,
}

/// The two values of [`Keyword::constrains`], named for the table.
const CONSTRAINS: bool = true;
const ANNOTATES: bool = false;

/// Makes the list of keywords, and a `match` that finds one by name without searching the list.
macro_rules! keywords {
    ($($constrains:ident, $first:ident to $last:ident, $shape:ident: $($name:literal)+;)+) => {
        /// Every keyword.
        pub const KEYWORDS: &[Keyword] =
            &[$($(keywords!(@row $constrains $first $last $shape $name)),+),+];

        /// The keyword called `name`, in whichever draft.
        pub fn keyword(name: &str) -> Option<&'static Keyword> {
            match name {
                $($($name => Some(&keywords!(@row $constrains $first $last $shape $name)),)+)+
                _ => None,
            }
        }
    };
    (@row $constrains:ident $first:ident $last:ident $shape:ident $name:literal) => {
        const {
            let drafts = Draft::$first..=Draft::$last;
            Keyword { name: $name, shape: Shape::$shape, constrains: $constrains, drafts }
        }
    };
}

// Each line has the first and the last draft of its keywords, then their shape.
keywords! {
    CONSTRAINS, Four to Twenty, Schema: "not";
    CONSTRAINS, Six to Twenty, Schema: "contains" "propertyNames";
    CONSTRAINS, Seven to Twenty, Schema: "if" "then" "else";
    CONSTRAINS, Nineteen to Twenty, Schema: "unevaluatedItems" "unevaluatedProperties";
    CONSTRAINS, Four to Twenty, Additional: "additionalProperties";
    CONSTRAINS, Four to Nineteen, Additional: "additionalItems";
    CONSTRAINS, Four to Twenty, Schemas: "allOf" "anyOf" "oneOf";
    CONSTRAINS, Twenty to Twenty, Schemas: "prefixItems";
    CONSTRAINS, Four to Twenty, SchemaMap: "properties" "patternProperties";
    CONSTRAINS, Nineteen to Twenty, SchemaMap: "dependentSchemas";
    CONSTRAINS, Four to Twenty, Items: "items";
    CONSTRAINS, Four to Twenty, Dependencies: "dependencies";
    CONSTRAINS, Four to Twenty, Names: "required";
    CONSTRAINS, Nineteen to Twenty, NamesMap: "dependentRequired";
    CONSTRAINS, Four to Twenty, Types: "type";
    CONSTRAINS, Four to Twenty, Enum: "enum";
    CONSTRAINS, Six to Twenty, Any: "const";
    CONSTRAINS, Four to Twenty, Count: "minLength" "maxLength" "minItems" "maxItems" "minProperties" "maxProperties";
    CONSTRAINS, Nineteen to Twenty, Count: "minContains" "maxContains";
    CONSTRAINS, Four to Twenty, Number: "minimum" "maximum";
    CONSTRAINS, Four to Twenty, Exclusive: "exclusiveMinimum" "exclusiveMaximum";
    CONSTRAINS, Four to Twenty, Positive: "multipleOf";
    CONSTRAINS, Four to Twenty, Text: "pattern" "format" "$ref";
    CONSTRAINS, Nineteen to Nineteen, Text: "$recursiveRef";
    CONSTRAINS, Twenty to Twenty, Text: "$dynamicRef";
    CONSTRAINS, Four to Twenty, Flag: "uniqueItems";
    CONSTRAINS, Unstated to Unstated, Flag: "nullable";
    ANNOTATES, Four to Twenty, SchemaMap: "definitions";
    ANNOTATES, Nineteen to Twenty, SchemaMap: "$defs";
    ANNOTATES, Nineteen to Twenty, Schema: "contentSchema";
    ANNOTATES, Four to Twenty, Text: "$schema" "title" "description";
    ANNOTATES, Six to Twenty, Text: "$id";
    ANNOTATES, Seven to Twenty, Text: "$comment" "contentEncoding" "contentMediaType";
    ANNOTATES, Nineteen to Twenty, Text: "$anchor";
    ANNOTATES, Twenty to Twenty, Text: "$dynamicAnchor";
    ANNOTATES, Nineteen to Nineteen, Flag: "$recursiveAnchor";
    ANNOTATES, Seven to Twenty, Flag: "readOnly" "writeOnly";
    ANNOTATES, Nineteen to Twenty, Flag: "deprecated";
    ANNOTATES, Six to Twenty, List: "examples";
    ANNOTATES, Four to Twenty, Any: "default";
}

/// What `type` takes.
pub const TYPE_NAMES: [&str; 7] =
    ["string", "number", "boolean", "null", "array", "object", "integer"];

/// The keyword that Gemini spells as `written`, if that differs from the standard's spelling.
pub(crate) fn standard_spelling(written: &str) -> Option<&'static str> {
    Some(match written {
        "any_of" => "anyOf",
        "additional_properties" => "additionalProperties",
        "min_items" => "minItems",
        "max_items" => "maxItems",
        "min_length" => "minLength",
        "max_length" => "maxLength",
        "min_properties" => "minProperties",
        "max_properties" => "maxProperties",
        "ref" => "$ref",
        _ => return None,
    })
}

impl Keyword {
    /// Whether `draft` has this keyword.
    pub fn is_in(&self, draft: Draft) -> bool {
        draft == Draft::Unstated || self.drafts.contains(&draft)
    }

    /// Whether it holds schemas that apply only where a reference names them.
    pub fn holds_definitions(&self) -> bool {
        self.shape == Shape::SchemaMap && !self.constrains
    }

    /// The subschemas in `value`, whose shape has been [checked](Self::check).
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
}
