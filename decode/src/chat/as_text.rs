//! Tools, calls and results as plain text, for a template that has no place for them.

use serde_json::{Value, json};
use sgc_runtime::internal::syntax::{Pattern, Piece, StringForm};
use sgc_template::to_json;

use super::Chat;
use super::message::content_of;

impl Chat {
    /// The paragraphs of the system prompt, and those that describe any tools.
    pub(super) fn system_with_tools(&self) -> Vec<String> {
        let mut paragraphs = self.system.clone();
        if !self.tools.is_empty() {
            let tools: Vec<_> = self.tools.iter().map(|tool| to_json(&tool["function"])).collect();
            paragraphs.push(format!("You can call these tools:\n{}", tools.join("\n")));
            let example = self.write_call("TOOL", &json!({"PARAMETER": "VALUE"}));
            paragraphs.push(format!("Write a call like this:\n{example}"));
        }
        paragraphs
    }

    /// `turns`, with each message's calls written into its content.
    pub(super) fn calls_as_text(&self, mut turns: Vec<Value>) -> Vec<Value> {
        for turn in &mut turns {
            let Some(calls) = turn["tool_calls"].as_array() else { continue };
            let content = self.write_turn(content_of(turn), calls);
            *turn = json!({"role": turn["role"], "content": content});
        }
        turns
    }

    fn write_turn(&self, content: &str, calls: &[Value]) -> String {
        let mut lines: Vec<_> = calls
            .iter()
            .map(|call| {
                let function = &call["function"];
                self.write_call(
                    function["name"].as_str().unwrap_or_default(),
                    &function["arguments"],
                )
            })
            .collect();
        if !content.is_empty() {
            lines.insert(0, content.into());
        }
        lines.join("\n")
    }

    /// One call in the grammar's syntax if its arguments are JSON, and otherwise as a JSON object.
    fn write_call(&self, name: &str, arguments: &Value) -> String {
        let syntax = self.syntax.as_ref().filter(|it| it.notation.keys == [StringForm::Json]);
        let Some((list, call)) = syntax.and_then(|it| it.calls.first().zip(it.call.first())) else {
            return to_json(&json!({"name": name, "arguments": arguments}));
        };
        let write = |patterns: [&Pattern; 2]| -> String {
            let pieces = patterns.into_iter().flat_map(|pattern| &pattern.0);
            pieces
                .map(|piece| match piece {
                    Piece::Text(text) | Piece::Optional(text) => text,
                    Piece::Name => name,
                    Piece::Id => "call00000",
                    Piece::Index => "0",
                    Piece::Space | Piece::Key => "",
                })
                .collect()
        };
        let before = write([&list.around.before, &call.before]);
        let after = write([&call.after, &list.around.after]);
        before + &to_json(arguments) + after.trim_end()
    }

    /// `turns`, in which the user reports the results of the calls. Results that follow each other
    /// share a turn, since many templates want the roles to alternate.
    pub(super) fn results_as_text(&self, turns: Vec<Value>) -> Vec<Value> {
        if !self.has_calls() {
            return turns;
        }
        let report = |result| format!("The tool returned: {}", content_of(result));
        let is_result = |turn: &Value| turn["role"] == "tool";
        let mut rewritten = Vec::new();
        for run in turns.chunk_by(|first, second| is_result(first) && is_result(second)) {
            if is_result(&run[0]) {
                let reports: Vec<_> = run.iter().map(report).collect();
                rewritten.push(json!({"role": "user", "content": reports.join("\n")}));
            } else {
                rewritten.extend_from_slice(run);
            }
        }
        rewritten
    }
}
