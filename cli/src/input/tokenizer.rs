//! The tokenizer or model that a flag names.

use crate::error::Result;
use crate::output::Output;
use sgc_compiler::Compiler;
use sgc_tokenizer::{Repository, Tokenizer};

/// The `-t` of a subcommand that can do without one.
#[derive(clap::Args)]
pub struct TokenizerArg {
    /// A Hugging Face id (with optional @revision), a folder or a file
    #[arg(short, long)]
    tokenizer: Option<String>,
}

impl TokenizerArg {
    pub fn compiler(&self, out: &Output) -> Result<Option<Compiler>> {
        let Some(id_or_path) = &self.tokenizer else { return Ok(None) };
        let tokenizer = Tokenizer::from_repository(&repository(id_or_path, out)?)?;
        Ok(Some(compiler_for(&tokenizer)))
    }
}

pub fn compiler_for(tokenizer: &Tokenizer) -> Compiler {
    Compiler::new(tokenizer.vocabulary()).with_chat_template(tokenizer.tool_chat_template())
}

/// A model's files. Any download shows its progress.
pub fn repository(id_or_path: &str, out: &Output) -> Result<Repository> {
    Ok(Repository::open(id_or_path)?.on_progress(out.download_bar()))
}
