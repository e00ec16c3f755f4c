//! Tells a source's name and format from its file name and content.

use super::{Format, format_names};
use crate::frontend::tags::is_tag;
use crate::json::parse_any;
use crate::{Diagnostic, Limits};

/// The grammar's name, and the extension in lower case.
pub(super) fn split_name(path: &str) -> (&str, String) {
    let file = if path == "-" { "stdin" } else { path.rsplit(['/', '\\']).next().unwrap_or(path) };
    let split = |name| str::rsplit_once(name, '.').filter(|(stem, _)| !stem.is_empty());
    let (stem, extension) = split(file).unwrap_or((file, ""));
    (stem, extension.to_ascii_lowercase())
}

pub(super) fn format(extension: &str, text: &str) -> Result<Format, Diagnostic> {
    Ok(match extension {
        "json" | "jsonc" | "yaml" | "yml" => data_format(text).unwrap_or(Format::JsonSchema),
        "gbnf" => Format::Gbnf,
        "ebnf" | "bnf" => Format::Ebnf,
        "lark" => Format::Lark,
        "regex" | "regexp" | "re" => Format::Regex,
        "choice" | "choices" => Format::Choice,
        _ => match text.lines().find_map(format_of_line) {
            Some(Format::JsonSchema) | None => {
                data_format(text).or_else(|| text.lines().find_map(format_of_line))
            }
            grammar => grammar,
        }
        .ok_or_else(|| {
            Diagnostic::new("unknown-format", "neither the name nor the content tells the format")
                .with_help(format!("give `--format` one of {}", format_names()))
        })?,
    })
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
        let error = Source::detect("x", "[a-z]+").err().unwrap();
        assert_eq!(error.code(), "unknown-format");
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
