//! The things that can be compared: sources, and compiled grammars by the sources that they record.

use crate::base::grammar::GrammarForm;
use crate::base::{Allowance, Code, Diagnostic, Interrupt, Options};
use crate::frontend::source::{Format, Parsed, Source};
use crate::frontend::translate;
use sgc_runtime::{Artifact, Fingerprint, Grammar, Info};
use std::sync::Arc;

/// One of the two things compared: a source with its options, or a compiled grammar.
#[derive(Clone, Debug)]
pub struct Side {
    pub(super) source: Source,
    pub(super) options: Options,
    /// The vocabulary that it was compiled for, if it has been compiled.
    pub(super) tokenizer: Option<Fingerprint>,
    /// The size of the compiled grammar, if that is known.
    pub(super) bytes: Option<usize>,
    /// The paths of the files that the source refers to, if they are known.
    pub(super) files: Option<Vec<String>>,
}

impl Side {
    /// A source as it would compile under `options`. Fails if the source has an error, so that
    /// the caller knows which side is at fault.
    pub fn source(source: &Source, options: &Options) -> Result<Self, Diagnostic> {
        let files = match translate::read(source, options, None, &Interrupt::default()) {
            Ok(cx) => Some(cx.files.into_iter().map(|(path, _)| path).collect()),
            // A schema that allows no value cannot be compiled, but it can be compared.
            Err(error) if matches!(error.kind(), Code::Unsatisfiable | Code::NeedsTokenizer) => {
                None
            }
            Err(error) => return Err(error),
        };
        let source = source.clone();
        Ok(Self { source, options: options.clone(), tokenizer: None, bytes: None, files })
    }

    /// A compiled grammar, by the source and options that it records.
    pub fn grammar(grammar: &Grammar) -> Result<Self, Diagnostic> {
        let side = Self::recorded(grammar.info()?, grammar.vocabulary().fingerprint())?;
        Ok(Self { bytes: Some(grammar.stats().bytes), ..side })
    }

    /// The grammar called `name` in an artifact, which may be thin.
    pub fn artifact(artifact: &Artifact, name: &str) -> Result<Self, Diagnostic> {
        if artifact.vocabulary().is_some() {
            return Self::grammar(&artifact.grammar(name)?);
        }
        Self::recorded(artifact.info(name)?, artifact.fingerprint())
    }

    fn recorded(info: Info, tokenizer: Fingerprint) -> Result<Self, Diagnostic> {
        let (source, options) = Source::recorded(&info)?;
        let files = Some(info.files.into_iter().map(|(path, _)| path).collect());
        Ok(Self { source, options, tokenizer: Some(tokenizer), bytes: None, files })
    }

    /// The same with its objects closed, if that can make a difference.
    pub(super) fn closed(&self) -> Option<Self> {
        let options = Options { closed_objects: true, open_objects: false, ..self.options.clone() };
        let differs = self.source.may_hold_json() && options != self.options;
        differs.then(|| Self { options, ..self.clone() })
    }

    /// Whether the two are known to be written alike, referenced files included.
    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        let has_other_tokenizer = match (self.tokenizer, other.tokenizer) {
            (Some(own), Some(others)) => own != others,
            _ => false,
        };
        self.source.format() == other.source.format()
            && self.source.text() == other.source.text()
            && self.options == other.options
            && !has_other_tokenizer
            && self.has_files_of(other)
    }

    pub(super) fn has_any_order(&self) -> bool {
        self.options.has_any_order()
    }

    fn has_files_of(&self, other: &Self) -> bool {
        let is_same =
            |path| self.source.referenced_text(path) == other.source.referenced_text(path);
        match self.files.as_ref().or(other.files.as_ref()) {
            Some(paths) => paths.iter().map(String::as_str).all(is_same),
            None => !self.source.text().contains("$ref"),
        }
    }

    /// The typed form of the source, if that is a schema or a request and is well formed.
    pub(super) fn parsed_request(&self, interrupt: &Interrupt) -> Option<Arc<Parsed>> {
        if self.source.format() != Format::JsonSchema {
            return None;
        }
        self.source.parsed(Allowance::new(&self.options.limits, interrupt)).ok()
    }
}

/// The grammar form of a source, or `None` if its texts depend on a tokenizer.
pub(super) fn grammar_form(
    source: &Source,
    options: &Options,
    interrupt: &Interrupt,
) -> Result<Option<GrammarForm>, Diagnostic> {
    let needs_tokenizer = |diagnostic: &Diagnostic| diagnostic.kind() == Code::NeedsTokenizer;
    match translate::read(source, options, None, interrupt) {
        Ok(cx) if cx.warnings.iter().any(needs_tokenizer) => Ok(None),
        Ok(cx) => Ok(Some(cx.grammar)),
        Err(error) if needs_tokenizer(&error) => Ok(None),
        Err(error) => Err(error),
    }
}
