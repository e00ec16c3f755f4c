//! The formats that hold free text: on its own, or between the parts that triggers open.
//!
//! Each comes in a form over text and a form over whole tokens. With no tokenizer, the second is
//! read as the first.

use super::free_text::{FreeText, TextBranch, TextUnit};
use super::markers::{needs_tokenizer, spelling, token_ids};
use super::part::TagPart;
use super::{Enclosing, Opened, Result, TagTranslator};
use crate::base::grammar::{Expr, Graph, RangeSet};
use crate::base::tokens::nameable;
use crate::base::{Code, Diagnostic, PlacedValue};
use crate::frontend::translate::unenforced::cannot_enforce;
use sgc_runtime::Vocabulary;
use sgc_spec::fields::{
    any_field, count, expected, field, flag, is_on, list, optional_count, required,
};
use sgc_spec::json::Value;
use sgc_spec::tag::is_over_tokens;

/// Free text, and the parts that can interrupt it.
struct Dispatch<'d> {
    format: Value<'d>,
    triggers: Vec<Value<'d>>,
    branches: Vec<Opened<'d>>,
    /// Whether free text resumes after a branch.
    resumes: bool,
}

/// Where a dispatch stands in the output. See [`TagPart`] for why that matters.
#[derive(Clone, Copy)]
enum OutputPosition {
    Inside,
    AtEnd,
}

impl OutputPosition {
    /// What may follow a branch's opening in place of its `rest`, and then ends the output.
    fn final_rest(self, rest: TagPart) -> Expr {
        match self {
            Self::Inside => Expr::NEVER,
            Self::AtEnd => rest.only_at_end(),
        }
    }
}

impl<'a> TagTranslator<'_, 'a> {
    /// `any_text` or `any_tokens`.
    pub(super) fn any_text(
        &mut self,
        format: Value<'_>,
        enclosing: Enclosing<'_>,
    ) -> Result<TagPart> {
        if let Some(vocabulary) = self.vocabulary_for(format) {
            let token = self.cx.grammar.tokens(free_tokens(vocabulary, format, &[], enclosing)?);
            let max_tokens = optional_count(format, "max_tokens")?;
            return Ok(TagPart::plain(token).repeat(&mut self.cx.grammar, 0, max_tokens));
        }
        let (bound, unit) = self.text_bound(format)?.unzip();
        let excluded = excluded_texts(format, enclosing)?;
        let mut description = format!("any text without {excluded:?}");
        if unit == Some(TextUnit::Token) {
            description += ", counted in tokens";
        }
        let text = FreeText { excluded, may_end: true, unit, ..FreeText::default() };
        let text = text.build(self.cx).map_err(|error| error.at(format.key_span()))?;
        let mut text = self.cx.grammar.described(text, &description);
        if bound.is_some() {
            text = self.cx.grammar.counted(text, 0, bound);
        }
        Ok(TagPart::free(text, text))
    }

    /// The most characters or tokens of an `any_text`, if it has a bound.
    fn text_bound(&mut self, format: Value<'_>) -> Result<Option<(u64, TextUnit)>> {
        let max_chars = optional_count(format, "max_chars")?;
        let Some(written) = field(format, "max_tokens") else {
            return Ok(max_chars.map(|max| (max, TextUnit::Character)));
        };
        if self.cx.vocabulary.is_none() {
            if is_over_tokens(format) {
                return Err(needs_tokenizer(written, "tokens cannot be counted"));
            }
            self.cx.warnings.push(needs_tokenizer(written, "each byte counts as a token"));
        }
        let max_tokens = count(written)?;
        match max_chars {
            // A token has at least one byte, so either of these bounds keeps to both.
            Some(max) if max <= max_tokens / char::MAX.len_utf8() as u64 => {
                Ok(Some((max, TextUnit::Character)))
            }
            Some(max) if max <= max_tokens => Ok(Some((max, TextUnit::Byte))),
            Some(_) => {
                let why = "a text has one counter, which `max_tokens` takes";
                cannot_enforce(self.cx, required(format, "max_chars")?, why)?;
                Ok(Some((max_tokens, TextUnit::Token)))
            }
            None => Ok(Some((max_tokens, TextUnit::Token))),
        }
    }

    /// `exclude_token`.
    pub(super) fn other_token(
        &mut self,
        format: Value<'_>,
        enclosing: Enclosing<'_>,
    ) -> Result<TagPart> {
        let Some(vocabulary) = self.cx.vocabulary else {
            return Err(needs_tokenizer(format, "`exclude_token` means nothing"));
        };
        let tokens = free_tokens(vocabulary, format, &[], enclosing)?;
        Ok(TagPart::plain(self.cx.grammar.tokens(tokens)))
    }

    /// `triggered_tags`, `token_triggered_tags`, or the older shape of a whole structural tag.
    pub(super) fn triggered(
        &mut self,
        format: Value<'_>,
        tags: Value<'_>,
        enclosing: Enclosing<'_>,
    ) -> Result<TagPart> {
        let triggers = match field(format, "trigger_tokens") {
            Some(tokens) => list(tokens)?,
            None => list(required(format, "triggers")?)?,
        };
        let branches = self.open_tags(&list(tags)?, enclosing)?;
        let first_tag = self.one_of(&branches)?;
        let resumes = !is_on(format, "stop_after_first")?;
        let free = self.free(&Dispatch { format, triggers, branches, resumes }, enclosing)?;
        if !is_on(format, "at_least_one")? {
            return Ok(free);
        }
        // As in XGrammar, the tag that has to come comes first, with no free text before it.
        if !resumes {
            return Ok(first_tag);
        }
        Ok(TagPart::seq(&mut self.cx.grammar, &[first_tag, free]))
    }

    /// `dispatch` or `token_dispatch`.
    pub(super) fn dispatch(
        &mut self,
        format: Value<'_>,
        enclosing: Enclosing<'_>,
    ) -> Result<TagPart> {
        let resumes = flag(format, "loop")? != Some(false);
        let mut branches = Vec::new();
        for rule in list(required(format, "rules")?)? {
            let [opening, content] = list(rule)?[..] else {
                return Err(expected(rule, "a trigger and a format").into());
            };
            branches.push(Opened { opening, rest: self.format(content, enclosing)? });
        }
        let triggers = branches.iter().map(|branch| branch.opening).collect();
        // As in XGrammar, only its own exclusions stop this text, not the enclosing tag's end.
        let enclosing = Enclosing { closing: &[], ..enclosing };
        self.free(&Dispatch { format, triggers, branches, resumes }, enclosing)
    }

    /// The vocabulary, if there is one and `format` is over whole tokens.
    fn vocabulary_for(&self, format: Value<'_>) -> Option<&'a Vocabulary> {
        if is_over_tokens(format) { self.cx.vocabulary } else { None }
    }

    fn free(&mut self, dispatch: &Dispatch<'_>, enclosing: Enclosing<'_>) -> Result<TagPart> {
        let mut build = |position| match self.vocabulary_for(dispatch.format) {
            Some(vocabulary) => self.over_tokens(vocabulary, dispatch, position, enclosing),
            None => self.over_text(dispatch, position, enclosing),
        };
        let inside = build(OutputPosition::Inside)?;
        let differs_at_end =
            dispatch.branches.iter().any(|branch| branch.rest.only_at_end() != Expr::NEVER);
        let at_end = if differs_at_end { build(OutputPosition::AtEnd)? } else { inside };
        Ok(TagPart::free(inside, at_end))
    }

    fn over_text(
        &mut self,
        dispatch: &Dispatch<'_>,
        position: OutputPosition,
        enclosing: Enclosing<'_>,
    ) -> Result<Expr> {
        let mut text = FreeText {
            excluded: excluded_texts(dispatch.format, enclosing)?,
            resumes: dispatch.resumes,
            may_end: true,
            ..FreeText::default()
        };
        for &written in &dispatch.triggers {
            let trigger = spelling(written)?;
            if trigger.is_empty() {
                return Err(written.diagnostic(Code::InvalidRequest, "a trigger cannot be empty"));
            }
            text.triggers.push(trigger);
        }
        for branch in &dispatch.branches {
            let opening = spelling(token_of(branch.opening))?;
            if !text.triggers.iter().any(|trigger| opening.starts_with(trigger)) {
                return Err(untriggered(branch.opening));
            }
            if let Some(trigger) =
                text.triggers.iter().find(|it| interrupts(it, opening, &text.triggers))
            {
                let message = format!(
                    "this tag cannot be reached: the trigger {trigger:?} ends inside its own, and starts another tag first"
                );
                let warning = branch.opening.diagnostic(Code::UnreachableTag, message);
                if !self.cx.warnings.contains(&warning) {
                    self.cx.warnings.push(warning);
                }
            }
            let final_rest = position.final_rest(branch.rest);
            text.branches.push(TextBranch { opening, rest: branch.rest.inside, final_rest });
        }
        let is_in_opening = |name: &str| text.branches.iter().any(|b| b.opening.contains(name));
        text.specials = self.markers.specials(is_in_opening);
        text.build(self.cx).map_err(|error| error.at(dispatch.format.key_span()))
    }

    fn over_tokens(
        &mut self,
        vocabulary: &Vocabulary,
        dispatch: &Dispatch<'_>,
        position: OutputPosition,
        enclosing: Enclosing<'_>,
    ) -> Result<Expr> {
        /// The two states of the graph: tokens are free in the first, and none follows the second.
        const FREE: u32 = 0;
        const DONE: u32 = 1;

        let grammar = &mut self.cx.grammar;
        let free = free_tokens(vocabulary, dispatch.format, &dispatch.triggers, enclosing)?;
        let triggers = token_ids(vocabulary, &dispatch.triggers)?;
        let after_branch = if dispatch.resumes { FREE } else { DONE };
        let mut edges = vec![(FREE, grammar.tokens(free), FREE)];
        for branch in &dispatch.branches {
            let ids = token_ids(vocabulary, &[token_of(branch.opening)])?;
            if !ids.is_within(&triggers) {
                return Err(untriggered(branch.opening));
            }
            let opening = grammar.tokens(ids);
            edges.push((FREE, grammar.seq([opening, branch.rest.inside]), after_branch));
            edges.push((FREE, grammar.seq([opening, position.final_rest(branch.rest)]), DONE));
        }
        Ok(grammar.graph(Graph { edges, accepting: vec![FREE, DONE] }))
    }
}

/// Whether `other` is complete inside `opening`, before any of the `triggers` that start it is.
fn interrupts(other: &str, opening: &str, triggers: &[&str]) -> bool {
    let own = triggers.iter().filter(|trigger| opening.starts_with(**trigger));
    let own_end = own.map(|trigger| trigger.len()).min().unwrap_or(0);
    opening.find(other).is_some_and(|start| start + other.len() < own_end)
}

fn untriggered(opening: Value<'_>) -> Diagnostic {
    let token = token_of(opening);
    let message = format!("{token} starts with no trigger, so its tag would never apply");
    opening.diagnostic(Code::InvalidRequest, message).with_help("add a trigger that it starts with")
}

/// The id or spelling inside a `token` format, or else the marker itself.
fn token_of(marker: Value<'_>) -> Value<'_> {
    marker.get("token").unwrap_or(marker)
}

/// The strings or tokens that a format excludes from its free text.
fn excludes(format: Value<'_>) -> Result<Vec<Value<'_>>> {
    match any_field(format, &["excludes", "exclude_tokens"]) {
        Some(excluded) => Ok(list(excluded)?),
        None => Ok(Vec::new()),
    }
}

/// The texts that are excluded, or that close the enclosing tag.
fn excluded_texts<'d>(format: Value<'d>, enclosing: Enclosing<'d>) -> Result<Vec<&'d str>> {
    let mut texts = Vec::new();
    for excluded in excludes(format)? {
        texts.push(spelling(excluded)?);
    }
    texts.extend(enclosing.closing.iter().filter_map(|&marker| token_of(marker).as_str()));
    Ok(texts)
}

/// The tokens that are not excluded, are no trigger, and do not close the enclosing tag.
fn free_tokens<'d>(
    vocabulary: &Vocabulary,
    format: Value<'d>,
    triggers: &[Value<'d>],
    enclosing: Enclosing<'d>,
) -> Result<RangeSet> {
    let mut stops = excludes(format)?;
    stops.extend(triggers);
    stops.extend(enclosing.closing.iter().filter_map(|marker| marker.get("token")));
    Ok(nameable(vocabulary).minus(&token_ids(vocabulary, &stops)?))
}
