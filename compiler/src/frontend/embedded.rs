//! Sources inside sources: a grammar, pattern or schema that a request holds as a JSON string.

use super::Context;
use crate::grammar::Expr;
use crate::json::Value;
use crate::{Diagnostic, Options, Source};
use std::mem::take;
use std::ops::Range;

type Translated = Result<Expr, Diagnostic>;

impl Context<'_> {
    /// Runs `translate` on this context's grammar, with another source and other options.
    pub(super) fn within(
        &mut self,
        source: &Source,
        options: &Options,
        translate: impl FnOnce(&mut Context<'_>) -> Translated,
    ) -> Translated {
        let same_json = options.whitespace == self.options.whitespace;
        let mut inner = Context {
            source,
            options,
            vocabulary: self.vocabulary,
            interrupt: self.interrupt,
            grammar: take(&mut self.grammar),
            warnings: take(&mut self.warnings),
            unenforced: take(&mut self.unenforced),
            files: take(&mut self.files),
            writes_json: false,
            json: self.json.filter(|_| same_json),
        };
        let result = translate(&mut inner);
        self.json = inner.json.filter(|_| same_json).or(self.json);
        Context {
            grammar: self.grammar,
            warnings: self.warnings,
            unenforced: self.unenforced,
            files: self.files,
            ..
        } = inner;
        result
    }

    /// Runs `translate` on the text of `string`, and moves the places that it reports to where
    /// that text is written.
    pub(super) fn embedded(
        &mut self,
        string: Value<'_>,
        translate: impl FnOnce(&mut Context<'_>, &str) -> Translated,
    ) -> Translated {
        let text = string.as_str().ok_or_else(|| expected(string, "a string"))?;
        let mut source = Source::new(self.source.name(), self.source.format(), text);
        source.resolver.clone_from(&self.source.resolver);
        let (warnings, rules) = (self.warnings.len(), self.grammar.rules().count());
        let result = self.within(&source, self.options, |cx| translate(cx, text));

        let offsets = offsets(&self.source.text()[string.span()], text);
        let place = |span: Option<Range<usize>>| {
            let at = |offset: usize| Some(string.span().start + offsets.get(offset)?);
            span.and_then(|span| Some(at(span.start)?..at(span.end)?)).unwrap_or(string.span())
        };
        let moved = |diagnostic: Diagnostic| match diagnostic.file() {
            Some(_) => diagnostic,
            None => {
                let pointer = string.pointer() + diagnostic.pointer().unwrap_or_default();
                let span = place(diagnostic.span());
                diagnostic.at(span).at_pointer(pointer)
            }
        };
        let new: Vec<_> = self.warnings.drain(warnings..).map(moved).collect();
        self.warnings.extend(new);
        self.grammar.spans_mut().skip(rules).for_each(|span| *span = Some(place(span.take())));
        result.map_err(moved)
    }

    /// Refuses a constraint that cannot be enforced, or under `lenient` notes that it is not.
    pub(super) fn cannot_enforce(&mut self, field: Value<'_>, why: &str) -> Result<(), Diagnostic> {
        let message = format!("`{}` cannot be enforced: {why}", field.key().unwrap_or_default());
        let diagnostic = field.diagnostic("unenforceable", &message);
        if !self.options.lenient {
            return Err(diagnostic.with_help("remove it, or compile with `--lenient`"));
        }
        self.unenforced.push(format!("{message} (at #{})", field.pointer()));
        self.warnings.push(diagnostic);
        Ok(())
    }
}

/// For each byte offset of `text`, its offset in the string as `written`. Empty if YAML has folded
/// the string.
fn offsets(written: &str, text: &str) -> Vec<usize> {
    if let Some(start) = written.find(text).filter(|_| !written.starts_with('"')) {
        return (start..=start + text.len()).collect();
    }
    let (mut offsets, mut at) = (Vec::new(), 1);
    for symbol in text.chars() {
        offsets.extend(std::iter::repeat_n(at, symbol.len_utf8()));
        at += match written.get(at..).unwrap_or_default() {
            rest if rest.starts_with("\\u") => 6 * symbol.len_utf16(),
            rest if rest.starts_with('\\') => 2,
            rest if rest.starts_with(symbol) => symbol.len_utf8(),
            _ => return Vec::new(),
        };
    }
    offsets.push(at);
    if written.get(at..) == Some("\"") { offsets } else { Vec::new() }
}

/// The member called `key`, unless it is null, which is how client libraries write "unset".
pub(super) fn field<'d>(object: Value<'d>, key: &str) -> Option<Value<'d>> {
    object.get(key).filter(|value| *value.kind() != crate::json::Kind::Null)
}

pub(super) fn required<'d>(object: Value<'d>, key: &str) -> Result<Value<'d>, Diagnostic> {
    if !object.is_object() {
        return Err(expected(object, &format!("an object with `{key}`")));
    }
    field(object, key)
        .ok_or_else(|| object.diagnostic("invalid-request", format!("`{key}` is missing")))
}

pub(super) fn expected(found: Value<'_>, what: &str) -> Diagnostic {
    found.diagnostic("invalid-request", format!("expected {what}, found {}", found.describe()))
}

pub(super) fn string(value: Value<'_>) -> Result<&str, Diagnostic> {
    value.as_str().ok_or_else(|| expected(value, "a string"))
}

pub(super) fn list(value: Value<'_>) -> Result<Vec<Value<'_>>, Diagnostic> {
    if value.is_array() { Ok(value.children().collect()) } else { Err(expected(value, "a list")) }
}

pub(super) fn flag(object: Value<'_>, key: &str) -> Result<Option<bool>, Diagnostic> {
    field(object, key)
        .map(|value| value.as_bool().ok_or_else(|| expected(value, "true or false")))
        .transpose()
}

/// Fails on a field that is not `known`, which might have been meant as a constraint.
pub(super) fn only(object: Value<'_>, known: &[&str]) -> Result<(), Diagnostic> {
    let mut unknown =
        object.members().filter(|(key, _)| !known.contains(key) && field(object, key).is_some());
    unknown.next().map_or(Ok(()), |(key, value)| {
        Err(value
            .diagnostic("invalid-request", format!("`{key}` is not a field here"))
            .at(value.key_span())
            .with_help(format!("the fields are {}", known.join(", "))))
    })
}
