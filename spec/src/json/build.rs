//! Builds a [`Document`] one value at a time. It is here that nesting is limited and that a
//! repeated key is refused, so every reader gets both checks.

use super::{Document, NO_KEY, ROOT, StoredKey, StoredValue, ValueKind, quote};
use crate::{Code, Fault};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::ops::Range;

/// Builds a [`Document`] from values given in the order written.
pub struct DocumentBuilder {
    /// Its kinds are kept apart until it is finished.
    document: Document,
    kinds: IndexSet<ValueKind, FxBuildHasher>,
    /// The arrays and objects that are not closed yet, outermost first.
    open: Vec<OpenValue>,
    /// The children so far of all of those, in that order.
    children: Vec<u32>,
    next_key: u32,
    max_nesting: usize,
}

struct OpenValue {
    id: u32,
    /// Where its own start in [`DocumentBuilder::children`].
    first_child: usize,
}

impl DocumentBuilder {
    /// A builder that refuses more than `nesting` levels of arrays and objects.
    pub fn new(nesting: usize) -> Self {
        let (values, keys, kinds, pointed) = Default::default();
        Self {
            document: Document { values, keys, kinds, lists: vec![0], pointed },
            kinds: IndexSet::default(),
            open: Vec::new(),
            children: Vec::new(),
            next_key: NO_KEY,
            max_nesting: nesting,
        }
    }

    /// The kind of the innermost array or object that is still open.
    pub fn innermost(&self) -> Option<&ValueKind> {
        self.open.last().map(|open| self.kind_of(open.id))
    }

    /// Names the next value. Every value in an object needs this first.
    pub fn key(&mut self, key: impl Into<Box<str>>, span: Range<usize>) {
        let text = self.intern(ValueKind::String(key.into()));
        self.next_key = self.document.keys.len() as u32;
        // If the span does not fit, neither does that of the value.
        self.document.keys.push(StoredKey { text, span: span.start as u32..span.end as u32 });
    }

    /// Adds a value. An array or object takes the values that follow, until [`Self::close`].
    pub fn push(&mut self, kind: ValueKind, span: Range<usize>) -> Result<(), Fault> {
        let id = self.document.values.len() as u32;
        let parent = self.open.last().map_or(ROOT, |open| open.id);
        self.children.push(id);
        if kind.is_container() {
            if self.open.len() >= self.max_nesting {
                let message =
                    format!("the source nests more than {} levels deep", self.max_nesting);
                let fault = Fault::new(Code::TooDeep, message).at(span);
                return Err(fault.with_help("raise `--max-nesting`"));
            }
            self.open.push(OpenValue { id, first_child: self.children.len() });
        }
        let span = offset(span.start)?..offset(span.end)?;
        let key = std::mem::replace(&mut self.next_key, NO_KEY);
        let kind = self.intern(kind);
        self.document.values.push(StoredValue { kind, span, parent, key, list: 0 });
        Ok(())
    }

    /// Notes that the value just added was written with a point. Only a number is affected.
    pub fn mark_point(&mut self) {
        if let Some(last) = (self.document.values.len() as u32).checked_sub(1)
            && let ValueKind::Number(number) = self.kind_of(last)
            && number.is_integer()
            && number.to_f64().is_finite()
        {
            self.document.pointed.push(last);
        }
    }

    /// Ends the innermost array or object at the byte offset `end`.
    pub fn close(&mut self, end: usize) -> Result<(), Fault> {
        let Some(OpenValue { id, first_child }) = self.open.pop() else { return Ok(()) };
        let stored = &mut self.document.values[id as usize];
        stored.span.end = offset(end)?;
        stored.list = offset(self.document.lists.len())?;
        let lists = &mut self.document.lists;
        lists.push((self.children.len() - first_child) as u32);
        lists.extend_from_slice(&self.children[first_child..]);
        if *self.kind_of(id) == ValueKind::Object {
            let mut sorted = self.children.split_off(first_child);
            sorted.sort_by_key(|&child| self.key_of(child));
            if let Some(pair) =
                sorted.windows(2).find(|it| self.key_of(it[0]) == self.key_of(it[1]))
            {
                return Err(self.duplicate_key(pair[1]));
            }
            self.document.lists.extend(sorted);
        }
        self.children.truncate(first_child);
        Ok(())
    }

    /// The document, or `None` if no value was added.
    pub fn finish(mut self) -> Option<Document> {
        self.document.kinds = self.kinds.into_iter().collect();
        self.document.values.shrink_to_fit();
        (!self.document.values.is_empty()).then_some(self.document)
    }

    fn intern(&mut self, kind: ValueKind) -> u32 {
        self.kinds.insert_full(kind).0 as u32
    }

    fn kind_of(&self, id: u32) -> &ValueKind {
        &self.kinds[self.document.values[id as usize].kind as usize]
    }

    fn key_of(&self, id: u32) -> Option<&ValueKind> {
        Some(&self.kinds[self.document.value(id).stored_key()?.text as usize])
    }

    /// The builder is of no more use after this.
    fn duplicate_key(&mut self, second: u32) -> Fault {
        let mut end = self.children.len();
        self.document.kinds = self.kinds.drain(..).collect();
        // A pointer needs to know where each open value stands among its siblings.
        for open in self.open.iter().rev() {
            self.document.values[open.id as usize].list = self.document.lists.len() as u32;
            self.document.lists.push((end - open.first_child) as u32);
            self.document.lists.extend(&self.children[open.first_child..end]);
            end = open.first_child;
        }
        let second = self.document.value(second);
        let key = quote(second.key().unwrap_or_default());
        let fault = second.fault(Code::DuplicateKey, format!("the key {key} appears twice"));
        fault.at(second.key_span()).with_help("remove one of the two, or merge them")
    }
}

fn offset(position: usize) -> Result<u32, Fault> {
    position.try_into().map_err(|_| Fault::new(Code::TooLarge, "the source is larger than 4 GiB"))
}
