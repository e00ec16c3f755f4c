//! Random turns in every built-in format, against jsonschema and the reference recogniser.

use super::{calls, options, source, tool};
use crate::frontend::formats::{ToolFormat, markers_in};
use crate::frontend::translate::turn::tokens::all_text;
use crate::reference::Reference;
use crate::{Compiler, tool_format_names};
use fastrand::Rng;
use serde_json::{Value as Json, json};
use sgc_runtime::{Grammar, Token, Vocabulary};
use std::collections::BTreeSet;

const END: u32 = 0;
/// Texts that a reader could take for something else.
const WORDS: [&str; 13] = [
    "null", "None", "True", "true", "12", "-3.5", "[]", "{}", "\"a\"", "\\n", "\n\n", "\",", "\":",
];

fn tools() -> Json {
    let short = json!({"type": "string", "minLength": 1, "maxLength": 3});
    let either = json!({"type": ["string", "integer", "null"], "minimum": 20});
    let point = json!({"type": "object", "properties": {"x": either, "y": {"type": "boolean"}}, "required": ["y"]});
    let set = json!({"type": "array", "uniqueItems": true, "items": {"enum": ["a", "ab", 7]}});
    let mut paired = tool(
        "g",
        json!({"c": {"enum": ["p", "q"]}, "d": set, "e": {"type": "array", "items": point}}),
        &["c"],
    );
    paired["parameters"]["if"] = json!({"properties": {"c": {"const": "p"}}});
    paired["parameters"]["then"] = json!({"required": ["d"]});
    json!([
        tool("f", json!({"a": short, "b": either, "c": {"type": "object"}}), &["a", "b"]),
        paired
    ])
}

/// The ASCII characters, some words, and the format's fixed texts. Its markers are special tokens
/// or not, by chance.
fn vocabulary(format: &str, rng: &mut Rng) -> Vocabulary {
    let format = ToolFormat::read(format).unwrap();
    let text = all_text(&format);
    let markers = markers_in(&text).chain(format.markers.iter().map(String::as_str));
    let markers: BTreeSet<_> = markers.collect();
    let mut texts: BTreeSet<_> = text.lines().chain(WORDS).map(String::from).collect();
    texts.extend(('\0'..='\x7f').chain(text.chars()).map(String::from));
    texts.retain(|text| !text.is_empty() && !markers.contains(text.as_str()));
    let mut tokens = vec![Token::Special("<end>".into())];
    tokens.extend(texts.into_iter().map(|text| Token::Text(text.into())));
    for marker in markers {
        tokens.push(if rng.bool() {
            Token::Special(marker.into())
        } else {
            Token::Text(marker.into())
        });
    }
    Vocabulary::new(tokens, &[END]).unwrap()
}

fn shown(vocabulary: &Vocabulary, token: u32) -> &str {
    let text = vocabulary.token_bytes(token).map(|bytes| str::from_utf8(bytes).unwrap());
    text.or(vocabulary.special_name(token)).unwrap()
}

fn text_of(vocabulary: &Vocabulary, tokens: &[u32]) -> String {
    tokens.iter().map(|&token| shown(vocabulary, token)).collect()
}

/// The tokens of one output, with a leaning to the long ones, which are the format's own texts.
fn random_output(grammar: &Grammar, spare_tokens: usize, rng: &mut Rng) -> Vec<u32> {
    let vocabulary = grammar.vocabulary();
    let mut matcher = grammar.matcher();
    matcher.set_token_budget(Some(grammar.min_tokens() + rng.usize(..spare_tokens))).unwrap();
    let mut mask = vec![0; vocabulary.mask_words()];
    let mut tokens = Vec::new();
    while !matcher.is_finished() {
        matcher.fill_bitmask(&mut mask).unwrap();
        let ids = 0..vocabulary.len() as u32;
        let allowed: Vec<_> =
            ids.filter(|id| mask[*id as usize / 32] >> (id % 32) & 1 == 1).collect();
        let is_favoured =
            |id: &&u32| !shown(vocabulary, **id).bytes().all(|byte| byte.is_ascii_alphanumeric());
        let long: Vec<_> = allowed
            .iter()
            .filter(is_favoured)
            .filter(|&&id| shown(vocabulary, id).len() > 1)
            .collect();
        let favoured = rng.choice(long).filter(|_| rng.bool());
        let token = *favoured
            .or(rng.choice(&allowed))
            .unwrap_or_else(|| panic!("a dead end after {:?}", text_of(vocabulary, &tokens)));
        matcher.accept_token(token).unwrap();
        tokens.push(token);
    }
    tokens.pop();
    tokens
}

#[test]
fn random_outputs_of_every_format_read_back_as_valid_arguments() {
    let rng = &mut Rng::with_seed(1);
    let tools = tools();
    let validators =
        [0, 1].map(|index| jsonschema::draft202012::new(&tools[index]["parameters"]).unwrap());
    let source = source(&json!({"tools": tools, "tool_choice": "required"}));
    for format in tool_format_names() {
        let vocabulary = vocabulary(format, rng);
        let compiled = Compiler::new(&vocabulary).compile(&source, &options(&[format]));
        let grammar = compiled.unwrap_or_else(|error| panic!("{format}: {error}")).into_grammar();
        for _ in 0..60 {
            let tokens = random_output(&grammar, 150, rng);
            let text = text_of(&vocabulary, &tokens);
            let calls = calls(&grammar, &text);
            assert_ne!(calls, json!([]), "{format}: {text:?}");
            for call in calls.as_array().unwrap() {
                let is_valid = validators[usize::from(call[0] == "g")].is_valid(&call[1]);
                assert!(is_valid, "{format}: {text:?} gives {call}");
            }
        }
    }
}

#[test]
fn masks_equal_the_reference_where_markers_are_tokens() {
    let rng = &mut Rng::with_seed(2);
    let properties = json!({"a": {"type": "string"}, "b": {"enum": ["x", null]}, "c": {"type": "array", "items": {"const": 1}}});
    let source =
        source(&json!({"tools": [tool("f", properties, &["b"])], "tool_choice": "required"}));
    for format in ["hermes", "qwen3-coder", "glm", "kimi-k3", "minimax-m3", "gemma4", "lfm2"] {
        let vocabulary = vocabulary(format, rng);
        let options = options(&[format, "reasoning=off", "whitespace=spaced"]);
        let grammar = Compiler::new(&vocabulary).compile(&source, &options).unwrap().into_grammar();
        let mut reference = Reference::new(&source, &options, Some(&vocabulary)).unwrap();
        for _ in 0..4 {
            let tokens = random_output(&grammar, 60, rng);
            assert_eq!(
                reference.compare_masks(&grammar, &tokens),
                Ok(tokens.len() + 1),
                "{format}"
            );
        }
    }
}
