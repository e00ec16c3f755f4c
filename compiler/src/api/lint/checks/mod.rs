//! The checks on one subschema at a time. A provider's [table](super::tables) lists those that
//! apply to it.
//!
//! A check offers a fix only where the fix is safe: it loses no constraint, and it moves nothing
//! that a reference points at.

mod providers;

use super::Class::{Rejected, Undocumented, Unenforced};
use super::Lint;
use super::disjoint::Separation;
use super::edit::Change;
use super::outline::Outline;
use super::tables::{USE_AN_OBJECT, UnsupportedKeyword, constrains};
use super::written::{is_object, items, required};
use crate::base::Code;
pub(super) use providers::{anthropic, gemini, openai};
use sgc_spec::fields::{any_field, field};
use sgc_spec::json::Value;

/// Each of these says what kind of value a schema describes.
const TYPING_KEYWORDS: &[&str] = &["type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"];

/// Every keyword, and the format, has to be one that the provider supports.
pub(super) fn supported_keywords<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    for (keyword, value) in schema.members() {
        let Some(UnsupportedKeyword { class, help }) = lint.rules.unsupported(keyword) else {
            continue;
        };
        let code =
            if constrains(keyword) { Code::UnsupportedKeyword } else { Code::UnknownKeyword };
        let what = match (keyword, class) {
            ("oneOf", Unenforced) => "that only one branch of `oneOf` holds".into(),
            _ => format!("the keyword `{keyword}`"),
        };
        let finding = lint.report(class, code, value, &what, help);
        if keyword == "const" {
            let fits_enum = value.as_str().is_some() || value.as_number().is_some();
            let is_safe = fits_enum && schema.get("enum").is_none();
            finding.fix_if(is_safe, schema, Change::ConstToEnum);
        } else if keyword == "allOf" && value.children().len() == 1 {
            let is_safe = is_only_constraint(schema, keyword) && !outline.is_referred_into(value);
            finding.fix_if(is_safe, schema, Change::ToAnyOf(keyword.into()));
        } else if keyword == "oneOf"
            && let Some(Separation { tag, untagged }) = outline.separation(schema)
        {
            let is_safe = schema.get("anyOf").is_none() && !outline.is_referred_into(value);
            finding.fix_if(is_safe, schema, Change::ToAnyOf(keyword.into()));
            for branch in untagged {
                finding.fix_if(is_safe, branch, Change::RequireTag(tag.into()));
            }
        }
    }
    supported_format(lint, schema);
    if let Some(items) = schema.get("items")
        && items.is_array()
    {
        let what = "a list of schemas in `items`";
        lint.report(Undocumented, Code::UnsupportedKeyword, items, what, USE_AN_OBJECT);
    }
}

fn is_only_constraint(schema: Value<'_>, keyword: &str) -> bool {
    schema.members().all(|(other, _)| other == keyword || !constrains(other))
}

fn supported_format(lint: &mut Lint, schema: Value<'_>) {
    let Some(format) = schema.get("format") else { return };
    let Some(supported) = lint.rules.formats else { return };
    if format.as_str().is_some_and(|name| supported.contains(&name)) {
        return;
    }
    let what = format!("the format {format}");
    let help = format!("remove it; the formats are {}", supported.join(", "));
    lint.report(Rejected, Code::UnsupportedFormat, format, &what, &help);
}

/// Each schema of a value has to say what that is, so none can be `true` or only a description.
pub(super) fn typed_subschemas<'d>(lint: &mut Lint, _: &Outline<'d>, schema: Value<'d>) {
    let lists = ["properties", "anyOf", "oneOf", "$defs"].map(|keyword| items(schema, keyword));
    let inner =
        lists.into_iter().flatten().chain(field(schema, "items").filter(|it| !it.is_array()));
    for part in inner {
        if any_field(part, TYPING_KEYWORDS).is_none() {
            let what = if part.is_object() {
                "a schema with no `type`"
            } else {
                "a schema that is a boolean"
            };
            lint.report(
                Rejected,
                Code::MissingType,
                part,
                what,
                "give it a `type`, or an `anyOf` of several",
            );
        }
    }
}

/// A `$ref` has to point into the schema itself.
pub(super) fn local_reference<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    let Some(reference) = schema.get("$ref") else { return };
    if outline.target(schema).is_none() {
        let what = format!("the reference {reference}, whose target is not in this schema");
        lint.report(Rejected, Code::ExternalRef, reference, &what, "put the target in `$defs`");
    }
}

/// Only keywords that start with `$` may stand beside a `$ref`.
pub(super) fn lone_reference<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    if schema.get("$ref").is_none() {
        return;
    }
    let siblings = || schema.members().filter(|(keyword, _)| !keyword.starts_with('$'));
    let Some((keyword, value)) = siblings().next() else { return };
    let is_root = schema.id() == outline.root.id();
    let is_safe = !is_root && !siblings().any(|(sibling, _)| constrains(sibling));
    let help = if is_safe {
        "make `$ref` the one branch of an `anyOf`"
    } else {
        "move it into the target"
    };
    let what = format!("`{keyword}` beside `$ref`");
    let finding = lint.report(Rejected, Code::UnsupportedCombination, value, &what, help);
    finding.fix_if(is_safe, schema, Change::WrapReference);
}

/// An object has to say `"additionalProperties": false`.
pub(super) fn closed_object<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    let additional = schema.get("additionalProperties");
    let is_open = match additional {
        Some(value) => value.as_bool() != Some(false),
        None => is_object(schema),
    };
    if !is_open {
        return;
    }
    let lacks_only_the_keyword = additional.is_none() && declares_required_keys(schema);
    let help = if lacks_only_the_keyword {
        "add `\"additionalProperties\": false`"
    } else {
        "declare each key and add `\"additionalProperties\": false`; for a map, use a list of pairs"
    };
    let what = "an object without `\"additionalProperties\": false`";
    let finding = lint.report(Rejected, Code::OpenObject, additional.unwrap_or(schema), what, help);
    finding.fix_if(lacks_only_the_keyword && !outline.is_combined(schema), schema, Change::Close);
}

/// Whether `schema` has `properties`, with every required key among them.
fn declares_required_keys(schema: Value<'_>) -> bool {
    let Some(properties) = schema.get("properties") else { return false };
    required(schema).iter().flatten().all(|name| properties.get(name).is_some())
}

/// Every property has to be in `required`.
pub(super) fn all_required<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    let Some(properties) = schema.get("properties") else { return };
    let required = required(schema);
    for (name, property) in properties.members() {
        if required.contains(&Some(name)) {
            continue;
        }
        let what = format!("the property `{name}`, which is not in `required`");
        let help = "require it, and allow null for \"absent\"";
        let is_safe = property.is_object()
            && !outline.is_combined(schema)
            && !outline.is_referred_into(property);
        let finding = lint.report(Rejected, Code::OptionalProperty, property, &what, help);
        finding.fix_if(is_safe, schema, Change::Require(name.into()));
    }
}
