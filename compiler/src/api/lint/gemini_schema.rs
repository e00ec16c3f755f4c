//! The check on a schema in `responseSchema` or in a function's `parameters`. There Gemini takes a
//! type of its own, which has only some of JSON Schema's keywords, and no other field.

use super::Class::Rejected;
use super::Lint;
use super::written::items;
use crate::base::{Code, Diagnostic};
use sgc_spec::fields::field;
use sgc_spec::json::Value;
use sgc_spec::keywords::subschemas;

/// The fields of that type, in lower case and without underscores.
const FIELDS: &[&str] = &[
    "additionalproperties",
    "anyof",
    "default",
    "defs",
    "description",
    "enum",
    "example",
    "format",
    "items",
    "maximum",
    "maxitems",
    "maxlength",
    "maxproperties",
    "minimum",
    "minitems",
    "minlength",
    "minproperties",
    "nullable",
    "pattern",
    "properties",
    "propertyordering",
    "ref",
    "required",
    "title",
    "type",
];
const HELP: &str =
    "give the schema as `responseJsonSchema` or `parametersJsonSchema`, which take JSON Schema";

pub(super) fn check(lint: &mut Lint, root: Value<'_>) {
    let place = root.key().unwrap_or_default();
    // In an answer's schema, the SDK inlines references and writes a constant string as an `enum`.
    let is_prepared = place != "parameters";
    for schema in subschemas(root) {
        if is_prepared && schema.get("$ref").is_some() {
            let is_beside =
                |it: &Diagnostic| it.span().is_some_and(|at| schema.span().contains(&at.start));
            let is_void =
                |it: &Diagnostic| it.kind() == Code::UnsupportedCombination && is_beside(it);
            lint.findings.retain(|finding| !is_void(&finding.diagnostic));
        }
        for (keyword, value) in schema.members().filter(|(key, _)| field(schema, key).is_some()) {
            let (code, what) = match keyword {
                "$ref" | "$defs" if is_prepared => continue,
                "const" if is_prepared && value.as_str().is_some() => continue,
                "properties" | "items" if !holds_only_objects(keyword, value) => {
                    (Code::UnsupportedValue, format!("`{keyword}` that are not object schemas"))
                }
                "type" if value.is_array() => (Code::UnsupportedValue, "a list of types".into()),
                "enum" if items(schema, "enum").any(|item| item.as_str().is_none()) => {
                    (Code::UnsupportedValue, "an `enum` of anything but strings".into())
                }
                _ if FIELDS.contains(&&*keyword.to_lowercase().replace('_', "")) => continue,
                _ => (Code::UnsupportedKeyword, format!("the keyword `{keyword}`")),
            };
            // This replaces what the rules for JSON Schema have said of the same place.
            lint.findings.retain(|finding| finding.diagnostic.span() != Some(value.key_span()));
            lint.report(Rejected, code, value, &format!("{what} in `{place}`"), HELP);
        }
    }
}

fn holds_only_objects(keyword: &str, value: Value<'_>) -> bool {
    value.is_object() && (keyword == "items" || value.children().all(Value::is_object))
}
