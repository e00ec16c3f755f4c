//! Indexes a sorted list by its keys.

/// Where each of `count` keys starts in a list that is sorted by `keys`, and then the list's length.
pub(crate) fn first_of_each(count: usize, keys: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut firsts = vec![0; count + 1];
    keys.for_each(|key| firsts[key as usize + 1] += 1);
    (1..=count).for_each(|key| firsts[key] += firsts[key - 1]);
    firsts
}
