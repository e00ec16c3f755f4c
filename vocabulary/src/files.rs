//! Where a model's files come from.
//!
//! The readers ask for files through [`ModelFiles`], so they work alike on a folder, on files in
//! memory and on the hub models of `sgc-tokenizer`, which are downloaded as they are asked for.

use crate::error::{Error, ErrorKind, Result};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The files of one model. It displays as the name that errors give to the model.
pub trait ModelFiles: fmt::Display {
    /// The file that the user named, if they named one and not the whole model.
    fn named_file(&self) -> Option<&Path>;

    /// The path to [`open`](Self::open) for the file `name`, or `None` if the model has none.
    fn find(&self, name: &str) -> Result<Option<PathBuf>>;

    /// The names of the files at the model's top level, sorted.
    fn names(&self) -> Result<Vec<String>>;

    /// Opens a path that one of the other methods gave.
    fn open(&self, path: &Path) -> io::Result<FileContent<'_>> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        Ok(FileContent { reader: BufReader::new(Box::new(file)), size })
    }

    /// As [`find`](Self::find), but a missing file is an error.
    fn require(&self, name: &str) -> Result<PathBuf> {
        let Some(path) = self.find(name)? else {
            let cause = format!("there is no {name}");
            return Err(Error::new(ErrorKind::NotFound, cause).with_origin(self));
        };
        Ok(path)
    }
}

/// An open file. It is a stream, because only the start of a GGUF file is ever read.
pub struct FileContent<'a> {
    pub(crate) reader: BufReader<Box<dyn Read + 'a>>,
    /// The length in bytes, or zero if it is unknown, as for a pipe.
    pub(crate) size: u64,
}

impl<'a> FileContent<'a> {
    pub(crate) fn from_bytes(bytes: &'a [u8]) -> Self {
        Self { reader: BufReader::new(Box::new(bytes)), size: bytes.len() as u64 }
    }
}

/// A folder on disk, or one named file with the files beside it.
#[derive(Clone)]
pub struct LocalFiles {
    folder: PathBuf,
    named_file: Option<PathBuf>,
}

impl LocalFiles {
    /// The files at `path`, which must exist.
    pub fn new(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(|error| Error::from(error).in_file(path))?;
        if metadata.is_dir() {
            return Ok(Self { folder: path.to_owned(), named_file: None });
        }
        let folder = match path.parent() {
            Some(parent) if !parent.as_os_str().is_empty() => parent,
            _ => Path::new("."),
        };
        Ok(Self { folder: folder.to_owned(), named_file: Some(path.to_owned()) })
    }
}

impl ModelFiles for LocalFiles {
    fn named_file(&self) -> Option<&Path> {
        self.named_file.as_deref()
    }

    fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = self.folder.join(name);
        Ok(path.is_file().then_some(path))
    }

    fn names(&self) -> Result<Vec<String>> {
        let names = file_names_in(&self.folder);
        names.map_err(|error| Error::from(error).with_origin(self))
    }
}

impl fmt::Display for LocalFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.named_file.as_ref().unwrap_or(&self.folder);
        write!(f, "{}", path.display())
    }
}

/// The sorted names of the files in `folder`. Links to files count, and names that are not Unicode
/// do not.
pub fn file_names_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.path().is_file()
            && let Ok(name) = entry.file_name().into_string()
        {
            names.push(name);
        }
    }
    names.sort_unstable();
    Ok(names)
}

/// The names and contents of files that the caller holds in memory. A file's path is its name.
pub struct MemoryFiles<'a>(pub &'a [(&'a str, &'a [u8])]);

impl MemoryFiles<'_> {
    fn content(&self, path: &Path) -> Option<&[u8]> {
        let (_, content) = self.0.iter().find(|(name, _)| Path::new(name) == path)?;
        Some(content)
    }
}

impl ModelFiles for MemoryFiles<'_> {
    fn named_file(&self) -> Option<&Path> {
        None
    }

    fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = PathBuf::from(name);
        Ok(self.content(&path).is_some().then_some(path))
    }

    fn names(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.0.iter().map(|&(name, _)| name.to_owned()).collect();
        names.sort_unstable();
        Ok(names)
    }

    fn open(&self, path: &Path) -> io::Result<FileContent<'_>> {
        let content = self.content(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(FileContent::from_bytes(content))
    }
}

impl fmt::Display for MemoryFiles<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the given files")
    }
}
