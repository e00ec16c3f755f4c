//! Finds the items with a given key in a list that is sorted by key.

use crate::base::{Id, IdVec};

/// Where the items of each key start in a list whose sorted `keys` are given, and then where the
/// list ends. The items of `key` run from `firsts[key]` to `firsts[key.plus(1)]`.
///
/// For three keys and a list with the keys `0, 0, 2`, this gives `0, 2, 2, 3`.
pub(super) fn first_of_each<Key: Id, Position: Id>(
    key_count: usize,
    keys: impl Iterator<Item = Key>,
) -> IdVec<Key, Position> {
    let mut firsts = IdVec::filled(Position::from_index(0), key_count + 1);
    // Each key's items are first counted in the place of the next key.
    for key in keys {
        let count = &mut firsts[key.plus(1)];
        *count = count.plus(1);
    }
    for key in Key::all(key_count) {
        let count = firsts[key.plus(1)].index();
        firsts[key.plus(1)] = firsts[key].plus(count);
    }
    firsts
}
