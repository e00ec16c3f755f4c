//! Compares values as JSON Schema does: numbers by their size, and objects in any order of keys.

use super::{Value, ValueKind};

/// A form that is equal exactly for equal values. It lists a value and all that is inside it, with
/// the members of each object sorted by key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CanonicalForm<'d>(Vec<ListedValue<'d>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct ListedValue<'d> {
    key: Option<&'d str>,
    kind: &'d ValueKind,
    /// This tells `[[1], 2]` from `[[1, 2]]`.
    child_count: usize,
}

/// The canonical form of `root`. The key that `root` itself has in its parent does not count.
pub fn canonical(root: Value<'_>) -> CanonicalForm<'_> {
    let mut listed = Vec::new();
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        let key = if listed.is_empty() { None } else { value.key() };
        listed.push(ListedValue { key, kind: value.kind(), child_count: value.children().len() });
        let first_child = pending.len();
        pending.extend(value.children());
        // The sort is stable, so an array's items, which have no keys, keep their order.
        pending[first_child..].sort_by_key(|child| child.key());
    }
    CanonicalForm(listed)
}
