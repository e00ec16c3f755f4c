//! The checks on a request as a whole: strict mode, roots and sizes.

use super::Class::{Rejected, Unenforced};
use super::edit::Change;
use super::outline::{Outline, items, required, types};
use super::{Lint, tables};
use crate::frontend::request::{Answer, Request};
use crate::json::Value;

pub(super) fn strict_tools(lint: &mut Lint, request: &Request<'_>, _: &[Outline<'_>]) {
    request
        .tools
        .iter()
        .filter(|tool| tool.parameters.is_some())
        .for_each(|tool| strict(lint, tool.declaration));
}

pub(super) fn strict_format(lint: &mut Lint, request: &Request<'_>, _: &[Outline<'_>]) {
    if let Some(Answer::Schema(schema)) = request.answer
        && let Some(format) = schema.parent().filter(|parent| parent.get("name").is_some())
    {
        strict(lint, format);
    }
}

fn strict(lint: &mut Lint, declaration: Value<'_>) {
    let flag = declaration.get("strict");
    if flag.and_then(Value::as_bool) != Some(true) {
        let what = "a schema without `\"strict\": true`";
        lint.report(Unenforced, "not-strict", flag.unwrap_or(declaration), what, "set it").fix_if(
            true,
            declaration,
            Change::Strict,
        );
    }
}

pub(super) fn object_roots(lint: &mut Lint, _: &Request<'_>, outlines: &[Outline<'_>]) {
    for &Outline { root, .. } in outlines {
        let what = match root.get("anyOf") {
            Some(_) => "`anyOf` at the root",
            None if types(root).eq(["object"]) => continue,
            None => "a root whose `type` is not \"object\"",
        };
        lint.report(Rejected, "root-not-object", root, what, "make it a property of an object");
    }
}

fn at_most(lint: &mut Lint, place: Value<'_>, limit: usize, count: usize, what: &str) {
    if count > limit {
        let what = format!("more than {limit} {what}, and there are {count}");
        lint.report(
            Rejected,
            "over-limit",
            place,
            &what,
            "use fewer, or split the work over several requests",
        );
    }
}

fn characters<'d>(texts: impl Iterator<Item = Option<&'d str>>) -> usize {
    texts.flatten().map(|text| text.chars().count()).sum()
}

pub(super) fn openai(lint: &mut Lint, _: &Request<'_>, outlines: &[Outline<'_>]) {
    for &Outline { root, ref schemas, levels, .. } in outlines {
        let all = |keyword| schemas.iter().flat_map(move |&schema| items(schema, keyword));
        let names = all("properties").chain(all("$defs")).chain(all("definitions")).map(Value::key);
        let values = all("enum").chain(schemas.iter().filter_map(|schema| schema.get("const")));
        let text = characters(names.chain(values.map(Value::as_str)));
        at_most(lint, root, tables::OPENAI_LEVELS, levels, "levels of nested objects");
        at_most(lint, root, tables::OPENAI_PROPERTIES, all("properties").count(), "properties");
        at_most(lint, root, tables::OPENAI_ENUM_VALUES, all("enum").count(), "enum values");
        at_most(lint, root, tables::OPENAI_CHARACTERS, text, "characters in names and values");
        let (long, limit) = tables::OPENAI_LONG_ENUM;
        for list in schemas
            .iter()
            .filter_map(|schema| schema.get("enum"))
            .filter(|list| list.children().len() > long)
        {
            let what = format!("characters in an enum of over {long} values");
            at_most(lint, list, limit, characters(list.children().map(Value::as_str)), &what);
        }
    }
}

pub(super) fn anthropic(lint: &mut Lint, request: &Request<'_>, outlines: &[Outline<'_>]) {
    let root = request.root;
    // A tool is meant to be strict unless it says otherwise.
    let is_strict =
        |declaration: Value<'_>| declaration.get("strict").and_then(Value::as_bool) != Some(false);
    let (mut optional, mut unions) = (0, 0);
    for outline in outlines.iter().filter(|outline| outline.root.parent().is_none_or(is_strict)) {
        for &schema in &outline.schemas {
            let required = required(schema);
            for property in items(schema, "properties") {
                let described = outline.target(property).unwrap_or(property);
                optional += usize::from(!required.contains(&property.key()));
                unions +=
                    usize::from(described.get("anyOf").is_some() || types(described).count() > 1);
            }
        }
    }
    let tools = request.tools.iter().filter(|tool| is_strict(tool.declaration)).count();
    at_most(lint, root, tables::ANTHROPIC_TOOLS, tools, "strict tools");
    at_most(lint, root, tables::ANTHROPIC_OPTIONAL, optional, "optional properties in a request");
    at_most(
        lint,
        root,
        tables::ANTHROPIC_UNIONS,
        unions,
        "properties of a union type in a request",
    );
}
