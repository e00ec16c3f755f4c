//! The checks on one subschema at a time.

use super::Class::{Rejected, Undocumented, Unenforced};
use super::Lint;
use super::edit::Change;
use super::outline::{Outline, is_object, items, required, types};
use super::tables::{CHECK_YOURSELF, constrains, lists};
use crate::json::{Kind, Value};
use rustc_hash::FxHashSet;

pub(super) fn keywords<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    for (keyword, value) in schema.members() {
        let Some((class, help)) = lint.rules.judge(keyword) else { continue };
        let code = if constrains(keyword) { "unsupported-keyword" } else { "unknown-keyword" };
        let what = match (keyword, class) {
            ("oneOf", Unenforced) => "that only one branch of `oneOf` holds".into(),
            _ => format!("the keyword `{keyword}`"),
        };
        let finding = lint.report(class, code, value, &what, help);
        let is_alone = schema.members().all(|(other, _)| other == keyword || !constrains(other));
        let is_any_of = match keyword {
            "allOf" => value.children().len() == 1,
            "oneOf" => are_disjoint(outline, value),
            _ => false,
        };
        if keyword == "const" {
            let is_scalar = value.as_str().is_some() || value.as_number().is_some();
            finding.fix_if(is_scalar && schema.get("enum").is_none(), schema, Change::ConstToEnum);
        } else if is_any_of {
            finding.fix_if(
                is_alone && !outline.is_referred_into(value),
                schema,
                Change::ToAnyOf(keyword.into()),
            );
        }
    }
    if let Some((format, known)) = schema.get("format").zip(lint.rules.formats)
        && !format.as_str().is_some_and(|name| lists(known, name))
    {
        let help = format!("remove it; the formats are {}", known.replace(' ', ", "));
        lint.report(Rejected, "unsupported-format", format, &format!("the format {format}"), &help);
    }
    if let Some(tuple) = schema.get("items").filter(|items| items.is_array()) {
        let help = "use an object with a property for each position";
        lint.report(
            Undocumented,
            "unsupported-keyword",
            tuple,
            "a list of schemas in `items`",
            help,
        );
    }
}

/// Whether the branches plainly cannot overlap: by their types, or by a required constant.
fn are_disjoint<'d>(outline: &Outline<'d>, branches: Value<'d>) -> bool {
    let branches: Vec<_> =
        branches.children().map(|branch| outline.target(branch).unwrap_or(branch)).collect();
    let differ = |marks: &dyn Fn(Value<'d>) -> Vec<String>| {
        let mut seen = FxHashSet::default();
        branches.iter().all(|&branch| {
            let marks = marks(branch);
            !marks.is_empty()
                && branch.get("nullable").is_none()
                && marks.into_iter().all(|mark| seen.insert(mark))
        })
    };
    let constants = |schema: Value<'d>| -> Vec<String> {
        let values = schema.get("const").into_iter().chain(items(schema, "enum"));
        let are_scalars = values.clone().all(is_scalar) && schema.get("nullable").is_none();
        values.filter(|_| are_scalars).map(|value| value.kind().to_string()).collect()
    };
    let tags = |name: &str, branch: Value<'d>| {
        let is_tagged = types(branch).eq(["object"]) && required(branch).contains(&Some(name));
        let tag = branch.get("properties").and_then(|all| all.get(name)).filter(|_| is_tagged);
        tag.map(constants).unwrap_or_default()
    };
    let mut names = branches
        .iter()
        .take(1)
        .flat_map(|&first| items(first, "required"))
        .filter_map(Value::as_str);
    differ(&|branch| types(branch).map(|name| name.replace("integer", "number")).collect())
        || differ(&constants)
        || names.any(|name| differ(&|branch| tags(name, branch)))
}

fn is_scalar(value: Value<'_>) -> bool {
    !value.is_array() && !value.is_object()
}

pub(super) fn reference<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    if let Some(reference) = schema.get("$ref").filter(|_| outline.target(schema).is_none()) {
        let what = format!("the reference {reference}, whose target is not in this schema");
        lint.report(Rejected, "external-ref", reference, &what, "put the target in `$defs`");
    }
}

pub(super) fn lone_reference<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    let mut others = schema.members().filter(|(keyword, _)| !keyword.starts_with('$'));
    let Some((_, (keyword, value))) = schema.get("$ref").zip(others.clone().next()) else { return };
    let is_safe = schema.id() != outline.root.id() && !others.any(|(other, _)| constrains(other));
    let help = if is_safe {
        "make `$ref` the one branch of an `anyOf`"
    } else {
        "move it into the target"
    };
    let what = format!("`{keyword}` beside `$ref`");
    let finding = lint.report(Rejected, "unsupported-combination", value, &what, help);
    finding.fix_if(is_safe, schema, Change::WrapReference);
}

pub(super) fn closed<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    let additional = schema.get("additionalProperties");
    if additional.map_or(!is_object(schema), |value| value.as_bool() == Some(false)) {
        return;
    }
    let declared = schema.get("properties");
    let has_all = declared
        .is_some_and(|all| required(schema).iter().flatten().all(|name| all.get(name).is_some()));
    let help = match additional {
        None if has_all => "add `\"additionalProperties\": false`",
        _ => {
            "declare each key and add `\"additionalProperties\": false`; for a map, use a list of pairs"
        }
    };
    let what = "an object without `\"additionalProperties\": false`";
    let is_safe = additional.is_none() && has_all && !outline.is_combined(schema);
    lint.report(Rejected, "open-object", additional.unwrap_or(schema), what, help).fix_if(
        is_safe,
        schema,
        Change::Close,
    );
}

pub(super) fn all_required<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    let required = required(schema);
    let properties = schema.get("properties").into_iter().flat_map(Value::members);
    for (name, property) in properties.filter(|(name, _)| !required.contains(&Some(name))) {
        let what = format!("the property `{name}`, which is not in `required`");
        let is_safe = property.is_object()
            && !outline.is_combined(schema)
            && !outline.is_referred_into(property);
        lint.report(
            Rejected,
            "optional-property",
            property,
            &what,
            "require it, and allow null for \"absent\"",
        )
        .fix_if(is_safe, schema, Change::Require(name.into()));
    }
}

pub(super) fn anthropic<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    let mut reject =
        |code, place, what: &str, help| _ = lint.report(Rejected, code, place, what, help);
    for (keyword, value) in schema.members() {
        let has =
            |schema: Value<'_>, names| schema.members().any(|(keyword, _)| lists(names, keyword));
        match keyword {
            "$ref" if outline.is_recursive(schema) => {
                reject("recursion", value, "a recursive schema", "unroll it to a fixed depth");
            }
            "minItems" if value.as_number().is_some_and(|count| *count > 1.into()) => {
                reject("unsupported-keyword", value, "`minItems` above 1", CHECK_YOURSELF);
            }
            "enum" if !value.children().all(is_scalar) => {
                reject(
                    "unsupported-value",
                    value,
                    "an array or object in `enum`",
                    "describe it with a schema",
                );
            }
            "const" if !is_scalar(value) => {
                reject(
                    "unsupported-value",
                    value,
                    "an array or object in `const`",
                    "describe it with a schema",
                );
            }
            "anyOf" if has(schema, "type properties") => {
                reject(
                    "unsupported-combination",
                    value,
                    "`anyOf` beside `type` or `properties`",
                    "move them into each branch",
                );
            }
            "allOf"
                if value.children().len() > 1
                    && value.children().any(|branch| has(branch, "$ref anyOf allOf")) =>
            {
                let what =
                    "an `allOf` of several branches, of which one holds `$ref`, `anyOf` or `allOf`";
                reject(
                    "unsupported-combination",
                    value,
                    what,
                    "merge the branches into one schema",
                );
            }
            "pattern" => {
                if let Some(what) = value.as_str().and_then(beyond_plain_patterns) {
                    reject(
                        "unsupported-pattern",
                        value,
                        &format!("a pattern with {what}"),
                        "rewrite the pattern without it",
                    );
                }
            }
            _ => {}
        }
    }
}

/// The first backreference, look-around or word boundary of a pattern, in words.
fn beyond_plain_patterns(pattern: &str) -> Option<&'static str> {
    let (mut symbols, mut in_class) = (pattern.chars(), false);
    loop {
        match symbols.next()? {
            '\\' => match symbols.next()? {
                'b' | 'B' if !in_class => return Some("a word boundary"),
                '1'..='9' | 'k' if !in_class => return Some("a backreference"),
                _ => {}
            },
            '(' if !in_class
                && ["?=", "?!", "?<=", "?<!"]
                    .iter()
                    .any(|look| symbols.as_str().starts_with(look)) =>
            {
                return Some("look-around");
            }
            bracket @ ('[' | ']') => in_class = bracket == '[',
            _ => {}
        }
    }
}

pub(super) fn gemini<'d>(lint: &mut Lint, outline: &Outline<'d>, schema: Value<'d>) {
    if let Some(reference) = schema.get("$ref").filter(|_| outline.is_required_recursive(schema)) {
        let what = "recursion through required properties only";
        let help = "take the recursive property out of `required`";
        lint.report(Rejected, "recursion", reference, what, help);
    }
    let is_other = |value: &Value<'_>| match value.kind() {
        Kind::String(_) | Kind::Number(_) => false,
        // Respelling puts it there for `nullable`.
        Kind::Null => schema.get("nullable").and_then(Value::as_bool) != Some(true),
        _ => true,
    };
    if let Some(value) = items(schema, "enum").find(is_other) {
        let what = format!("{} in `enum`", value.describe());
        lint.report(
            Undocumented,
            "unsupported-value",
            value,
            &what,
            "give it its own branch of `anyOf`",
        );
    }
}
