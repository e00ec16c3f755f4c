//! Gives each key of a small class, such as those of `^line[1-3]$`, a slot of its own.
//!
//! Where keys come in any order, that allows the same objects. A matcher then keeps one bit for each
//! key, where it would have had to compare texts and search for a key that is left.

use super::{Layout, Slot, SlotKey};
use crate::frontend::schema::algebra::{Algebra, Result, Term, enumerate};
use sgc_spec::json::ValueKind;

/// The most keys that one class may have, and all of an object's classes together. Each key gets
/// its own copy of the states of its value.
const MAX_KEYS_OF_CLASS: usize = 64;
const MAX_KEYS: usize = 256;

impl Layout {
    /// This layout with slots in place of its small classes of keys, if it has any. Conditions would
    /// grow with the slots, so a layout that has some is left alone.
    pub fn with_few_keys_named(&self, algebra: &mut Algebra<'_>) -> Result<Option<Self>> {
        if self.conditions != Term::TRUE {
            return Ok(None);
        }
        let mut named = Vec::new();
        let mut tail = Vec::new();
        for slot in &self.tail {
            let limit = MAX_KEYS_OF_CLASS.min(MAX_KEYS - named.len());
            match named_slots(algebra, slot, limit)? {
                Some(slots) => named.extend(slots),
                None => tail.push(slot.clone()),
            }
        }
        let has_changed = tail.len() < self.tail.len();
        Ok(has_changed.then(|| Self {
            slots: [&self.slots, &named[..]].concat(),
            tail,
            ..self.clone()
        }))
    }
}

/// A slot for each key of `class`, if it has at most `limit`.
fn named_slots(algebra: &mut Algebra<'_>, class: &Slot, limit: usize) -> Result<Option<Vec<Slot>>> {
    let SlotKey::Class(keys) = class.key else { return Ok(None) };
    let keys = algebra.strings_of(keys);
    if algebra.is_endless(keys)? || algebra.count_values(keys)? > limit as u64 {
        return Ok(None);
    }
    let Some(listed) = enumerate(algebra, keys, limit)? else { return Ok(None) };
    let mut slots = Vec::new();
    // The list may hold some keys too many, such as those of a length that is not allowed.
    for key in listed {
        match (algebra.evaluate_scalar(keys, &key)?, key) {
            (Term::TRUE, ValueKind::String(name)) => {
                slots.push(Slot { key: SlotKey::Name((*name).into()), ..class.clone() });
            }
            (Term::FALSE, _) => {}
            _ => return Ok(None),
        }
    }
    Ok(Some(slots))
}
