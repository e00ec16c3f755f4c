//! A model's files, wherever they are: in a folder, beside one named file, or on the hub.

use crate::error::{Error, ErrorKind, Result};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How far a download has come. The last report of a download has `done == total`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The file's name in the repository.
    pub file: &'a str,
    /// The bytes received.
    pub done: u64,
    /// The file's size.
    pub total: u64,
}

pub(crate) type Reporter = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// The files of one model.
#[derive(Clone)]
pub struct Repository {
    spec: String,
    place: Place,
    reporter: Option<Reporter>,
}

#[derive(Clone)]
enum Place {
    Local {
        folder: PathBuf,
        file: Option<PathBuf>,
    },
    #[cfg(feature = "hub")]
    Hub(Arc<crate::hub::Model>),
}

impl Repository {
    /// A file or folder if `spec` names one, or else the hub model `owner/name[@revision]`.
    /// Nothing is downloaded yet.
    pub fn open(spec: &str) -> Result<Self> {
        let path = Path::new(spec);
        let (id, revision) = spec.split_once('@').unwrap_or((spec, "main"));
        if path.exists() || !is_hub_id(id) || revision.is_empty() {
            return Self::from_path(path);
        }
        #[cfg(feature = "hub")]
        {
            let place = Place::Hub(Arc::new(crate::hub::Model::new(id, revision)));
            Ok(Self { spec: spec.to_owned(), place, reporter: None })
        }
        #[cfg(not(feature = "hub"))]
        {
            let cause = "no such file or folder, and hub ids need the `hub` feature";
            Err(Error::new(ErrorKind::NotFound, cause).of(spec))
        }
    }

    /// A file or a folder, never a hub model. Other files are looked for beside a named one.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let place = if path.metadata().map_err(|e| Error::from(e).in_file(path))?.is_dir() {
            Place::Local { folder: path.to_owned(), file: None }
        } else {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
            let folder = folder.unwrap_or(Path::new(".")).to_owned();
            Place::Local { folder, file: Some(path.to_owned()) }
        };
        Ok(Self { spec: path.display().to_string(), place, reporter: None })
    }

    /// Calls `report` as files are downloaded, from another thread. Cached files are not reported.
    pub fn on_progress(mut self, report: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.reporter = Some(Arc::new(report));
        self
    }

    /// Not API. The one local file that was named, if one was.
    #[doc(hidden)]
    pub fn file(&self) -> Option<&Path> {
        match &self.place {
            Place::Local { file, .. } => file.as_deref(),
            #[cfg(feature = "hub")]
            Place::Hub(_) => None,
        }
    }

    /// The local path of the file `name`, downloaded if need be; `None` if the model has none.
    pub fn get(&self, name: &str) -> Result<Option<PathBuf>> {
        match &self.place {
            Place::Local { folder, .. } => Ok(Some(folder.join(name)).filter(|p| p.is_file())),
            #[cfg(feature = "hub")]
            Place::Hub(model) => model.get(name, self.reporter.clone()).map_err(|e| e.of(self)),
        }
    }

    /// Not API. As `get`, but a missing file is an error.
    #[doc(hidden)]
    pub fn require(&self, name: &str) -> Result<PathBuf> {
        let missing = || Error::new(ErrorKind::NotFound, format!("there is no {name}")).of(self);
        self.get(name)?.ok_or_else(missing)
    }

    /// The names of the files at the model's top level, sorted.
    pub fn files(&self) -> Result<Vec<String>> {
        let names = match &self.place {
            Place::Local { folder, .. } => files_in(folder),
            #[cfg(feature = "hub")]
            Place::Hub(model) => model.files(),
        };
        let mut names = names.map_err(|e| e.of(self))?;
        names.sort_unstable();
        Ok(names)
    }
}

pub(crate) fn files_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.path().is_file() {
            names.extend(entry.file_name().into_string());
        }
    }
    Ok(names)
}

/// Whether a name that is not on disk could be a model's id, and is not plainly a mistyped path.
fn is_hub_id(id: &str) -> bool {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let extensions = [".json", ".gguf", ".model", ".tiktoken"];
    id.split('/').count() <= 2
        && id.split('/').all(is_name)
        && !extensions.iter().any(|extension| id.ends_with(extension))
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spec)
    }
}

impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Repository").field(&self.spec).finish()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn mistyped_paths_are_not_hub_ids() {
        for id in ["gpt2", "Qwen/Qwen2.5-0.5B"] {
            assert!(super::is_hub_id(id), "{id}");
        }
        for path in ["", "./x", "../x", "/x", "a/", "a/b/c", "~/x", "a/tokenizer.json", "a b"] {
            assert!(!super::is_hub_id(path), "{path}");
        }
    }
}
