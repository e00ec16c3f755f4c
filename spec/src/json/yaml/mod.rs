//! Reads YAML 1.2 into the same tree as JSON.
//!
//! The parser's events are first gathered into a graph, in which an alias shares its anchor's node
//! and every `<<` has been merged. The graph is then copied out as a tree. A few lines of aliases
//! can stand for billions of values, so the copy has a cap on its size.

mod graph;
mod scalar;

use super::{BYTE_ORDER_MARK, Document, ValueKind};
use crate::{Code, Fault};
use graph::YamlGraph;
use std::ops::Range;

/// Reads JSON, or YAML if the text does not start as JSON does.
pub fn parse_any(text: &str, nesting: usize) -> Result<Document, Fault> {
    let as_json = Document::parse(text, nesting);
    if as_json.is_ok() || starts_as_json(text) {
        return as_json;
    }
    let graph = YamlGraph::read(text)?;
    match graph.root_kind() {
        Some(ValueKind::Array | ValueKind::Object | ValueKind::Bool(_)) => {
            graph.into_document(nesting)
        }
        // Nearly any text is a YAML string, so JSON's complaint says more.
        _ => as_json,
    }
}

/// The text of a file that is named as YAML, such that [`parse_any`] reads it so. One in flow style
/// starts as JSON does, and gets YAML's mark for the start of a document.
pub fn marked_as_yaml(text: String) -> String {
    let is_flow = text.trim_start().starts_with(['{', '['])
        && Document::parse(&text, usize::MAX).is_err_and(|fault| fault.code == Code::InvalidJson);
    if is_flow { format!("--- {text}") } else { text }
}

/// Whether `text` starts with a bracket or with a comment in JSON's style.
fn starts_as_json(text: &str) -> bool {
    text.trim_start_matches(BYTE_ORDER_MARK).trim_start().starts_with(['{', '[', '/'])
}

fn invalid(message: impl Into<String>, span: Range<usize>) -> Fault {
    Fault::new(Code::InvalidYaml, message).at(span)
}

#[cfg(test)]
mod tests {
    use super::parse_any;

    #[test]
    fn yaml_reads_as_the_json_that_it_means() {
        for (yaml, json) in [
            (
                "a: [+1, .5, 1e3, 0x1F, 1.2.3, '7', !!str 8, no, ~, True]",
                r#"{"a":[1,0.5,1000,31,"1.2.3","7","8","no",null,true]}"#,
            ),
            (
                "'<<': {a: [1.0, 0x-1, 0xFFFFFFFFFFFFFFFF]}",
                r#"{"<<":{"a":[1.0,"0x-1",18446744073709551615]}}"#,
            ),
            ("\u{FEFF}---\n# é\n200: |\n  x\n  y\nb:\n---\n", r#"{"200":"x\ny\n","b":null}"#),
            (
                "- &a {x: 1, y: 2}\n- <<: *a\n  y: 3\n- *a",
                r#"[{"x":1,"y":2},{"x":1,"y":3},{"x":1,"y":2}]"#,
            ),
        ] {
            assert_eq!(parse_any(yaml, 9).unwrap().root().to_string(), json);
        }
    }

    #[test]
    fn spans_are_bytes() {
        let text = "제목: |\n  한글\n# 끝\n값:\n  - 'é'\n";
        let document = parse_any(text, 9).unwrap();
        assert_eq!(&text[document.root().find("/값/0").unwrap().span()], "'é'");
        assert_eq!(&text[document.root().get("값").unwrap().key_span()], "값");
    }

    #[test]
    fn faults_are_named() {
        let levels = (0..40).map(|i| format!("a{}: &a{0} [*a{i}, *a{i}]\n", i + 1));
        let bomb = format!("a0: &a0 x\n{}", String::from_iter(levels));
        for (text, words) in [
            (&*bomb, "too large"),
            ("a: &a [*a]", "its own anchor"),
            ("a: 1\na: 2", "twice"),
            ("a: 1\n---\nb: 2", "second YAML document"),
            ("a: [1", "invalid YAML"),
            ("a: !include b.yaml", "tag"),
            ("? [a]\n: 1", "key"),
            (&"- ".repeat(100_000), "nests"),
            ("", "expected a value"),
            ("{\"a\": 1 2}", "expected `,`"),
        ] {
            let error = parse_any(text, 99).unwrap_err();
            assert!(error.message.contains(words), "{error}");
        }
    }
}
