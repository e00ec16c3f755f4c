//! What each provider accepts. To follow a change in a guide, edit its table and its date.
//!
//! Every list and limit here is the provider's own, as its guide and its SDK gave it on that date.

use super::Class::{self, Rejected, Undocumented, Unenforced};
use super::outline::Outline;
use super::{Lint, checks, requests};
use sgc_spec::json::Value;
use sgc_spec::request::Request;

type SchemaCheck = for<'d> fn(&mut Lint, &Outline<'d>, Value<'d>);
type RequestCheck = fn(&mut Lint, &Request<'_>, &[Outline<'_>]);

/// The rules of one provider.
pub(super) struct Rules {
    /// The name that `--provider` takes.
    pub name: &'static str,
    /// The name in messages.
    pub title: &'static str,
    /// The day on which the rules were read from the guide.
    pub date: &'static str,
    /// The keywords that it takes, beside those that every provider does.
    supported: &'static [&'static str],
    /// The keywords that its guide or its SDK refuses.
    rejected: &'static [&'static str],
    /// The class of any other keyword that constrains a value.
    other_constraints: Class,
    /// The class of any other keyword that does not, or `None` if those do no harm.
    other_annotations: Option<Class>,
    /// The formats, if the guide lists them.
    pub formats: Option<&'static [&'static str]>,
    /// These run on each schema and subschema.
    pub schema_checks: &'static [SchemaCheck],
    /// These run once, on the whole request.
    pub request_checks: &'static [RequestCheck],
}

pub(super) const OPENAI: Rules = Rules {
    name: "openai",
    title: "OpenAI",
    date: "2026-12-25",
    supported: &[
        "const",
        "definitions",
        "pattern",
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
        "minItems",
        "maxItems",
    ],
    rejected: &[
        "allOf",
        "not",
        "if",
        "then",
        "else",
        "dependentRequired",
        "dependentSchemas",
        "dependencies",
        "oneOf",
        "uniqueItems",
        "prefixItems",
        "patternProperties",
        "propertyNames",
        "contains",
        "minContains",
        "maxContains",
        "minProperties",
        "maxProperties",
        "unevaluatedItems",
        "unevaluatedProperties",
        "$dynamicRef",
        "$recursiveRef",
    ],
    other_constraints: Undocumented,
    other_annotations: Some(Undocumented),
    formats: Some(&[
        "date-time",
        "time",
        "date",
        "duration",
        "email",
        "hostname",
        "ipv4",
        "ipv6",
        "uuid",
    ]),
    schema_checks: &[
        checks::supported_keywords,
        checks::local_reference,
        checks::lone_reference,
        checks::closed_object,
        checks::all_required,
        checks::typed_subschemas,
        checks::openai,
    ],
    request_checks: &[
        requests::object_roots,
        requests::strict_format,
        requests::strict_tools,
        requests::openai,
    ],
};

/// The most levels of nested objects in one schema.
pub(super) const OPENAI_LEVELS: usize = 10;
/// The most properties in one schema.
pub(super) const OPENAI_PROPERTIES: usize = 5_000;
/// The most values in all the enums of one schema.
pub(super) const OPENAI_ENUM_VALUES: usize = 1_000;
/// The most characters in all the names, enum values and constants of one schema.
pub(super) const OPENAI_CHARACTERS: usize = 120_000;
/// An enum with more values than the first number may have at most the second of characters.
pub(super) const OPENAI_LONG_ENUM: (usize, usize) = (250, 15_000);

pub(super) const ANTHROPIC: Rules = Rules {
    name: "anthropic",
    title: "Anthropic",
    date: "2026-12-25",
    supported: &["const", "definitions", "allOf", "default", "pattern", "minItems"],
    rejected: &[
        "oneOf",
        "not",
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
        "minLength",
        "maxLength",
        "maxItems",
        "uniqueItems",
        "minContains",
        "maxContains",
    ],
    other_constraints: Undocumented,
    other_annotations: Some(Undocumented),
    formats: Some(&[
        "date-time",
        "time",
        "date",
        "duration",
        "email",
        "hostname",
        "ipv4",
        "ipv6",
        "uuid",
        "uri",
    ]),
    schema_checks: &[
        checks::supported_keywords,
        checks::local_reference,
        checks::closed_object,
        checks::typed_subschemas,
        checks::anthropic,
    ],
    request_checks: &[requests::object_arguments, requests::strict_tools, requests::anthropic],
};

/// The most strict tools in a request.
pub(super) const ANTHROPIC_TOOLS: usize = 20;
/// The most optional properties in a request.
pub(super) const ANTHROPIC_OPTIONAL: usize = 24;
/// The most properties of a union type in a request.
pub(super) const ANTHROPIC_UNIONS: usize = 16;

pub(super) const GEMINI: Rules = Rules {
    name: "gemini",
    title: "Gemini",
    date: "2026-12-25",
    supported: &[
        "$anchor",
        "prefixItems",
        "minItems",
        "maxItems",
        "minimum",
        "maximum",
        "propertyOrdering",
    ],
    rejected: &[],
    other_constraints: Unenforced,
    other_annotations: None,
    formats: None,
    schema_checks: &[
        checks::supported_keywords,
        checks::local_reference,
        checks::lone_reference,
        checks::gemini,
    ],
    request_checks: &[requests::object_arguments],
};

/// The keywords that constrain a value, and that every provider takes.
const COMMON_CONSTRAINTS: &[&str] = &[
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "enum",
    "anyOf",
    "format",
    "$ref",
];

/// The keywords that constrain nothing, and that every provider takes.
const COMMON_ANNOTATIONS: &[&str] =
    &["$defs", "$schema", "$id", "$comment", "title", "description"];

/// The help for a constraint that has no other spelling.
pub(super) const CHECK_YOURSELF: &str = "say it in `description` instead, and validate the output";
/// The help for a tuple.
pub(super) const USE_AN_OBJECT: &str = "use an object with a property for each position";

/// What to write instead of `keyword`, if it constrains a value and not every provider takes it.
fn replacement(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "oneOf" => "write `anyOf`, with branches that cannot overlap",
        "allOf" => "merge the branches into one schema",
        "const" => "write an `enum` of one value",
        "not" => "say what is allowed instead",
        "if" | "then" | "else" | "dependentRequired" | "dependentSchemas" | "dependencies" => {
            "write each case as a branch of `anyOf`"
        }
        "patternProperties"
        | "propertyNames"
        | "unevaluatedProperties"
        | "minProperties"
        | "maxProperties" => "declare each key, or use a list of objects with a key and a value",
        "prefixItems" | "additionalItems" | "unevaluatedItems" => USE_AN_OBJECT,
        "$dynamicRef" | "$recursiveRef" => "write `$ref`",
        "pattern" | "minLength" | "maxLength" | "minimum" | "maximum" | "exclusiveMinimum"
        | "exclusiveMaximum" | "multipleOf" | "minItems" | "maxItems" | "uniqueItems"
        | "contains" | "minContains" | "maxContains" => CHECK_YOURSELF,
        _ => return None,
    })
}

/// Whether `keyword` has a say in which values are valid.
pub(super) fn constrains(keyword: &str) -> bool {
    COMMON_CONSTRAINTS.contains(&keyword) || replacement(keyword).is_some()
}

/// What a provider does with a keyword that it does not support, and what to do instead.
pub(super) struct UnsupportedKeyword {
    pub class: Class,
    pub help: &'static str,
}

impl Rules {
    /// `None` if the provider takes `keyword`.
    pub fn unsupported(&self, keyword: &str) -> Option<UnsupportedKeyword> {
        let is_common =
            COMMON_CONSTRAINTS.contains(&keyword) || COMMON_ANNOTATIONS.contains(&keyword);
        if is_common || self.supported.contains(&keyword) {
            return None;
        }
        if let Some(help) = replacement(keyword) {
            let is_rejected = self.rejected.contains(&keyword);
            let class = if is_rejected { Rejected } else { self.other_constraints };
            return Some(UnsupportedKeyword { class, help });
        }
        let help = match keyword {
            "nullable" => "add \"null\" to `type`",
            _ => "remove it: it does not constrain the output",
        };
        Some(UnsupportedKeyword { class: self.other_annotations?, help })
    }
}
