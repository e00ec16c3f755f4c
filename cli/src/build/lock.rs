//! `sgc.lock`: the tokenizers and grammars of the last build.
//!
//! It holds each grammar's source as well, so that `--check` can say how the language has changed
//! since, even in a clone with no history. Rewording a source never changes it.

use super::manifest::{self, Settings, Target};
use super::project::Unit;
use super::stamp::digest;
use super::tree::Tree;
use crate::error::{Error, Result};
use crate::input::SourceFile;
use serde::{Deserialize, Serialize};
use sgc_compiler::{Format, Options, Report, Source, internal};
use sgc_runtime::{Info, Vocabulary};
use std::collections::BTreeMap;

pub const FILE: &str = "sgc.lock";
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
    source: String,
    options: Settings,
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
            Report::new("lock", format!("the lock file is damaged: {}", error.message()))
                .in_file(tree.shown(FILE))
                .at(&text, error.span().unwrap_or_default())
                .with_help("restore it, or delete it and run `sgc build`")
        };
        let Versioned { version } = toml::from_str(&text).map_err(damaged)?;
        super::check_version(&tree.shown(FILE), version, VERSION)?;
        Ok(Some(toml::from_str(&text).map_err(damaged)?))
    }

    pub fn text(&self) -> Result<String> {
        let tables = toml::to_string(self).map_err(|error| Error::new("lock", error))?;
        Ok(format!(
            "# Written by `sgc build`. Commit it, and do not edit it.\nversion = {VERSION}\n\n{tables}"
        ))
    }

    /// What differs in the tokenizers since `old`, in words.
    pub fn tokenizer_changes(&self, old: &Self) -> Vec<String> {
        let removed = old.tokenizers.keys().filter(|name| !self.tokenizers.contains_key(*name));
        let mut changes: Vec<_> =
            removed.map(|name| format!("tokenizer `{name}` was removed")).collect();
        for (name, new) in &self.tokenizers {
            let Some(old) = old.tokenizers.get(name) else {
                changes.push(format!("tokenizer `{name}` was added"));
                continue;
            };
            let facts = old.facts().into_iter().zip(new.facts()).filter(|(old, new)| old != new);
            changes.extend(facts.map(|((what, old), (_, new))| {
                format!("tokenizer `{name}` changed its {what} from {old} to {new}")
            }));
        }
        changes
    }
}

impl PinnedTokenizer {
    pub fn new(target: &Target, vocabulary: &Vocabulary) -> Self {
        Self {
            source: target.source.clone(),
            fingerprint: vocabulary.fingerprint().to_string(),
            end_tokens: vocabulary.end_tokens().into(),
            options: target.options.clone(),
        }
    }

    fn facts(&self) -> [(&str, String); 4] {
        let options = self.options.iter().map(|(name, value)| format!("{name}={value}"));
        [
            ("source", self.source.clone()),
            ("fingerprint", self.fingerprint.clone()),
            ("end tokens", format!("{:?}", self.end_tokens)),
            ("options", format!("[{}]", options.collect::<Vec<_>>().join(", "))),
        ]
    }
}

impl PinnedGrammar {
    /// `info` is from a compile of the unit, and `earlier` is its entry so far.
    pub fn new(unit: &Unit, info: Info, snapshot: &str, earlier: Option<&Self>) -> Self {
        let normalised = |text: String| {
            internal::normalised(&Source::new("", Format::JsonSchema, &*text)).unwrap_or(text)
        };
        let (source, snapshot) =
            (internal::normalised(&unit.file.source), digest(snapshot.as_bytes()));
        let (source, files) = match (source, earlier) {
            // A source with no normal form keeps the wording that first gave this snapshot.
            (None, Some(old)) if old.snapshot == snapshot => {
                (old.source.clone(), old.files.clone())
            }
            (source, _) => {
                let files = info.files.into_iter().map(|(path, text)| (path, normalised(text)));
                (source.unwrap_or(info.source), files.collect())
            }
        };
        let (path, options) =
            (unit.path.clone(), internal::record(&unit.options).into_iter().collect());
        Self { path, format: info.format, snapshot, source, options, files }
    }

    /// The source as it was when it was pinned.
    pub fn unit(&self, name: &str) -> Result<Unit> {
        let source = Source::new(name, self.format.parse()?, self.source.as_str());
        let source = source.with_files(self.files.clone());
        let options = manifest::apply(Options::default(), &self.options)?;
        let file = SourceFile { path: self.path.clone(), source };
        Ok(Unit { path: self.path.clone(), file, options })
    }
}
