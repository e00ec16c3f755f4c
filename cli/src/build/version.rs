//! The check of a format's version that the manifest, the lock and the snapshots share.

use crate::error::{Code, Error, Result};

/// Refuses the file at `path` unless its `version` is from 1 to the `latest` that this release knows.
pub fn check_version(path: &str, version: u64, latest: u64) -> Result<()> {
    if (1..=latest).contains(&version) {
        return Ok(());
    }
    let help = if version == 0 { "versions start at 1" } else { "upgrade sgc" };
    let message = format!("this file is of version {version}, and this sgc reads up to {latest}");
    Err(Error::new(Code::UnsupportedVersion, message).in_file(path).with_help(help))
}
