//! JSON text as a tree that remembers where each part was written.
//!
//! A [`Document`] keeps its values in one flat list, each before its children, so nothing that
//! builds, walks or drops it recurses. Numbers are exact, and an object's keys are distinct.
//!
//! ```
//! use sgc_spec::json::Document;
//!
//! let document = Document::parse(r#"{"a": [1, 2.50]}"#, 10)?;
//! let number = document.root().find("/a/1").unwrap();
//! assert_eq!((number.to_string(), number.span()), ("2.5".to_owned(), 10..14));
//! # Ok::<(), sgc_spec::Fault>(())
//! ```

mod build;
mod canonical;
mod decimal;
mod divisors;
mod parse;
mod pointer;
mod write;
mod yaml;

use crate::{Code, Fault};
pub use build::{DocumentBuilder, DocumentBuilder as Builder};
pub use canonical::{CanonicalForm, canonical};
pub use decimal::Decimal;
pub use pointer::escape_pointer_step;
use std::ops::Range;
pub use write::quote;
pub use yaml::{marked_as_yaml, parse_any};

/// The id of a document's outermost value.
const ROOT: u32 = 0;
/// The key of a value that has none.
const NO_KEY: u32 = u32::MAX;
/// Some editors put this character first in a file. It is not part of the value.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// What a value is, apart from its children.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ValueKind {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number, with all its digits.
    Number(Decimal),
    /// A string, with its escapes undone.
    String(Box<str>),
    /// An array, whose items are the value's [children](Value::children).
    Array,
    /// An object, whose members are the value's [children](Value::children).
    Object,
}

impl ValueKind {
    fn is_container(&self) -> bool {
        matches!(self, Self::Array | Self::Object)
    }
}

/// What a [`Document`] stores about one value. It is small, since a source can have a value for
/// every two bytes.
#[derive(Clone, Debug)]
struct StoredValue {
    /// An index into [`Document::kinds`].
    kind: u32,
    span: Range<u32>,
    /// The root is its own parent.
    parent: u32,
    /// An index into [`Document::keys`], or [`NO_KEY`] unless the parent is an object.
    key: u32,
    /// Where its list starts in [`Document::lists`].
    list: u32,
}

#[derive(Clone, Debug)]
struct StoredKey {
    /// The index of its text, as a string in [`Document::kinds`].
    text: u32,
    span: Range<u32>,
}

/// A parsed JSON text.
#[derive(Clone, Debug)]
pub struct Document {
    values: Vec<StoredValue>,
    keys: Vec<StoredKey>,
    /// Each distinct scalar and key, once.
    kinds: Vec<ValueKind>,
    /// For each array and object, the number of its children and then their ids in the order
    /// written. An object has them again in the order of their keys, for binary search. The first
    /// list is the empty one.
    lists: Vec<u32>,
    /// The ascending ids of the values that [have an idle point](Value::has_idle_point).
    pointed: Vec<u32>,
}

impl Document {
    /// The outermost value.
    pub fn root(&self) -> Value<'_> {
        self.value(ROOT)
    }

    /// The value whose [`Value::id`] is `id`.
    pub fn value(&self, id: u32) -> Value<'_> {
        Value { document: self, id }
    }
}

/// One value of a [`Document`]. It displays as compact JSON, or with `{:#}` as indented JSON.
#[derive(Clone, Copy)]
pub struct Value<'d> {
    document: &'d Document,
    id: u32,
}

impl<'d> Value<'d> {
    fn stored(self) -> &'d StoredValue {
        &self.document.values[self.id as usize]
    }

    fn stored_key(self) -> Option<&'d StoredKey> {
        self.document.keys.get(self.stored().key as usize)
    }

    /// In the order written, so they ascend.
    fn child_ids(self) -> &'d [u32] {
        self.list(0)
    }

    /// The first or the second list of its children.
    fn list(self, number: usize) -> &'d [u32] {
        let from_length = &self.document.lists[self.stored().list as usize..];
        let length = from_length[0] as usize;
        &from_length[1 + number * length..][..length]
    }

    /// The value's position in its document, counting from the root in the order written.
    pub fn id(self) -> u32 {
        self.id
    }

    /// The value's type, and its content if it is a scalar.
    pub fn kind(self) -> &'d ValueKind {
        &self.document.kinds[self.stored().kind as usize]
    }

    /// The value's kind in words, such as "an array".
    pub fn describe(self) -> &'static str {
        match self.kind() {
            ValueKind::Null => "null",
            ValueKind::Bool(_) => "a boolean",
            ValueKind::Number(_) => "a number",
            ValueKind::String(_) => "a string",
            ValueKind::Array => "an array",
            ValueKind::Object => "an object",
        }
    }

    /// The boolean, if this is one.
    pub fn as_bool(self) -> Option<bool> {
        match self.kind() {
            ValueKind::Bool(value) => Some(*value),
            _ => None,
        }
    }

    /// The number, if this is one.
    pub fn as_number(self) -> Option<&'d Decimal> {
        match self.kind() {
            ValueKind::Number(value) => Some(value),
            _ => None,
        }
    }

    /// Whether this is a whole number that was written with a point, like `1.0`.
    pub fn has_idle_point(self) -> bool {
        self.document.pointed.binary_search(&self.id).is_ok()
    }

    /// The string, if this is one.
    pub fn as_str(self) -> Option<&'d str> {
        match self.kind() {
            ValueKind::String(value) => Some(value),
            _ => None,
        }
    }

    /// Whether this is an array.
    pub fn is_array(self) -> bool {
        matches!(self.kind(), ValueKind::Array)
    }

    /// Whether this is an object.
    pub fn is_object(self) -> bool {
        matches!(self.kind(), ValueKind::Object)
    }

    /// An array's items or an object's values, in the order written.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        self.child_ids().iter().map(move |&id| self.document.value(id))
    }

    /// An object's members in the order written; none for any other value.
    pub fn members(self) -> impl DoubleEndedIterator<Item = (&'d str, Self)> + Clone {
        self.children().filter_map(|child| Some((child.key()?, child)))
    }

    /// This value, and then each array or object around it, from the inside out.
    pub fn ancestors(self) -> impl Iterator<Item = Self> + Clone {
        std::iter::successors(Some(self), |value| value.parent())
    }

    /// This value and all those inside it, in the order written.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let last = std::iter::successors(Some(self), |value| value.children().next_back()).last();
        (self.id..=last.map_or(self.id, Self::id)).map(|id| self.document.value(id))
    }

    /// The member called `key`, if this is an object that has one.
    pub fn get(self, key: &str) -> Option<Self> {
        let sorted = self.is_object().then(|| self.list(1))?;
        let key_of = |&id: &u32| self.document.value(id).key();
        let position = sorted.binary_search_by_key(&Some(key), key_of).ok()?;
        Some(self.document.value(sorted[position]))
    }

    /// The array or object that holds this value, unless this is the root.
    pub fn parent(self) -> Option<Self> {
        if self.id == ROOT {
            return None;
        }
        Some(self.document.value(self.stored().parent))
    }

    /// The key that this value has in its parent object.
    pub fn key(self) -> Option<&'d str> {
        match &self.document.kinds[self.stored_key()?.text as usize] {
            ValueKind::String(text) => Some(text),
            _ => None,
        }
    }

    /// The value's bytes in the text.
    pub fn span(self) -> Range<usize> {
        widened(&self.stored().span)
    }

    /// The bytes of the value's key, or of the value if it has no key.
    pub fn key_span(self) -> Range<usize> {
        self.stored_key().map_or(self.span(), |key| widened(&key.span))
    }

    /// A fault placed at this value, with its pointer. An array or object that has a key is
    /// placed at the key, which fits on a line.
    pub fn fault(self, code: Code, message: impl Into<String>) -> Fault {
        let span = if self.kind().is_container() { self.key_span() } else { self.span() };
        Fault::new(code, message).at(span).at_pointer(self.pointer())
    }
}

fn widened(span: &Range<u32>) -> Range<usize> {
    span.start as usize..span.end as usize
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
            assert_eq!(
                (error.code.name(), error.span.clone().unwrap().start),
                (code, place),
                "{error}"
            );
        }
    }
}
