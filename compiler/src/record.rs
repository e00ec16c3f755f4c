//! What an artifact records of a compile, and the way back from it.
//!
//! Options are recorded by the names of their flags. One at its default is left out, but for
//! `whitespace`, so old records stay valid when a new option comes.

use crate::frontend::schema::normalised;
use crate::{Diagnostic, Format, Limits, Options, Source, Whitespace};
use sgc_runtime::Info;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::{fmt, fs, io};

impl Source {
    /// The source and options that a grammar was compiled from. The source has no name, and reaches
    /// the files that were recorded with it.
    pub fn recorded(info: &Info) -> Result<(Self, Options), Diagnostic> {
        if info.format.is_empty() {
            return Err(Diagnostic::new("artifact", "the grammar does not record its source"));
        }
        let mut options = Options::default();
        info.options.iter().try_for_each(|(name, value)| options.set(name, value))?;
        let source = Self::new("", info.format.parse()?, info.source.as_str());
        Ok((source.with_files(info.files.iter().cloned()), options))
    }

    /// Lets `$ref` reach these texts, by their paths from the source's folder.
    pub fn with_files(self, files: impl IntoIterator<Item = (String, String)>) -> Self {
        let files: BTreeMap<_, _> = files.into_iter().collect();
        self.with_resolver(move |path| {
            files.get(path).map(|text| text.clone().into()).ok_or(io::ErrorKind::NotFound.into())
        })
    }

    /// Lets `$ref` reach any file on disk, by its path from `folder`. This is for sources that you
    /// trust: what they refer to is recorded in the artifact.
    pub fn with_folder(self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        self.with_resolver(move |path| match folder.join(path) {
            path if path.metadata()?.is_file() => fs::read(path),
            _ => Err(io::Error::other("it is not a file")),
        })
    }

    /// For a plain JSON Schema, the same schema without its titles, descriptions and formatting.
    pub fn normalised(&self) -> Option<String> {
        (self.format() == Format::JsonSchema).then(|| normalised(self.text()))?
    }

    /// The text of a referenced file, if it can be read.
    pub(crate) fn referenced_text(&self, path: &str) -> Option<String> {
        crate::source::decode(&self.resolver.as_ref()?(path).ok()?).ok()
    }
}

impl From<sgc_runtime::Error> for Diagnostic {
    fn from(error: sgc_runtime::Error) -> Self {
        use sgc_runtime::Error;
        let code = match error {
            Error::Io { .. } => "io",
            Error::WrongTokenizer { .. } => "wrong-tokenizer",
            Error::BudgetTooSmall { .. } => "budget",
            _ => "artifact",
        };
        Self::new(code, error.to_string())
    }
}

impl Whitespace {
    /// Every mode.
    pub const ALL: &[Self] = &[Self::Compact, Self::Spaced, Self::Flexible, Self::Any];

    /// The name that `--whitespace` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compact => "compact",
            Self::Spaced => "spaced",
            Self::Flexible => "flexible",
            Self::Any => "any",
        }
    }
}

impl FromStr for Whitespace {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        Self::ALL.iter().copied().find(|mode| mode.name() == name).ok_or_else(|| {
            Diagnostic::new("invalid-option", format!("`{name}` is not a whitespace mode"))
                .with_help("use compact, spaced, flexible or any")
        })
    }
}

impl Options {
    /// The names that [`set`](Self::set) takes.
    pub const NAMES: &[&str] = &[
        "whitespace",
        "closed-objects",
        "lenient",
        "leading-space",
        "deny-fallback",
        "reasoning-end",
        "max-nesting",
        "max-pattern-states",
        "max-schema-steps",
        "max-states",
        "max-table-steps",
    ];

    /// The names and values that an artifact records.
    pub fn record(&self) -> Vec<(String, String)> {
        // The record is part of the cache key. With no `..`, a new option cannot be left out of it.
        let Self {
            whitespace,
            closed_objects,
            lenient,
            leading_space,
            deny_fallback,
            reasoning_end,
            limits: Limits { nesting, pattern_states, schema_steps, states, table_steps },
        } = self;
        fn changed<T: PartialEq + ToString>(value: &T, default: T) -> Option<String> {
            (*value != default).then(|| value.to_string())
        }
        let default = Limits::default();
        let values = [
            ("whitespace", Some(whitespace.name().into())),
            ("closed-objects", changed(closed_objects, false)),
            ("lenient", changed(lenient, false)),
            ("leading-space", changed(leading_space, false)),
            ("deny-fallback", changed(deny_fallback, false)),
            ("reasoning-end", reasoning_end.clone()),
            ("max-nesting", changed(nesting, default.nesting)),
            ("max-pattern-states", changed(pattern_states, default.pattern_states)),
            ("max-schema-steps", changed(schema_steps, default.schema_steps)),
            ("max-states", changed(states, default.states)),
            ("max-table-steps", changed(table_steps, default.table_steps)),
        ];
        values.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
    }

    /// Sets the option whose flag is `--name`. A switch takes `true` or `false`.
    ///
    /// ```
    /// let mut options = sgc_compiler::Options::default();
    /// options.set("closed-objects", "true")?;
    /// assert!(options.closed_objects);
    /// # Ok::<(), sgc_compiler::Diagnostic>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Diagnostic> {
        fn parse<T: FromStr>(name: &str, value: &str, kind: &str) -> Result<T, Diagnostic> {
            let message = || format!("`{name}` takes {kind}, not `{value}`");
            value.parse().map_err(|_| Diagnostic::new("invalid-option", message()))
        }
        let switch = || parse(name, value, "true or false");
        let number = || parse(name, value, "a whole number");
        match name {
            "whitespace" => self.whitespace = value.parse()?,
            "closed-objects" => self.closed_objects = switch()?,
            "lenient" => self.lenient = switch()?,
            "leading-space" => self.leading_space = switch()?,
            "deny-fallback" => self.deny_fallback = switch()?,
            "reasoning-end" => self.reasoning_end = Some(value.into()),
            "max-nesting" => self.limits.nesting = number()?,
            "max-pattern-states" => self.limits.pattern_states = number()?,
            "max-schema-steps" => self.limits.schema_steps = parse(name, value, "a whole number")?,
            "max-states" => self.limits.states = number()?,
            "max-table-steps" => self.limits.table_steps = parse(name, value, "a whole number")?,
            _ => {
                return Err(Diagnostic::new(
                    "invalid-option",
                    format!("`{name}` is not an option"),
                ));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Options {
    /// Such as `whitespace=compact lenient=true`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.record().into_iter().map(|(name, value)| {
            let is_plain = value.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"');
            format!("{name}={}", if is_plain { value } else { format!("{value:?}") })
        });
        f.write_str(&words.collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Limits, Options, Whitespace};

    #[test]
    fn options_survive_their_record() {
        let changed = Options {
            whitespace: Whitespace::Any,
            closed_objects: true,
            lenient: true,
            leading_space: true,
            deny_fallback: true,
            reasoning_end: Some("a lenient=true".into()),
            limits: Limits {
                nesting: 1,
                pattern_states: 2,
                schema_steps: 5,
                states: 3,
                table_steps: 4,
            },
        };
        let mut options = Options::default();
        changed.record().iter().for_each(|(name, value)| options.set(name, value).unwrap());
        assert_eq!(options, changed);
        assert!(changed.record().iter().map(|(name, _)| name).eq(Options::NAMES));
        assert!(changed.to_string().contains(r#" reasoning-end="a lenient=true" "#));
        assert_eq!(options.set("lenient", "no").unwrap_err().code(), "invalid-option");
    }
}
