//! What subcommands read: sources, artifacts and tokenizers.

mod grammar;
mod source;
mod tokenizer;

pub use grammar::GrammarArgs;
pub use source::{SourceFile, check_names};
pub use tokenizer::{TokenizerArg, compiler_for, repository};

use crate::error::{Code, Error, Result};
use sgc_compiler::internal::{check_size, file_and_pointer};
use sgc_compiler::{Format, Limits};
use sgc_runtime::Artifact;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

/// The bytes that every artifact starts with.
const ARTIFACT_MAGIC: &[u8] = b"\x89SGC";

/// The path as messages show it.
pub fn shown(path: &Path) -> String {
    if path == "-" { "<stdin>".into() } else { path.display().to_string() }
}

/// The bytes of a file, or of standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
    if path != "-" {
        return std::fs::read(path).map_err(Error::io("read", path));
    }
    if STDIN_TAKEN.swap(true, Ordering::Relaxed) {
        return Err(Error::new(Code::Usage, "standard input (`-`) can be read only once"));
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .read_to_end(&mut bytes)
        .map_err(Error::io("read", "standard input".as_ref()))?;
    Ok(bytes)
}

/// A file that may be an artifact or a source.
pub enum Input {
    Artifact(Artifact),
    Source(SourceFile),
}

impl Input {
    pub fn open(path: &Path, format: Option<Format>, limits: &Limits) -> Result<Self> {
        let (path, pointer) = file_and_pointer(path);
        let has_artifact_extension = path.extension().is_some_and(|extension| extension == "sgc");
        if !has_artifact_extension && let Ok(metadata) = path.metadata() {
            let size = check_size(metadata.len(), limits);
            size.map_err(|error| Error::from(error).in_file(shown(path)))?;
        }
        let bytes = read(path)?;
        if has_artifact_extension || bytes.starts_with(ARTIFACT_MAGIC) {
            return match Artifact::from_bytes(bytes) {
                Ok(artifact) => Ok(Self::Artifact(artifact)),
                Err(error) => Err(Error::from(error).in_file(shown(path))),
            };
        }
        let source = SourceFile::decode(&path.to_string_lossy(), &shown(path), &bytes, format)?;
        let source = SourceFile::select(&source, pointer, &shown(path), format)?;
        let source = source.with_directory(path.parent().unwrap_or(path));
        Ok(Self::Source(SourceFile { path: shown(path), source }))
    }
}
