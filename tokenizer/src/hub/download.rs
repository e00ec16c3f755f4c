//! Brings one file of a model into the cache.
//!
//! The hub is first asked for the file's tag, which names its content. The content is fetched only
//! if no blob has that tag, so a file that two commits share is downloaded once. A lock on the blob
//! makes a second process wait for the first, and then find the work done.

use super::api::{FileMetadata, FileStatus, ModelApi};
use super::cache::{ModelCache, RelativePath};
use super::error::{HubError, with_retries};
use crate::repository::{Progress, ProgressReporter};
use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

/// The most bytes that are copied between two progress reports. A larger buffer saves system calls.
const BUFFER_SIZE: usize = 128 << 10;

/// The path of the file in the cache, or `None` if the hub does not have it.
pub(super) fn download(
    api: &ModelApi,
    cache: &ModelCache,
    name: &RelativePath,
    reporter: Option<&ProgressReporter>,
) -> Result<Option<PathBuf>, HubError> {
    let outcome = download_from_hub(api, cache, name, reporter);
    // While the hub is out of reach, what it said about the file last time has to do.
    if let Err(HubError::Temporary(_)) = outcome
        && let Some(commit) = cache.last_known_commit()
    {
        let cached = cache.find(&commit, name);
        if cached.is_some() || cache.is_known_missing(&commit, name) {
            return Ok(cached);
        }
    }
    match outcome {
        Ok(path) => Ok(Some(path)),
        Err(HubError::NotFound) => Ok(None),
        Err(error) => Err(error),
    }
}

fn download_from_hub(
    api: &ModelApi,
    cache: &ModelCache,
    name: &RelativePath,
    reporter: Option<&ProgressReporter>,
) -> Result<PathBuf, HubError> {
    let FileMetadata { commit, etag, size } = match with_retries(|| api.file_status(name))? {
        FileStatus::Present(metadata) => metadata,
        FileStatus::Missing { commit } => {
            // The record only saves a request later, so a failure to write it is no fault.
            _ = cache.record_missing(&commit, name);
            return Err(HubError::NotFound);
        }
    };
    let mut transfer = FileTransfer { api, name, reporter, size, received: 0, has_ended: false };
    transfer.report(0);
    let blob = cache.lock_blob(&etag)?;
    if !blob.exists() {
        blob.create(|file| transfer.copy_into(file))?;
    }
    transfer.report(size);
    let path = blob.link(&commit, name)?;
    cache.record_commit(&commit)?;
    Ok(path)
}

/// A file's content on its way from the hub.
struct FileTransfer<'a> {
    api: &'a ModelApi,
    name: &'a RelativePath,
    reporter: Option<&'a ProgressReporter>,
    /// The size that the hub announced, or zero if it gave none.
    size: u64,
    /// How many bytes have been written.
    received: u64,
    /// Whether the last progress report has been made.
    has_ended: bool,
}

impl FileTransfer<'_> {
    /// Writes the whole content. Weights are large, so after a broken connection the rest is asked
    /// for, as long as each new connection brings something.
    fn copy_into(&mut self, file: &mut File) -> Result<(), HubError> {
        loop {
            let start = self.received;
            let content = with_retries(|| self.api.file_content(self.name, start))?;
            match self.copy_reply(content, file) {
                Err(HubError::Temporary(_)) if self.received > start => {}
                outcome => return outcome,
            }
        }
    }

    fn copy_reply(&mut self, mut content: impl Read, file: &mut File) -> Result<(), HubError> {
        let mut buffer = vec![0; BUFFER_SIZE];
        loop {
            let length = content.read(&mut buffer).map_err(|error| self.cut_short(error))?;
            if length == 0 {
                break;
            }
            file.write_all(&buffer[..length])?;
            self.received += length as u64;
            self.report(self.received);
        }
        // A reply that states no length of its own can end early without an error.
        if self.received < self.size {
            return Err(self.cut_short("the reply ended early"));
        }
        Ok(())
    }

    fn cut_short(&self, cause: impl std::fmt::Display) -> HubError {
        let name = self.name.as_str();
        HubError::Temporary(format!("{name} was cut short after {} bytes: {cause}", self.received))
    }

    /// Tells the caller of the progress. Just one report has `done == total`, and it is the last.
    fn report(&mut self, done: u64) {
        if let Some(reporter) = self.reporter
            && !self.has_ended
        {
            self.has_ended = done >= self.size;
            reporter(Progress {
                file: self.name.as_str(),
                done: done.min(self.size),
                total: self.size,
            });
        }
    }
}
