//! One cached compile, and how it answers a request that is worded differently.

use super::key::{self, Read, Request};
use crate::{Compiled, Diagnostic};
use sgc_runtime::Grammar;
use std::sync::{Arc, Mutex, PoisonError};

pub(super) struct Entry {
    pub grammar: Grammar,
    pub reads: Vec<Read>,
    /// The front end's warnings come first.
    pub warnings: Vec<Diagnostic>,
}

impl Entry {
    /// Compiles, noting the very bytes that the compiler reads, so that a file edited meanwhile
    /// cannot make the entry wrong.
    pub fn compile(request: &Request<'_>) -> Result<Self, Diagnostic> {
        let reads = Arc::new(Mutex::new(Vec::new()));
        let (log, resolver) = (Arc::clone(&reads), request.source.resolver.clone());
        let source = request.source.clone().with_resolver(move |path| {
            let bytes = resolver.as_ref().map_or_else(|| Err(no_files()), |read| read(path));
            let text = bytes.as_ref().ok().and_then(|bytes| crate::source::decode(bytes).ok());
            let read = key::read(path, text.as_deref());
            log.lock().unwrap_or_else(PoisonError::into_inner).push(read);
            bytes
        });
        let Compiled { grammar, warnings } =
            request.compiler.compile_until(&source, request.options, request.interrupt)?;
        let reads = std::mem::take(&mut *reads.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(Self { grammar, reads, warnings })
    }

    /// The grammar with the request's name and wording, unless a referenced file has changed.
    pub fn serve(&self, request: &Request<'_>) -> Option<Compiled> {
        let (source, recorded) = (request.source, self.grammar.info().ok()?);
        let mut info = recorded.clone();
        info.source = source.text().into();
        for (path, expected) in &self.reads {
            let text = source.referenced_text(path);
            if key::read(path, text.as_deref()).1 != *expected {
                return None;
            }
            if let Some((file, text)) = info.files.iter_mut().find(|f| f.0 == *path).zip(text) {
                file.1 = text;
            }
        }
        let (mut grammar, mut warnings) =
            (self.grammar.with_name(source.name()), self.warnings.clone());
        if info != recorded {
            grammar = grammar.with_info(info);
            if warnings.iter().any(|warning| warning.span().is_some()) {
                let mut placed = request.read().ok()?.warnings;
                placed.extend(warnings.iter().skip(placed.len()).map(Diagnostic::unplaced));
                warnings = placed;
            }
        }
        Some(Compiled { grammar, warnings })
    }

    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        let reads = self.reads.iter().filter_map(|(_, text)| text.as_ref()).map(String::len);
        let warnings = self.warnings.iter().map(|warning| warning.message().len());
        self.grammar.stats().bytes + reads.chain(warnings).sum::<usize>()
    }
}

fn no_files() -> std::io::Error {
    std::io::Error::other("this source was given no way to read files")
}
