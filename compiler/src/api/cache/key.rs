//! What makes two compiles the same.
//!
//! A key is a text that holds all that a compile depends on, apart from referenced files: the
//! build, the vocabulary, the options and the source's [`Meaning`]. The source is parsed for that,
//! but never translated. Which files it refers to is known only after a compile, so those are
//! checked by each [entry](super::entry).

use crate::api::compiler::Compiler;
use crate::base::{Allowance, Diagnostic, Interrupt, Options};
use crate::frontend::source::Source;
use sgc_spec::Meaning;
use std::sync::Arc;

/// The version, and a digest of the code that `build.rs` works out.
const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), " ", env!("SGC_CODE_DIGEST"));

pub(super) type CacheKey = Arc<str>;

/// A compile that the cache is asked for.
pub(super) struct CompileJob<'a> {
    pub source: &'a Source,
    pub options: &'a Options,
    pub compiler: &'a Compiler,
    pub interrupt: &'a Interrupt,
}

impl CompileJob<'_> {
    pub fn allowance(&self) -> Allowance<'_> {
        Allowance::new(&self.options.limits, self.interrupt)
    }

    /// It fails only if the source does not parse, or if no tool format fits the chat template.
    pub fn key(&self) -> Result<CacheKey, Diagnostic> {
        let vocabulary = self.compiler.vocabulary();
        let has_tokenizer = self.compiler.tokenizer_vocabulary().is_some();
        let mut key = Meaning::default();
        key.add_text(BUILD);
        key.add_text(&vocabulary.fingerprint().to_string());
        key.add_number(vocabulary.len() as u64);
        key.add_number(has_tokenizer.into());
        for &token in vocabulary.end_tokens() {
            key.add_number(token.into());
        }
        key.add_word(self.source.format().name());
        key.add_text(&self.compiler.settled(self.options)?.to_string());
        self.source.write_meaning(&mut key, self.allowance())?;
        if self.options.tool_format.is_some() {
            self.source.write_turn_meaning(&mut key, self.allowance())?;
        }
        Ok(key.into_text().into())
    }
}
