//! The formats that hold free text: on its own, or between the parts that triggers open.
//!
//! Each comes in a form over text and a form over whole tokens. With no tokenizer, the second is
//! read as the first.

use super::free_text::{Branch, FreeText};
use super::markers::{needs_tokenizer, spelling, token_ids};
use super::part::Part;
use super::{Place, Tags, Translated, count, is_set};
use crate::Diagnostic;
use crate::frontend::embedded::{expected, field, flag, list, required};
use crate::grammar::{Expr, Graph, RangeSet};
use crate::json::Value;
use crate::lexicon::nameable;
use sgc_runtime::Vocabulary;

/// Free text, and the parts that can interrupt it.
struct Dispatch<'d> {
    format: Value<'d>,
    triggers: Vec<Value<'d>>,
    /// Each opening string or token, and what follows it.
    branches: Vec<(Value<'d>, Part)>,
    resumes: bool,
}

impl<'a> Tags<'_, 'a> {
    /// `any_text` or `any_tokens`.
    pub(super) fn any(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        let limit = field(format, "max_tokens");
        if let Some(vocabulary) = self.vocabulary_for(format) {
            let token = self.cx.grammar.tokens(free_tokens(vocabulary, format, &[], place)?);
            return Ok(Part::plain(token).repeat(
                &mut self.cx.grammar,
                0,
                limit.map(count).transpose()?,
            ));
        }
        if let Some(limit) = limit {
            if is_over_tokens(format) {
                return Err(needs_tokenizer(limit, "tokens cannot be counted"));
            }
            self.cx
                .cannot_enforce(limit, "text is counted in characters (`max_chars`), not tokens")?;
        }
        let max = field(format, "max_chars").map(count).transpose()?;
        let excluded = excluded_texts(format, place)?;
        let description = format!("any text without {excluded:?}");
        let text =
            FreeText { excluded, may_end: true, counted: max.is_some(), ..FreeText::default() };
        let text = text.build(self.cx).map_err(|error| error.at(format.key_span()))?;
        let text = self.cx.grammar.described(text, &description);
        Ok(Part::free(if max.is_some() { self.cx.grammar.counted(text, 0, max) } else { text }))
    }

    pub(super) fn other_token(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        let Some(vocabulary) = self.cx.vocabulary else {
            return Err(needs_tokenizer(format, "`exclude_token` means nothing"));
        };
        Ok(Part::plain(self.cx.grammar.tokens(free_tokens(vocabulary, format, &[], place)?)))
    }

    pub(super) fn triggered(
        &mut self,
        format: Value<'_>,
        tags: Value<'_>,
        place: Place<'_>,
    ) -> Translated {
        let triggers = list(
            field(format, "trigger_tokens").map_or_else(|| required(format, "triggers"), Ok)?,
        )?;
        let branches = self.branches(&list(tags)?, place)?;
        let first = self.opened(&branches)?;
        let resumes = !is_set(format, "stop_after_first")?;
        let free = self.free(&Dispatch { format, triggers, branches, resumes }, place)?;
        // As in XGrammar, the tag that has to come comes first.
        Ok(match (is_set(format, "at_least_one")?, resumes) {
            (false, _) => free,
            (true, false) => first,
            (true, true) => Part::seq(&mut self.cx.grammar, &[first, free]),
        })
    }

    pub(super) fn dispatch(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        let resumes = flag(format, "loop")? != Some(false);
        let mut branches = Vec::new();
        for rule in list(required(format, "rules")?)? {
            let [trigger, content] = list(rule)?[..] else {
                return Err(expected(rule, "a trigger and a format"));
            };
            branches.push((trigger, self.format(content, place)?));
        }
        let triggers = branches.iter().map(|branch| branch.0).collect();
        // As in XGrammar, only its own exclusions stop this text, not the enclosing tag's end.
        self.free(
            &Dispatch { format, triggers, branches, resumes },
            Place { closing: &[], ..place },
        )
    }

    /// The vocabulary, if there is one and `format` is over whole tokens.
    fn vocabulary_for(&self, format: Value<'_>) -> Option<&'a Vocabulary> {
        self.cx.vocabulary.filter(|_| is_over_tokens(format))
    }

    fn free(&mut self, dispatch: &Dispatch<'_>, place: Place<'_>) -> Translated {
        let mut build = |ending: fn(Part) -> Expr| match self.vocabulary_for(dispatch.format) {
            Some(vocabulary) => self.over_tokens(vocabulary, dispatch, ending, place),
            None => self.over_text(dispatch, ending, place),
        };
        let inner = build(|_| Expr::NEVER)?;
        let may_stop = dispatch.branches.iter().any(|branch| branch.1.ending() != Expr::NEVER);
        let last = if may_stop { build(Part::ending)? } else { inner };
        Ok(Part { last, ..Part::free(inner) })
    }

    /// `ending` gives what may stand for a branch's rest, and then ends the whole.
    fn over_text(
        &mut self,
        dispatch: &Dispatch<'_>,
        ending: fn(Part) -> Expr,
        place: Place<'_>,
    ) -> Result<Expr, Diagnostic> {
        let mut text = FreeText {
            excluded: excluded_texts(dispatch.format, place)?,
            resumes: dispatch.resumes,
            may_end: true,
            ..FreeText::default()
        };
        for &trigger in &dispatch.triggers {
            match spelling(trigger)? {
                "" => {
                    return Err(trigger.diagnostic("invalid-request", "a trigger cannot be empty"));
                }
                trigger => text.triggers.push(trigger),
            }
        }
        for &(written, rest) in &dispatch.branches {
            let opening = spelling(token_of(written))?;
            if !text.triggers.iter().any(|trigger| opening.starts_with(trigger)) {
                return Err(untriggered(written));
            }
            text.branches.push(Branch { opening, rest: rest.inner, last: ending(rest) });
        }
        text.specials =
            self.markers.specials(|name| text.branches.iter().any(|b| b.opening.contains(name)));
        text.build(self.cx).map_err(|error| error.at(dispatch.format.key_span()))
    }

    fn over_tokens(
        &mut self,
        vocabulary: &Vocabulary,
        dispatch: &Dispatch<'_>,
        ending: fn(Part) -> Expr,
        place: Place<'_>,
    ) -> Result<Expr, Diagnostic> {
        let grammar = &mut self.cx.grammar;
        let free = free_tokens(vocabulary, dispatch.format, &dispatch.triggers, place)?;
        let triggers = token_ids(vocabulary, &dispatch.triggers)?;
        let mut graph = Graph { edges: vec![(0, grammar.tokens(free), 0)], accepting: vec![0, 1] };
        for &(written, rest) in &dispatch.branches {
            let ids = token_ids(vocabulary, &[token_of(written)])?;
            if !ids.is_within(&triggers) {
                return Err(untriggered(written));
            }
            let opening = grammar.tokens(ids);
            let [rest, last] = [rest.inner, ending(rest)].map(|rest| grammar.seq([opening, rest]));
            graph.edges.extend([(0, rest, u32::from(!dispatch.resumes)), (0, last, 1)]);
        }
        Ok(grammar.graph(graph))
    }
}

fn is_over_tokens(format: Value<'_>) -> bool {
    format.get("type").and_then(Value::as_str).is_some_and(|kind| kind.contains("token"))
}

fn untriggered(opening: Value<'_>) -> Diagnostic {
    opening
        .diagnostic(
            "invalid-request",
            format!("{} starts with no trigger, so its tag would never apply", token_of(opening)),
        )
        .with_help("add a trigger that it starts with")
}

/// The id or spelling inside a `token` format, or else the marker itself.
fn token_of(marker: Value<'_>) -> Value<'_> {
    marker.get("token").unwrap_or(marker)
}

fn excludes(format: Value<'_>) -> Result<Vec<Value<'_>>, Diagnostic> {
    field(format, "excludes").or(field(format, "exclude_tokens")).map_or(Ok(Vec::new()), list)
}

fn excluded_texts<'d>(format: Value<'d>, place: Place<'d>) -> Result<Vec<&'d str>, Diagnostic> {
    let closing = place.closing.iter().filter_map(|&marker| token_of(marker).as_str()).map(Ok);
    excludes(format)?.into_iter().map(spelling).chain(closing).collect()
}

/// The tokens that are not excluded, are no trigger, and do not close the enclosing tag.
fn free_tokens(
    vocabulary: &Vocabulary,
    format: Value<'_>,
    triggers: &[Value<'_>],
    place: Place<'_>,
) -> Result<RangeSet, Diagnostic> {
    let closing = place.closing.iter().filter_map(|marker| marker.get("token"));
    let stops: Vec<_> =
        excludes(format)?.into_iter().chain(triggers.iter().copied()).chain(closing).collect();
    Ok(nameable(vocabulary).minus(&token_ids(vocabulary, &stops)?))
}
