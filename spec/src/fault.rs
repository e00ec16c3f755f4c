//! What is wrong with a source, and where.

use crate::Code;
use std::fmt;
use std::ops::{Deref, Range};

/// An error or a warning. The compiler hands it to users as its `Diagnostic`.
///
/// The details are boxed, because nearly every function returns a `Result` that can hold them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<Details>);

/// The fields of a [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    /// The kind of fault.
    pub code: Code,
    /// The cause, in words.
    pub message: String,
    /// The referenced file that holds the fault, if it is not in the source itself.
    pub file: Option<String>,
    /// The offending bytes of the source or of that file.
    pub span: Option<Range<usize>>,
    /// The JSON pointer of the offending value.
    pub pointer: Option<String>,
    /// A fix, where one is evident.
    pub help: Option<String>,
}

impl Fault {
    /// A fault that has no place yet.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Details { code, message, file: None, span: None, pointer: None, help: None }.into()
    }

    /// Sets the offending bytes.
    pub fn at(mut self, span: Range<usize>) -> Self {
        self.0.span = Some(span);
        self
    }

    /// Sets the JSON pointer.
    pub fn at_pointer(mut self, pointer: impl Into<String>) -> Self {
        self.0.pointer = Some(pointer.into());
        self
    }

    /// Sets the referenced file.
    pub fn in_file(mut self, file: impl Into<String>) -> Self {
        self.0.file = Some(file.into());
        self
    }

    /// Sets the code.
    pub fn with_code(mut self, code: Code) -> Self {
        self.0.code = code;
        self
    }

    /// Says at the start of the message where the fault lies, such as ``the tool `add` ``.
    pub fn within(mut self, place: &str) -> Self {
        self.0.message = format!("in {place}: {}", self.0.message);
        self
    }

    /// Sets the fix.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }
}

impl From<Details> for Fault {
    fn from(details: Details) -> Self {
        Self(Box::new(details))
    }
}

impl Deref for Fault {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(pointer) = &self.pointer {
            let file = self.file.as_deref().unwrap_or_default();
            write!(f, " (at {file}#{pointer})")?;
        }
        if let Some(help) = &self.help {
            write!(f, "; {help}")?;
        }
        Ok(())
    }
}
