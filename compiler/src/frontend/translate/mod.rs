//! From a parsed source to the grammar form: the driver of the front end.
//!
//! Languages nest. A request holds schemas, tags and grammars, a tag holds schemas and grammars,
//! and any of these may be written as a string, which is then a source of its own. They all add to
//! one [`Context`].

pub(crate) mod bare;
mod embedded;
mod request;
mod simple;
mod tags;
mod tool_module;
mod turn;
mod unenforced;

use crate::base::grammar::Expr;
use crate::base::{Diagnostic, Interrupt, Options};
use crate::frontend::context::Context;
use crate::frontend::modules::ModuleCache;
use crate::frontend::rules;
use crate::frontend::source::{Parsed, Source};
use crate::frontend::spell::Spelling;
use sgc_runtime::Vocabulary;
use sgc_spec::request::Request;

/// What the rules of a schema are named after, unless it is a tool's or a tag's.
const ROOT_NAME: &str = "root";

/// Translates `source` into the returned context's grammar.
pub(crate) fn read<'a>(
    source: &'a Source,
    options: &'a Options,
    vocabulary: Option<&'a Vocabulary>,
    interrupt: &'a Interrupt,
) -> Result<Context<'a>, Diagnostic> {
    read_into(Context::new(source, options, vocabulary, interrupt))
}

/// The same for a grammar that is only to be compiled, which imports what it can from `module_cache`.
pub(crate) fn read_to_compile<'a>(
    source: &'a Source,
    options: &'a Options,
    vocabulary: Option<&'a Vocabulary>,
    interrupt: &'a Interrupt,
    module_cache: Option<&'a ModuleCache>,
) -> Result<Context<'a>, Diagnostic> {
    let cx = Context::new(source, options, vocabulary, interrupt);
    read_into(Context { is_only_compiled: true, module_cache, ..cx })
}

fn read_into(mut cx: Context<'_>) -> Result<Context<'_>, Diagnostic> {
    let options = cx.options;
    turn::check_options(&mut cx)?;
    let mut start = match &options.tool_format {
        Some(format) => turn::translate(&mut cx, format)?,
        None => translate_source(&mut cx)?,
    };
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
    cx.grammar.verify();
    Ok(cx)
}

/// Translates the context's source.
fn translate_source(cx: &mut Context<'_>) -> Result<Expr, Diagnostic> {
    let source = cx.source;
    match &*source.parsed(cx.allowance())? {
        Parsed::Spec(spec) => request::translate(cx, spec.chosen()?),
        Parsed::Rules(parsed) => {
            cx.without_modules(|cx| rules::translate(cx, source.text(), parsed))
        }
        Parsed::Regex => simple::regex(cx, source.text()),
        Parsed::AnyJson(asked) => Ok(simple::any_json(cx, *asked)),
    }
}

/// The first error in each schema of `request`, which is a view of `source`.
pub(crate) fn schema_errors(
    source: &Source,
    options: &Options,
    request: &Request<'_>,
) -> Vec<Diagnostic> {
    let interrupt = Interrupt::default();
    let mut cx = Context::new(source, options, None, &interrupt);
    let results = request
        .schemas()
        .map(|schema| embedded::schema(&mut cx, &Spelling::json(), schema, ROOT_NAME));
    results.filter_map(Result::err).collect()
}
