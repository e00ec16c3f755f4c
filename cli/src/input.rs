//! What subcommands read: sources, artifacts and tokenizers.

use crate::error::{Error, Result};
use crate::options::{CompileArgs, FormatArg};
use crate::output::Output;
use sgc_compiler::{Cache, Compiled, Compiler, Diagnostic, Format, Options, Report, Source};
use sgc_runtime::{Artifact, Grammar, Vocabulary};
use sgc_tokenizer::{Repository, Tokenizer};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// The path as messages show it.
pub fn shown(path: &Path) -> String {
    if path == "-" { "<stdin>".into() } else { path.display().to_string() }
}

/// The bytes of a file, or of standard input for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    static STDIN_TAKEN: AtomicBool = AtomicBool::new(false);
    if path != "-" {
        return std::fs::read(path).map_err(Error::io("read", path));
    }
    if STDIN_TAKEN.swap(true, Ordering::Relaxed) {
        return Err(Error::new("usage", "standard input (`-`) can be read only once"));
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .read_to_end(&mut bytes)
        .map_err(Error::io("read", "standard input".as_ref()))?;
    Ok(bytes)
}

/// A source, and where it came from.
#[derive(Clone)]
pub struct SourceFile {
    pub path: String,
    pub source: Source,
}

impl SourceFile {
    pub fn open(path: &Path, format: Option<Format>) -> Result<Self> {
        match Input::open(path, format)? {
            Input::Source(file) => Ok(file),
            Input::Artifact(_) => {
                Err(Error::new("usage", "this is an artifact, not a source").in_file(shown(path)))
            }
        }
    }

    /// The source in the file at `path`, which messages call `shown`. It can reach no other file.
    pub fn decode(path: &str, shown: &str, bytes: &[u8], format: Option<Format>) -> Result<Source> {
        Source::from_bytes(path, bytes, format).map_err(|error| Error::from(error).in_file(shown))
    }

    pub fn compile(
        &self,
        cache: Option<&Cache>,
        compiler: &Compiler,
        options: &Options,
    ) -> std::result::Result<Compiled, Diagnostic> {
        match cache {
            Some(cache) => cache.compile(compiler, &self.source, options),
            None => compiler.compile(&self.source, options),
        }
    }

    pub fn warnings(&self, compiled: &Compiled) -> impl Iterator<Item = Report> {
        compiled.warnings().iter().map(|warning| match warning.code() {
            "cache-unwritable" => Report::from(warning.clone()).into_warning(),
            _ => self.report(warning).into_warning(),
        })
    }

    pub fn report(&self, diagnostic: &Diagnostic) -> Report {
        diagnostic.report(&self.source, &self.path)
    }
}

/// Fails if two grammars would have one name.
pub fn check_names<'a>(files: impl IntoIterator<Item = &'a SourceFile>) -> Result<()> {
    let mut paths = std::collections::BTreeMap::new();
    for SourceFile { path, source } in files {
        if let Some(first) = paths.insert(source.name(), path) {
            let message = format!("{first} and {path} would both be named `{}`", source.name());
            return Err(Error::new("duplicate-name", message).with_help("rename one of them"));
        }
    }
    Ok(())
}

/// A file that may be an artifact or a source.
pub enum Input {
    Artifact(Artifact),
    Source(SourceFile),
}

impl Input {
    pub fn open(path: &Path, format: Option<Format>) -> Result<Self> {
        let bytes = read(path)?;
        if bytes.starts_with(b"\x89SGC") || path.extension().is_some_and(|e| e == "sgc") {
            let artifact = Artifact::from_bytes(bytes);
            return artifact.map(Self::Artifact).map_err(|e| Error::from(e).in_file(shown(path)));
        }
        let source = SourceFile::decode(&path.to_string_lossy(), &shown(path), &bytes, format)?;
        let source = source.with_directory(path.parent().unwrap_or(path));
        Ok(Self::Source(SourceFile { path: shown(path), source }))
    }
}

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
    /// The grammar for `vocabulary`. With none, an artifact uses its own, and a source gets one
    /// token for each byte.
    pub fn load(&self, vocabulary: Option<&Vocabulary>, out: &Output) -> Result<Grammar> {
        match Input::open(&self.grammar, self.format.format)? {
            Input::Artifact(artifact) => {
                self.compile.warn_if_given(out);
                self.pick(artifact, vocabulary).map_err(|e| e.in_file(shown(&self.grammar)))
            }
            Input::Source(file) => {
                let compiler = vocabulary.map_or_else(Compiler::without_tokenizer, Compiler::new);
                let (cache, options) = (self.compile.cache(), self.compile.options());
                let compiled = file.compile(cache.as_ref(), &compiler, &options);
                let compiled = compiled.map_err(|error| file.report(&error))?;
                file.warnings(&compiled).for_each(|warning| out.report(&warning));
                Ok(compiled.into_grammar())
            }
        }
    }

    fn pick(&self, mut artifact: Artifact, vocabulary: Option<&Vocabulary>) -> Result<Grammar> {
        if let Some(vocabulary) = vocabulary {
            artifact = artifact.with_vocabulary(vocabulary)?;
        }
        let names: Vec<_> = artifact.names().collect();
        match (self.name.as_deref(), &names[..]) {
            (Some(name), _) | (None, &[name]) => Ok(artifact.grammar(name)?),
            (None, []) => Err(Error::new("artifact", "the artifact holds no grammar")),
            (None, _) => {
                let message = format!("the artifact holds {} grammars", names.len());
                let help = format!("pick one with --name: {}", names.join(", "));
                Err(Error::new("usage", message).with_help(help))
            }
        }
    }
}

/// The `-t` of a subcommand that can do without one.
#[derive(clap::Args)]
pub struct TokenizerArg {
    /// A Hugging Face id (with optional @revision), a folder or a file
    #[arg(short, long)]
    tokenizer: Option<String>,
}

impl TokenizerArg {
    pub fn vocabulary(&self, out: &Output) -> Result<Option<Vocabulary>> {
        self.tokenizer.as_deref().map(|spec| vocabulary(spec, out)).transpose()
    }
}

pub fn vocabulary(spec: &str, out: &Output) -> Result<Vocabulary> {
    Ok(Tokenizer::from_repository(&repository(spec, out)?)?.vocabulary().clone())
}

/// A model's files. Each download shows a bar on a terminal, and one line elsewhere.
pub fn repository(spec: &str, out: &Output) -> Result<Repository> {
    let (out, current) = (out.clone(), Mutex::new(None));
    Ok(Repository::open(spec)?.on_progress(move |progress| {
        let Ok(mut current) = current.lock() else { return };
        let bar = current.get_or_insert_with(|| {
            let size = crate::output::size(progress.total as usize);
            out.status("Downloading", format!("{} ({size})", progress.file));
            out.progress("", progress.total, "{bytes} at {bytes_per_sec}, {eta} left")
        });
        bar.set_position(progress.done);
        if progress.done >= progress.total {
            bar.finish_and_clear();
            *current = None;
        }
    }))
}
