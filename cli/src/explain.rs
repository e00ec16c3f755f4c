//! `sgc explain`: where a text stands, what may follow it, and why a token is masked.

use crate::error::{Code, Error, Result, Status};
use crate::input::{self, GrammarArgs, SourceFile, TokenizerArg};
use crate::output::{Output, OutputFormat, code_block};
use sgc_compiler::internal::explain::{Explainer, Reading, Standing, Token};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    grammar: GrammarArgs,
    /// A file that holds the text (`-` is standard input)
    #[arg(value_name = "FILE", conflicts_with = "text", help_heading = None)]
    file: Option<PathBuf>,
    /// The start of an output, taken exactly as given [default: nothing yet]
    #[arg(long, allow_hyphen_values = true, help_heading = None)]
    text: Option<OsString>,
    /// Say why this is masked: a token's text, a special token's name or, with a tokenizer, an id
    #[arg(long, allow_hyphen_values = true, help_heading = None)]
    token: Option<String>,
    /// The same for a token's text, even if that is a number
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "token")]
    #[arg(help_heading = None)]
    token_text: Option<String>,
    #[command(flatten, next_help_heading = None)]
    tokenizer: TokenizerArg,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let compiler = args.tokenizer.compiler(out)?;
    let (grammar, file) = args.grammar.load_with_source(compiler.as_ref(), out)?;
    let text = match &args.file {
        Some(path) => input::read(path)?,
        None => args.text.clone().unwrap_or_default().into_encoded_bytes(),
    };
    let has_tokenizer = compiler.is_some() || file.is_none();
    let explainer = Explainer::new(&grammar, file.as_ref().map(SourceFile::written))?;
    let mut explanation = match args.token(has_tokenizer)? {
        Some(token) => explainer.explain_token(&text, token)?,
        None => explainer.explain(&text, Reading::Start),
    };
    if let Some(token) = &mut explanation.token {
        // The ids of the stand-in vocabulary would only mislead.
        token.id = token.id.filter(|_| has_tokenizer);
    }
    match out.format {
        OutputFormat::Json => out.line(explanation.to_json())?,
        OutputFormat::Markdown => out.line(code_block("text", &explanation.to_string()))?,
        OutputFormat::Text | OutputFormat::Github => out.line(&explanation)?,
    }
    Ok(Status::finding_if(explanation.standing == Standing::Rejected))
}

impl Args {
    fn token(&self, has_tokenizer: bool) -> Result<Option<Token<'_>>> {
        let Some(text) = self.token.as_ref().or(self.token_text.as_ref()) else { return Ok(None) };
        if text.is_empty() {
            return Err(Error::new(Code::Usage, "a token cannot be empty"));
        }
        let may_be_id = has_tokenizer && self.token.is_some() && !text.starts_with('+');
        let id = text.parse().ok().filter(|_| may_be_id);
        Ok(Some(id.map_or(Token::Text(text), Token::Id)))
    }
}
