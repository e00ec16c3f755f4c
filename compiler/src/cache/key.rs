//! What makes two requests the same.
//!
//! The key is a text that holds all that a compile depends on, but for referenced files. Which
//! those are is known only after a compile, so an entry lists its [`Read`]s, and is used only if
//! they still give the same. Schemas and tools in JSON are normalised as text, which is quick. Other
//! sources are compared by what their front end makes of them.

use crate::frontend::{self, Context, request};
use crate::json::Document;
use crate::{Compiler, Diagnostic, Format, Interrupt, Options, Source};
use std::fmt::Write;
use std::sync::Arc;

const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), " ", env!("SGC_CODE_DIGEST"));

pub(super) type Key = Arc<str>;

/// A referenced file's path and normalised text. A file that could not be read has none, since a
/// lenient compile goes on without it.
pub(super) type Read = (String, Option<String>);

pub(super) struct Request<'a> {
    pub source: &'a Source,
    pub options: &'a Options,
    pub compiler: &'a Compiler,
    pub interrupt: &'a Interrupt,
}

impl Request<'_> {
    pub fn key(&self) -> Result<Key, Diagnostic> {
        let Self { source, options, compiler, .. } = *self;
        let (format, vocabulary) = (source.format(), compiler.vocabulary());
        let json = (format == Format::JsonSchema)
            .then(|| Document::parse(source.text(), options.limits.nesting));
        let plain = json.and_then(Result::ok).filter(request::ignores_wording);
        let normalised = match plain.as_ref().and_then(frontend::schema::normalised_document) {
            Some(schema) => schema,
            None if format == Format::Regex => source.text().into(),
            None => structure(&self.read()?),
        };
        let (fingerprint, ends) = (vocabulary.fingerprint(), vocabulary.end_tokens());
        let tokens = vocabulary.len();
        Ok(format!("{BUILD}\n{fingerprint} {tokens} {ends:?}\n{options}\n{format}\n{normalised}")
            .into())
    }

    /// Runs the front end alone.
    pub fn read(&self) -> Result<Context<'_>, Diagnostic> {
        let vocabulary = self.compiler.tokenizer_vocabulary();
        frontend::read(self.source, self.options, vocabulary, self.interrupt)
    }
}

/// All that a front end made, without its places in the source.
fn structure(cx: &Context<'_>) -> String {
    let grammar = &cx.grammar;
    let warnings: Vec<_> = cx.warnings.iter().map(Diagnostic::message).collect();
    // The artifact records these files, so it cannot stand in for one that reads others.
    let files: Vec<_> = cx.files.iter().map(|(path, _)| path).collect();
    let mut text = format!(
        "{:?} {} {:?} {warnings:?} {files:?}",
        grammar.start, cx.writes_json, cx.unenforced
    );
    // Writing to a `String` cannot fail.
    grammar.exprs().for_each(|expr| _ = write!(text, "\n{:?}", grammar.node(expr)));
    grammar.rules().for_each(|(_, rule)| _ = write!(text, "\n{:?} {:?}", rule.name, rule.body));
    text
}

pub(super) fn read(path: &str, text: Option<&str>) -> Read {
    (
        path.into(),
        text.map(|text| frontend::schema::normalised(text).unwrap_or_else(|| text.into())),
    )
}
