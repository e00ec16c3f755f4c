//! The formats that hold free text: on its own, or between the parts that triggers open.
//!
//! Each comes in a form over text and a form over whole tokens. With no tokenizer, the second is
//! read as the first.

use super::free_text::{Branch, FreeText};
use super::markers::{other_tokens, spelling, token_ids};
use super::{Place, Tags, Translated, count};
use crate::Diagnostic;
use crate::frontend::embedded::{expected, field, flag, list, required};
use crate::grammar::{Expr, RangeSet};
use crate::json::Value;
use sgc_runtime::Vocabulary;

/// Free text, and the parts that can interrupt it.
struct Dispatch<'d> {
    format: Value<'d>,
    triggers: Vec<Value<'d>>,
    /// Each opening string or token, and what follows it as in [`Tags::tag_rest`].
    branches: Vec<(Value<'d>, [Expr; 2])>,
    resumes: bool,
}

impl<'a> Tags<'_, 'a> {
    /// `any_text` or `any_tokens`.
    pub(super) fn any(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        let limit = field(format, "max_tokens");
        if let Some(vocabulary) = self.vocabulary_for(format) {
            let token = self.cx.grammar.tokens(free_tokens(vocabulary, format, &[], place)?);
            return Ok(self.cx.grammar.repeat(token, 0, limit.map(count).transpose()?));
        }
        if let Some(limit) = limit {
            self.cx
                .cannot_enforce(limit, "text is counted in characters (`max_chars`), not tokens")?;
        }
        let max = field(format, "max_chars").map(count).transpose()?;
        let excluded = excluded_texts(format, place)?;
        let description = format!("any text without {excluded:?}");
        let text =
            FreeText { excluded, may_end: true, counted: max.is_some(), ..FreeText::default() };
        let text = text.build(self.cx)?;
        let text = self.cx.grammar.described(text, &description);
        Ok(if max.is_some() { self.cx.grammar.counted(text, 0, max) } else { text })
    }

    pub(super) fn other_token(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        let vocabulary = self.cx.vocabulary.ok_or_else(|| {
            format
                .diagnostic("needs-tokenizer", "`exclude_token` means nothing without a tokenizer")
        })?;
        Ok(self.cx.grammar.tokens(free_tokens(vocabulary, format, &[], place)?))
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
        let mut branches = Vec::new();
        for tag in list(tags)? {
            branches.push((required(tag, "begin")?, self.tag_rest(tag, place)?));
        }
        let [first, only] = self.opened(&branches)?;
        let resumes = flag(format, "stop_after_first")? != Some(true);
        let free = self.free(Dispatch { format, triggers, branches, resumes }, place)?;
        if flag(format, "at_least_one")? != Some(true) {
            return Ok(free);
        }
        // As in XGrammar, the tag that has to come comes first.
        let more = self.cx.grammar.seq([first, if resumes { free } else { Expr::EMPTY }]);
        Ok(self.cx.grammar.alt([more, only]))
    }

    pub(super) fn dispatch(&mut self, format: Value<'_>, place: Place<'_>) -> Translated {
        let resumes = flag(format, "loop")? != Some(false);
        let mut branches = Vec::new();
        for rule in list(required(format, "rules")?)? {
            let [trigger, content] = list(rule)?[..] else {
                return Err(expected(rule, "a trigger and a format"));
            };
            let content =
                self.format(content, Place { is_last: place.is_last && !resumes, ..place })?;
            branches.push((trigger, [content, Expr::NEVER]));
        }
        let triggers = branches.iter().map(|branch| branch.0).collect();
        // As in XGrammar, only its own exclusions stop this text, not the enclosing tag's end.
        self.free(Dispatch { format, triggers, branches, resumes }, Place { closing: &[], ..place })
    }

    /// The vocabulary, if there is one and `format` is over whole tokens.
    fn vocabulary_for(&self, format: Value<'_>) -> Option<&'a Vocabulary> {
        self.cx.vocabulary.filter(|_| {
            format.get("type").and_then(Value::as_str).is_some_and(|kind| kind.contains("token"))
        })
    }

    fn free(&mut self, dispatch: Dispatch<'_>, place: Place<'_>) -> Translated {
        if let Some(vocabulary) = self.vocabulary_for(dispatch.format) {
            return self.free_tokens(vocabulary, dispatch, place);
        }
        let Dispatch { format, triggers, branches, resumes } = dispatch;
        let mut text = FreeText {
            excluded: excluded_texts(format, place)?,
            resumes,
            may_end: true,
            ..FreeText::default()
        };
        for trigger in triggers {
            match spelling(trigger)? {
                "" => {
                    return Err(trigger.diagnostic("invalid-request", "a trigger cannot be empty"));
                }
                trigger => text.triggers.push(trigger),
            }
        }
        for (written, [rest, last]) in branches {
            let opening = spelling(token_of(written))?;
            if !text.triggers.iter().any(|trigger| opening.starts_with(trigger)) {
                return Err(untriggered(written));
            }
            text.branches.push(Branch { opening, rest, last });
        }
        text.specials =
            self.markers.specials(|name| text.branches.iter().any(|b| b.opening.contains(name)));
        text.build(self.cx)
    }

    fn free_tokens(
        &mut self,
        vocabulary: &Vocabulary,
        dispatch: Dispatch<'_>,
        place: Place<'_>,
    ) -> Translated {
        let Dispatch { format, triggers, branches, resumes } = dispatch;
        let grammar = &mut self.cx.grammar;
        let free = grammar.tokens(free_tokens(vocabulary, format, &triggers, place)?);
        let triggers = token_ids(vocabulary, &triggers)?;
        let mut graph = crate::grammar::Graph { edges: vec![(0, free, 0)], accepting: vec![0, 1] };
        for (written, rests) in branches {
            let ids = token_ids(vocabulary, &[token_of(written)])?;
            if !ids.minus(&triggers).is_empty() {
                return Err(untriggered(written));
            }
            let opening = grammar.tokens(ids);
            let [rest, last] = rests.map(|rest| grammar.seq([opening, rest]));
            graph.edges.extend([(0, rest, u32::from(!resumes)), (0, last, 1)]);
        }
        Ok(grammar.graph(graph))
    }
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
    Ok(other_tokens(vocabulary, &token_ids(vocabulary, &stops)?))
}
