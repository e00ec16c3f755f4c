//! Gives new names to sources that would share one.

use super::discover::Found;
use std::collections::{HashMap, HashSet};

/// Each source whose name another has too, with a name that no other has. Case does not tell names
/// apart, since they are also those of files.
pub fn renamed(sources: &[Found]) -> Vec<(&Found, String)> {
    let mut uses = HashMap::<_, usize>::new();
    for source in sources {
        *uses.entry(source.name.to_lowercase()).or_default() += 1;
    }
    let mut taken: HashSet<_> = uses.keys().cloned().collect();
    let mut renamed = Vec::new();
    for source in sources.iter().filter(|source| uses[&source.name.to_lowercase()] > 1) {
        let mut name = long_name(source);
        while !taken.insert(name.to_lowercase()) {
            name += "-2";
        }
        renamed.push((source, name));
    }
    renamed
}

/// A name from the whole path, such as `billing-order` for `billing/order.json`.
fn long_name(Found { file, name, .. }: &Found) -> String {
    let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
    let long = match stem.strip_suffix(name.as_str()) {
        Some("") => format!("{name}-{extension}"),
        Some(_) => stem.to_owned(),
        None => format!("{stem}-{name}"),
    };
    long.replace(['/', '\\', ':'], "-")
}
