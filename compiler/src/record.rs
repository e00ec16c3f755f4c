//! What an artifact records of a compile, and the way back from it.
//!
//! Options are recorded as the words of their flags, such as `whitespace=compact lenient`. An
//! option at its default is left out, but for `whitespace`, so old records stay valid when a new
//! option comes.

use crate::{Diagnostic, Limits, Options, Whitespace};
use std::fmt;
use std::str::FromStr;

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

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // This text is part of the cache key. With no `..`, a new option cannot be left out of it.
        let Self {
            whitespace,
            closed_objects,
            lenient,
            leading_space,
            deny_fallback,
            reasoning_end,
            limits: Limits { nesting, pattern_states, states, table_steps },
        } = self;
        write!(f, "whitespace={}", whitespace.name())?;
        let flags = [
            ("closed-objects", closed_objects),
            ("lenient", lenient),
            ("leading-space", leading_space),
            ("deny-fallback", deny_fallback),
        ];
        for (name, _) in flags.iter().filter(|flag| *flag.1) {
            write!(f, " {name}")?;
        }
        let default = Limits::default();
        let limits = [
            ("max-nesting", *nesting as u64, default.nesting as u64),
            ("max-pattern-states", *pattern_states as u64, default.pattern_states as u64),
            ("max-states", *states as u64, default.states as u64),
            ("max-table-steps", *table_steps, default.table_steps),
        ];
        for (name, value, _) in limits.iter().filter(|limit| limit.1 != limit.2) {
            write!(f, " {name}={value}")?;
        }
        match reasoning_end {
            Some(tag) => write!(f, " reasoning-end={}", serde_json::Value::from(tag.as_str())),
            None => Ok(()),
        }
    }
}

impl FromStr for Options {
    type Err = Diagnostic;

    /// Reads what `Display` writes.
    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let unknown = |word: &str| {
            Diagnostic::new("invalid-option", format!("`{word}` is not a compile option"))
                .with_help("if a newer sgc wrote it, upgrade this one")
        };
        let mut options = Self::default();
        let mut words = text;
        if let Some((before, tag)) = text.split_once("reasoning-end=") {
            options.reasoning_end = Some(serde_json::from_str(tag).map_err(|_| unknown(tag))?);
            words = before;
        }
        for word in words.split_whitespace() {
            let (limits, bad) = (&mut options.limits, |_| unknown(word));
            match word.split_once('=').unwrap_or((word, "")) {
                ("whitespace", mode) => options.whitespace = mode.parse()?,
                ("closed-objects", "") => options.closed_objects = true,
                ("lenient", "") => options.lenient = true,
                ("leading-space", "") => options.leading_space = true,
                ("deny-fallback", "") => options.deny_fallback = true,
                ("max-nesting", n) => limits.nesting = n.parse().map_err(bad)?,
                ("max-pattern-states", n) => limits.pattern_states = n.parse().map_err(bad)?,
                ("max-states", n) => limits.states = n.parse().map_err(bad)?,
                ("max-table-steps", n) => limits.table_steps = n.parse().map_err(bad)?,
                _ => return Err(unknown(word)),
            }
        }
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Limits, Options, Whitespace};

    #[test]
    fn options_survive_their_text() {
        let changed = Options {
            whitespace: Whitespace::Any,
            closed_objects: true,
            lenient: true,
            leading_space: true,
            deny_fallback: true,
            reasoning_end: Some("a \"b\"\n reasoning-end= lenient".into()),
            limits: Limits { nesting: 1, pattern_states: 2, states: 3, table_steps: 4 },
        };
        for options in [Options::default(), changed] {
            assert_eq!(options.to_string().parse(), Ok(options));
        }
        assert_eq!("lenient=no".parse::<Options>().unwrap_err().code(), "invalid-option");
    }
}
