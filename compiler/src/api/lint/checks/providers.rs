//! The checks on a subschema that only one provider has.

use crate::api::lint::Class::{Rejected, Undocumented};
use crate::api::lint::Lint;
use crate::api::lint::outline::Outline;
use crate::api::lint::tables::CHECK_YOURSELF;
use crate::api::lint::written::{is_scalar, items, types};
use crate::base::Code;
use sgc_spec::fields::any_field;
use sgc_spec::json::{Value, ValueKind};
use sgc_spec::keywords::{Draft, keyword};

/// What follows the `(` of a look-ahead or a look-behind.
const LOOK_AROUND_OPENERS: [&str; 4] = ["?=", "?!", "?<=", "?<!"];

/// OpenAI wants the items of an array and each required key declared, and the latest draft's shapes.
pub(in crate::api::lint) fn openai<'d>(lint: &mut Lint, _: &Outline<'d>, schema: Value<'d>) {
    if types(schema).any(|name| name == "array")
        && any_field(schema, &["items", "prefixItems"]).is_none()
    {
        lint.report(
            Rejected,
            Code::MissingType,
            schema,
            "an array without `items`",
            "describe its items",
        );
    }
    let is_declared = |key: &str| schema.get("properties").is_some_and(|it| it.get(key).is_some());
    for key in items(schema, "required").filter(|key| !key.as_str().is_some_and(is_declared)) {
        let what = format!("the required key {key}, which is not in `properties`");
        lint.report(Rejected, Code::UndeclaredKey, key, &what, "declare it, or do not require it");
    }
    for (name, value) in schema.members() {
        if keyword(name).is_some_and(|keyword| keyword.oddity(value, Draft::Twenty).is_some()) {
            let what = format!("`{name}` as {}", value.describe());
            lint.report(
                Rejected,
                Code::UnsupportedValue,
                value,
                &what,
                "write it as draft 2020-12 does",
            );
        }
    }
}

/// Anthropic takes some keywords only with certain values or siblings.
pub(in crate::api::lint) fn anthropic<'d>(
    lint: &mut Lint,
    outline: &Outline<'d>,
    schema: Value<'d>,
) {
    for (keyword, value) in schema.members() {
        let mut reject = |code: Code, what: &str, help: &str| {
            lint.report(Rejected, code, value, what, help);
        };
        match keyword {
            "$ref" if outline.is_recursive(schema) => {
                reject(Code::Recursion, "a recursive schema", "unroll it to a fixed depth");
            }
            "minItems" if value.as_number().is_some_and(|count| *count > 1.into()) => {
                reject(Code::UnsupportedKeyword, "`minItems` above 1", CHECK_YOURSELF);
            }
            "enum" if !value.children().all(is_scalar) => {
                let what = "an array or object in `enum`";
                reject(Code::UnsupportedValue, what, "describe it with a schema");
            }
            "const" if !is_scalar(value) => {
                let what = "an array or object in `const`";
                reject(Code::UnsupportedValue, what, "describe it with a schema");
            }
            "anyOf" if has_any(schema, &["type", "properties"]) => {
                let what = "`anyOf` beside `type` or `properties`";
                reject(Code::UnsupportedCombination, what, "move them into each branch");
            }
            "allOf" if is_compound_all_of(value) => {
                let what =
                    "an `allOf` of several branches, of which one holds `$ref`, `anyOf` or `allOf`";
                reject(Code::UnsupportedCombination, what, "merge the branches into one schema");
            }
            "pattern" => {
                if let Some(feature) = value.as_str().and_then(first_advanced_feature) {
                    let what = format!("a pattern with {feature}");
                    reject(Code::UnsupportedPattern, &what, "rewrite the pattern without it");
                }
            }
            _ => {}
        }
    }
}

fn has_any(schema: Value<'_>, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| schema.get(keyword).is_some())
}

fn is_compound_all_of(branches: Value<'_>) -> bool {
    branches.children().len() > 1
        && branches.children().any(|branch| has_any(branch, &["$ref", "anyOf", "allOf"]))
}

/// The first backreference, look-around or word boundary of a pattern, in words.
fn first_advanced_feature(pattern: &str) -> Option<&'static str> {
    let mut symbols = pattern.chars();
    let mut in_class = false;
    while let Some(symbol) = symbols.next() {
        match symbol {
            '\\' => match symbols.next()? {
                'b' | 'B' if !in_class => return Some("a word boundary"),
                '1'..='9' | 'k' if !in_class => return Some("a backreference"),
                _ => {}
            },
            '(' if !in_class => {
                let rest = symbols.as_str();
                if LOOK_AROUND_OPENERS.iter().any(|opener| rest.starts_with(opener)) {
                    return Some("look-around");
                }
            }
            '[' => in_class = true,
            ']' => in_class = false,
            _ => {}
        }
    }
    None
}

/// Gemini takes recursion only through an optional property, and documents only strings and
/// numbers in an `enum`.
pub(in crate::api::lint) fn gemini<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    if let Some(reference) = schema.get("$ref")
        && outline.is_required_recursive(schema)
    {
        let what = "recursion through required properties only";
        let help = "take the recursive property out of `required`";
        lint.report(Rejected, Code::Recursion, reference, what, help);
    }
    let is_documented = |value: Value<'_>| match value.kind() {
        ValueKind::String(_) | ValueKind::Number(_) => true,
        // Respelling adds a `null` to the `enum` of a nullable schema.
        ValueKind::Null => schema.get("nullable").and_then(Value::as_bool) == Some(true),
        _ => false,
    };
    if let Some(value) = items(schema, "enum").find(|&value| !is_documented(value)) {
        let what = format!("{} in `enum`", value.describe());
        let help = "give it its own branch of `anyOf`";
        lint.report(Undocumented, Code::UnsupportedValue, value, &what, help);
    }
}
