//! Translates a request in a tool format: the whole of a model's turn.
//!
//! ```text
//! turn  = reasoning (answer | content calls)
//! calls = before call (separator call)* after
//! ```
//!
//! The format gives the patterns around each part. `tool_choice` decides which of the two branches
//! there are, and whether their free text is prose or only whitespace.

mod calls;
mod free_text;
#[cfg(test)]
mod tests;
mod tokens;

use super::{request, translate_source};
use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic, Reasoning};
use crate::frontend::context::Context;
use crate::frontend::formats::{AUTO_FORMAT, ToolFormat};
use crate::frontend::source::Parsed;
use crate::frontend::spell::Markers;
use sgc_runtime::internal::syntax::{Around, Passage, Pattern, Piece, TurnSyntax};
use sgc_spec::request::{Request, Tool};
use std::rc::Rc;

type Result<T> = std::result::Result<T, Diagnostic>;

/// Objects to the options that a turn would ignore, or that mean nothing without one.
pub(super) fn check_options(cx: &mut Context<'_>) -> Result<()> {
    let options = cx.options;
    if options.tool_format.is_some() && options.reasoning_end.is_some() {
        let message =
            "`reasoning-end` cannot be used with a tool format, which has its own reasoning";
        return Err(Diagnostic::new(Code::InvalidOption, message).with_help("use `--reasoning`"));
    }
    if options.tool_format.is_none() && options.reasoning != Reasoning::Auto {
        let warning =
            Diagnostic::new(Code::UnusedOption, "`reasoning` has no effect without a tool format");
        cx.warnings.push(warning.with_help("give `--tool-format`, or use `--reasoning-end`"));
    }
    Ok(())
}

/// The turns in the format with this name or description. It also tells `cx` how to read them.
pub(super) fn translate(cx: &mut Context<'_>, format: &str) -> Result<Expr> {
    if format == AUTO_FORMAT {
        let message = "the tool format `auto` needs a tokenizer that has a chat template";
        let help = "give such a tokenizer, or name the format";
        return Err(Diagnostic::new(Code::NeedsTokenizer, message).with_help(help));
    }
    let mut format = ToolFormat::read(format)?;
    let markers = Rc::new(tokens::markers(cx, &mut format));
    let mut builder = TurnBuilder { format, markers };
    let parsed = cx.source.parsed(cx.allowance())?;
    let has_tools = matches!(&*parsed, Parsed::Spec(spec) if spec.declared().has_tools());
    if !has_tools {
        let message = "this source has no tools, so the tool format gives only the turn around it";
        cx.warnings.push(Diagnostic::new(Code::UnusedOption, message));
    }
    let reasoning = builder.reasoning(cx)?;
    let rest = match &*parsed {
        Parsed::Spec(spec) => {
            let request = spec.chosen_or_prose()?;
            let declared = &spec.declared().tools;
            request::with_settings(cx, request, |cx| {
                builder.answer_or_calls(cx, request, declared)
            })?
        }
        _ => {
            let answer = translate_source(cx)?;
            builder.answer(cx, Some(answer))?
        }
    };
    let turn = cx.grammar.seq([reasoning, rest]);
    cx.writes_json = false;
    cx.turn = Some(builder.format.syntax);
    Ok(cx.grammar.named("turn", turn))
}

/// Builds the parts of a turn, and narrows the format's syntax to what those parts allow.
struct TurnBuilder {
    format: ToolFormat,
    markers: Rc<Markers>,
}

impl TurnBuilder {
    fn reasoning(&mut self, cx: &mut Context<'_>) -> Result<Expr> {
        let without_text = |before: &Pattern| Passage {
            around: Around { before: before.clone(), after: Pattern::default() },
            has_text: false,
        };
        let written = &self.format.reasoning;
        let none = without_text(&self.format.no_reasoning);
        let mut passages = written.clone();
        match cx.options.reasoning {
            Reasoning::Off => passages = vec![none],
            Reasoning::Open if written.is_empty() => {
                let message = "this tool format has no reasoning that a prompt could have opened";
                return Err(Diagnostic::new(Code::InvalidOption, message));
            }
            Reasoning::Open => {
                passages.iter_mut().for_each(|it| it.around.before = Pattern::default());
            }
            Reasoning::Optional | Reasoning::Auto => {
                // Some models say that they will not reason with the closing marker alone.
                let endings = written.iter().map(|passage| &passage.around.after);
                passages.extend(endings.filter(|it| tokens::is_one_marker(it)).map(without_text));
                passages.push(none);
            }
        }
        let mut options = Vec::new();
        for passage in &passages {
            let text = if passage.has_text { self.thoughts(cx, passage)? } else { Expr::EMPTY };
            options.push(self.around(cx, &passage.around, text));
        }
        self.format.syntax.reasoning = passages;
        let reasoning = cx.grammar.alt(options);
        Ok(if reasoning == Expr::EMPTY {
            reasoning
        } else {
            cx.grammar.named("reasoning", reasoning)
        })
    }

    /// `declared` has all the tools, including those that the request's choice rules out.
    fn answer_or_calls(
        &mut self,
        cx: &mut Context<'_>,
        request: &Request<'_>,
        declared: &[Tool<'_>],
    ) -> Result<Expr> {
        let has_prose = request.answer.is_none() && !request.calling.is_demanded();
        let calls = self.calls(cx, request)?;
        let TurnSyntax { content, calls: lists, .. } = &self.format.syntax;
        let mut contents = Vec::new();
        for passage in content {
            let text = match passage.has_text {
                true if has_prose => self.prose(cx, passage, &[])?,
                true => self.space(cx),
                false => Expr::EMPTY,
            };
            contents.push(self.around(cx, &passage.around, text));
        }
        let mut endings = Vec::new();
        for list in lists {
            let has_text = list.has_text && has_prose;
            let text =
                if has_text { self.prose(cx, &Passage::default(), &[])? } else { Expr::EMPTY };
            let list = self.around(cx, &list.around, calls);
            endings.push(cx.grammar.seq([list, text]));
        }
        let parts = [cx.grammar.alt(contents), cx.grammar.alt(endings)];
        let with_calls = cx.grammar.seq(parts);
        if request.calling.is_demanded() {
            return Ok(with_calls);
        }
        let mut asked = None;
        if let Some(answer) = request.answer {
            if calls != Expr::NEVER {
                free_text::require_json(answer)?;
            }
            let spelling = self.answer_spelling(cx, declared)?;
            asked = Some(request::translate_answer(cx, &spelling, answer)?);
        }
        let answer = self.answer(cx, asked)?;
        Ok(cx.grammar.alt([answer, with_calls]))
    }

    /// A turn with no call. Its text is what was `asked` for, or else prose.
    fn answer(&self, cx: &mut Context<'_>, asked: Option<Expr>) -> Result<Expr> {
        let mut options = Vec::new();
        for passage in &self.format.syntax.answer {
            let text = match asked {
                Some(asked) => {
                    let space = self.space(cx);
                    cx.grammar.seq([space, asked])
                }
                None => self.prose(cx, passage, &self.format.leading_triggers)?,
            };
            options.push(self.around(cx, &passage.around, text));
        }
        let answer = cx.grammar.alt(options);
        Ok(cx.grammar.named("answer", answer))
    }

    fn around(&self, cx: &mut Context<'_>, around: &Around, inside: Expr) -> Expr {
        let before = self.markers.pattern(&mut cx.grammar, &around.before);
        let after = self.markers.pattern(&mut cx.grammar, &around.after);
        cx.grammar.seq([before, inside, after])
    }

    /// What stands in place of prose: the line feeds that set the parts of a turn apart.
    fn space(&self, cx: &mut Context<'_>) -> Expr {
        self.markers.pattern(&mut cx.grammar, &Pattern(vec![Piece::Space]))
    }
}
