//! `sgc.lock`: the tokenizers and grammars of the last build.
//!
//! It holds each grammar's source as well, so that `--check` can say how the language has changed
//! since, even in a clone with no history. Rewording a source never changes it.

use super::digest::digest;
use super::manifest::{self, Settings, TokenizerConfig};
use super::pattern::split_part;
use super::project::Unit;
use super::tree::Tree;
use super::version::check_version;
use crate::error::{Code, Error, Result};
use crate::input::SourceFile;
use crate::warnings::Levels;
use serde::{Deserialize, Serialize};
use sgc_compiler::{Format, Options, Source, internal};
use sgc_runtime::{Info, Vocabulary};
use std::collections::BTreeMap;

pub const FILE: &str = "sgc.lock";
/// The latest version of the format.
const VERSION: u64 = 1;

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    #[serde(default)]
    pub tokenizers: BTreeMap<String, PinnedTokenizer>,
    #[serde(default)]
    pub grammars: BTreeMap<String, PinnedGrammar>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct PinnedTokenizer {
    pub source: String,
    pub fingerprint: String,
    pub end_tokens: Vec<u32>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub options: Settings,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedGrammar {
    path: String,
    format: String,
    /// The digest of its snapshot.
    snapshot: String,
    /// The text of its source.
    source: String,
    options: Settings,
    /// The text of each file that the source refers to, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    files: BTreeMap<String, String>,
}

impl Lock {
    /// `None` if the tree has no lock file.
    pub fn read(tree: &Tree) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let Some(text) = tree.text(FILE)? else { return Ok(None) };
        let damaged = |error: toml::de::Error| {
            Error::new(Code::Lock, format!("the lock file is damaged: {}", error.message()))
                .in_file(tree.shown(FILE))
                .at(&text, error.span().unwrap_or_default())
                .with_help("restore it, or delete it and run `sgc build`")
        };
        // A later version may have other keys, so the version is checked first.
        let Versioned { version } = toml::from_str(&text).map_err(damaged)?;
        check_version(&tree.shown(FILE), version, VERSION)?;
        Ok(Some(toml::from_str(&text).map_err(damaged)?))
    }

    pub fn text(&self) -> Result<String> {
        let tables = toml::to_string(self).map_err(|error| Error::new(Code::Lock, error))?;
        Ok(format!(
            "# Written by `sgc build`. Commit it, and do not edit it.\nversion = {VERSION}\n\n{tables}"
        ))
    }

    /// A sentence for each difference in the tokenizers since `old`.
    pub fn tokenizer_changes(&self, old: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        for name in old.tokenizers.keys() {
            if !self.tokenizers.contains_key(name) {
                changes.push(format!("tokenizer `{name}` was removed"));
            }
        }
        for (name, new) in &self.tokenizers {
            let Some(old) = old.tokenizers.get(name) else {
                changes.push(format!("tokenizer `{name}` was added"));
                continue;
            };
            let mut compare = |what: &str, old: &str, new: &str| {
                if old != new {
                    changes
                        .push(format!("tokenizer `{name}` changed its {what} from {old} to {new}"));
                }
            };
            compare("source", &old.source, &new.source);
            compare("fingerprint", &old.fingerprint, &new.fingerprint);
            compare("end tokens", &old.end_tokens_text(), &new.end_tokens_text());
            compare("options", &old.options_text(), &new.options_text());
        }
        changes
    }
}

impl PinnedTokenizer {
    pub fn new(config: &TokenizerConfig, vocabulary: &Vocabulary) -> Self {
        Self {
            source: config.source.clone(),
            fingerprint: vocabulary.fingerprint().to_string(),
            end_tokens: vocabulary.end_tokens().into(),
            options: config.options.clone(),
        }
    }

    fn end_tokens_text(&self) -> String {
        format!("{:?}", self.end_tokens)
    }

    fn options_text(&self) -> String {
        let options = self.options.iter().map(|(name, value)| format!("{name}={value}"));
        format!("[{}]", options.collect::<Vec<_>>().join(", "))
    }
}

impl PinnedGrammar {
    /// `info` is from a compile of the unit, and `earlier` is the unit's entry so far.
    pub fn new(unit: &Unit, info: Info, snapshot: &str, earlier: Option<&Self>) -> Self {
        let snapshot = digest(snapshot.as_bytes());
        let normal_form = internal::normalised(&unit.file.source);
        let (source, files) = match earlier {
            // A source with no normal form keeps the wording that first gave this snapshot.
            Some(earlier) if normal_form.is_none() && earlier.snapshot == snapshot => {
                (earlier.source.clone(), earlier.files.clone())
            }
            _ => (normal_form.unwrap_or(info.source), normalised_files(info.files)),
        };
        let options = internal::record(&unit.options).into_iter().collect();
        Self { path: unit.path.clone(), format: info.format, snapshot, source, options, files }
    }

    /// The source as it was when it was pinned.
    pub fn unit(&self, name: &str) -> Result<Unit> {
        let source = Source::new(name, self.format.parse()?, self.source.as_str());
        let source = source.with_files(self.files.clone());
        let options = manifest::apply(Options::default(), &self.options)?;
        let file = SourceFile { path: split_part(&self.path).0.into(), source };
        Ok(Unit { path: self.path.clone(), file, options, levels: Levels::default() })
    }
}

/// The referenced files by path, each in its normal form if it has one.
fn normalised_files(files: Vec<(String, String)>) -> BTreeMap<String, String> {
    let mut normalised = BTreeMap::new();
    for (path, text) in files {
        let source = Source::new("", Format::JsonSchema, text.as_str());
        normalised.insert(path, internal::normalised(&source).unwrap_or(text));
    }
    normalised
}
