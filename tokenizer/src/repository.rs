//! A model's files, wherever they are: in a folder, beside one named file, or on the hub.

use crate::error::Result;
#[cfg(feature = "hub")]
use crate::hub::HubModel;
use sgc_vocabulary::internal::{LocalFiles, ModelFiles};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The branch that a hub id without `@revision` means.
pub(crate) const DEFAULT_REVISION: &str = "main";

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

/// The caller's function that is told of downloads.
pub(crate) type ProgressReporter = dyn Fn(Progress<'_>) + Send + Sync;

/// The files of one model.
#[derive(Clone)]
pub struct Repository {
    /// The path or hub id as the user gave it, which errors repeat.
    spec: String,
    location: ModelLocation,
    reporter: Option<Arc<ProgressReporter>>,
}

#[derive(Clone)]
enum ModelLocation {
    Local(LocalFiles),
    /// Clones share the model, so that the hub is asked for its file list only once.
    #[cfg(feature = "hub")]
    Hub(Arc<HubModel>),
}

impl Repository {
    /// A file or folder if `spec` names one, or else the hub model `owner/name[@revision]`.
    /// Nothing is downloaded yet.
    pub fn open(spec: &str) -> Result<Self> {
        let path = Path::new(spec);
        let (id, revision) = spec.split_once('@').unwrap_or((spec, DEFAULT_REVISION));
        if path.exists() || !is_hub_id(id) || revision.is_empty() {
            return Self::from_path(path);
        }
        #[cfg(feature = "hub")]
        {
            let location = ModelLocation::Hub(Arc::new(HubModel::new(id, revision)));
            Ok(Self { spec: spec.to_owned(), location, reporter: None })
        }
        #[cfg(not(feature = "hub"))]
        {
            let cause = "no such file or folder, and hub ids need the `hub` feature";
            Err(crate::Error::new(crate::ErrorKind::NotFound, format!("{spec}: {cause}")))
        }
    }

    /// A file or a folder, never a hub model. Other files are looked for beside a named one.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let files = LocalFiles::new(path.as_ref())?;
        Ok(Self { spec: files.to_string(), location: ModelLocation::Local(files), reporter: None })
    }

    /// Calls `report` as files are downloaded. Cached files are not reported.
    pub fn on_progress(mut self, report: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.reporter = Some(Arc::new(report));
        self
    }

    /// Not API. The one local file that was named, if one was.
    #[doc(hidden)]
    pub fn file(&self) -> Option<&Path> {
        self.named_file()
    }

    /// The local path of the file `name`, downloaded if need be; `None` if the model has none.
    pub fn get(&self, name: &str) -> Result<Option<PathBuf>> {
        Ok(self.find(name)?)
    }

    /// Not API. As `get`, but a missing file is an error.
    #[doc(hidden)]
    pub fn require(&self, name: &str) -> Result<PathBuf> {
        Ok(ModelFiles::require(self, name)?)
    }

    /// The names of the files at the model's top level, sorted.
    pub fn files(&self) -> Result<Vec<String>> {
        Ok(self.names()?)
    }
}

#[doc(hidden)]
impl ModelFiles for Repository {
    fn named_file(&self) -> Option<&Path> {
        match &self.location {
            ModelLocation::Local(files) => files.named_file(),
            #[cfg(feature = "hub")]
            ModelLocation::Hub(_) => None,
        }
    }

    fn find(&self, name: &str) -> Result<Option<PathBuf>, sgc_vocabulary::Error> {
        match &self.location {
            ModelLocation::Local(files) => files.find(name),
            #[cfg(feature = "hub")]
            ModelLocation::Hub(model) => {
                model.find(name, self.reporter.as_deref()).map_err(|error| error.with_origin(self))
            }
        }
    }

    fn names(&self) -> Result<Vec<String>, sgc_vocabulary::Error> {
        match &self.location {
            ModelLocation::Local(files) => files.names(),
            #[cfg(feature = "hub")]
            ModelLocation::Hub(model) => model.names().map_err(|error| error.with_origin(self)),
        }
    }
}

/// Whether a name that is not on disk could be a model's id, and is not plainly a mistyped path.
fn is_hub_id(id: &str) -> bool {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let has_the_form = match id.split_once('/') {
        Some((owner, name)) => is_name(owner) && is_name(name),
        None => is_name(id),
    };
    let file_endings = [".json", ".gguf", ".model", ".tiktoken"];
    has_the_form && !file_endings.iter().any(|ending| id.ends_with(ending))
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
