//! `sgc.toml`: what it can say, and which keys say it.

mod reader;

use super::pattern::Pattern;
use super::version::check_version;
use crate::cache::Bounds;
use crate::error::{Code, Error, Result};
use crate::warnings::{self, Levels};
use reader::{Reader, Value, one_or_many, optional};
use sgc_compiler::internal::{OPTIONS, OptionKind};
use sgc_compiler::lint::Provider;
use sgc_compiler::{Diagnostic, Format, Options};
use std::collections::BTreeMap;
use toml::de::DeTable;

pub const FILE: &str = "sgc.toml";
pub const DEFAULT_OUT_DIR: &str = "target/sgc";
const DEFAULT_SNAPSHOT_DIR: &str = "snapshots";
/// The latest version of the format.
const VERSION: u64 = 1;
const TOP_LEVEL_KEYS: &[&str] = &[
    "version",
    "sources",
    "exclude",
    "out-dir",
    "snapshot-dir",
    "thin",
    "options",
    "tokenizers",
    "overrides",
    "cache",
    "warnings",
    "lint",
];

/// The values of some compile options by name, as the texts that [`Options::set`] takes.
pub type Settings = BTreeMap<String, String>;

pub fn apply(mut options: Options, settings: &Settings) -> Result<Options, Diagnostic> {
    for (name, value) in settings {
        options.set(name, value)?;
    }
    Ok(options)
}

/// Paths are from the manifest's folder.
pub struct Manifest {
    pub sources: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    pub out_dir: String,
    pub snapshot_dir: String,
    pub options: Settings,
    /// By the name of their artifact. There is at least one.
    pub tokenizers: BTreeMap<String, TokenizerConfig>,
    pub overrides: Vec<Override>,
    pub cache: Bounds,
    pub levels: Levels,
    /// Whose rules `sgc lint` applies, unless a flag says.
    pub providers: Vec<Provider>,
}

/// One line or table under `[tokenizers]`.
pub struct TokenizerConfig {
    /// A hub id or a path.
    pub source: String,
    pub thin: bool,
    pub options: Settings,
}

/// One `[[overrides]]` table, which applies to the sources that its patterns cover.
pub struct Override {
    pub sources: Vec<Pattern>,
    pub name: Option<String>,
    pub format: Option<Format>,
    pub levels: Levels,
    pub options: Settings,
}

/// Reads the manifest `text`, which messages call `path`.
pub fn parse(path: &str, text: &str) -> Result<Manifest> {
    let reader = &Reader::new(path, text);
    let root = &reader.root()?;
    // A later version may have other keys, so the version is checked first.
    if let Some(version) = optional(root, "version", |value| reader.number(value))? {
        check_version(path, version, VERSION)?;
    }
    reader.check_keys(root, TOP_LEVEL_KEYS)?;

    let sources = optional(root, "sources", |value| patterns(reader, value))?.unwrap_or_default();
    if sources.is_empty() {
        return Err(none_listed(path, "sources", r#"`sources = ["schemas/*.json"]`"#));
    }
    let thin = optional(root, "thin", |value| reader.switch(value))?.unwrap_or(false);
    let tokenizers =
        optional(root, "tokenizers", |value| tokenizers(reader, value, thin))?.unwrap_or_default();
    if tokenizers.is_empty() {
        let example = r#"a `[tokenizers]` table with a line `NAME = "HUB_ID_OR_PATH"`"#;
        return Err(none_listed(path, "tokenizers", example));
    }

    let exclude = optional(root, "exclude", |value| patterns(reader, value))?;
    let out_dir = optional(root, "out-dir", |value| reader.string(value))?;
    let snapshot_dir = optional(root, "snapshot-dir", |value| reader.string(value))?;
    let options = optional(root, "options", |value| settings(reader, reader.table(value)?, &[]))?;
    let overrides = optional(root, "overrides", |value| overrides(reader, value))?;
    let cache = optional(root, "cache", |value| cache_bounds(reader, value))?;
    let levels = optional(root, "warnings", |value| {
        reader.check_keys(reader.table(value)?, &["allow", "deny"])?;
        levels(reader, reader.table(value)?)
    })?;
    let providers = optional(root, "lint", |value| {
        reader.check_keys(reader.table(value)?, &["providers"])?;
        reader.list(reader.table(value)?, "providers", str::parse::<Provider>)
    })?;
    Ok(Manifest {
        sources,
        exclude: exclude.unwrap_or_default(),
        out_dir: out_dir.unwrap_or(DEFAULT_OUT_DIR.into()),
        snapshot_dir: snapshot_dir.unwrap_or(DEFAULT_SNAPSHOT_DIR.into()),
        options: options.unwrap_or_default(),
        tokenizers,
        overrides: overrides.unwrap_or_default(),
        cache: cache.unwrap_or_default(),
        levels: levels.unwrap_or_default(),
        providers: providers.unwrap_or_default(),
    })
}

fn none_listed(path: &str, what: &str, example: &str) -> Error {
    Error::new(Code::Manifest, format!("the manifest lists no {what}"))
        .in_file(path)
        .with_help(format!("add {example}"))
}

/// The compile options in a table that may also have `other_keys`.
fn settings(reader: &Reader<'_>, table: &DeTable<'_>, other_keys: &[&str]) -> Result<Settings> {
    let mut keys = other_keys.to_vec();
    keys.extend(OPTIONS.iter().map(|option| option.name));
    reader.check_keys(table, &keys)?;

    let mut settings = Settings::new();
    for option in OPTIONS {
        let Some(value) = table.get(option.name) else { continue };
        let text = match option.kind {
            OptionKind::Switch => reader.switch(value)?.to_string(),
            OptionKind::Number => reader.number(value)?.to_string(),
            OptionKind::Text | OptionKind::Choice { .. } => reader.string(value)?,
        };
        // The value is tried now, while its place in the file is known.
        if let Err(error) = Options::default().set(option.name, &text) {
            return Err(reader.error(value.span(), error));
        }
        settings.insert(option.name.into(), text);
    }
    Ok(settings)
}

fn levels(reader: &Reader<'_>, table: &DeTable<'_>) -> Result<Levels> {
    let codes = |key| reader.list(table, key, warnings::code);
    Ok(Levels::new(codes("allow")?, codes("deny")?))
}

/// One glob, or a list of them.
fn patterns(reader: &Reader<'_>, value: &Value<'_>) -> Result<Vec<Pattern>> {
    let mut patterns = Vec::new();
    for item in one_or_many(value) {
        let text = reader.string(item)?;
        let unmatched = reader.error(item.span(), format!("no source matches `{text}`"));
        let pattern = Pattern::new(&text, unmatched.into_report());
        patterns.push(pattern.map_err(|error| reader.error(item.span(), error))?);
    }
    Ok(patterns)
}

fn tokenizers(
    reader: &Reader<'_>,
    value: &Value<'_>,
    default_thin: bool,
) -> Result<BTreeMap<String, TokenizerConfig>> {
    let expected = r#"a table: `[tokenizers]`, and lines such as `NAME = "HUB_ID_OR_PATH"`"#;
    let table = value.get_ref().as_table().ok_or_else(|| reader.expected(value, expected))?;
    let mut configs = BTreeMap::new();
    for (key, value) in table {
        let config = tokenizer(reader, value, default_thin)?;
        configs.insert(reader.file_name(key.get_ref(), key.span())?, config);
    }
    Ok(configs)
}

/// A tokenizer is given by its source alone, or by a table.
fn tokenizer(
    reader: &Reader<'_>,
    value: &Value<'_>,
    default_thin: bool,
) -> Result<TokenizerConfig> {
    let Some(table) = value.get_ref().as_table() else {
        let source = reader.string(value)?;
        return Ok(TokenizerConfig { source, thin: default_thin, options: Settings::new() });
    };
    let options = settings(reader, table, &["source", "thin"])?;
    let source = table.get("source").ok_or_else(|| reader.expected(value, "a `source`"))?;
    let source = reader.string(source)?;
    let thin = optional(table, "thin", |value| reader.switch(value))?.unwrap_or(default_thin);
    Ok(TokenizerConfig { source, thin, options })
}

fn overrides(reader: &Reader<'_>, value: &Value<'_>) -> Result<Vec<Override>> {
    let Some(items) = value.get_ref().as_array() else {
        return Err(reader.expected(value, "tables, as `[[overrides]]`"));
    };
    let mut overrides = Vec::new();
    for item in items {
        let table = reader.table(item)?;
        let options = settings(reader, table, &["sources", "name", "format", "allow", "deny"])?;
        let sources = table.get("sources").ok_or_else(|| reader.expected(item, "`sources`"))?;
        let sources = patterns(reader, sources)?;
        let name = optional(table, "name", |value| {
            reader.file_name(&reader.string(value)?, value.span())
        })?;
        let format = optional(table, "format", |value| {
            let format = reader.string(value)?.parse::<Format>();
            format.map_err(|error| reader.error(value.span(), error))
        })?;
        overrides.push(Override { sources, name, format, levels: levels(reader, table)?, options });
    }
    Ok(overrides)
}

fn cache_bounds(reader: &Reader<'_>, value: &Value<'_>) -> Result<Bounds> {
    let table = reader.table(value)?;
    reader.check_keys(table, &["expiry-hours", "max-mib"])?;
    Ok(Bounds {
        expiry_hours: optional(table, "expiry-hours", |value| reader.number(value))?,
        max_mib: optional(table, "max-mib", |value| reader.number(value))?,
    })
}
