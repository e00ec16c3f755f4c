//! What is known of one option, and the macro that turns the table of options into code.

use super::value::OptionKind;
use crate::base::Diagnostic;

/// One option: how users name it, and how to reach its field in the struct `O`.
pub struct OptionDeclaration<O> {
    /// The name of its flag, of its key in `sgc.toml` and of its entry in an artifact's record.
    pub name: &'static str,
    /// What its value is.
    pub kind: OptionKind,
    /// What `--help` calls its value, such as `N`. A switch has none.
    pub value_name: Option<&'static str>,
    /// Its line in `--help`.
    pub help: &'static str,
    /// Whether it is one of the limits, which the short help leaves out.
    pub is_limit: bool,
    /// Writes the field as text.
    pub(super) get: fn(&O) -> Option<String>,
    /// Reads a text into the field.
    pub(super) set: fn(&mut O, &str) -> Result<(), Diagnostic>,
    /// Whether two structs differ in the field.
    pub(super) differs: fn(&O, &O) -> bool,
}

impl<O: Default> OptionDeclaration<O> {
    /// The default value as text, or `None` if the option is not set by default.
    pub fn default_text(&self) -> Option<String> {
        (self.get)(&O::default())
    }
}

/// Declares the structs `Options` and `Limits`, their defaults, and the table `OPTIONS`.
///
/// A field cannot be written without its `#[flag]`, so every field has a row in the table, and so
/// a place in the cache key.
macro_rules! declare_options {
    (
        $(#[doc = $options_doc:literal])+
        pub struct Options {$(
            $(#[doc = $option_doc:literal])+
            #[flag $option_flag:tt]
            #[help = $option_help:literal]
            pub $option:ident: $option_type:ty = $option_default:expr,
        )+}

        $(#[doc = $limits_doc:literal])+
        pub struct Limits {$(
            $(#[doc = $limit_doc:literal])+
            #[flag $limit_flag:tt]
            #[help = $limit_help:literal]
            pub $limit:ident: $limit_type:ty = $limit_default:expr,
        )+}
    ) => {
        $(#[doc = $options_doc])+
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Options {
            $($(#[doc = $option_doc])+ pub $option: $option_type,)+
            /// The bounds on a compile's work.
            pub limits: Limits,
        }

        $(#[doc = $limits_doc])+
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Limits {
            $($(#[doc = $limit_doc])+ pub $limit: $limit_type,)+
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($option: $option_default,)+ limits: Limits::default() }
            }
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($limit: $limit_default,)+ }
            }
        }

        /// Every option, in the order of `--help` and of an artifact's record.
        pub const OPTIONS: &[OptionDeclaration<Options>] = &[
            $(declare_options!(@row $option: $option_type, $option_flag, $option_help, false),)+
            $(declare_options!(@row limits.$limit: $limit_type, $limit_flag, $limit_help, true),)+
        ];
    };

    // One row of `OPTIONS`, for the field at a path such as `limits.nesting`.
    (
        @row $($path:ident).+: $type:ty,
        (name = $name:literal $(, value_name = $value_name:literal)?),
        $help:literal,
        $is_limit:literal
    ) => {
        OptionDeclaration {
            name: $name,
            kind: <$type as OptionValue>::KIND,
            value_name: declare_options!(@optional $($value_name)?),
            help: $help,
            is_limit: $is_limit,
            get: |options| options.$($path).+.to_text(),
            set: |options, text| {
                options.$($path).+ = OptionValue::from_text($name, text)?;
                Ok(())
            },
            differs: |first, second| first.$($path).+ != second.$($path).+,
        }
    };

    (@optional) => { None };
    (@optional $value:literal) => { Some($value) };
}

pub(super) use declare_options;
