//! The enums that are the values of options, each a choice among a few names.

use super::value::{OptionKind, OptionValue};
use crate::base::{Code, Diagnostic};
use std::fmt;
use std::str::FromStr;

/// Declares an enum that an option can have as its type. `#[noun]` is what an error calls a value.
macro_rules! declare_choice {
    (
        $(#[doc = $doc:literal])+
        #[noun = $noun:literal]
        pub enum $choice:ident {$(
            $(#[$attribute:meta])+
            $variant:ident = $name:literal,
        )+}
    ) => {
        $(#[doc = $doc])+
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $choice {
            $($(#[$attribute])+ $variant,)+
        }

        impl $choice {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// The name that the option's flag takes.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl fmt::Display for $choice {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }

        impl FromStr for $choice {
            type Err = Diagnostic;

            fn from_str(name: &str) -> Result<Self, Diagnostic> {
                match name {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(unknown_name(name, $noun, &[$($name),+])),
                }
            }
        }

        impl OptionValue for $choice {
            const KIND: OptionKind = OptionKind::Choice { names: &[$($name),+] };

            fn from_text(_option: &str, text: &str) -> Result<Self, Diagnostic> {
                text.parse()
            }

            fn to_text(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    };
}

fn unknown_name(name: &str, noun: &str, known: &[&str]) -> Diagnostic {
    let (last, others) = known.split_last().expect("a choice has values");
    Diagnostic::new(Code::InvalidOption, format!("`{name}` is not {noun}"))
        .with_help(format!("use {} or {last}", others.join(", ")))
}

declare_choice! {
    /// The whitespace that JSON output may hold between its parts.
    #[noun = "a whitespace mode"]
    pub enum Whitespace {
        /// None.
        Compact = "compact",
        /// Exactly `", "` and `": "`.
        Spaced = "spaced",
        /// In each gap nothing, one space, or one line break and up to 64 spaces or tabs.
        #[default]
        Flexible = "flexible",
        /// Whatever JSON allows. Models can loop on it.
        Any = "any",
    }
}

declare_choice! {
    /// The order in which an object's keys may be written.
    #[noun = "a key order"]
    pub enum KeyOrder {
        /// The order of the schema, with undeclared keys last.
        #[default]
        Declared = "declared",
        /// Any order, with each key at most once.
        Any = "any",
    }
}

declare_choice! {
    /// Whether a turn in a tool format begins with reasoning.
    #[noun = "a way to reason"]
    pub enum Reasoning {
        /// As the chat template has it. With no template that says, it is optional.
        #[default]
        Auto = "auto",
        /// It has none.
        Off = "off",
        /// The model may open and close some.
        Optional = "optional",
        /// The prompt has opened it, and the model has to close it.
        Open = "open",
    }
}

impl OptionValue for Option<KeyOrder> {
    const KIND: OptionKind = KeyOrder::KIND;

    fn from_text(option: &str, text: &str) -> Result<Self, Diagnostic> {
        KeyOrder::from_text(option, text).map(Some)
    }

    fn to_text(&self) -> Option<String> {
        self.as_ref()?.to_text()
    }
}
