//! Reads YAML 1.2 into the same tree as JSON.
//!
//! The events are first gathered into a graph, in which an alias shares its anchor's node and `<<`
//! has been merged. The graph is then copied out as a tree, under a cap on the size that aliases
//! can expand it to.

use super::{Builder, Decimal, Document, Kind};
use crate::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use saphyr_parser::{Event, Parser, ScalarStyle, Tag};
use std::ops::Range;

/// How large aliases may make a document, in bytes of keys and values: a floor, and a factor.
const MIN_EXPANSION: usize = 1 << 22;
const EXPANSION: usize = 32;
/// What a value costs beside its text.
const VALUE_SIZE: usize = 8;

/// Reads JSON, or YAML if the text does not start as JSON does.
pub(crate) fn parse_any(text: &str, nesting: usize) -> Result<Document, Diagnostic> {
    let json = Document::parse(text, nesting);
    if json.is_ok() || text.trim_start_matches('\u{FEFF}').trim_start().starts_with(['{', '[', '/'])
    {
        return json;
    }
    let mut graph = Graph { room: MIN_EXPANSION.max(text.len() * EXPANSION), ..Graph::default() };
    graph.read(text)?;
    // Nearly any text is a YAML string, so JSON's complaint says more.
    match graph.nodes.first() {
        Some(Node { kind: Kind::Array | Kind::Object | Kind::Bool(_), .. }) => graph.tree(nesting),
        _ => json,
    }
}

struct Node {
    kind: Kind,
    span: Range<usize>,
    /// A scalar as written, which is what counts in a key.
    text: String,
    /// Whether this is `<<` with no quotes.
    merges: bool,
    /// A mapping's keys and values alternate.
    children: Vec<usize>,
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    room: usize,
}

fn invalid(message: impl Into<String>, span: Range<usize>) -> Diagnostic {
    Diagnostic::new("invalid-yaml", message).at(span)
}

impl Graph {
    fn read(&mut self, text: &str) -> Result<(), Diagnostic> {
        let body = text.trim_start_matches('\u{FEFF}');
        // The parser counts characters.
        let offsets: Vec<_> =
            body.char_indices().map(|(at, _)| at + text.len() - body.len()).collect();
        let offset =
            |at: saphyr_parser::Marker| offsets.get(at.index()).map_or(text.len(), |&at| at);
        let (mut open, mut anchors) = (Vec::new(), FxHashMap::default());
        for event in Parser::new_from_str(body) {
            let (event, span) = event.map_err(|error| {
                let at = offset(*error.marker());
                invalid(format!("invalid YAML: {}", error.info()), at..at)
            })?;
            let span = offset(span.start)..offset(span.end).max(offset(span.start));
            let (node, anchor) = match event {
                Event::Scalar(text, style, anchor, tag) => {
                    let kind = scalar(&text, style, tag.as_deref(), &span)?;
                    let merges = text == "<<" && style == ScalarStyle::Plain;
                    let node = self.add(kind, span, text.into());
                    self.nodes[node].merges = merges;
                    (node, anchor)
                }
                Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                    let is_list = matches!(event, Event::SequenceStart(..));
                    let kind = if is_list { Kind::Array } else { Kind::Object };
                    open.push((self.add(kind, span, String::new()), anchor));
                    continue;
                }
                Event::SequenceEnd | Event::MappingEnd => {
                    let Some((node, anchor)) = open.pop() else { continue };
                    let start = self.nodes[node].span.start;
                    self.nodes[node].span.end = text[..span.end].trim_end().len().max(start);
                    self.merge(node)?;
                    (node, anchor)
                }
                Event::Alias(anchor) => match anchors.get(&anchor) {
                    Some(&node) => (node, 0),
                    None => {
                        return Err(invalid("this alias is inside its own anchor", span)
                            .with_help("use `$ref`"));
                    }
                },
                _ => continue,
            };
            anchors.insert(anchor, node);
            match open.last() {
                Some(&(parent, _)) => self.nodes[parent].children.push(node),
                None if node == 0 || self.nodes[node].kind == Kind::Null => {}
                None => {
                    return Err(invalid("a second YAML document", self.nodes[node].span.clone())
                        .with_help("keep one schema in a file"));
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, kind: Kind, span: Range<usize>, text: String) -> usize {
        self.nodes.push(Node { kind, span, text, merges: false, children: Vec::new() });
        self.nodes.len() - 1
    }

    fn spend(&mut self, node: usize) -> Result<(), Diagnostic> {
        let Node { text, span, .. } = &self.nodes[node];
        self.room = self.room.checked_sub(VALUE_SIZE + text.len()).ok_or_else(|| {
            invalid("aliases make this document too large", span.clone()).with_help("use `$ref`")
        })?;
        Ok(())
    }

    /// Replaces each `<<` of a mapping by the members of its value that the mapping lacks.
    fn merge(&mut self, node: usize) -> Result<(), Diagnostic> {
        let Node { kind, children, .. } = &self.nodes[node];
        let keys = children.iter().step_by(2).map(|&key| &self.nodes[key]);
        if *kind != Kind::Object || !keys.clone().any(|key| key.merges) {
            return Ok(());
        }
        let mut taken: FxHashSet<String> =
            keys.filter(|key| !key.merges).map(|key| key.text.clone()).collect();
        for &[key, value] in std::mem::take(&mut self.nodes[node].children).as_chunks().0 {
            if !self.nodes[key].merges {
                self.nodes[node].children.extend([key, value]);
                continue;
            }
            let is_list = self.nodes[value].kind == Kind::Array;
            for source in if is_list { self.nodes[value].children.clone() } else { vec![value] } {
                if self.nodes[source].kind != Kind::Object {
                    return Err(invalid("`<<` takes mappings", self.nodes[key].span.clone()));
                }
                self.spend(source)?;
                for &[key, value] in self.nodes[source].children.clone().as_chunks().0 {
                    self.spend(key)?;
                    if taken.insert(self.nodes[key].text.clone()) {
                        self.nodes[node].children.extend([key, value]);
                    }
                }
            }
        }
        Ok(())
    }

    fn tree(mut self, nesting: usize) -> Result<Document, Diagnostic> {
        enum Task {
            Key(usize),
            Value(usize),
            Close(usize),
        }
        let (mut tree, mut tasks) = (Builder::new(nesting), vec![Task::Value(0)]);
        while let Some(task) = tasks.pop() {
            let (Task::Key(node) | Task::Value(node) | Task::Close(node)) = task;
            self.spend(node)?;
            let Node { kind, span, text, children, .. } = &self.nodes[node];
            let is_container = matches!(kind, Kind::Array | Kind::Object);
            match task {
                Task::Close(_) => tree.close(span.end)?,
                Task::Key(_) if is_container => {
                    return Err(invalid("a key has to be a string", span.clone()));
                }
                Task::Key(_) => tree.key(text.as_str(), span.clone()),
                Task::Value(_) => {
                    tree.push(kind.clone(), span.clone())?;
                    if text.contains('.') {
                        tree.mark_point();
                    }
                    tasks.extend(is_container.then_some(Task::Close(node)));
                    tasks.extend(children.iter().enumerate().rev().map(|(at, &child)| {
                        if *kind == Kind::Object && at % 2 == 0 {
                            Task::Key(child)
                        } else {
                            Task::Value(child)
                        }
                    }));
                }
            }
        }
        tree.finish().ok_or_else(|| invalid("the document is empty", 0..0))
    }
}

/// A scalar's value under the core schema.
fn scalar(
    text: &str,
    style: ScalarStyle,
    tag: Option<&Tag>,
    span: &Range<usize>,
) -> Result<Kind, Diagnostic> {
    let is_string = match tag {
        None => style != ScalarStyle::Plain,
        Some(tag) if tag.is_yaml_core_schema() => tag.suffix == "str",
        Some(tag) => {
            return Err(invalid(format!("the tag `{tag}` has no meaning in JSON"), span.clone()));
        }
    };
    Ok(match text {
        _ if is_string => Kind::String(text.into()),
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "true" | "True" | "TRUE" => Kind::Bool(true),
        "false" | "False" | "FALSE" => Kind::Bool(false),
        _ => number(text).map_or_else(|| Kind::String(text.into()), Kind::Number),
    })
}

fn number(text: &str) -> Option<Decimal> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            let value =
                u128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
            return value.map(|value| Decimal::new(false, &value.to_string(), 0));
        }
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let exponent = i64::from(power.parse::<i32>().ok()?) - fraction.len() as i64;
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| Decimal::new(text.starts_with('-'), &digits, exponent))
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
            assert!(error.message().contains(words), "{error}");
        }
    }
}
