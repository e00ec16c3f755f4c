//! The front ends: each turns one source language into the [grammar form](crate::grammar).

mod embedded;
pub(crate) mod request;
mod rules;
pub(crate) mod schema;
mod simple;
pub(crate) mod tags;

use crate::grammar::{Expr, Grammar};
use crate::regular::Budget;
use crate::{Diagnostic, Format, Interrupt, Options, Source};
use rules::ebnf::{self, Dialect};
use sgc_runtime::Vocabulary;

/// What a front end reads and adds to. Front ends nest: a Lark grammar or a structural tag hands
/// the same context to the JSON Schema front end.
pub(crate) struct Context<'a> {
    pub source: &'a Source,
    pub options: &'a Options,
    /// Absent when a source is read with no tokenizer.
    pub vocabulary: Option<&'a Vocabulary>,
    pub interrupt: &'a Interrupt,
    pub grammar: Grammar,
    pub warnings: Vec<Diagnostic>,
    /// What [`Options::lenient`] left out, in words. The artifact records it.
    pub unenforced: Vec<String>,
    /// The path and text of each file read through the source's resolver.
    pub files: Vec<(String, String)>,
    /// Whether the whole source asks for a JSON value. The artifact records it.
    pub writes_json: bool,
    /// The rules that all JSON in the grammar shares, once there is some.
    json: Option<schema::Syntax>,
}

impl<'a> Context<'a> {
    /// What one operation on a pattern may spend.
    pub fn budget(&self) -> Budget<'a> {
        Budget::new(&self.options.limits, self.interrupt)
    }
}

/// Reads `source` into the returned context's grammar.
pub(crate) fn read<'a>(
    source: &'a Source,
    options: &'a Options,
    vocabulary: Option<&'a Vocabulary>,
    interrupt: &'a Interrupt,
) -> Result<Context<'a>, Diagnostic> {
    let mut cx = Context {
        source,
        options,
        vocabulary,
        interrupt,
        grammar: Grammar::default(),
        warnings: Vec::new(),
        unenforced: Vec::new(),
        files: Vec::new(),
        writes_json: source.format() == Format::Json,
        json: None,
    };
    let mut start = translate_as(&mut cx, source.format(), source.text())?;
    if options.leading_space {
        let space = cx.grammar.text(" ");
        let space = cx.grammar.optional(space);
        start = cx.grammar.seq([space, start]);
    }
    if let Some(closing) = &options.reasoning_end {
        let reasoning = tags::reasoning(&mut cx, closing)?;
        start = cx.grammar.seq([reasoning, start]);
    }
    cx.grammar.start = start;
    Ok(cx)
}

fn translate_as(cx: &mut Context<'_>, format: Format, text: &str) -> Result<Expr, Diagnostic> {
    match format {
        Format::JsonSchema => request::translate(cx, text),
        Format::StructuralTag => request::structural_tag(cx, text),
        Format::Regex => simple::regex(cx, text),
        Format::Choice => simple::choice(cx, text),
        Format::Json => simple::json(cx, text),
        Format::Gbnf => ebnf::translate(cx, text, Some(Dialect::Gbnf)),
        Format::Ebnf => ebnf::translate(cx, text, None),
        Format::EbnfW3c => ebnf::translate(cx, text, Some(Dialect::W3c)),
        Format::EbnfIso => ebnf::translate(cx, text, Some(Dialect::Iso)),
        Format::Lark => rules::lark::translate(cx, text),
    }
}
