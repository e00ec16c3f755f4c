//! Finds a template's tool format, by having it write some invented turns.

use crate::backend::{self, Lexicon, Thresholds};
use crate::base::tokens::byte_vocabulary;
use crate::base::{Allowance, Interrupt, Options, Reasoning};
use crate::frontend::formats::{ToolFormat, markers_in, tool_format_names};
use crate::frontend::source::{Format, Source};
use crate::frontend::translate;
use serde_json::{Value as Json, json};
use sgc_runtime::internal::with_turn;
use sgc_runtime::{Grammar, Info, Parsed, ToolCall};
use sgc_template::{Call, ChatTemplate, Reply, Turn};

/// The tools of the invented turns. Between them they show how each kind of value is written.
pub(super) fn tools() -> Json {
    let tool = |name: &str, properties: Json, required: &str| {
        let parameters =
            json!({"type": "object", "properties": properties, "required": [required]});
        json!({"type": "function", "function": {"name": name, "description": "A tool.", "parameters": parameters}})
    };
    let of_type = |name: &str| json!({"type": name, "description": "A value."});
    let list = json!({"type": "array", "description": "A list.", "items": {"type": "integer"}});
    json!([
        tool(
            "first_probe",
            json!({"count": of_type("integer"), "label": of_type("string")}),
            "label"
        ),
        tool("second_probe", json!({"flag": of_type("boolean"), "sizes": list}), "flag"),
    ])
}

/// An invented reply, as the template has written it.
struct Sample {
    calls: Vec<Call>,
    turn: Turn,
}

/// The first format that reads what `template` writes, or why there is none.
pub(super) fn fitting_format(template: &ChatTemplate) -> Result<&'static str, String> {
    if !template.writes_calls() {
        return Err("it writes no tool calls".into());
    }
    let tools = tools();
    let first = Call { name: "first_probe".into(), arguments: json!({"count": 3, "label": "a b"}) };
    let second =
        Call { name: "second_probe".into(), arguments: json!({"flag": true, "sizes": [12]}) };
    let sample = |calls: &[&Call]| {
        let calls: Vec<_> = calls.iter().map(|&call| call.clone()).collect();
        let turn = template.turn(&tools, &Reply { calls: calls.clone(), ..Reply::default() });
        turn.map(|turn| Sample { calls, turn }).map_err(|error| error.to_string())
    };
    let mut samples = vec![sample(&[&first])?, sample(&[&second])?];
    // Some templates refuse a second call, and some leave it out.
    samples.extend(
        sample(&[&first, &second]).ok().filter(|both| both.turn.text.contains(&second.name)),
    );

    let between_turns = template.between_turns(&tools).unwrap_or_default();
    let source = Source::new("probe", Format::JsonSchema, tools.to_string());
    let lexicon = Lexicon::new(&byte_vocabulary());
    let fits = |name: &&str| {
        could_fit(name, &samples[0].turn.text)
            && compile(&source, name, &lexicon).is_some_and(|grammar| {
                samples.iter().all(|sample| reads_back(&grammar, sample, &between_turns))
            })
    };
    let example = &samples[0].turn.text;
    tool_format_names().find(fits).ok_or_else(|| format!("it writes a call as {example:?}"))
}

/// Whether `text` has what a call in the format begins with. This saves compiling most formats.
fn could_fit(format: &str, text: &str) -> bool {
    ToolFormat::read(format).is_ok_and(|format| {
        let mut openings = format.syntax.call.iter().map(|call| call.before.first_text());
        openings.any(|opening| text.contains(opening.unwrap_or_default()))
    })
}

fn compile(source: &Source, format: &str, lexicon: &Lexicon) -> Option<Grammar> {
    let mut options = Options {
        tool_format: Some(format.into()),
        reasoning: Reasoning::Optional,
        ..Options::default()
    };
    // The grammar will give no masks, so it needs no table.
    options.limits.table_steps = 0;
    let interrupt = Interrupt::default();
    let read = translate::read(source, &options, None, &interrupt).ok()?;
    let allowance = Allowance::new(&options.limits, &interrupt);
    let built = backend::compile(
        "",
        &Info::default(),
        &read.grammar,
        lexicon,
        allowance,
        Thresholds::PRODUCT,
    );
    let (grammar, _) = built.ok()??;
    Some(with_turn(grammar, &read.turn?))
}

/// Whether the turn, up to the marker that ends it, is just the sample's calls.
fn reads_back(grammar: &Grammar, Sample { calls, turn }: &Sample, between_turns: &str) -> bool {
    // The turn may go on from a reasoning that the prompt's last marker has opened.
    let prompt = &turn.prompt_tail[..turn.prompt_tail.len().saturating_sub(turn.replaced)];
    let last_marker = prompt.rfind(['<', '[']).map_or("", |start| &prompt[start..]);
    let ends = turn.text.match_indices(['<', '[']).map(|(start, _)| start).chain([turn.text.len()]);
    let mut texts = ends
        .filter(|&end| ends_turn(&turn.text[end..], between_turns))
        .flat_map(|end| ["", last_marker].map(|opening| [opening, &turn.text[..end]].concat()));
    texts.any(|text| calls_in(grammar, &text).as_ref() == Some(calls))
}

/// The calls of a turn that has nothing else.
fn calls_in(grammar: &Grammar, text: &str) -> Option<Vec<Call>> {
    let Ok(Parsed::Message(message)) = grammar.parse(text) else { return None };
    let calls = message.tool_calls.into_iter().map(|ToolCall { name, arguments, .. }| {
        Some(Call { name, arguments: serde_json::from_str(&arguments).ok()? })
    });
    calls.collect::<Option<_>>().filter(|_| message.content.is_empty())
}

/// Whether `rest` is no part of a turn. It is then a single marker, on which a model would stop, or
/// begins as the text between two turns does.
fn ends_turn(rest: &str, between_turns: &str) -> bool {
    let rest = rest.trim_end();
    let first_marker = markers_in(rest).next().filter(|marker| rest.starts_with(marker));
    first_marker == Some(rest) || between_turns.contains(first_marker.unwrap_or(rest))
}
