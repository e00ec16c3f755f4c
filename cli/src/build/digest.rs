//! Short digests of files' contents, by which the lock and the stamp notice a change.

use std::collections::BTreeMap;

/// The digests of files, by path. `None` stands for a file that is absent.
pub type Digests = BTreeMap<String, Option<String>>;

pub fn digest(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}
