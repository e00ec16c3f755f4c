//! The ways in which a request to the hub fails, and which of them are worth another try.

use std::time::Duration;
use std::{io, thread};

/// The pause before each retry. They are short, because a user is waiting at a terminal.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(200)];

pub(super) enum HubError {
    /// The hub has no such model, revision or file.
    NotFound,
    /// The hub wants a token, or a better one.
    Refused,
    /// The hub is unreachable or busy, for this reason. The same request may work later.
    Temporary(String),
    /// Any other failure, with its reason.
    Failed(String),
}

impl From<io::Error> for HubError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Makes a request, and repeats it a few times while its failure is temporary.
pub(super) fn with_retries<T>(request: impl Fn() -> Result<T, HubError>) -> Result<T, HubError> {
    for delay in RETRY_DELAYS {
        match request() {
            Err(HubError::Temporary(_)) => thread::sleep(delay),
            outcome => return outcome,
        }
    }
    request()
}
