//! Gives the crate a digest of its own code. The cache key holds it, so that two builds of one
//! version number, as from git, never share entries.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // The runtime lies beside this crate only in a checkout. A release of it has a new version.
    for folder in ["src", "../runtime/src"].map(Path::new).into_iter().filter(|f| f.is_dir()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        digest(folder, &mut hasher)?;
    }
    println!("cargo::rustc-env=SGC_CODE_DIGEST={:016x}", hasher.finish());
    // The manual has an example that embeds this file, and the doctests compile it.
    let out = std::env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("app.sgc"), [])
}

fn digest(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| digest(path, hasher))
}
