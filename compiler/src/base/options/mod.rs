//! The choices that shape a compiled grammar, each declared once.
//!
//! An entry in the table below is a field of [`Options`] or [`Limits`] with its default, and also
//! a row of [`OPTIONS`]. The command's flags, the keys of `sgc.toml`, Python's keywords, the record
//! in an artifact and the cache key are all made from those rows, so none of them can lack an option.
//!
//! To add an option, add an entry here. If it is a choice among names, declare its enum in
//! `choices.rs`. Its default must give the grammar that a compile gave without it, because a default
//! is not recorded. Python's type checkers cannot read this table, so a test of the command gives
//! the line to add for them to `python/sgc/_source.py`.

mod choices;
mod declaration;
mod value;

pub use choices::{KeyOrder, Reasoning, Whitespace};
pub use declaration::OptionDeclaration;
pub use value::OptionKind;

use crate::base::{Code, Diagnostic};
use declaration::declare_options;
use std::fmt;
use value::OptionValue;

declare_options! {
    /// How to compile. Start from `Options::default()` and set fields.
    pub struct Options {
        /// The whitespace allowed in JSON.
        #[flag(name = "whitespace", value_name = "MODE")]
        #[help = "The whitespace allowed in JSON"]
        pub whitespace: Whitespace = Whitespace::default(),

        /// Forbid the keys that an object's schema does not declare.
        #[flag(name = "closed-objects")]
        #[help = "Forbid the keys that an object's schema does not declare"]
        pub closed_objects: bool = false,

        /// Leave out, with a warning and a record in the artifact, what cannot be enforced.
        #[flag(name = "lenient")]
        #[help = "Leave out, with a warning, the constraints that cannot be enforced"]
        pub lenient: bool = false,

        /// Allow one space before the text, as SentencePiece models write.
        #[flag(name = "leading-space")]
        #[help = "Allow one space before the text, as SentencePiece models write"]
        pub leading_space: bool = false,

        /// Fail if some masks would have to be computed while decoding.
        #[flag(name = "deny-fallback")]
        #[help = "Fail if some masks would have to be computed while decoding"]
        pub deny_fallback: bool = false,

        /// Allow free text up to this closing tag, such as `</think>`, before the grammar applies.
        #[flag(name = "reasoning-end", value_name = "TAG")]
        #[help = "Allow free text up to this tag, such as </think>, before the grammar applies"]
        pub reasoning_end: Option<String> = None,

        /// The order in which an object's keys may be written. If it is not set, that is the declared
        /// order, or any order in a tool format.
        #[flag(name = "key-order", value_name = "ORDER")]
        #[help = "The order of an object's keys [default: declared, or any in a tool format]"]
        pub key_order: Option<KeyOrder> = None,

        /// Write a whole turn, with calls in a model's own syntax. This is the name of a built-in
        /// format, the text of a description, or `auto`, which needs a
        /// [chat template](crate::Compiler::with_chat_template).
        #[flag(name = "tool-format", value_name = "NAME|FILE|auto")]
        #[help = "Write a whole turn, with calls of the source's tools in a model's own syntax"]
        pub tool_format: Option<String> = None,

        /// Whether a turn in a tool format begins with reasoning.
        #[flag(name = "reasoning", value_name = "MODE")]
        #[help = "Whether a turn in a tool format begins with reasoning"]
        pub reasoning: Reasoning = Reasoning::default(),

        /// Allow undeclared keys in structural tags and tool formats, as JSON Schema itself does.
        #[flag(name = "open-objects")]
        #[help = "Allow undeclared keys in structural tags and tool formats, as JSON Schema does"]
        pub open_objects: bool = false,

        /// Enforce what OpenAPI adds to a schema: `discriminator`, and formats such as `int32`.
        #[flag(name = "openapi")]
        #[help = "Enforce OpenAPI's discriminator, and its formats such as int32 and int64"]
        pub openapi: bool = false,
    }

    /// Bounds on a compile's work. They count states and steps, never seconds, so a source that
    /// compiles on one machine compiles on all.
    pub struct Limits {
        /// How deeply a source may nest.
        #[flag(name = "max-nesting", value_name = "N")]
        #[help = "Limit how deeply a source may nest"]
        pub nesting: usize = 1_000,

        /// The states of one pattern's deterministic automaton.
        #[flag(name = "max-pattern-states", value_name = "N")]
        #[help = "Limit the states of one pattern's automaton"]
        pub pattern_states: usize = 50_000,

        /// The steps spent resolving a schema's combinators and references.
        #[flag(name = "max-schema-steps", value_name = "N")]
        #[help = "Limit the steps spent resolving a schema's combinators and references"]
        pub schema_steps: u64 = 30_000_000,

        /// The states of the whole automaton.
        #[flag(name = "max-states", value_name = "N")]
        #[help = "Limit the states of the whole automaton"]
        pub states: usize = 4_000_000,

        /// The steps spent on the mask table. Masks past it are computed while decoding.
        #[flag(name = "max-table-steps", value_name = "N")]
        #[help = "Limit the steps spent on the mask table; masks past it are computed while decoding"]
        pub table_steps: u64 = 2_000_000_000,

        /// The size of a source: its bytes, and more for each part that has to be parsed.
        #[flag(name = "max-source-size", value_name = "N")]
        #[help = "Limit the size of a source: its bytes, and more for each of its parts"]
        pub source_size: u64 = 600_000_000,
    }
}

/// The one option that is recorded even at its default. Stored artifacts and lock files all hold
/// it, and a fresh compile has to match them.
const ALWAYS_RECORDED: &str = "whitespace";

impl Options {
    /// Whether an object's keys may come in any order.
    pub(crate) fn has_any_order(&self) -> bool {
        self.key_order.unwrap_or(self.default_key_order()) == KeyOrder::Any
    }

    fn default_key_order(&self) -> KeyOrder {
        if self.tool_format.is_some() { KeyOrder::Any } else { KeyOrder::Declared }
    }

    /// The names and values that an artifact records, which are also part of the cache key.
    ///
    /// An option at its default is left out, so a stored record stays valid when an option is added.
    pub(crate) fn record(&self) -> Vec<(String, String)> {
        let mut defaults = Self::default();
        if self.key_order == Some(self.default_key_order()) {
            defaults.key_order = self.key_order;
        }
        let mut record = Vec::new();
        for option in OPTIONS {
            let is_recorded = option.name == ALWAYS_RECORDED || (option.differs)(self, &defaults);
            if is_recorded && let Some(value) = (option.get)(self) {
                record.push((option.name.to_owned(), value));
            }
        }
        record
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
        let Some(option) = OPTIONS.iter().find(|option| option.name == name) else {
            return Err(Diagnostic::new(Code::InvalidOption, format!("`{name}` is not an option")));
        };
        (option.set)(self, value)
    }

    /// These options, with each of `named` set.
    pub(crate) fn with_all(&self, named: &[(String, String)]) -> Result<Self, Diagnostic> {
        let mut options = self.clone();
        for (name, value) in named {
            options.set(name, value)?;
        }
        Ok(options)
    }

    /// Whether these options have each of the values in `named`.
    pub(crate) fn agree_with(&self, named: &[(String, String)]) -> bool {
        self.with_all(named).is_ok_and(|options| options == *self)
    }
}

impl fmt::Display for Options {
    /// Such as `whitespace=compact lenient=true`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = Vec::new();
        for (name, value) in self.record() {
            // A value is quoted if it could otherwise be read as several options.
            let is_plain = value.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"');
            if is_plain {
                words.push(format!("{name}={value}"));
            } else {
                words.push(format!("{name}={value:?}"));
            }
        }
        f.write_str(&words.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A value that is not the option's default.
    fn changed_text(option: &OptionDeclaration<Options>) -> &'static str {
        let default = option.default_text().unwrap_or_default();
        let candidates = match option.kind {
            OptionKind::Switch => &["true", "false"],
            OptionKind::Number => &["1", "2"],
            OptionKind::Text => &["a lenient=true"][..],
            OptionKind::Choice { names } => names,
        };
        candidates.iter().find(|&&text| text != default).unwrap()
    }

    #[test]
    fn options_survive_their_record() {
        let mut changed = Options::default();
        let mut expected = Vec::new();
        for option in OPTIONS {
            changed.set(option.name, changed_text(option)).unwrap();
            expected.push((option.name.to_owned(), changed_text(option).to_owned()));
        }
        assert_eq!(changed.record(), expected);
        assert!(changed.to_string().contains(r#" reasoning-end="a lenient=true" "#));
    }

    #[test]
    fn a_value_of_the_wrong_kind_is_refused() {
        let error = |name, value| Options::default().set(name, value).unwrap_err();
        assert_eq!(error("lenient", "no").kind(), Code::InvalidOption);
        assert_eq!(error("whitespace", "no").help(), Some("use compact, spaced, flexible or any"));
    }

    #[test]
    fn a_default_is_left_out_of_the_record() {
        assert_eq!(Options::default().to_string(), "whitespace=flexible");
    }

    #[test]
    fn every_option_but_a_switch_names_its_value() {
        for option in OPTIONS {
            let is_switch = matches!(option.kind, OptionKind::Switch);
            assert_eq!(option.value_name.is_none(), is_switch, "{}", option.name);
        }
    }
}
