//! JSON text as a tree that remembers where each part was written.
//!
//! A [`Document`] keeps its values in one flat list, each before its children, so nothing that
//! builds, walks or drops it recurses. Numbers are exact, and an object's keys are distinct.

mod decimal;
mod parse;
mod yaml;

use crate::Diagnostic;
pub(crate) use decimal::Decimal;
use std::fmt::{self, Write};
use std::ops::Range;
pub(crate) use yaml::parse_any;

/// What a value is, apart from its children.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Kind {
    Null,
    Bool(bool),
    Number(Decimal),
    String(Box<str>),
    Array,
    Object,
}

/// A scalar as JSON, or the bracket that opens an array or object.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::String(value) => f.write_str(&quote(value)),
            Self::Array => f.write_char('['),
            Self::Object => f.write_char('{'),
        }
    }
}

#[derive(Clone, Debug)]
struct Node {
    kind: Kind,
    span: Range<usize>,
    idle_point: bool,
    /// The root is its own parent.
    parent: u32,
    key: Option<(Box<str>, Range<usize>)>,
    children: Vec<u32>,
    /// An object's children in the order of their keys.
    by_key: Vec<u32>,
}

/// A parsed JSON text.
#[derive(Clone, Debug)]
pub(crate) struct Document {
    nodes: Vec<Node>,
}

impl Document {
    pub fn root(&self) -> Value<'_> {
        self.value(0)
    }

    /// The value whose [`Value::id`] is `id`.
    pub fn value(&self, id: u32) -> Value<'_> {
        Value { document: self, id }
    }
}

/// One value of a [`Document`]. It displays as compact JSON.
#[derive(Clone, Copy)]
pub(crate) struct Value<'d> {
    document: &'d Document,
    id: u32,
}

impl<'d> Value<'d> {
    fn node(self) -> &'d Node {
        &self.document.nodes[self.id as usize]
    }

    /// The value's position in its document, counting from the root in the order written.
    pub fn id(self) -> u32 {
        self.id
    }

    pub fn kind(self) -> &'d Kind {
        &self.node().kind
    }

    /// The value's kind in words, such as "an array".
    pub fn describe(self) -> &'static str {
        match self.kind() {
            Kind::Null => "null",
            Kind::Bool(_) => "a boolean",
            Kind::Number(_) => "a number",
            Kind::String(_) => "a string",
            Kind::Array => "an array",
            Kind::Object => "an object",
        }
    }

    pub fn as_bool(self) -> Option<bool> {
        if let Kind::Bool(value) = self.kind() { Some(*value) } else { None }
    }

    pub fn as_number(self) -> Option<&'d Decimal> {
        if let Kind::Number(value) = self.kind() { Some(value) } else { None }
    }

    /// Whether this is a whole number that was written with a point, like `1.0`.
    pub fn has_idle_point(self) -> bool {
        self.node().idle_point
    }

    pub fn as_str(self) -> Option<&'d str> {
        if let Kind::String(value) = self.kind() { Some(value) } else { None }
    }

    pub fn is_array(self) -> bool {
        matches!(self.kind(), Kind::Array)
    }

    pub fn is_object(self) -> bool {
        matches!(self.kind(), Kind::Object)
    }

    /// An array's items or an object's values, in the order written.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        self.node().children.iter().map(move |&id| self.document.value(id))
    }

    /// An object's members in the order written; none for any other value.
    pub fn members(self) -> impl DoubleEndedIterator<Item = (&'d str, Self)> + Clone {
        self.children().filter_map(|child| Some((child.key()?, child)))
    }

    /// The member called `key`, if this is an object that has one.
    pub fn get(self, key: &str) -> Option<Self> {
        let ids = &self.node().by_key;
        let at = ids.binary_search_by_key(&Some(key), |&id| self.document.value(id).key()).ok()?;
        Some(self.document.value(ids[at]))
    }

    pub fn parent(self) -> Option<Self> {
        (self.id != 0).then(|| self.document.value(self.node().parent))
    }

    /// The key that this value has in its parent object.
    pub fn key(self) -> Option<&'d str> {
        self.node().key.as_ref().map(|(key, _)| &**key)
    }

    /// The value's bytes in the text.
    pub fn span(self) -> Range<usize> {
        self.node().span.clone()
    }

    /// The bytes of the value's key, or of the value if it has no key.
    pub fn key_span(self) -> Range<usize> {
        self.node().key.as_ref().map_or_else(|| self.span(), |(_, span)| span.clone())
    }

    /// The JSON pointer from the document's root to this value.
    pub fn pointer(self) -> String {
        let mut steps = Vec::new();
        let mut at = self;
        while let Some(parent) = at.parent() {
            steps.push(match at.key() {
                Some(key) => escape_pointer_step(key),
                None => parent.node().children.partition_point(|&id| id < at.id).to_string(),
            });
            at = parent;
        }
        steps.iter().rev().flat_map(|step| ["/", step]).collect()
    }

    /// Follows a JSON pointer from this value.
    pub fn find(self, pointer: &str) -> Option<Self> {
        let mut steps = pointer.split('/');
        if steps.next() != Some("") {
            return None;
        }
        steps.try_fold(self, |at, step| match at.kind() {
            Kind::Array => {
                let index: usize = step.parse().ok()?;
                at.children().nth(index).filter(|_| index.to_string() == step)
            }
            _ => at.get(&step.replace("~1", "/").replace("~0", "~")),
        })
    }

    /// A diagnostic placed at this value, with its pointer. An array or object that has a key is
    /// placed at the key, which fits on a line.
    pub fn diagnostic(self, code: &str, message: impl Into<String>) -> Diagnostic {
        let span = if self.is_array() || self.is_object() { self.key_span() } else { self.span() };
        Diagnostic::new(code, message).at(span).at_pointer(self.pointer())
    }

    /// Writes compact JSON, leaving out the members that `keep` refuses.
    pub fn write(self, out: &mut impl Write, mut keep: impl FnMut(Self) -> bool) -> fmt::Result {
        let mut open = Vec::new();
        let mut next = Some(self);
        loop {
            if let Some(value) = next {
                write!(out, "{}{}", value.kind(), if value.has_idle_point() { ".0" } else { "" })?;
                match value.kind() {
                    Kind::Array => open.push((value.children(), ']', "")),
                    Kind::Object => open.push((value.children(), '}', "")),
                    _ => {}
                }
            }
            let Some((children, end, comma)) = open.last_mut() else { return Ok(()) };
            next = children.find(|&child| child.key().is_none() || keep(child));
            if let Some(child) = next {
                out.write_str(std::mem::replace(comma, ","))?;
                child.key().map_or(Ok(()), |key| write!(out, "{}:", quote(key)))?;
            } else {
                out.write_char(*end)?;
                open.pop();
            }
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, |_| true)
    }
}

/// `key` as one step of a JSON pointer.
pub(crate) fn escape_pointer_step(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// `text` as a JSON string in its one canonical spelling: escapes only where JSON needs them.
pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Builds a [`Document`] from values given in the order written.
pub(crate) struct Builder {
    nodes: Vec<Node>,
    open: Vec<u32>,
    key: Option<(Box<str>, Range<usize>)>,
    nesting: usize,
}

impl Builder {
    /// A builder that refuses more than `nesting` levels of arrays and objects.
    pub fn new(nesting: usize) -> Self {
        Self { nodes: Vec::new(), open: Vec::new(), key: None, nesting }
    }

    /// The kind of the innermost array or object that is still open.
    pub fn innermost(&self) -> Option<&Kind> {
        self.open.last().map(|&id| &self.nodes[id as usize].kind)
    }

    /// Names the next value. Every value in an object needs this first.
    pub fn key(&mut self, key: impl Into<Box<str>>, span: Range<usize>) {
        self.key = Some((key.into(), span));
    }

    /// Adds a value. An array or object takes the values that follow, until [`Self::close`].
    pub fn push(&mut self, kind: Kind, span: Range<usize>) -> Result<(), Diagnostic> {
        let (id, parent) = (self.nodes.len() as u32, self.open.last().copied());
        if matches!(kind, Kind::Array | Kind::Object) {
            if self.open.len() >= self.nesting {
                let message = format!("the source nests more than {} levels deep", self.nesting);
                return Err(Diagnostic::new("too-deep", message).at(span));
            }
            self.open.push(id);
        }
        if let Some(parent) = parent {
            self.nodes[parent as usize].children.push(id);
        }
        let (parent, key) = (parent.unwrap_or(0), self.key.take());
        let (idle_point, children, by_key) = Default::default();
        self.nodes.push(Node { kind, span, idle_point, parent, key, children, by_key });
        Ok(())
    }

    /// Notes that the number just added was written with a point.
    pub fn mark_point(&mut self) {
        if let Some(Node { kind: Kind::Number(number), idle_point, .. }) = self.nodes.last_mut() {
            *idle_point = number.is_integer() && number.to_f64().is_finite();
        }
    }

    /// Ends the innermost array or object at the byte offset `end`.
    pub fn close(&mut self, end: usize) -> Result<(), Diagnostic> {
        let Some(id) = self.open.pop().map(|id| id as usize) else { return Ok(()) };
        self.nodes[id].span.end = end;
        if self.nodes[id].kind == Kind::Object {
            let key = |id: u32| self.nodes[id as usize].key.as_ref().map(|(key, _)| key);
            let mut by_key = self.nodes[id].children.clone();
            by_key.sort_by_key(|&id| key(id));
            if let Some(pair) = by_key.windows(2).find(|pair| key(pair[0]) == key(pair[1])) {
                let document = Document { nodes: std::mem::take(&mut self.nodes) };
                let second = document.value(pair[1]);
                let key = quote(second.key().unwrap_or_default());
                return Err(second
                    .diagnostic("duplicate-key", format!("the key {key} appears twice"))
                    .at(second.key_span())
                    .with_help("remove one of the two, or merge them"));
            }
            self.nodes[id].by_key = by_key;
        }
        Ok(())
    }

    /// The document, or `None` if no value was added.
    pub fn finish(self) -> Option<Document> {
        (!self.nodes.is_empty()).then_some(Document { nodes: self.nodes })
    }
}

#[cfg(test)]
mod tests {
    use super::Document;

    fn parse(text: &str) -> Document {
        Document::parse(text, 100).unwrap()
    }

    #[test]
    fn pointers_lead_to_spans_and_back() {
        let text = r#"{"a/b": [1, {"~": "é"}], "": null}"#;
        let document = parse(text);
        for (pointer, written) in [("/a~1b/1/~0", r#""é""#), ("/", "null"), ("", text)] {
            let value = document.root().find(pointer).unwrap();
            assert_eq!((&text[value.span()], &*value.pointer()), (written, pointer));
        }
        assert!(document.root().find("/a~1b/01").is_none());
    }

    #[test]
    fn comments_and_trailing_commas_are_tolerated() {
        let text = "\u{feff}// one\n{\"a\": /* two */ [1.50, \"\\ud83e\\udd8a\\n\",], \"b\": {},}";
        assert_eq!(parse(text).root().to_string(), r#"{"a":[1.5,"🦊\n"],"b":{}}"#);
    }

    #[test]
    fn faults_are_placed() {
        for (text, code, place) in [
            (r#"{"a": 1, "a": 2}"#, "duplicate-key", 9),
            (r#"{"a": 1 "b": 2}"#, "invalid-json", 8),
            (r#"{"a": True}"#, "invalid-json", 6),
            (r#"["\q"]"#, "invalid-json", 2),
            (r#"["\ud800"]"#, "invalid-json", 2),
            ("[01]", "invalid-json", 1),
            ("[1,,]", "invalid-json", 3),
            ("[1}", "invalid-json", 2),
            ("[] []", "invalid-json", 3),
            ("", "invalid-json", 0),
            (&"[".repeat(100_000), "too-deep", 100),
        ] {
            let error = Document::parse(text, 100).unwrap_err();
            assert_eq!((error.code(), error.span().unwrap().start), (code, place), "{error}");
        }
    }
}
