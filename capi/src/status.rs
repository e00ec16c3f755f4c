//! How a call fails: a status for the caller to test, and a message for a person to read.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use sgc_runtime::Error;

/// What came of a call. Later releases may add values, so treat an unknown one as a failure.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::enum_variant_names, reason = "C has no namespaces")]
#[cfg_attr(not(feature = "compiler"), expect(dead_code, reason = "two are for compiling"))]
pub enum Status {
    SgcOk = 0,
    /// An argument is NULL, out of range or not UTF-8.
    SgcInvalidArgument = 1,
    /// A file could not be read.
    SgcIo = 2,
    /// The bytes are not an artifact, or it is damaged.
    SgcBadArtifact = 3,
    /// The artifact needs a later version of the library.
    SgcTooNew = 4,
    /// The artifact has no grammar of that name.
    SgcUnknownGrammar = 5,
    /// The artifact is for another vocabulary, or is thin and has not been given one.
    SgcWrongVocabulary = 6,
    /// The grammar does not allow the token or the text.
    SgcRefused = 7,
    /// No valid text fits in the token budget.
    SgcBudgetTooSmall = 8,
    /// The output was cut off.
    SgcUnfinished = 9,
    /// The token budget has changed a turn, so its tool calls may not be what the model meant.
    SgcOverruled = 10,
    /// The tokenizer's files could not be understood.
    SgcTokenizer = 11,
    /// The source does not compile.
    SgcCompile = 12,
    /// A fault in sgc. Free the objects that the call was given without const.
    SgcInternal = 13,
}

pub(crate) struct Failure {
    status: Status,
    message: String,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

impl Failure {
    pub(crate) fn new(status: Status, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn invalid(message: impl ToString) -> Self {
        Self::new(Status::SgcInvalidArgument, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Io { .. } => Status::SgcIo,
            Error::NotAnArtifact | Error::Truncated { .. } | Error::Damaged { .. } => {
                Status::SgcBadArtifact
            }
            Error::TooNew { .. } => Status::SgcTooNew,
            Error::UnknownGrammar { .. } => Status::SgcUnknownGrammar,
            Error::MissingVocabulary { .. } | Error::WrongTokenizer { .. } => {
                Status::SgcWrongVocabulary
            }
            Error::TokenRefused { .. } | Error::TextRefused { .. } | Error::Unreadable { .. } => {
                Status::SgcRefused
            }
            Error::BudgetTooSmall { .. } => Status::SgcBudgetTooSmall,
            Error::Unfinished => Status::SgcUnfinished,
            Error::Overruled { .. } => Status::SgcOverruled,
            _ => Status::SgcInvalidArgument,
        };
        Self::new(status, error)
    }
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of a function, and turns its failure or its panic into a status and a message.
pub(crate) fn guard(body: impl FnOnce() -> Result) -> Status {
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return Status::SgcOk,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            Failure::new(Status::SgcInternal, format!("a fault in sgc: {cause}"))
        }
    };
    record(failure)
}

fn record(failure: Failure) -> Status {
    let message = CString::new(failure.message.replace('\0', "\\0")).unwrap_or_default();
    // The storage is gone only if the thread is ending.
    let _ = MESSAGE.try_with(|stored| stored.replace(message));
    failure.status
}

/// Why the latest call that failed on this thread did so. The text lasts until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_error_message() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guard(|| panic!("one\0{}", 2)), Status::SgcInternal);
        assert_eq!(MESSAGE.take().as_c_str(), c"a fault in sgc: one\\02");
    }
}
