//! Writing files, whole or not at all.

use crate::error::{Code, Error, Result};
use sgc_compiler::internal::file_and_pointer;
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
    for grammar in grammars {
        writer.add(grammar)?;
    }
    Ok(writer.to_bytes())
}

/// Refuses to write `output` if it is one of `inputs`.
pub fn protect(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let Ok(real_output) = output.canonicalize() else { return Ok(()) };
    for input in inputs {
        let (input, _) = file_and_pointer(input.as_ref());
        if input.canonicalize().is_ok_and(|real_input| real_input == real_output) {
            let message = format!("the output would overwrite the input {}", output.display());
            return Err(Error::new(Code::Usage, message));
        }
    }
    Ok(())
}
