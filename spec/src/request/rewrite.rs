//! Copies a document with some changes. Every value keeps its span, so errors keep their places.

use crate::Fault;
use crate::json::{Builder, Document, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

/// The changes to make, each under the id of its value.
#[derive(Default)]
pub(crate) struct Rewrite<'d> {
    /// The members to leave out.
    pub dropped: FxHashSet<u32>,
    /// New keys for members.
    pub keys: FxHashMap<u32, &'static str>,
    /// New values for scalars.
    pub scalars: FxHashMap<u32, ValueKind>,
    pub additions: FxHashMap<u32, Addition>,
    /// The references that become a list of two branches, of which the second is for null.
    pub nullable_references: FxHashSet<u32>,
    /// For an object, the list of keys that come first.
    pub orders: FxHashMap<u32, Value<'d>>,
}

/// What goes at the end of an array or object.
#[derive(Clone, Copy)]
pub(crate) enum Addition {
    /// The item `null`.
    Null,
    /// The item `{"type": "null"}`.
    NullSchema,
    /// The member `"type": "object"`.
    ObjectType,
}

/// What is left to do in a copy. The copy keeps these on a stack, and so does not recurse.
enum CopyTask<'d> {
    Copy(Value<'d>),
    Close(Value<'d>),
}

impl Rewrite<'_> {
    /// The id of the first value that changes in more than the order of its members.
    pub fn first_change(&self) -> Option<u32> {
        let replaced = self.keys.keys().chain(self.scalars.keys());
        let changed = replaced.chain(&self.dropped).chain(self.additions.keys());
        changed.copied().min()
    }

    /// The changed document, or `None` if there is nothing to change.
    pub fn apply(&self, root: Value<'_>, nesting: usize) -> Result<Option<Document>, Fault> {
        if self.first_change().is_none() && self.orders.is_empty() {
            return Ok(None);
        }
        let mut copy = Builder::new(nesting);
        let mut tasks = vec![CopyTask::Copy(root)];
        while let Some(task) = tasks.pop() {
            match task {
                CopyTask::Copy(value) => {
                    self.push(&mut copy, value)?;
                    if value.is_array() || value.is_object() {
                        tasks.push(CopyTask::Close(value));
                        tasks.extend(self.children(value).into_iter().rev().map(CopyTask::Copy));
                    }
                }
                CopyTask::Close(container) => {
                    if let Some(addition) = self.additions.get(&container.id()) {
                        addition.write(&mut copy, container)?;
                    }
                    copy.close(container.span().end)?;
                }
            }
        }
        Ok(copy.finish())
    }

    /// Copies a value with its key, but without its children.
    fn push(&self, copy: &mut Builder, value: Value<'_>) -> Result<(), Fault> {
        let new_key = self.keys.get(&value.id()).copied();
        if let Some(key) = new_key.or(value.key()) {
            copy.key(key, value.key_span());
        }
        if self.nullable_references.contains(&value.id()) {
            copy.push(ValueKind::Array, value.span())?;
            copy.push(ValueKind::Object, value.span())?;
            copy.key("$ref", value.key_span());
            copy.push(value.kind().clone(), value.span())?;
            copy.close(value.span().end)?;
            Addition::NullSchema.write(copy, value)?;
            return copy.close(value.span().end);
        }
        let kind = self.scalars.get(&value.id()).unwrap_or(value.kind());
        copy.push(kind.clone(), value.span())?;
        if value.has_idle_point() {
            copy.mark_point();
        }
        Ok(())
    }

    /// The children that are kept, in their new order.
    fn children<'v>(&self, value: Value<'v>) -> Vec<Value<'v>> {
        let kept = value.children().filter(|child| !self.dropped.contains(&child.id()));
        let mut children: Vec<_> = kept.collect();
        if let Some(order) = self.orders.get(&value.id()) {
            let ranks: FxHashMap<_, _> = order.children().map(Value::as_str).zip(0..).collect();
            children.sort_by_key(|child| ranks.get(&child.key()).copied().unwrap_or(usize::MAX));
        }
        children
    }
}

impl Addition {
    /// What is added was never written, so it takes the span of its container.
    fn write(self, copy: &mut Builder, container: Value<'_>) -> Result<(), Fault> {
        let span = container.span();
        let write_type = |copy: &mut Builder, name: &str| {
            copy.key("type", span.clone());
            copy.push(ValueKind::String(name.into()), span.clone())
        };
        match self {
            Self::Null => copy.push(ValueKind::Null, span.clone()),
            Self::NullSchema => {
                copy.push(ValueKind::Object, span.clone())?;
                write_type(copy, "null")?;
                copy.close(span.end)
            }
            Self::ObjectType => write_type(copy, "object"),
        }
    }
}
