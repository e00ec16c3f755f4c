//! Translates a reference to whole tokens, such as `<think>` or `!<[7,10-20]>`.
//!
//! End tokens never match a reference, because they are allowed wherever the text is complete.

use crate::base::grammar::{Expr, RangeSet};
use crate::base::tokens::{end_tokens, nameable, tokens_named};
use crate::base::{Code, Diagnostic};
use crate::frontend::context::Context;
use crate::frontend::syntax::Span;
use crate::frontend::syntax::errors::nearest_name;
use crate::frontend::syntax::tokens::{ListedTokens, TokenReference};
use sgc_runtime::Vocabulary;

const NEEDS_TOKENIZER_HELP: &str = "give a tokenizer (`-t` on the command line)";

/// The expression for `token`, which is written at `span`.
pub(super) fn translate_token(
    cx: &mut Context<'_>,
    token: &TokenReference,
    span: &Span,
) -> Result<Expr, Diagnostic> {
    let Some(vocabulary) = cx.vocabulary else {
        return translate_without_tokenizer(cx, token, span);
    };
    let ids = matching_ids(token, vocabulary).map_err(|error| error.at(span.clone()))?;
    Ok(cx.grammar.tokens(ids))
}

/// Whether `token` lists end tokens and no others.
pub(super) fn is_end_token(cx: &Context<'_>, token: &TokenReference) -> bool {
    let Some(vocabulary) = cx.vocabulary else { return false };
    let listed = listed_ids(&token.listed, vocabulary);
    !token.negated && listed.is_ok_and(|ids| ids.is_within(&end_tokens(vocabulary)))
}

/// With no tokenizer, a named token stands for its spelling.
fn translate_without_tokenizer(
    cx: &mut Context<'_>,
    token: &TokenReference,
    span: &Span,
) -> Result<Expr, Diagnostic> {
    let needs_tokenizer = |message: &str| {
        Diagnostic::new(Code::NeedsTokenizer, message)
            .at(span.clone())
            .with_help(NEEDS_TOKENIZER_HELP)
    };
    let ListedTokens::Named(name) = &token.listed else {
        return Err(needs_tokenizer("token ids mean nothing without a tokenizer"));
    };
    if !token.negated {
        return Ok(cx.grammar.text(name));
    }
    let message = format!("without a tokenizer, `!{name}` is read as any one character");
    cx.warnings.push(needs_tokenizer(&message));
    Ok(cx.grammar.chars(&RangeSet::any_char()))
}

fn matching_ids(token: &TokenReference, vocabulary: &Vocabulary) -> Result<RangeSet, Diagnostic> {
    let listed = listed_ids(&token.listed, vocabulary)?;
    let ids = if token.negated {
        nameable(vocabulary).minus(&listed)
    } else {
        listed.minus(&end_tokens(vocabulary))
    };
    if ids.is_empty() {
        let message = "this matches no token but an end token, which ends the output";
        let help = "leave it out: an end token is allowed wherever the text is complete";
        return Err(Diagnostic::new(Code::EndToken, message).with_help(help));
    }
    Ok(ids)
}

/// Fails if the vocabulary lacks a listed token.
fn listed_ids(listed: &ListedTokens, vocabulary: &Vocabulary) -> Result<RangeSet, Diagnostic> {
    match listed {
        ListedTokens::Named(name) => {
            let ids = tokens_named(vocabulary, name);
            if ids.is_empty() {
                return Err(unknown_name(name, vocabulary));
            }
            Ok(ids)
        }
        ListedTokens::Ids(ids) => {
            let size = vocabulary.len() as u32;
            if let Some(&(_, highest)) = ids.ranges().last()
                && highest >= size
            {
                let message = format!("there is no token {highest}: the vocabulary has {size} ids");
                return Err(Diagnostic::new(Code::UnknownToken, message));
            }
            Ok(ids.clone())
        }
    }
}

fn unknown_name(name: &str, vocabulary: &Vocabulary) -> Diagnostic {
    let special_names = (0..vocabulary.len() as u32).filter_map(|id| vocabulary.special_name(id));
    let help = match nearest_name(name, special_names) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("write `\"{name}\"` to match it as text"),
    };
    let message = format!("`{name}` is not one token of this tokenizer");
    Diagnostic::new(Code::UnknownToken, message).with_help(help)
}
