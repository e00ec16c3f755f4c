//! Tells a source's name and format from its file name and content.

use super::{Format, decode, format_names};
use crate::frontend::request::{self, Answer, Request};
use crate::frontend::tags::is_tag;
use crate::json::{Value, parse_any};
use crate::{Diagnostic, Limits};

/// With `None` the file is JSON or YAML, and its content tells the format.
const EXTENSIONS: [(&str, Option<Format>); 10] = [
    ("json", None),
    ("jsonc", None),
    ("yaml", None),
    ("yml", None),
    ("gbnf", Some(Format::Gbnf)),
    ("ebnf", Some(Format::Ebnf)),
    ("bnf", Some(Format::Ebnf)),
    ("lark", Some(Format::Lark)),
    ("regex", Some(Format::Regex)),
    ("choice", Some(Format::Choice)),
];

/// The extensions of source files, in lower case.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    EXTENSIONS.into_iter().map(|(extension, _)| extension)
}

fn by_extension(extension: &str) -> Option<Option<Format>> {
    EXTENSIONS.into_iter().find(|known| known.0 == extension).map(|known| known.1)
}

/// The grammar's name, and the extension in lower case.
pub(super) fn split_name(path: &str) -> (&str, String) {
    let file = if path == "-" { "stdin" } else { path.rsplit(['/', '\\']).next().unwrap_or(path) };
    let split = |name| str::rsplit_once(name, '.').filter(|(stem, _)| !stem.is_empty());
    let (stem, extension) = split(file).unwrap_or((file, ""));
    (stem, extension.to_ascii_lowercase())
}

pub(super) fn format(extension: &str, text: &str) -> Result<Format, Diagnostic> {
    if let Some(format) = by_extension(extension) {
        return Ok(format.or_else(|| data_format(text)).unwrap_or(Format::JsonSchema));
    }
    let format = match text.lines().find_map(format_of_line) {
        guess @ (Some(Format::JsonSchema) | None) => data_format(text).or(guess),
        grammar => grammar,
    };
    format.ok_or_else(|| {
        Diagnostic::new("undetected-format", "neither the name nor the content tells the format")
            .with_help(format!("give `--format` one of {}", format_names()))
    })
}

/// Whether a file that nobody has listed is plainly meant as a source. Nearly any JSON or YAML
/// compiles, so data and configuration have to be told apart. `read` is called only for those.
pub fn is_evident_source(path: &str, read: impl FnOnce() -> Option<Vec<u8>>) -> bool {
    let (name, extension) = split_name(path);
    let holds_a_source = || {
        let document = request::parse(&decode(&read()?).ok()?, Limits::default().nesting).ok()?;
        let request = Request::as_declared(document.root()).ok()?;
        Some(match request.answer {
            None | Some(Answer::Schema(_)) => request.schemas().any(is_evident_schema),
            // A bare list is as likely to be data.
            Some(Answer::Choice(list)) => list.parent().is_some(),
            Some(_) => true,
        })
    };
    by_extension(&extension).is_some_and(|format| {
        format.is_some() || name.ends_with(".schema") || holds_a_source() == Some(true)
    })
}

fn is_evident_schema(schema: Value<'_>) -> bool {
    const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];
    let text = |key| schema.get(key).and_then(Value::as_str);
    let is_list = |key| schema.get(key).is_some_and(Value::is_array);
    let is_map = |key| schema.get(key).is_some_and(Value::is_object);
    // Data that names its schema has a `$schema` too, but not this one.
    text("$schema").is_some_and(|uri| uri.contains("json-schema.org"))
        || text("type").is_some_and(|name| TYPES.contains(&name))
        || text("$ref").is_some()
        || ["anyOf", "oneOf", "allOf", "enum"].into_iter().any(is_list)
        || is_map("$defs")
        || (is_map("properties") && is_list("required"))
}

/// The format of a text that is JSON or YAML.
fn data_format(text: &str) -> Option<Format> {
    let document = parse_any(text, Limits::default().nesting).ok()?;
    let root = document.root();
    if root.is_array() && root.children().all(|item| !item.is_object()) {
        return Some(Format::Choice);
    }
    let is_schema = root.is_object() || root.is_array() || root.as_bool().is_some();
    if is_tag(root) { Some(Format::StructuralTag) } else { is_schema.then_some(Format::JsonSchema) }
}

/// The format that a line shows, if it shows one.
fn format_of_line(line: &str) -> Option<Format> {
    let unindented = !line.starts_with([' ', '\t']);
    let line = line.trim();
    let is_name = |c: char| c.is_alphanumeric() || "_-$?!.".contains(c);
    let (name, rest) = line.split_at(line.find(|c| !is_name(c)).unwrap_or(line.len()));
    let is_key = rest.starts_with(':') && unindented;
    if line == "{" || line.starts_with("{\"") || line.starts_with("{ \"") {
        Some(Format::JsonSchema)
    } else if ["%import ", "%ignore ", "%llguidance"].iter().any(|word| line.starts_with(word)) {
        Some(Format::Lark)
    } else if line.starts_with(['#', '/', '(', '*', '"']) {
        None
    } else if line.split_once("::=").is_some_and(|(head, _)| !head.contains(['"', '/', ':'])) {
        Some(Format::Ebnf)
    } else if name.trim_start_matches(['?', '!']) == "start" && rest.trim_start().starts_with(':') {
        Some(Format::Lark)
    } else if is_key && (matches!(name, "$schema" | "$ref" | "$defs") || line == "type: object") {
        Some(Format::JsonSchema)
    } else if !name.is_empty() && line.ends_with(';') && line.contains(" = ") && !line.contains(':')
    {
        Some(Format::Ebnf)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::{Format, Source};

    #[test]
    fn the_extension_or_else_the_content_tells_the_format() {
        for (file, text, name, format) in [
            ("a/b.c/Review.JSON", "{", "Review", Format::JsonSchema),
            ("C:\\x\\colours.json", r#"["red"]"#, "colours", Format::Choice),
            ("tools.json", r#"[{"name": "f"}]"#, "tools", Format::JsonSchema),
            ("t.json", r#"{"structures": [], "triggers": []}"#, "t", Format::StructuralTag),
            ("v1.2.Gbnf", "", "v1.2", Format::Gbnf),
            ("-", "// note\n{\n\"description\": \"a ::= b\"}", "stdin", Format::JsonSchema),
            ("-", "{\"type\": oops}", "stdin", Format::JsonSchema),
            ("-", "title: A\ntype: object\n", "stdin", Format::JsonSchema),
            ("g.txt", "# start: here\nroot ::= \"a\"", "g", Format::Ebnf),
            ("g", "(* c *)\nroot = \"a\", b;", "g", Format::Ebnf),
            (".g", "type: \"::=\"\n?start: type", ".g", Format::Lark),
        ] {
            let source = Source::from_bytes(file, text.as_bytes(), None).unwrap();
            assert_eq!((source.name(), source.format()), (name, format), "{file}: {text}");
        }
        let error = Source::detect("x", "[a-z]+").unwrap_err();
        assert_eq!(error.code(), "undetected-format");
    }

    #[test]
    fn sources_are_told_from_data() {
        for (file, text, is_source) in [
            ("a.LARK", "", true),
            ("a.schema.json", "{", true),
            ("a.yml", "type: object\nproperties: {}", true),
            ("a.jsonc", "// A note\n{\"enum\": [1]}", true),
            ("a.json", r#"[{"name": "f", "input_schema": {"type": "object"}}]"#, true),
            ("a.yaml", "tools: [{name: f, parameters: {type: OBJECT}}]", true),
            ("a.json", r#"{"model": "m", "structured_outputs": {"regex": "a"}}"#, true),
            ("a.json", r#"{"structures": [], "triggers": []}"#, true),
            ("a.md", r#"{"type": "object"}"#, false),
            ("x.schema.d/a.json", r#"{"name": "app", "type": "module"}"#, false),
            ("a.json", r#"["red", "green"]"#, false),
            ("a.json", r#"[{"name": "Ann"}, {"name": "job", "parameters": {"n": 1}}]"#, false),
            ("a.json", r#"{"$schema": "https://example.com/config", "items": []}"#, false),
            ("a.yaml", "services: {web: {image: app}}", false),
        ] {
            assert_eq!(super::is_evident_source(file, || Some(text.into())), is_source, "{text}");
        }
    }

    #[test]
    fn blank_lines_are_no_part_of_a_pattern() {
        assert_eq!(Source::from_bytes("a.regex", b"a \r\n \t\n\n", None).unwrap().text(), "a ");
    }

    #[test]
    fn formats_are_read_by_name() {
        Format::ALL.iter().for_each(|&format| assert_eq!(format.to_string().parse(), Ok(format)));
        assert!("yaml".parse::<Format>().unwrap_err().help().unwrap().contains("json-schema"));
    }
}
