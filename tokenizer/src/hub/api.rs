//! The three requests that are made to the hub, and what their replies mean.
//!
//! | request                                 | reply                                  |
//! |-----------------------------------------|----------------------------------------|
//! | `GET /api/models/ID[/revision/REVISION]`| the commit and the names of its files  |
//! | `HEAD /ID/resolve/REVISION/FILE`        | a file's commit, tag and size          |
//! | `GET /ID/resolve/REVISION/FILE`         | its content, often by way of a redirect|

use super::cache::RelativePath;
use super::environment;
use super::error::HubError;
use super::http::{HttpClient, Reply};
use crate::repository::DEFAULT_REVISION;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_encode, utf8_percent_encode};
use serde::Deserialize;
use std::io::{BufReader, Read};
use ureq::http::StatusCode;

/// The characters that are escaped in a revision. A slash is among them, as in `refs%2Fpr%2F1`.
const ESCAPED_IN_REVISION: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// The characters that are escaped in a file's name, which keeps its slashes.
const ESCAPED_IN_FILE_NAME: &AsciiSet = &ESCAPED_IN_REVISION.remove(b'/');

/// The requests about one revision of one model.
pub(super) struct ModelApi {
    client: HttpClient,
    revision: String,
    listing_url: String,
    /// A file's URL is this, a slash and its name.
    files_url: String,
}

pub(super) struct FileListing {
    pub commit: RelativePath,
    pub file_names: Vec<String>,
}

pub(super) enum FileStatus {
    Present(FileMetadata),
    /// The revision stands for `commit`, which has no such file.
    Missing {
        commit: RelativePath,
    },
}

pub(super) struct FileMetadata {
    pub commit: RelativePath,
    /// The hub's tag for the content, which is a hash of it.
    pub etag: RelativePath,
    /// The size in bytes, or zero if the hub gives none.
    pub size: u64,
}

/// The JSON of a listing.
#[derive(Deserialize)]
struct ModelInfo {
    sha: Option<String>,
    siblings: Option<Vec<ListedFile>>,
}

#[derive(Deserialize)]
struct ListedFile {
    rfilename: String,
}

impl ModelApi {
    pub(super) fn new(id: &str, revision: &str) -> Result<Self, HubError> {
        let endpoint = environment::endpoint();
        let escaped_revision = utf8_percent_encode(revision, ESCAPED_IN_REVISION);
        let listing_url = match revision {
            DEFAULT_REVISION => format!("{endpoint}/api/models/{id}"),
            _ => format!("{endpoint}/api/models/{id}/revision/{escaped_revision}"),
        };
        Ok(Self {
            client: HttpClient::new(&endpoint)?,
            revision: revision.to_owned(),
            listing_url,
            files_url: format!("{endpoint}/{id}/resolve/{escaped_revision}"),
        })
    }

    pub(super) fn list_files(&self) -> Result<FileListing, HubError> {
        let mut reply = self.client.get(&self.listing_url, 0)?;
        if !reply.status().is_success() {
            return Err(failure(reply));
        }
        let info: ModelInfo = serde_json::from_reader(BufReader::new(&mut reply))
            .map_err(|error| unusable(&format!("a list of files: {error}"), &reply))?;
        let commit = RelativePath::new(info.sha.as_deref().unwrap_or(&self.revision));
        let commit = commit.ok_or_else(|| unusable("a valid commit", &reply))?;
        let names = info.siblings.into_iter().flatten().map(|file| file.rfilename);
        let file_names = names.filter(|name| RelativePath::new(name).is_some()).collect();
        Ok(FileListing { commit, file_names })
    }

    pub(super) fn file_status(&self, name: &RelativePath) -> Result<FileStatus, HubError> {
        let reply = self.client.head(&self.file_url(name))?;
        let status = reply.status();
        let commit = reply.header("x-repo-commit").and_then(RelativePath::single);
        if status == StatusCode::NOT_FOUND {
            return Ok(FileStatus::Missing { commit: commit.ok_or(HubError::NotFound)? });
        }
        // A large file lies on another host. The redirect to it describes it in `X-Linked` headers.
        if !status.is_success() && !status.is_redirection() {
            return Err(failure(reply));
        }
        Ok(FileStatus::Present(FileMetadata {
            etag: etag(&reply).ok_or_else(|| unusable("missing ETag header", &reply))?,
            commit: commit.ok_or_else(|| unusable("missing X-Repo-Commit header", &reply))?,
            size: file_size(&reply).unwrap_or(0),
        }))
    }

    /// The content of a file from the byte `start` on.
    pub(super) fn file_content(
        &self,
        name: &RelativePath,
        start: u64,
    ) -> Result<impl Read + use<>, HubError> {
        let reply = self.client.get(&self.file_url(name), start)?;
        if !reply.status().is_success() {
            return Err(failure(reply));
        }
        let range = reply.header("content-range").unwrap_or_default();
        if start > 0 && !range.starts_with(&format!("bytes {start}-")) {
            let name = name.as_str();
            let cause = format!("{name} was cut short after {start} bytes, and cannot be resumed");
            return Err(HubError::Failed(cause));
        }
        Ok(reply)
    }

    fn file_url(&self, name: &RelativePath) -> String {
        format!("{}/{}", self.files_url, utf8_percent_encode(name.as_str(), ESCAPED_IN_FILE_NAME))
    }
}

/// A file's tag as the name of its blob, without its quotes and without the `W/` that marks a weak
/// one. A tag that cannot be a file's name, such as `a/b` or `..`, is escaped.
fn etag(reply: &Reply) -> Option<RelativePath> {
    let header = reply.header_bytes("x-linked-etag").or(reply.header_bytes("etag"))?;
    let header = percent_encode(header, CONTROLS).to_string();
    let tag = header.strip_prefix("W/").unwrap_or(&header).trim_matches('"');
    RelativePath::single(tag)
        .or_else(|| RelativePath::single(&utf8_percent_encode(tag, NON_ALPHANUMERIC).to_string()))
}

fn file_size(reply: &Reply) -> Option<u64> {
    let size = match reply.header("x-linked-size") {
        Some(size) => size,
        // The length of a redirect is that of its own text.
        None if reply.status().is_redirection() => return None,
        None => reply.header("content-length")?,
    };
    size.parse().ok()
}

fn unusable(lacking: &str, reply: &Reply) -> HubError {
    HubError::Failed(format!("Hub response missing required data: {lacking} ({})", reply.url()))
}

/// The error for a reply whose status is one of failure.
fn failure(mut reply: Reply) -> HubError {
    let status = reply.status();
    let summary = match status {
        StatusCode::NOT_FOUND => return HubError::NotFound,
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return HubError::Refused,
        StatusCode::CONFLICT => "Conflict".to_owned(),
        StatusCode::TOO_MANY_REQUESTS => "Rate limited".to_owned(),
        _ => format!("HTTP error: {status}"),
    };
    let cause = match server_message(&mut reply) {
        Some(message) if !message.is_empty() => format!("{summary}: {message}"),
        _ => summary,
    };
    let cause = format!("{cause} ({})", request_details(&reply));
    match status {
        StatusCode::REQUEST_TIMEOUT
        | StatusCode::TOO_MANY_REQUESTS
        | StatusCode::INTERNAL_SERVER_ERROR
        | StatusCode::BAD_GATEWAY
        | StatusCode::SERVICE_UNAVAILABLE
        | StatusCode::GATEWAY_TIMEOUT => HubError::Temporary(cause),
        _ => HubError::Failed(cause),
    }
}

/// The hub explains a failure in a header, or in the field `error` of a JSON body.
fn server_message(reply: &mut Reply) -> Option<String> {
    if let Some(message) = reply.header("x-error-message") {
        return Some(message.to_owned());
    }
    let body: serde_json::Value = serde_json::from_reader(BufReader::new(reply)).ok()?;
    body["error"].as_str().map(str::to_owned)
}

/// What the hub's operators need in order to trace a failed request.
fn request_details(reply: &Reply) -> String {
    let mut details = format!("url={}", reply.url());
    for (label, header) in [("request_id", "x-request-id"), ("error_code", "x-error-code")] {
        if let Some(value) = reply.header(header) {
            details += &format!(", {label}={value}");
        }
    }
    details
}
