//! One cached compile, and how it answers a source that is worded differently.

use super::key::CompileJob;
use crate::api::compiler::Compiled;
use crate::base::{Allowance, Diagnostic};
use crate::frontend::source::{Source, decode};
use sgc_runtime::{Grammar, Info};
use sgc_spec::json::Document;
use sgc_spec::{Meaning, PlacedText};
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

pub(super) struct CacheEntry {
    /// It records the source that was compiled, in that source's wording.
    pub grammar: Grammar,
    /// The entry is good only while these files mean the same.
    pub reads: Vec<FileRead>,
    pub warnings: Vec<Diagnostic>,
}

/// A file that a compile asked for.
#[derive(PartialEq)]
pub(super) struct FileRead {
    pub path: String,
    /// Its text without its wording. A file that could not be read has none: a lenient compile
    /// goes on without it.
    pub normalised: Option<String>,
}

impl FileRead {
    pub fn new(path: &str, text: Option<&str>) -> Self {
        let normalise = |text: &str| sgc_spec::normalised(text).unwrap_or_else(|| text.into());
        Self { path: path.into(), normalised: text.map(normalise) }
    }
}

impl CacheEntry {
    /// Compiles, and notes the very bytes that the compiler reads, so that a file which is edited
    /// meanwhile cannot make the entry wrong.
    pub fn compile(job: &CompileJob<'_>) -> Result<Self, Diagnostic> {
        let log = Arc::new(Mutex::new(Vec::new()));
        let source = with_logged_reads(job.source, Arc::clone(&log));
        let Compiled { grammar, warnings } =
            job.compiler.compile_until(&source, job.options, job.interrupt)?;
        let reads = std::mem::take(&mut *log.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(Self { grammar, reads, warnings })
    }

    /// What a compile of `job`, which has this entry's key, would give. `None` if a referenced
    /// file has changed, or if the place of a warning in the new wording is not certain.
    pub fn serve(&self, job: &CompileJob<'_>) -> Option<Compiled> {
        let recorded = self.grammar.info().ok()?;
        let wanted = self.reworded(&recorded, job.source)?;
        let grammar = self.grammar.with_name(job.source.name());
        if wanted == recorded {
            return Some(Compiled { grammar, warnings: self.warnings.clone() });
        }
        let warnings = self.moved_warnings(&recorded, &wanted, job)?;
        Some(Compiled { grammar: grammar.with_info(wanted), warnings })
    }

    /// The record with the texts of `source` and its files, unless one of those means more.
    fn reworded(&self, recorded: &Info, source: &Source) -> Option<Info> {
        let mut info = recorded.clone();
        info.source = source.text().into();
        for read in &self.reads {
            let text = source.referenced_text(&read.path);
            if FileRead::new(&read.path, text.as_deref()) != *read {
                return None;
            }
            let file = info.files.iter_mut().find(|(path, _)| *path == read.path);
            if let (Some((_, recorded_text)), Some(text)) = (file, text) {
                *recorded_text = text;
            }
        }
        Some(info)
    }

    /// The warnings, moved from the texts of the `old` record to those of the `new` one.
    fn moved_warnings(
        &self,
        old: &Info,
        new: &Info,
        job: &CompileJob<'_>,
    ) -> Option<Vec<Diagnostic>> {
        let mut warnings = self.warnings.clone();
        let mut files: Vec<_> = self.warnings.iter().map(Diagnostic::file).collect();
        files.sort_unstable();
        files.dedup();
        for file in files {
            let old_text = recorded_text(old, file)?;
            let new_text = recorded_text(new, file)?;
            if old_text == new_text {
                continue;
            }
            let (from, to) = if file.is_some() {
                (placed_file(old_text)?, placed_file(new_text)?)
            } else {
                let old_source = job.source.with_text(job.source.format(), old_text.into());
                let from = placed_source(&old_source, old_text, job.allowance())?;
                (from, placed_source(job.source, new_text, job.allowance())?)
            };
            for warning in warnings.iter_mut().filter(|warning| warning.file() == file) {
                if let Some(span) = warning.span() {
                    *warning = warning.clone().at(from.move_span(&span, &to)?);
                }
            }
        }
        Some(warnings)
    }

    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        let reads = self.reads.iter().flat_map(|read| &read.normalised).map(String::len);
        let warnings = self.warnings.iter().map(|warning| warning.message().len());
        self.grammar.stats().bytes + reads.chain(warnings).sum::<usize>()
    }
}

/// The same source, which adds each file that it reads to `log`.
fn with_logged_reads(source: &Source, log: Arc<Mutex<Vec<FileRead>>>) -> Source {
    let resolver = source.resolver.clone();
    source.clone().with_resolver(move |path| {
        let bytes = match &resolver {
            Some(read) => read(path),
            None => Err(io::Error::other("this source was given no way to read files")),
        };
        let text = bytes.as_ref().ok().and_then(|bytes| decode(bytes).ok());
        let read = FileRead::new(path, text.as_deref());
        log.lock().unwrap_or_else(PoisonError::into_inner).push(read);
        bytes
    })
}

/// The text of a referenced file, or with no `file` that of the source itself.
fn recorded_text<'a>(info: &'a Info, file: Option<&str>) -> Option<&'a str> {
    let Some(file) = file else { return Some(&info.source) };
    let (_, text) = info.files.iter().find(|(path, _)| path == file)?;
    Some(text)
}

fn placed_source<'a>(
    source: &Source,
    text: &'a str,
    allowance: Allowance<'_>,
) -> Option<PlacedText<'a>> {
    let mut meaning = Meaning::with_places();
    source.write_meaning(&mut meaning, allowance).ok()?;
    Some(PlacedText { text, meaning })
}

/// Only a file in JSON can be reworded, since any other is compared as it is written.
fn placed_file(text: &str) -> Option<PlacedText<'_>> {
    let document = Document::parse(text, usize::MAX).ok()?;
    let mut meaning = Meaning::with_places();
    meaning.add_schema(document.root());
    Some(PlacedText { text, meaning })
}
