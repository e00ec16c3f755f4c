//! The calls of a turn.

use super::{Result, TurnBuilder};
use crate::base::grammar::{Expr, Graph};
use crate::base::{Code, PlacedValue};
use crate::frontend::context::Context;
use crate::frontend::spell::{Notation, Spelled, Spelling};
use crate::frontend::translate::tool_module::{Extent, ToolNames, ToolText};
use crate::frontend::translate::{embedded, request};
use sgc_runtime::internal::syntax::{Around, Piece, ToolSyntax};
use sgc_spec::request::{Request, Tool};
use std::cmp::Reverse;

impl TurnBuilder {
    /// One call, or several with their separators.
    pub(super) fn calls(&mut self, cx: &mut Context<'_>, request: &Request<'_>) -> Result<Expr> {
        for tool in &request.custom_tools {
            let message = format!(
                "the tool `{}` takes a text, and a tool format writes only arguments",
                tool.name
            );
            if request.tools.is_empty() && request.calling.is_demanded() {
                let error = tool.declaration.diagnostic(Code::UnsupportedConstruct, message);
                return Err(error.with_help("compile its input without `--tool-format`"));
            }
            cx.warnings.push(
                tool.declaration
                    .diagnostic(Code::ToolLeftOut, message + ", so its calls are left out"),
            );
        }
        let notation = Notation::new(&self.format.arguments, &self.markers, cx.allowance())?;
        let spelling = Spelling { notation, is_strict: !cx.options.open_objects, is_object: true };
        let names = ToolNames::new(&request.tools);
        let translated =
            request::each_tool(cx, request, |cx, tool| self.call(cx, &spelling, tool, &names))?;
        let (calls, mut tools): (Vec<_>, Vec<_>) = translated.into_iter().unzip();
        tools.sort_by_key(|tool| Reverse(tool.name.len()));
        self.format.syntax.tools = tools;

        let call = cx.grammar.alt(calls);
        if !request.is_parallel()? || !self.format.is_parallel || call == Expr::NEVER {
            return Ok(call);
        }
        // A graph has one copy of the calls, where a repetition after the first would have two.
        let call = cx.grammar.named("call", call);
        let separator = self.markers.pattern(&mut cx.grammar, &self.format.syntax.separator);
        Ok(cx
            .grammar
            .graph(Graph { edges: vec![(0, call, 1), (1, separator, 0)], accepting: vec![1] }))
    }

    fn call(
        &self,
        cx: &mut Context<'_>,
        spelling: &Spelling,
        tool: &Tool<'_>,
        names: &ToolNames<'_>,
    ) -> Result<(Expr, ToolSyntax)> {
        if !self.can_write_name(&tool.name) {
            let message = "this format cannot write the tool's name so that it reads back";
            let error = tool
                .declaration
                .get("name")
                .unwrap_or(tool.declaration)
                .diagnostic(Code::Unwritable, message);
            return Err(error.with_help("use letters, digits and underscores"));
        }
        let Spelled { expr: call, shapes } = match &self.format.syntax.call[..] {
            [around] if cx.modules().is_some() && around.before.0.contains(&Piece::Name) => {
                self.call_cut_in_name(cx, spelling, tool, around, names)?
            }
            _ => self.call_in_each_pattern(cx, spelling, tool)?,
        };
        let call = cx.grammar.named(format!("call-{}", tool.name), call);
        Ok((call, ToolSyntax { name: tool.name.to_string(), shapes }))
    }

    /// A call whose module begins inside the tool's name.
    fn call_cut_in_name(
        &self,
        cx: &mut Context<'_>,
        spelling: &Spelling,
        tool: &Tool<'_>,
        around: &Around,
        names: &ToolNames<'_>,
    ) -> Result<Spelled> {
        let mut halves = around.before.0.splitn(2, |piece| *piece == Piece::Name);
        let [before_name, after_name] = [(); 2].map(|()| halves.next().unwrap_or_default());
        let (head, tail) = names.split(&tool.name);
        let text = ToolText {
            spelling,
            parameters: tool.parameters,
            name: &tool.name,
            extent: Extent::FromName(tail),
        };
        let rest = text.translate(cx, |cx| {
            let Spelled { expr, shapes } = arguments(cx, spelling, tool)?;
            let tail = cx.grammar.text(tail);
            let after_name = self.markers.in_call(&mut cx.grammar, after_name, &tool.name);
            Ok(Spelled { expr: cx.grammar.seq([tail, after_name, expr]), shapes })
        })?;
        let grammar = &mut cx.grammar;
        let before_name = self.markers.in_call(grammar, before_name, "");
        let head = grammar.text(head);
        let after = self.markers.in_call(grammar, &around.after.0, &tool.name);
        Ok(Spelled { expr: grammar.seq([before_name, head, rest.expr, after]), ..rest })
    }

    fn call_in_each_pattern(
        &self,
        cx: &mut Context<'_>,
        spelling: &Spelling,
        tool: &Tool<'_>,
    ) -> Result<Spelled> {
        let text = ToolText {
            spelling,
            parameters: tool.parameters,
            name: &tool.name,
            extent: Extent::Arguments,
        };
        let Spelled { expr: arguments, shapes } =
            text.translate(cx, |cx| arguments(cx, spelling, tool))?;
        let grammar = &mut cx.grammar;
        let mut options = Vec::new();
        // The patterns that end alike share one copy of the arguments.
        for patterns in
            self.format.syntax.call.chunk_by(|first, second| first.after == second.after)
        {
            let openings: Vec<_> = patterns
                .iter()
                .map(|it| self.markers.in_call(grammar, &it.before.0, &tool.name))
                .collect();
            let before = grammar.alt(openings);
            let after = self.markers.in_call(grammar, &patterns[0].after.0, &tool.name);
            options.push(grammar.seq([before, arguments, after]));
        }
        Ok(Spelled { expr: grammar.alt(options), shapes })
    }

    /// A name is written with no escapes, even between quotes.
    fn can_write_name(&self, name: &str) -> bool {
        let needs_escape = |character: char| character.is_control() || "\"\\".contains(character);
        let mut reserved =
            self.format.arguments.excludes.iter().chain(&self.format.syntax.triggers);
        !name.is_empty()
            && !name.contains(needs_escape)
            && !reserved.any(|text| name.contains(text))
            && self.format.names.as_ref().is_none_or(|names| names.matches(name))
    }
}

fn arguments(cx: &mut Context<'_>, spelling: &Spelling, tool: &Tool<'_>) -> Result<Spelled> {
    match tool.parameters {
        Some(parameters) => embedded::schema(cx, spelling, parameters, &tool.name),
        None => Ok(Spelled::plain(spelling.notation.empty_object(&mut cx.grammar))),
    }
}
