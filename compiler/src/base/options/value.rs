//! The types that an option can have, and how each is read from text and written as text.

use crate::base::{Code, Diagnostic};
use std::str::FromStr;

/// What an option's value is. It decides how a flag or a key of `sgc.toml` is parsed.
#[derive(Clone, Copy, Debug)]
pub enum OptionKind {
    /// `true` or `false`.
    Switch,
    /// A whole number.
    Number,
    /// Any string.
    Text,
    /// One of a few names.
    Choice {
        /// The names, in the order of `--help`.
        names: &'static [&'static str],
    },
}

/// The type of an option's field. Reading the text that a value writes gives that value back.
pub(super) trait OptionValue: Sized {
    const KIND: OptionKind;

    /// Reads a value. An error message calls the option `option`.
    fn from_text(option: &str, text: &str) -> Result<Self, Diagnostic>;

    /// Writes the value, or gives `None` if it stands for an option that is not set.
    fn to_text(&self) -> Option<String>;
}

/// Implements [`OptionValue`] for a type that `FromStr` reads and `Display` writes.
macro_rules! parsed_value {
    ($type:ty, $kind:expr, $expected:literal) => {
        impl OptionValue for $type {
            const KIND: OptionKind = $kind;

            fn from_text(option: &str, text: &str) -> Result<Self, Diagnostic> {
                parse(option, text, $expected)
            }

            fn to_text(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    };
}

parsed_value!(bool, OptionKind::Switch, "true or false");
parsed_value!(usize, OptionKind::Number, "a whole number");
parsed_value!(u64, OptionKind::Number, "a whole number");

fn parse<T: FromStr>(option: &str, text: &str, expected: &str) -> Result<T, Diagnostic> {
    text.parse().map_err(|_| {
        Diagnostic::new(Code::InvalidOption, format!("`{option}` takes {expected}, not `{text}`"))
    })
}

impl OptionValue for Option<String> {
    const KIND: OptionKind = OptionKind::Text;

    fn from_text(_option: &str, text: &str) -> Result<Self, Diagnostic> {
        Ok(Some(text.to_owned()))
    }

    fn to_text(&self) -> Option<String> {
        self.clone()
    }
}
