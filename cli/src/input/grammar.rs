//! The GRAMMAR argument, which is an artifact or a source that is compiled on the spot.

use super::{Input, SourceFile, shown};
use crate::error::{Code, Error, Result};
use crate::options::{CompileArgs, FormatArg};
use crate::output::Output;
use sgc_compiler::{Compiler, Report};
use sgc_runtime::{Artifact, Grammar, Vocabulary};
use std::path::PathBuf;

/// A GRAMMAR argument, and the flags that say how to read it.
#[derive(clap::Args)]
pub struct GrammarArgs {
    /// An .sgc artifact, or a source to compile on the spot (`-` is standard input)
    pub grammar: PathBuf,
    /// Which of an artifact's grammars to use
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    pub format: FormatArg,
    #[command(flatten)]
    pub compile: CompileArgs,
}

impl GrammarArgs {
    /// The grammar for the tokenizer of `compiler`. With none, an artifact uses its own, and a
    /// source gets one token for each byte.
    pub fn load(&self, compiler: Option<&Compiler>, out: &Output) -> Result<Grammar> {
        Ok(self.load_with_source(compiler, out)?.0)
    }

    /// The same, and the source if that is what was given.
    pub fn load_with_source(
        &self,
        compiler: Option<&Compiler>,
        out: &Output,
    ) -> Result<(Grammar, Option<SourceFile>)> {
        match Input::open(&self.grammar, self.format.format, &self.compile.options().limits)? {
            Input::Artifact(artifact) => {
                self.compile.warn_if_given(out);
                let grammar = self.pick(artifact, compiler.map(Compiler::vocabulary));
                Ok((grammar.map_err(|error| error.in_file(shown(&self.grammar)))?, None))
            }
            Input::Source(file) => Ok((self.compile_source(&file, compiler, out)?, Some(file))),
        }
    }

    /// Compiles `file` with the given options, through the cache, and prints its warnings.
    pub fn compile_source(
        &self,
        file: &SourceFile,
        compiler: Option<&Compiler>,
        out: &Output,
    ) -> Result<Grammar> {
        let compiler = compiler.cloned().unwrap_or_else(Compiler::without_tokenizer);
        let cache = self.compile.cache();
        let compiled = file.compile(cache.as_ref(), &compiler, &self.compile.options());
        let compiled = compiled.map_err(|error| file.report(&error))?;
        let (warnings, denied): (Vec<_>, Vec<_>) =
            file.warnings(&compiled, &out.levels).into_iter().partition(Report::is_warning);
        for report in warnings.iter().chain(denied.iter().skip(1)) {
            out.report(report);
        }
        if let Some(first) = denied.into_iter().next() {
            return Err(first.into());
        }
        Ok(compiled.into_grammar())
    }

    /// The grammar that `--name` names, or else the artifact's only one.
    fn pick(&self, mut artifact: Artifact, vocabulary: Option<&Vocabulary>) -> Result<Grammar> {
        if let Some(vocabulary) = vocabulary {
            artifact = artifact.with_vocabulary(vocabulary)?;
        }
        let names: Vec<_> = artifact.names().collect();
        match (self.name.as_deref(), &names[..]) {
            (Some(name), _) | (None, &[name]) => Ok(artifact.grammar(name)?),
            (None, []) => Err(Error::new(Code::Artifact, "the artifact holds no grammar")),
            (None, _) => {
                let message = format!("the artifact holds {} grammars", names.len());
                let help = format!("pick one with --name: {}", names.join(", "));
                Err(Error::new(Code::Usage, message).with_help(help))
            }
        }
    }
}
