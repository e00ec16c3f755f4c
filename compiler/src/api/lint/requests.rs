//! The checks on a request as a whole: strict mode, roots and sizes.

use super::Class::{Rejected, Unenforced};
use super::edit::Change;
use super::outline::Outline;
use super::written::{items, required, types};
use super::{Lint, tables};
use crate::base::Code;
use sgc_spec::json::Value;
use sgc_spec::request::Request;

/// Each tool that has a schema has to ask for it to be enforced.
pub(super) fn strict_tools(lint: &mut Lint, request: &Request<'_>, _: &[Outline<'_>]) {
    for tool in &request.tools {
        if tool.parameters.is_some() {
            strict(lint, tool.declaration);
        }
    }
}

/// So has a named response format.
pub(super) fn strict_format(lint: &mut Lint, request: &Request<'_>, _: &[Outline<'_>]) {
    if let Some(format) = request.answer_schema().and_then(Value::parent)
        && format.get("name").is_some()
    {
        strict(lint, format);
    }
}

fn strict(lint: &mut Lint, declaration: Value<'_>) {
    let flag = declaration.get("strict");
    if flag.and_then(Value::as_bool) == Some(true) {
        return;
    }
    let place = flag.unwrap_or(declaration);
    let what = "a schema without `\"strict\": true`";
    let finding = lint.report(Unenforced, Code::NotStrict, place, what, "set it");
    finding.fix_if(true, declaration, Change::Strict);
}

pub(super) fn object_roots(lint: &mut Lint, _: &Request<'_>, outlines: &[Outline<'_>]) {
    for &Outline { root, .. } in outlines {
        let what = match root.get("anyOf") {
            Some(_) => "`anyOf` at the root",
            None if types(root).eq(["object"]) => continue,
            None => "a root whose `type` is not \"object\"",
        };
        lint.report(Rejected, Code::RootNotObject, root, what, "make it a property of an object");
    }
}

/// The arguments of a call have to be an object.
pub(super) fn object_arguments(lint: &mut Lint, request: &Request<'_>, _: &[Outline<'_>]) {
    for root in request.tools.iter().filter_map(|tool| tool.parameters) {
        if !types(root).eq(["object"]) {
            let what = "a tool's schema whose `type` is not \"object\"";
            lint.report(
                Rejected,
                Code::RootNotObject,
                root,
                what,
                "make it a property of an object",
            );
        }
    }
}

fn at_most(lint: &mut Lint, place: Value<'_>, limit: usize, count: usize, what: &str) {
    if count > limit {
        let what = format!("more than {limit} {what}, and there are {count}");
        let help = "use fewer, or split the work over several requests";
        lint.report(Rejected, Code::OverLimit, place, &what, help);
    }
}

fn characters<'d>(texts: impl Iterator<Item = &'d str>) -> usize {
    texts.map(|text| text.chars().count()).sum()
}

/// OpenAI's limits, which hold for each schema.
pub(super) fn openai(lint: &mut Lint, _: &Request<'_>, outlines: &[Outline<'_>]) {
    for &Outline { root, ref schemas, levels, .. } in outlines {
        let all = |keyword| schemas.iter().flat_map(move |&schema| items(schema, keyword));
        let named = all("properties").chain(all("$defs")).chain(all("definitions"));
        let constants = schemas.iter().filter_map(|schema| schema.get("const"));
        let values = all("enum").chain(constants).filter_map(Value::as_str);
        let text = characters(named.filter_map(Value::key)) + characters(values);
        at_most(lint, root, tables::OPENAI_LEVELS, levels, "levels of nested objects");
        at_most(lint, root, tables::OPENAI_PROPERTIES, all("properties").count(), "properties");
        at_most(lint, root, tables::OPENAI_ENUM_VALUES, all("enum").count(), "enum values");
        at_most(lint, root, tables::OPENAI_CHARACTERS, text, "characters in names and values");

        let (long, limit) = tables::OPENAI_LONG_ENUM;
        for list in schemas.iter().filter_map(|schema| schema.get("enum")) {
            if list.children().len() > long {
                let count = characters(list.children().filter_map(Value::as_str));
                let what = format!("characters in an enum of over {long} values");
                at_most(lint, list, limit, count, &what);
            }
        }
    }
}

/// Anthropic's limits, which hold for all the strict schemas of a request together.
pub(super) fn anthropic(lint: &mut Lint, request: &Request<'_>, outlines: &[Outline<'_>]) {
    // A tool is meant to be strict unless it says otherwise.
    let is_strict =
        |declaration: Value<'_>| declaration.get("strict").and_then(Value::as_bool) != Some(false);
    let mut optional = 0;
    let mut unions = 0;
    for outline in outlines.iter().filter(|outline| outline.root.parent().is_none_or(is_strict)) {
        for &schema in &outline.schemas {
            let required = required(schema);
            for property in items(schema, "properties") {
                if !required.contains(&property.key()) {
                    optional += 1;
                }
                let described = outline.target(property).unwrap_or(property);
                if described.get("anyOf").is_some() || types(described).count() > 1 {
                    unions += 1;
                }
            }
        }
    }
    let tools = request.tools.iter().filter(|tool| is_strict(tool.declaration)).count();
    let mut limit = |limit, count, what| at_most(lint, request.root, limit, count, what);
    limit(tables::ANTHROPIC_TOOLS, tools, "strict tools");
    limit(tables::ANTHROPIC_OPTIONAL, optional, "optional properties in a request");
    limit(tables::ANTHROPIC_UNIONS, unions, "properties of a union type in a request");
}
