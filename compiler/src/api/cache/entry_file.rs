//! The bytes of one entry on disk.
//!
//! In order, they are a thin artifact, a JSON record, the artifact's length, and a checksum of all
//! that. The record holds the whole key. The key holds the build, so only the build that wrote a
//! file ever uses it, and the layout can change freely.

use super::entry::{CacheEntry, FileRead};
use super::key::CacheKey;
use crate::base::{Code, Diagnostic};
use serde_json::{Value, json};
use sgc_runtime::{Artifact, ArtifactWriter, Vocabulary};
use sgc_spec::{Details, Fault};
use std::io;
use xxhash_rust::xxh3::xxh3_64;

pub(super) fn encode(key: &CacheKey, entry: &CacheEntry) -> io::Result<Vec<u8>> {
    let mut writer = ArtifactWriter::new(entry.grammar.vocabulary()).thin(true);
    writer.add(&entry.grammar).map_err(io::Error::other)?;
    let mut bytes = writer.to_bytes();
    let artifact_length = bytes.len() as u64;
    let record = json!({
        "key": &**key,
        "reads": Value::from_iter(entry.reads.iter().map(encode_read)),
        "warnings": Value::from_iter(entry.warnings.iter().map(encode_warning)),
    });
    serde_json::to_writer(&mut bytes, &record)?;
    bytes.extend(artifact_length.to_le_bytes());
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

/// `None` if the file is damaged, or is for another key.
pub(super) fn decode(
    mut bytes: Vec<u8>,
    key: &CacheKey,
    vocabulary: &Vocabulary,
) -> Option<CacheEntry> {
    let (checked, checksum) = bytes.split_last_chunk()?;
    if xxh3_64(checked) != u64::from_le_bytes(*checksum) {
        return None;
    }
    let (contents, artifact_length) = checked.split_last_chunk()?;
    let artifact_length = u64::from_le_bytes(*artifact_length).try_into().ok()?;
    let record: Value = serde_json::from_slice(contents.get(artifact_length..)?).ok()?;
    if record["key"] != **key {
        return None;
    }
    let reads = decode_list(&record["reads"], decode_read)?;
    let warnings = decode_list(&record["warnings"], decode_warning)?;

    bytes.truncate(artifact_length);
    let artifact = Artifact::from_bytes(bytes).ok()?;
    let artifact = artifact.with_vocabulary(vocabulary).ok()?;
    let grammar = artifact.grammar(artifact.names().next()?).ok()?;
    Some(CacheEntry { grammar, reads, warnings })
}

fn decode_list<T>(list: &Value, decode: fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    list.as_array()?.iter().map(decode).collect()
}

fn encode_read(read: &FileRead) -> Value {
    json!({"path": read.path, "normalised": read.normalised})
}

fn decode_read(read: &Value) -> Option<FileRead> {
    Some(FileRead { path: text(read, "path")?, normalised: text(read, "normalised") })
}

fn encode_warning(warning: &Diagnostic) -> Value {
    json!({
        "code": warning.code(),
        "message": warning.message(),
        "file": warning.file(),
        "span": warning.span(),
        "pointer": warning.pointer(),
        "help": warning.help(),
    })
}

fn decode_warning(warning: &Value) -> Option<Diagnostic> {
    let details = Details {
        code: Code::named(warning["code"].as_str()?)?,
        message: text(warning, "message")?,
        file: text(warning, "file"),
        span: serde_json::from_value(warning["span"].clone()).ok()?,
        pointer: text(warning, "pointer"),
        help: text(warning, "help"),
    };
    Some(Fault::from(details).into())
}

fn text(object: &Value, key: &str) -> Option<String> {
    object[key].as_str().map(str::to_owned)
}
