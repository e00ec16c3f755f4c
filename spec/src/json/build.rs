//! Builds a [`Document`] one value at a time. It is here that nesting is limited and that a
//! repeated key is refused, so every reader gets both checks.

use super::{Document, ROOT, StoredKey, StoredValue, Value, ValueKind, quote};
use crate::{Code, Fault};
use std::ops::Range;

/// Builds a [`Document`] from values given in the order written.
pub struct DocumentBuilder {
    document: Document,
    /// The ids of the arrays and objects that are not closed yet, outermost first.
    open: Vec<u32>,
    next_key: Option<StoredKey>,
    max_nesting: usize,
}

impl DocumentBuilder {
    /// A builder that refuses more than `nesting` levels of arrays and objects.
    pub fn new(nesting: usize) -> Self {
        let document = Document { values: Vec::new() };
        Self { document, open: Vec::new(), next_key: None, max_nesting: nesting }
    }

    /// The kind of the innermost array or object that is still open.
    pub fn innermost(&self) -> Option<&ValueKind> {
        self.open.last().map(|&id| self.document.value(id).kind())
    }

    /// Names the next value. Every value in an object needs this first.
    pub fn key(&mut self, key: impl Into<Box<str>>, span: Range<usize>) {
        self.next_key = Some(StoredKey { text: key.into(), span });
    }

    /// Adds a value. An array or object takes the values that follow, until [`Self::close`].
    pub fn push(&mut self, kind: ValueKind, span: Range<usize>) -> Result<(), Fault> {
        let id = self.document.values.len() as u32;
        let parent = self.open.last().copied();
        if kind.is_container() {
            if self.open.len() >= self.max_nesting {
                let message =
                    format!("the source nests more than {} levels deep", self.max_nesting);
                return Err(Fault::new(Code::TooDeep, message).at(span));
            }
            self.open.push(id);
        }
        if let Some(parent) = parent {
            self.stored_mut(parent).children.push(id);
        }
        self.document.values.push(StoredValue {
            kind,
            span,
            has_idle_point: false,
            parent: parent.unwrap_or(ROOT),
            key: self.next_key.take(),
            children: Vec::new(),
            children_by_key: Vec::new(),
        });
        Ok(())
    }

    /// Notes that the value just added was written with a point. Only a number is affected.
    pub fn mark_point(&mut self) {
        if let Some(last) = self.document.values.last_mut()
            && let ValueKind::Number(number) = &last.kind
        {
            last.has_idle_point = number.is_integer() && number.to_f64().is_finite();
        }
    }

    /// Ends the innermost array or object at the byte offset `end`.
    pub fn close(&mut self, end: usize) -> Result<(), Fault> {
        let Some(id) = self.open.pop() else { return Ok(()) };
        self.stored_mut(id).span.end = end;
        let container = self.document.value(id);
        if container.is_object() {
            self.stored_mut(id).children_by_key = sort_by_key(container)?;
        }
        Ok(())
    }

    /// The document, or `None` if no value was added.
    pub fn finish(self) -> Option<Document> {
        if self.document.values.is_empty() { None } else { Some(self.document) }
    }

    fn stored_mut(&mut self, id: u32) -> &mut StoredValue {
        &mut self.document.values[id as usize]
    }
}

/// The ids of an object's members in the order of their keys. Fails if a key is repeated.
fn sort_by_key(object: Value<'_>) -> Result<Vec<u32>, Fault> {
    let key_of = |id: u32| object.document.value(id).key();
    let mut sorted = object.stored().children.clone();
    sorted.sort_by_key(|&id| key_of(id));
    match sorted.windows(2).find(|pair| key_of(pair[0]) == key_of(pair[1])) {
        Some(pair) => Err(duplicate_key(object.document.value(pair[1]))),
        None => Ok(sorted),
    }
}

fn duplicate_key(second: Value<'_>) -> Fault {
    let key = quote(second.key().unwrap_or_default());
    second
        .fault(Code::DuplicateKey, format!("the key {key} appears twice"))
        .at(second.key_span())
        .with_help("remove one of the two, or merge them")
}
