//! Finds the descriptions that differ between two versions of a document. They constrain nothing,
//! but they reach the prompt, and so change what a model writes.

use crate::fields::text_field;
use crate::json::{Value, escape_pointer_step};
use rustc_hash::{FxHashMap, FxHashSet};

/// The keywords whose values are data, in which a `description` is no wording.
const DATA_KEYWORDS: [&str; 5] = ["const", "enum", "default", "examples", "example"];

/// A description that was added, removed or reworded, on something that both versions have.
pub struct Change<'d> {
    /// The JSON pointer of what it describes, with a tool's name in place of its index.
    pub place: String,
    /// The text as it was.
    pub old: Option<&'d str>,
    /// The text as it is.
    pub new: Option<&'d str>,
}

/// An object that could have a description.
struct Described<'d> {
    place: String,
    text: Option<&'d str>,
    /// Whether its place has an index, which any new item before it changes.
    can_shift: bool,
}

/// The changes, in the order of `new`.
pub fn changes<'d>(old: Value<'d>, new: Value<'d>) -> Vec<Change<'d>> {
    let [old, new] = [old, new].map(described);
    let [old_texts, new_texts]: [FxHashSet<_>; 2] =
        [&old, &new].map(|objects| objects.iter().filter_map(|object| object.text).collect());
    let old_by_place: FxHashMap<_, _> = old.iter().map(|it| (&it.place, it.text)).collect();
    let mut changes = Vec::new();
    for Described { place, text, can_shift } in new {
        let Some(&old) = old_by_place.get(&place) else { continue };
        let has_moved = old.is_some_and(|old| new_texts.contains(old))
            || text.is_some_and(|new| old_texts.contains(new));
        if old != text && !(can_shift && has_moved) {
            changes.push(Change { place, old, new: text });
        }
    }
    changes
}

fn described(root: Value<'_>) -> Vec<Described<'_>> {
    let mut found = Vec::new();
    let mut pending = vec![(root, String::new(), false)];
    while let Some((value, place, can_shift)) = pending.pop() {
        let has_keywords = value.key() != Some("properties");
        for (index, child) in value.children().enumerate().rev() {
            let is_data = has_keywords && child.key().is_some_and(|it| DATA_KEYWORDS.contains(&it));
            if is_data || !(child.is_object() || child.is_array()) {
                continue;
            }
            let name = child.key().or(text_field(child.get("function").unwrap_or(child), "name"));
            let step = name.map_or(index.to_string(), escape_pointer_step);
            pending.push((child, format!("{place}/{step}"), can_shift || name.is_none()));
        }
        if value.is_object() {
            found.push(Described { place, text: text_field(value, "description"), can_shift });
        }
    }
    found
}
