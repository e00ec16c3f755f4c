//! The public items of `sgc-tokenizer` in release 1.

use std::fmt::{Debug, Display};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

use sgc_compat::{has_type, implements};
use sgc_runtime::Vocabulary;
use sgc_tokenizer::{Error, ErrorKind, Progress, Repository, Tokenizer};

// Error
implements!(Error: Clone + Debug + Display + std::error::Error);
implements!(Error: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&Error) -> ErrorKind = Error::kind;

// ErrorKind
implements!(ErrorKind: Clone + Copy + Debug + PartialEq + Eq);
implements!(ErrorKind: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: ErrorKind = ErrorKind::NotFound;
const _: ErrorKind = ErrorKind::Io;
const _: ErrorKind = ErrorKind::Malformed;
const _: ErrorKind = ErrorKind::Unsupported;
const _: ErrorKind = ErrorKind::Encode;

// Progress
implements!(Progress<'static>: Clone + Copy + Debug);
implements!(Progress<'static>: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn progress_fields<'a>(progress: Progress<'a>) {
    has_type::<&'a str>(progress.file);
    has_type::<u64>(progress.done);
    has_type::<u64>(progress.total);
}

// Repository
implements!(Repository: Clone + Display + Debug);
implements!(Repository: Send + Sync + Unpin);
const _: fn(&str) -> Result<Repository, Error> = Repository::open;
const _: fn(&Repository, &str) -> Result<Option<PathBuf>, Error> = Repository::get;
const _: fn(&Repository) -> Result<Vec<String>, Error> = Repository::files;

fn repository_from_path(path: impl AsRef<Path>) -> Result<Repository, Error> {
    Repository::from_path(path)
}

fn repository_on_progress(
    repository: Repository,
    report: impl Fn(Progress<'_>) + Send + Sync + 'static,
) -> Repository {
    Repository::on_progress(repository, report)
}

// Tokenizer
implements!(Tokenizer: Clone + Debug);
implements!(Tokenizer: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&str) -> Result<Tokenizer, Error> = Tokenizer::load;
const _: fn(&Repository) -> Result<Tokenizer, Error> = Tokenizer::from_repository;
const _: fn(&str, &[u32]) -> Result<Tokenizer, Error> = Tokenizer::from_json;
const _: fn(&Tokenizer, &[u32]) -> Result<Tokenizer, Error> = Tokenizer::with_end_tokens;
const _: fn(&Tokenizer) -> &Vocabulary = Tokenizer::vocabulary;
const _: fn(&Tokenizer, &str) -> Result<Vec<u32>, Error> = Tokenizer::encode;
const _: fn(&Tokenizer, &str) -> Result<Vec<u32>, Error> = Tokenizer::encode_chat;
const _: fn(&Tokenizer, &str) -> Result<Vec<u32>, Error> = Tokenizer::encode_continuation;
const _: fn(&Tokenizer) -> Option<&str> = Tokenizer::chat_template;
const _: fn(&Tokenizer) -> Option<&str> = Tokenizer::bos_token;
const _: fn(&Tokenizer) -> Option<&str> = Tokenizer::eos_token;
const _: fn(&Tokenizer) -> bool = Tokenizer::adds_prefix_space;

fn tokenizer_from_path(path: impl AsRef<Path>) -> Result<Tokenizer, Error> {
    Tokenizer::from_path(path)
}
