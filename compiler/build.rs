//! Gives the crate a digest of the code that a compiled grammar depends on. The cache key holds it,
//! so that two builds of one version number, as from git, never share entries.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The other crates whose code can change a compiled grammar. The crates that read tokenizers are
/// not among them, because the key holds the vocabulary's own fingerprint.
const OTHER_CRATES: [&str; 2] = ["runtime", "spec"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    let mut folders = vec![PathBuf::from("src")];
    folders.extend(OTHER_CRATES.into_iter().filter_map(source_folder));
    for folder in &folders {
        println!("cargo::rerun-if-changed={}", folder.display());
        digest(folder, &mut hasher)?;
    }
    println!("cargo::rustc-env=SGC_CODE_DIGEST={:016x}", hasher.finish());
    // The manual has an example that embeds this file, and the doctests compile it.
    let out = std::env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("app.sgc"), [])
}

/// Finds the code of the crate `sgc-NAME` beside this one, in a registry's folder, a vendored one
/// or a checkout. Elsewhere the version has to stand for it: the crates require each other's exact
/// version, and the key holds that.
fn source_folder(name: &str) -> Option<PathBuf> {
    let version = env!("CARGO_PKG_VERSION");
    let candidates = [format!("sgc-{name}-{version}"), format!("sgc-{name}"), name.to_owned()];
    let folders = candidates.map(|folder| Path::new("..").join(folder).join("src"));
    folders.into_iter().find(|folder| folder.is_dir())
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
