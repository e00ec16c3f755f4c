//! Reading `sgc.toml`. Every fault has its place, and an unknown key the nearest known one.

use super::pattern::Pattern;
use crate::cache::Bounds;
use crate::error::{Error, Result};
use sgc_compiler::internal::{OPTIONS, OptionKind};
use sgc_compiler::{Diagnostic, Format, Options, Report};
use std::collections::BTreeMap;
use std::ops::Range;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub const FILE: &str = "sgc.toml";
pub const DEFAULT_OUT_DIR: &str = "target/sgc";
const VERSION: u64 = 1;

/// Option values by name, each known to be valid.
pub type Settings = BTreeMap<String, String>;

pub fn apply(
    mut options: Options,
    settings: &Settings,
) -> std::result::Result<Options, Diagnostic> {
    settings.iter().try_for_each(|(name, value)| options.set(name, value))?;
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
    pub tokenizers: BTreeMap<String, Target>,
    pub overrides: Vec<Override>,
    pub cache: Bounds,
}

pub struct Target {
    pub source: String,
    pub thin: bool,
    pub options: Settings,
}

pub struct Override {
    pub sources: Vec<Pattern>,
    pub name: Option<String>,
    pub format: Option<Format>,
    pub options: Settings,
}

type Value<'a> = Spanned<DeValue<'a>>;

struct Reader<'a> {
    path: &'a str,
    text: &'a str,
}

pub fn parse(path: &str, text: &str) -> Result<Manifest> {
    let r = Reader { path, text };
    let root =
        DeTable::parse(text).map_err(|e| r.error(e.span().unwrap_or_default(), e.message()))?;
    let root = root.get_ref();
    if let Some(version) = optional(root, "version", |v| r.number(v))? {
        super::check_version(path, version, VERSION)?;
    }
    r.check_keys(
        root,
        &[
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
        ],
    )?;
    let missing = |what: &str, example: &str| {
        let error = Error::new("manifest", format!("the manifest lists no {what}")).in_file(path);
        error.with_help(format!("add {example}"))
    };
    let sources = optional(root, "sources", |v| r.patterns(v))?.filter(|list| !list.is_empty());
    let sources = sources.ok_or_else(|| missing("sources", r#"`sources = ["schemas/*.json"]`"#))?;
    let thin = optional(root, "thin", |v| r.switch(v))?.unwrap_or(false);
    let tokenizers = optional(root, "tokenizers", |v| r.targets(v, thin))?;
    let tokenizers = tokenizers.filter(|table| !table.is_empty()).ok_or_else(|| {
        missing("tokenizers", r#"a `[tokenizers]` table with a line `NAME = "HUB_ID_OR_PATH"`"#)
    })?;
    let options = |value| r.settings(r.table(value)?, &[]);
    let overrides = |value: &Value<'_>| {
        let list = r.expect(value, value.get_ref().as_array(), "tables, as `[[overrides]]`")?;
        list.iter().map(|item| r.overriding(item)).collect::<Result<Vec<_>>>()
    };
    Ok(Manifest {
        sources,
        exclude: optional(root, "exclude", |v| r.patterns(v))?.unwrap_or_default(),
        out_dir: optional(root, "out-dir", |v| r.string(v))?.unwrap_or(DEFAULT_OUT_DIR.into()),
        snapshot_dir: optional(root, "snapshot-dir", |v| r.string(v))?
            .unwrap_or("snapshots".into()),
        options: optional(root, "options", options)?.unwrap_or_default(),
        tokenizers,
        overrides: optional(root, "overrides", overrides)?.unwrap_or_default(),
        cache: optional(root, "cache", |v| r.cache(v))?.unwrap_or_default(),
    })
}

fn optional<'t, 'a, T>(
    table: &'t DeTable<'a>,
    key: &str,
    read: impl FnOnce(&'t Value<'a>) -> Result<T>,
) -> Result<Option<T>> {
    table.get(key).map(read).transpose()
}

impl Reader<'_> {
    fn error(&self, span: Range<usize>, message: &str) -> Error {
        Report::new("manifest", message).in_file(self.path).at(self.text, span).into()
    }

    fn expect<T>(&self, value: &Value<'_>, found: Option<T>, kind: &str) -> Result<T> {
        found.ok_or_else(|| self.error(value.span(), &format!("expected {kind}")))
    }

    fn table<'t, 'a>(&self, value: &'t Value<'a>) -> Result<&'t DeTable<'a>> {
        self.expect(value, value.get_ref().as_table(), "a table")
    }

    fn string(&self, value: &Value<'_>) -> Result<String> {
        self.expect(value, value.get_ref().as_str().map(Into::into), "a string")
    }

    fn switch(&self, value: &Value<'_>) -> Result<bool> {
        self.expect(value, value.get_ref().as_bool(), "true or false")
    }

    fn number(&self, value: &Value<'_>) -> Result<u64> {
        let number = value.get_ref().as_integer();
        let number = number.and_then(|n| u64::from_str_radix(n.as_str(), n.radix()).ok());
        self.expect(value, number, "a whole number")
    }

    /// A name that is part of a file's.
    fn name(&self, name: &str, span: Range<usize>) -> Result<String> {
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\', ':']) {
            return Err(self.error(span, &format!("`{name}` cannot be the name of a file")));
        }
        Ok(name.into())
    }

    fn check_keys(&self, table: &DeTable<'_>, known: &[&str]) -> Result<()> {
        let Some(key) = table.keys().find(|key| !known.contains(&&**key.get_ref())) else {
            return Ok(());
        };
        let name = &**key.get_ref();
        let nearest = known.iter().map(|known| (strsim::jaro_winkler(name, known), known));
        let help = match nearest.max_by(|a, b| a.0.total_cmp(&b.0)) {
            _ if OPTIONS.iter().any(|option| option.0 == name) => {
                "it belongs under `[options]`".into()
            }
            Some((0.7.., nearest)) => format!("did you mean `{nearest}`?"),
            _ => format!("the keys here are {}", known.join(", ")),
        };
        Err(self.error(key.span(), &format!("unknown key `{name}`")).with_help(help))
    }

    /// The options in a table that may also have the keys `others`.
    fn settings(&self, table: &DeTable<'_>, others: &[&str]) -> Result<Settings> {
        let names = OPTIONS.iter().map(|option| option.0);
        self.check_keys(table, &others.iter().copied().chain(names).collect::<Vec<_>>())?;
        let given = OPTIONS.iter().filter_map(|&(name, kind)| Some((name, kind, table.get(name)?)));
        let settings = given.map(|(name, kind, value)| {
            let text = match kind {
                OptionKind::Switch => self.switch(value)?.to_string(),
                OptionKind::Number => self.number(value)?.to_string(),
                OptionKind::Text => self.string(value)?,
            };
            let checked = Options::default().set(name, &text);
            checked.map_err(|error| self.error(value.span(), &error.to_string()))?;
            Ok((name.into(), text))
        });
        settings.collect()
    }

    /// One glob, or a list of them.
    fn patterns(&self, value: &Value<'_>) -> Result<Vec<Pattern>> {
        let items = value.get_ref().as_array().map_or(std::slice::from_ref(value), |list| list);
        let pattern = |item: &Value<'_>| {
            let text = self.string(item)?;
            let unmatched = self.error(item.span(), &format!("no source matches `{text}`"));
            Pattern::new(&text, unmatched.into_report())
                .map_err(|error| self.error(item.span(), &error.to_string()))
        };
        items.iter().map(pattern).collect()
    }

    fn targets(&self, value: &Value<'_>, thin: bool) -> Result<BTreeMap<String, Target>> {
        let example = r#"a table: `[tokenizers]`, and lines such as `NAME = "HUB_ID_OR_PATH"`"#;
        let mut targets = BTreeMap::new();
        for (key, value) in self.expect(value, value.get_ref().as_table(), example)? {
            let target = match value.get_ref().as_table() {
                None => Target { source: self.string(value)?, thin, options: Settings::new() },
                Some(table) => Target {
                    options: self.settings(table, &["source", "thin"])?,
                    source: self.string(self.expect(
                        value,
                        table.get("source"),
                        "a `source`",
                    )?)?,
                    thin: optional(table, "thin", |v| self.switch(v))?.unwrap_or(thin),
                },
            };
            targets.insert(self.name(key.get_ref(), key.span())?, target);
        }
        Ok(targets)
    }

    fn overriding(&self, value: &Value<'_>) -> Result<Override> {
        let table = self.table(value)?;
        let format = |value: &Value<'_>| {
            let format = self.string(value)?.parse();
            format.map_err(|error: Diagnostic| self.error(value.span(), &error.to_string()))
        };
        Ok(Override {
            options: self.settings(table, &["sources", "name", "format"])?,
            sources: self.patterns(self.expect(value, table.get("sources"), "`sources`")?)?,
            name: optional(table, "name", |v| self.name(&self.string(v)?, v.span()))?,
            format: optional(table, "format", format)?,
        })
    }

    fn cache(&self, value: &Value<'_>) -> Result<Bounds> {
        let table = self.table(value)?;
        self.check_keys(table, &["expiry-hours", "max-mib"])?;
        Ok(Bounds {
            expiry_hours: optional(table, "expiry-hours", |v| self.number(v))?,
            max_mib: optional(table, "max-mib", |v| self.number(v))?,
        })
    }
}
