//! The parts of a turn that are not calls, and that must not pass for one.

use super::{Result, TurnBuilder};
use crate::base::grammar::Expr;
use crate::base::{Code, PlacedValue};
use crate::frontend::context::Context;
use crate::frontend::formats::{NotationDescription, markers_in};
use crate::frontend::regular::Dfa;
use crate::frontend::spell::{Notation, Spelling};
use sgc_runtime::internal::syntax::Passage;
use sgc_spec::request::{Answer, Tool};
use std::collections::BTreeSet;

impl TurnBuilder {
    /// The text of the reasoning in `passage`.
    pub(super) fn thoughts(&self, cx: &mut Context<'_>, passage: &Passage) -> Result<Expr> {
        let triggers = self.format.syntax.triggers.iter().map(String::as_str);
        text_without(cx, triggers.chain(passage.around.after.first_text()).collect(), &[])
    }

    /// The prose in `passage`, which begins with none of `leading`.
    pub(super) fn prose(
        &self,
        cx: &mut Context<'_>,
        passage: &Passage,
        leading: &[String],
    ) -> Result<Expr> {
        let mut stops = self.stops();
        stops.extend(passage.around.after.first_text());
        text_without(cx, stops, leading)
    }

    /// How a response format is written beside the tools. A parser must find no call in it.
    pub(super) fn answer_spelling(&self, cx: &Context<'_>, tools: &[Tool<'_>]) -> Result<Spelling> {
        let mut description = NotationDescription::json();
        description.name = "answer".into();
        description.excludes = self.stops().into_iter().map(String::from).collect();
        if !self.format.leading_triggers.is_empty() {
            // The calls have no marker, so only a tool's name tells one from an answer.
            let names = tools.iter().map(|tool| &*tool.name);
            description.strings[0].except = Some(Dfa::words(names));
        }
        let notation = Notation::new(&description, &self.markers, cx.allowance())?;
        Ok(Spelling { notation, ..Spelling::json() })
    }

    /// The texts that no answer can hold: the triggers, and the markers of the reasoning.
    fn stops(&self) -> BTreeSet<&str> {
        let mut stops: BTreeSet<_> =
            self.format.syntax.triggers.iter().map(String::as_str).collect();
        for passage in &self.format.reasoning {
            for pattern in [&passage.around.before, &passage.around.after] {
                let text = pattern.first_text();
                stops.extend(text.and_then(|text| markers_in(text).next()).or(text));
            }
        }
        stops
    }
}

/// Refuses an answer that could pass for a call. Only in JSON can the triggers be left out of one.
pub(super) fn require_json(answer: Answer<'_>) -> Result<()> {
    match answer {
        Answer::Schema(_) | Answer::AnyObject | Answer::AnyValue => Ok(()),
        Answer::Tag(place)
        | Answer::Regex(place)
        | Answer::Choice(place)
        | Answer::Grammar(place) => {
            let message = "in a tool format, only an answer in JSON can stand beside the tools";
            let error = place.diagnostic(Code::UnsupportedConstruct, message);
            Err(error.with_help("give the answer as a JSON Schema, or set `tool_choice` to none"))
        }
    }
}

/// The texts that hold none of `stops`, and begin with none of `leading`.
fn text_without(cx: &mut Context<'_>, stops: BTreeSet<&str>, leading: &[String]) -> Result<Expr> {
    let allowance = cx.allowance();
    let mut texts = Dfa::without_prefixes(leading.iter().map(String::as_str), allowance)?;
    for stop in &stops {
        texts = texts.and(&Dfa::ended_by(stop, allowance)?, allowance)?;
    }
    let mut description = format!("any text without {:?}", Vec::from_iter(stops));
    if !leading.is_empty() {
        description += &format!(", not beginning with {leading:?}");
    }
    let text = texts.to_expr(&mut cx.grammar);
    Ok(cx.grammar.described(text, &description))
}
