//! Tells a source's name and format from its file name and content.

use super::format::format_names;
use super::{Format, decode, size};
use crate::base::{Code, Diagnostic, Limits};
use sgc_spec::Spec;
use sgc_spec::json::{Document, Value, parse_any};
use sgc_spec::keywords::is_evident_schema;
use sgc_spec::request::{Answer, is_list_of_choices};
use sgc_spec::tag::is_tag;
use std::sync::Arc;

/// What the extension of a source's file says of it.
#[derive(Clone, Copy)]
enum Extension {
    /// It is JSON or YAML, and its content tells the format.
    Data,
    Of(Format),
}

const EXTENSIONS: [(&str, Extension); 10] = [
    ("json", Extension::Data),
    ("jsonc", Extension::Data),
    ("yaml", Extension::Data),
    ("yml", Extension::Data),
    ("gbnf", Extension::Of(Format::Gbnf)),
    ("ebnf", Extension::Of(Format::Ebnf)),
    ("bnf", Extension::Of(Format::Ebnf)),
    ("lark", Extension::Of(Format::Lark)),
    ("regex", Extension::Of(Format::Regex)),
    ("choice", Extension::Of(Format::Choice)),
];

/// The extensions of source files, in lower case.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    EXTENSIONS.into_iter().map(|(name, _)| name)
}

impl Extension {
    fn named(wanted: &str) -> Option<Self> {
        let (_, extension) = EXTENSIONS.into_iter().find(|&(name, _)| name == wanted)?;
        Some(extension)
    }
}

/// Cuts `api.yaml#/components/schemas/Order` into the file and the JSON pointer. A path may hold a
/// `#` too, so a pointer has to follow the extension of a JSON or YAML file.
pub fn split_pointer(path: &str) -> Option<(&str, &str)> {
    let mut cuts = path.match_indices("#/").map(|(hash, _)| (&path[..hash], &path[hash + 1..]));
    cuts.find(|(file, _)| is_data_file(file))
}

/// Whether a path has the extension of a JSON or YAML file.
pub fn is_data_file(path: &str) -> bool {
    matches!(Extension::named(&FileName::new(path).extension), Some(Extension::Data))
}

/// The last part of a path.
pub(super) struct FileName<'a> {
    /// What the grammar is named after.
    pub stem: &'a str,
    /// In lower case, and empty if there is none.
    pub extension: String,
}

impl<'a> FileName<'a> {
    pub fn new(path: &'a str) -> Self {
        let name = match path {
            "-" => "stdin",
            _ => path.rsplit(['/', '\\']).next().unwrap_or(path),
        };
        match name.rsplit_once('.') {
            Some((stem, extension)) if !stem.is_empty() => {
                Self { stem, extension: extension.to_ascii_lowercase() }
            }
            _ => Self { stem: name, extension: String::new() },
        }
    }
}

/// A text's format, and its document if it had to be parsed to tell.
pub(super) struct Detected {
    pub format: Format,
    pub document: Option<Document>,
}

/// The format that `extension` tells, or else the one that `text` shows.
pub(super) fn detect(extension: &str, text: &str) -> Result<Detected, Diagnostic> {
    let extension = Extension::named(extension);
    let guess = match extension {
        Some(Extension::Of(format)) => Some(format),
        Some(Extension::Data) => Some(Format::JsonSchema),
        None => text.lines().find_map(format_of_line),
    };
    if matches!(guess, None | Some(Format::JsonSchema))
        && size::is_ordinary(text)
        && let Ok(document) = parse_any(text, Limits::default().nesting)
        && let Some(format) = format_of_document(document.root())
    {
        return Ok(Detected { format, document: Some(document) });
    }
    let Some(format) = guess else {
        let message = "neither the name nor the content tells the format";
        let help = format!("give `--format` one of {}", format_names());
        return Err(Diagnostic::new(Code::UndetectedFormat, message).with_help(help));
    };
    Ok(Detected { format, document: None })
}

fn format_of_document(root: Value<'_>) -> Option<Format> {
    if is_list_of_choices(root) {
        Some(Format::Choice)
    } else if is_tag(root) {
        Some(Format::StructuralTag)
    } else if root.is_object() || root.is_array() || root.as_bool().is_some() {
        Some(Format::JsonSchema)
    } else {
        None
    }
}

/// The format that a line shows, if it shows one.
fn format_of_line(indented: &str) -> Option<Format> {
    let line = indented.trim();
    if line == "{" || line.starts_with("{\"") || line.starts_with("{ \"") {
        return Some(Format::JsonSchema);
    }
    if ["%import ", "%ignore ", "%llguidance"].iter().any(|word| line.starts_with(word)) {
        return Some(Format::Lark);
    }
    // A comment or a string can hold anything.
    if line.starts_with(['#', '/', '(', '*', '"']) {
        return None;
    }
    if line.split_once("::=").is_some_and(|(head, _)| !head.contains(['"', '/', ':'])) {
        return Some(Format::Ebnf);
    }

    let is_in_name = |c: char| c.is_alphanumeric() || "_-$?!.".contains(c);
    let after_name = line.trim_start_matches(is_in_name);
    let name = &line[..line.len() - after_name.len()];
    if name.trim_start_matches(['?', '!']) == "start"
        && after_name.trim_start().starts_with([':', '['])
    {
        return Some(Format::Lark);
    }
    let is_top_yaml_key = after_name.starts_with(':') && !indented.starts_with([' ', '\t']);
    if is_top_yaml_key && (matches!(name, "$schema" | "$ref" | "$defs") || line == "type: object") {
        return Some(Format::JsonSchema);
    }
    let is_iso_rule = line.contains(" = ") && line.ends_with(';') && !line.contains(':');
    (is_iso_rule && !name.is_empty()).then_some(Format::Ebnf)
}

/// Whether a file that nobody has listed is plainly meant as a source. Nearly any JSON or YAML
/// compiles, so data and configuration have to be told apart. `read` is called only for those.
pub fn is_evident_source(path: &str, read: impl FnOnce() -> Option<Vec<u8>>) -> bool {
    let file = FileName::new(path);
    match Extension::named(&file.extension) {
        None => false,
        Some(Extension::Of(_)) => true,
        Some(Extension::Data) if file.stem.ends_with(".schema") => true,
        Some(Extension::Data) => read().is_some_and(|bytes| holds_a_source(&bytes) == Ok(true)),
    }
}

fn holds_a_source(bytes: &[u8]) -> Result<bool, Diagnostic> {
    let nesting = Limits::default().nesting;
    let document = parse_any(&decode(bytes)?, nesting)?;
    let spec = Spec::read(Arc::new(document), nesting)?;
    let request = spec.declared();
    Ok(match request.answer {
        _ if !request.custom_tools.is_empty() => true,
        None | Some(Answer::Schema(_)) => request.schemas().any(is_evident_schema),
        // A bare list is as likely to be data.
        Some(Answer::Choice(list)) => list.parent().is_some(),
        Some(_) => true,
    })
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
