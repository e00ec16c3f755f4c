//! Sources inside sources: a grammar, pattern, schema or tag that a request holds as a string.
//!
//! Such a string is translated as a source of its own. Its diagnostics are then moved to where its
//! text is written in the outer source.

use super::translate_source;
use crate::base::Diagnostic;
use crate::base::grammar::Expr;
use crate::frontend::context::Context;
use crate::frontend::source::{Language, Parsed, StringPlacer};
use crate::frontend::spell::{Spelled, Spelling, spell_schema};
use sgc_spec::fields;
use sgc_spec::json::{Document, Value};
use std::sync::LazyLock;

/// Whether a value that stands for a schema or a tag holds it as a string of JSON. A whole
/// document that is a string is simply at fault.
pub(super) fn is_embedded(value: Value<'_>) -> bool {
    value.as_str().is_some() && value.parent().is_some()
}

/// Translates a schema, which may be given as a string. Its rules are named after `name`.
pub(super) fn schema(
    cx: &mut Context<'_>,
    spelling: &Spelling,
    schema: Value<'_>,
    name: &str,
) -> Result<Spelled, Diagnostic> {
    if !is_embedded(schema) {
        return spell_schema(cx, spelling, schema, name);
    }
    within(cx, schema, Language::BareSchema, |cx| match &*cx.source.parsed(cx.allowance())? {
        Parsed::Spec(spec) => spell_schema(cx, spelling, spec.written().root(), name),
        _ => unreachable!("a bare schema is parsed as a request for it"),
    })
}

/// The schema that allows every value.
pub(super) fn any_schema() -> Value<'static> {
    static ANY: LazyLock<Document> =
        LazyLock::new(|| Document::parse("true", 1).expect("this is JSON"));
    ANY.root()
}

/// Translates the text of `string`.
pub(super) fn translate(
    cx: &mut Context<'_>,
    string: Value<'_>,
    language: Language,
) -> Result<Expr, Diagnostic> {
    within(cx, string, language, translate_source)
}

/// Runs `translate` with the text of `string` as the source.
fn within<T>(
    cx: &mut Context<'_>,
    string: Value<'_>,
    language: Language,
    translate: impl FnOnce(&mut Context<'_>) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let text = fields::string(string)?;
    let source = cx.source.embedded(text, language);
    let earlier_warnings = cx.warnings.len();
    let earlier_rules = cx.grammar.rules().count();
    let result = cx.within(&source, cx.options, translate);

    let placer = StringPlacer::new(string, cx.source.text());
    for warning in &mut cx.warnings[earlier_warnings..] {
        *warning = placer.diagnostic(warning.clone());
    }
    for span in cx.grammar.spans_mut().skip(earlier_rules) {
        *span = Some(placer.span(span.take()));
    }
    result.map_err(|error| placer.diagnostic(error))
}
