//! References to whole tokens: `<think>`, `<[7]>`, `<[7,10-20]>`, and each negated with `!`.

use super::names::nearest;
use super::{Span, syntax_error};
use crate::Diagnostic;
use crate::frontend::Context;
use crate::grammar::{Expr, RangeSet};
use crate::lexicon::{end_tokens, nameable, tokens_named};
use sgc_runtime::Vocabulary;

#[derive(Clone, Debug)]
pub(super) struct TokenRef {
    negated: bool,
    target: Target,
}

#[derive(Clone, Debug)]
enum Target {
    /// The token spelled so, angle brackets included.
    Named(String),
    Ids(RangeSet),
}

impl TokenRef {
    /// Also reads llguidance's `<[^7]>` and `<[*]>`.
    pub fn parse(written: &str, span: &Span) -> Result<Self, Diagnostic> {
        let body = written.trim_start_matches('!');
        let negated = body.len() < written.len();
        let Some(list) = body.strip_prefix("<[").and_then(|rest| rest.strip_suffix("]>")) else {
            return Ok(Self { negated, target: Target::Named(body.to_owned()) });
        };
        if list == "*" {
            return Ok(Self { negated: !negated, target: Target::Ids(RangeSet::default()) });
        }
        let range = |item: &str| {
            let (low, high) = item.split_once('-').unwrap_or((item, item));
            let (low, high) = (low.trim().parse().ok()?, high.trim().parse().ok()?);
            (low <= high).then_some((low, high))
        };
        let ranges: Option<Vec<_>> = list.trim_start_matches('^').split(',').map(range).collect();
        let ranges = ranges.ok_or_else(|| {
            syntax_error(span.clone(), format!("`{written}` is not a list of token ids"))
                .with_help("write ids and rising ranges, as in `<[7,10-20]>`")
        })?;
        let negated = negated != list.starts_with('^');
        Ok(Self { negated, target: Target::Ids(RangeSet::new(ranges)) })
    }

    pub fn build(&self, cx: &mut Context<'_>, span: &Span) -> Result<Expr, Diagnostic> {
        let built = match cx.vocabulary {
            Some(vocabulary) => self.ids(vocabulary).map(|ids| cx.grammar.tokens(ids)),
            None => self.as_text(cx, span),
        };
        built.map_err(|error| error.at(span.clone()))
    }

    /// With no tokenizer, a named token stands for its spelling.
    fn as_text(&self, cx: &mut Context<'_>, span: &Span) -> Result<Expr, Diagnostic> {
        const HELP: &str = "give a tokenizer (`-t` on the command line)";
        let Target::Named(name) = &self.target else {
            let message = "token ids mean nothing without a tokenizer";
            return Err(Diagnostic::new("needs-tokenizer", message).with_help(HELP));
        };
        if !self.negated {
            return Ok(cx.grammar.text(name));
        }
        let message = format!("without a tokenizer, `!{name}` is read as any one character");
        let warning = Diagnostic::new("needs-tokenizer", message).at(span.clone());
        cx.warnings.push(warning.with_help(HELP));
        Ok(cx.grammar.chars(&RangeSet::any_char()))
    }

    fn ids(&self, vocabulary: &Vocabulary) -> Result<RangeSet, Diagnostic> {
        let size = vocabulary.len() as u32;
        let listed = match &self.target {
            Target::Ids(ids) => ids.clone(),
            Target::Named(name) => tokens_named(vocabulary, name),
        };
        match (&self.target, listed.ranges().last()) {
            (Target::Named(name), None) => return Err(unknown_name(name, vocabulary)),
            (_, Some(&(_, id))) if id >= size => {
                let message = format!("there is no token {id}: the vocabulary has {size} ids");
                return Err(Diagnostic::new("unknown-token", message));
            }
            _ => {}
        }
        let ids = match self.negated {
            true => nameable(vocabulary).minus(&listed),
            false => listed.minus(&end_tokens(vocabulary)),
        };
        if ids.is_empty() {
            let message = "this matches no token but an end token, which ends the output";
            let help = "leave it out: an end token is allowed wherever the text is complete";
            return Err(Diagnostic::new("end-token", message).with_help(help));
        }
        Ok(ids)
    }
}

fn unknown_name(name: &str, vocabulary: &Vocabulary) -> Diagnostic {
    let specials = (0..vocabulary.len() as u32).filter_map(|id| vocabulary.special_name(id));
    let help = match nearest(name, specials) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("write `\"{name}\"` to match it as text"),
    };
    let message = format!("`{name}` is not one token of this tokenizer");
    Diagnostic::new("unknown-token", message).with_help(help)
}
