//! The public items of `sgc-runtime` in release 1.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};

use sgc_compat::{has_type, implements};
use sgc_runtime::{
    Artifact, ArtifactWriter, Error, Fingerprint, Grammar, Info, Matcher, Stats, Token, Vocabulary,
};

// Artifact
implements!(Artifact: Clone + Debug);
implements!(Artifact: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&'static [u8]) -> Result<Artifact, Error> = Artifact::from_static;
const _: fn(Artifact, &Vocabulary) -> Result<Artifact, Error> = Artifact::with_vocabulary;
const _: fn(&Artifact, &str) -> Result<Grammar, Error> = Artifact::grammar;
const _: fn(&Artifact, &str) -> Result<Info, Error> = Artifact::info;
const _: fn(&Artifact) -> Result<(), Error> = Artifact::verify;
const _: fn(&Artifact) -> Option<&Vocabulary> = Artifact::vocabulary;
const _: fn(&Artifact) -> Fingerprint = Artifact::fingerprint;
const _: fn(&Artifact) -> bool = Artifact::is_thin;
const _: fn(&Artifact) -> usize = Artifact::size;

fn artifact_open(path: impl AsRef<Path>) -> Result<Artifact, Error> {
    Artifact::open(path)
}

unsafe fn artifact_map(path: impl AsRef<Path>) -> Result<Artifact, Error> {
    // SAFETY: the caller takes on the same duties.
    unsafe { Artifact::map(path) }
}

fn artifact_from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Artifact, Error> {
    Artifact::from_bytes(bytes)
}

fn artifact_names(artifact: &Artifact) -> impl ExactSizeIterator<Item = &str> + Send + Sync {
    Artifact::names(artifact)
}

// Error
implements!(Error: Debug + Display + std::error::Error);
implements!(Error: Send + Sync + Unpin);
const _: Error = Error::NotAnArtifact;
const _: Error = Error::VocabularyTooLarge;

fn error_fields(error: Error) {
    match error {
        Error::Io { path, source, .. } => {
            has_type::<PathBuf>(path);
            has_type::<io::Error>(source);
        }
        Error::Truncated { expected, found, .. } => {
            has_type::<u64>(expected);
            has_type::<u64>(found);
        }
        Error::Damaged { part, cause, .. } => {
            has_type::<String>(part);
            has_type::<&'static str>(cause);
        }
        Error::TooNew { feature, .. } => has_type::<String>(feature),
        Error::UnknownGrammar { name, available, .. } => {
            has_type::<String>(name);
            has_type::<Vec<String>>(available);
        }
        Error::DuplicateGrammar { name, .. } => has_type::<String>(name),
        Error::MissingVocabulary { expected, .. } => has_type::<Fingerprint>(expected),
        Error::WrongTokenizer { expected, found, .. } => {
            has_type::<Fingerprint>(expected);
            has_type::<Fingerprint>(found);
        }
        Error::UnknownToken { token, .. } => has_type::<u32>(token),
        Error::TokenRefused { token, .. } => has_type::<u32>(token),
        Error::TextRefused { offset, .. } => has_type::<usize>(offset),
        Error::MaskTooNarrow { needed, found, .. } => {
            has_type::<usize>(needed);
            has_type::<usize>(found);
        }
        Error::RollbackTooFar { requested, available, .. } => {
            has_type::<usize>(requested);
            has_type::<usize>(available);
        }
        Error::BudgetTooSmall { needed, budget, .. } => {
            has_type::<usize>(needed);
            has_type::<usize>(budget);
        }
        _ => {}
    }
}

// Grammar
implements!(Grammar: Clone + Debug);
implements!(Grammar: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&Grammar) -> Matcher = Grammar::matcher;
const _: fn(&Grammar) -> &str = Grammar::name;
const _: fn(&Grammar) -> &Vocabulary = Grammar::vocabulary;
const _: fn(&Grammar) -> usize = Grammar::min_tokens;
const _: fn(&Grammar) -> Result<Info, Error> = Grammar::info;
const _: fn(&Grammar) -> Stats = Grammar::stats;
const _: fn(&Grammar, &str) -> Grammar = Grammar::with_name;

// Info
implements!(Info: Clone + Debug + Default + PartialEq + Eq);
implements!(Info: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn info_fields(info: Info) {
    has_type::<String>(info.format);
    has_type::<String>(info.source);
    has_type::<Vec<(String, String)>>(info.options);
    has_type::<Vec<String>>(info.unenforced);
    has_type::<Vec<(String, String)>>(info.files);
    has_type::<String>(info.compiler);
}

// Stats
implements!(Stats: Clone + Copy + Debug + PartialEq + Eq);
implements!(Stats: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn stats_fields(stats: Stats) {
    has_type::<usize>(stats.states);
    has_type::<usize>(stats.edges);
    has_type::<usize>(stats.entries);
    has_type::<usize>(stats.bytes);
    has_type::<bool>(stats.has_fallback);
}

// Matcher
implements!(Matcher: Clone + Debug);
implements!(Matcher: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&mut Matcher, &mut [u32]) -> Result<(), Error> = Matcher::fill_bitmask;
const _: fn(&mut Matcher, u32) -> Result<(), Error> = Matcher::accept_token;
const _: fn(&mut Matcher, &[u8]) -> Result<(), Error> = Matcher::accept_bytes;
const _: fn(&mut Matcher, &[u32]) -> usize = Matcher::validate_tokens;
const _: fn(&mut Matcher, usize) -> Result<(), Error> = Matcher::rollback;
const _: fn(&mut Matcher) = Matcher::reset;
const _: fn(&Matcher) -> bool = Matcher::is_accepting;
const _: fn(&Matcher) -> bool = Matcher::is_finished;
const _: fn(&mut Matcher) -> Vec<u8> = Matcher::next_bytes;
const _: fn(&mut Matcher) -> Vec<u8> = Matcher::forced_bytes;
const _: fn(&Matcher) -> &[u32] = Matcher::end_tokens;
const _: fn(&mut Matcher, &[u32]) -> Result<(), Error> = Matcher::set_end_tokens;
const _: fn(&mut Matcher, Option<usize>) -> Result<(), Error> = Matcher::set_token_budget;
const _: fn(&Matcher) -> Option<usize> = Matcher::tokens_left;
const _: fn(&Matcher) -> usize = Matcher::tokens_to_finish;
const _: fn(&Matcher) -> bool = Matcher::budget_narrowed;

// Fingerprint
implements!(Fingerprint: Clone + Copy + PartialEq + Eq + Hash + Display + Debug);
implements!(Fingerprint: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

// Token
implements!(Token: Clone + Debug + PartialEq + Eq);
implements!(Token: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(Vec<u8>) -> Token = Token::Text;
const _: fn(String) -> Token = Token::Special;

// Vocabulary
implements!(Vocabulary: Clone + Debug);
implements!(Vocabulary: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&Vocabulary) -> usize = Vocabulary::len;
const _: fn(&Vocabulary) -> bool = Vocabulary::is_empty;
const _: fn(&Vocabulary) -> usize = Vocabulary::mask_words;
const _: fn(&Vocabulary, u32) -> Option<&[u8]> = Vocabulary::token_bytes;
const _: fn(&Vocabulary, u32) -> Option<&str> = Vocabulary::special_name;
const _: fn(&Vocabulary, &str) -> Option<u32> = Vocabulary::special_token;
const _: fn(&Vocabulary) -> &[u32] = Vocabulary::end_tokens;
const _: fn(&Vocabulary) -> Fingerprint = Vocabulary::fingerprint;
const _: fn(&Vocabulary, &Vocabulary) -> Result<(), Error> = Vocabulary::check_matches;

fn vocabulary_new(
    tokens: impl IntoIterator<Item = Token>,
    end_tokens: &[u32],
) -> Result<Vocabulary, Error> {
    Vocabulary::new(tokens, end_tokens)
}

// ArtifactWriter
implements!(ArtifactWriter: Clone + Debug);
implements!(ArtifactWriter: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&Vocabulary) -> ArtifactWriter = ArtifactWriter::new;
const _: fn(ArtifactWriter, bool) -> ArtifactWriter = ArtifactWriter::thin;
const _: fn(&mut ArtifactWriter, &Grammar) -> Result<(), Error> = ArtifactWriter::add;
const _: fn(&ArtifactWriter) -> Vec<u8> = ArtifactWriter::to_bytes;

fn artifact_writer_save(writer: &ArtifactWriter, path: impl AsRef<Path>) -> Result<(), Error> {
    ArtifactWriter::save(writer, path)
}

// include_artifact!
fn call_include_artifact() -> &'static [u8] {
    sgc_runtime::include_artifact!("mod.rs")
}
