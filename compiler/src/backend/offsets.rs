//! Finds the items with a given key in a list that is sorted by key.

use crate::base::{Id, IdVec};

/// Where the items of each key start in a list with these `keys`, once it is sorted, and
/// then where it ends. The items of `key` run from `firsts[key]` to `firsts[key.plus(1)]`.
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

/// What `keyed` makes of each of `items`, sorted by the key that it gives. `firsts` are the
/// [`first_of_each`] of those keys. Items with equal keys keep their order.
pub(super) fn in_order_of_keys<Key: Id, Position: Id, Item, Sorted: Copy>(
    items: &[Item],
    firsts: &IdVec<Key, Position>,
    keyed: impl Fn(&Item) -> (Key, Sorted),
) -> IdVec<Position, Sorted> {
    let Some(any) = items.first() else { return IdVec::default() };
    let mut sorted = IdVec::filled(keyed(any).1, items.len());
    let mut next_free = firsts.clone();
    for (key, item) in items.iter().map(keyed) {
        sorted[next_free[key]] = item;
        next_free[key] = next_free[key].plus(1);
    }
    sorted
}
