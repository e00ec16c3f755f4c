//! Copies a document with some changes. Every value keeps its span, so errors keep their places.

use crate::Diagnostic;
use crate::json::{Builder, Document, Kind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The changes to make, each under the id of its value.
#[derive(Default)]
pub(super) struct Rewrite<'d> {
    pub dropped: FxHashSet<u32>,
    pub keys: FxHashMap<u32, &'static str>,
    pub scalars: FxHashMap<u32, Kind>,
    pub additions: FxHashMap<u32, Addition>,
    /// For an object, the list of keys that come first.
    pub orders: FxHashMap<u32, Value<'d>>,
}

/// What goes at the end of an array or object.
#[derive(Clone, Copy)]
pub(super) enum Addition {
    /// The item `null`.
    Null,
    /// The item `{"type": "null"}`.
    NullSchema,
    /// The member `"type": "object"`.
    ObjectType,
}

impl Rewrite<'_> {
    /// The id of the first value that changes in more than its order.
    pub fn first_change(&self) -> Option<u32> {
        let replaced = self.keys.keys().chain(self.scalars.keys());
        replaced.chain(&self.dropped).chain(self.additions.keys()).copied().min()
    }

    /// `None` if there is nothing to change.
    pub fn apply(&self, root: Value<'_>, nesting: usize) -> Result<Option<Document>, Diagnostic> {
        if self.first_change().is_none() && self.orders.is_empty() {
            return Ok(None);
        }
        // Each container is visited twice: to open it, and to close it.
        let (mut tree, mut pending) = (Builder::new(nesting), vec![(root, true)]);
        while let Some((value, opening)) = pending.pop() {
            let id = value.id();
            if !opening {
                if let Some(addition) = self.additions.get(&id) {
                    addition.write(&mut tree, value)?;
                }
                tree.close(value.span().end)?;
                continue;
            }
            if let Some(key) = self.keys.get(&id).copied().or(value.key()) {
                tree.key(key, value.key_span());
            }
            tree.push(self.scalars.get(&id).unwrap_or(value.kind()).clone(), value.span())?;
            if value.has_idle_point() {
                tree.mark_point();
            }
            if value.is_array() || value.is_object() {
                pending.push((value, false));
                pending.extend(self.children(value).into_iter().rev().map(|child| (child, true)));
            }
        }
        Ok(tree.finish())
    }

    fn children<'v>(&self, value: Value<'v>) -> Vec<Value<'v>> {
        let mut children: Vec<_> =
            value.children().filter(|child| !self.dropped.contains(&child.id())).collect();
        if let Some(order) = self.orders.get(&value.id()) {
            let places: FxHashMap<_, _> = order.children().map(Value::as_str).zip(0..).collect();
            children.sort_by_key(|child| places.get(&child.key()).copied().unwrap_or(usize::MAX));
        }
        children
    }
}

impl Addition {
    fn write(self, tree: &mut Builder, container: Value<'_>) -> Result<(), Diagnostic> {
        let span = container.span();
        let write_type = |tree: &mut Builder, name: &str| {
            tree.key("type", span.clone());
            tree.push(Kind::String(name.into()), span.clone())
        };
        match self {
            Self::Null => tree.push(Kind::Null, span.clone()),
            Self::NullSchema => {
                tree.push(Kind::Object, span.clone())?;
                write_type(tree, "null")?;
                tree.close(span.end)
            }
            Self::ObjectType => write_type(tree, "object"),
        }
    }
}
