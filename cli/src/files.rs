//! Writing files, whole or not at all.

use crate::error::{Error, Result};
use sgc_runtime::{ArtifactWriter, Grammar, Vocabulary};
use std::path::Path;

/// Writes a file and any folders above it. On failure an existing file is left as it was.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    }
    sgc_runtime::internal::replace(path, bytes).map_err(Error::io("write", path))
}

/// The bytes of an artifact.
pub fn artifact(vocabulary: &Vocabulary, grammars: &[Grammar], thin: bool) -> Result<Vec<u8>> {
    let mut writer = ArtifactWriter::new(vocabulary).thin(thin);
    grammars.iter().try_for_each(|grammar| writer.add(grammar))?;
    Ok(writer.to_bytes())
}

/// Refuses to write `output` if it is one of `inputs`.
pub fn protect(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let Ok(real) = output.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|input| input.as_ref().canonicalize().is_ok_and(|path| path == real))
    {
        let message = format!("the output would overwrite the input {}", output.display());
        return Err(Error::new("usage", message));
    }
    Ok(())
}
