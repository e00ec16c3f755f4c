//! Whatever the logits and the settings, an output is valid and in time.

use serde_json::json;
use sgc_compiler::reference::Reference;
use sgc_compiler::{Format, Options, Source};
use sgc_decode::{Error, RepetitionDetection, SamplingParams};

use crate::toy::*;

fn sources() -> Vec<(Format, String)> {
    let schema = json!({
        "type": "object",
        "properties": {
            "name": {"type": "string", "minLength": 3, "maxLength": 300},
            "mood": {"enum": ["calm", "très fâché", null]},
            "scores": {"type": "array", "items": {"type": "number"}, "minItems": 2},
            "friend": {"$ref": "#"},
        },
        "required": ["name", "scores"],
    });
    vec![
        (Format::JsonSchema, schema.to_string()),
        (Format::Json, String::new()),
        (
            Format::Gbnf,
            r#"root ::= root "+" root | "(" root ")" | "[[" root "]] end" | [0-9]+"#.into(),
        ),
        (Format::Gbnf, r#"root ::= ("the " [가-힣]{2,5} | "of the" " the"*)* ".""#.into()),
        (Format::Gbnf, r#"root ::= "" | "a" root "b""#.into()),
    ]
}

/// A model that never wants to close anything, or has no opinion, or has absurd ones.
fn adversary(seed: u64) -> Toy {
    let vocabulary = TOKENIZER.vocabulary();
    Toy::new(move |output| {
        let mut rng = rng_of(output, seed);
        let logit = |token| {
            let bytes = vocabulary.token_bytes(token).unwrap_or(b"}");
            let count = |set: &[u8]| bytes.iter().filter(|byte| set.contains(byte)).count() as f32;
            match seed % 5 {
                0 => rng.f32() + 30.0 * (count(b"([{\\a") - count(b")]}\".")),
                1 => rng.f32() * 4.0 + 30.0 * count(b"\"{[(,\xf0\xea"),
                2 => f32::NEG_INFINITY,
                3 => [f32::INFINITY, f32::MAX, 0.0, f32::MIN, f32::NEG_INFINITY][rng.usize(..5)],
                _ => rng.f32() - 5.0 * bytes.len() as f32,
            }
        };
        (0..WIDTH as u32).map(logit).collect()
    })
}

fn random_settings(rng: &mut fastrand::Rng, max_tokens: usize) -> SamplingParams {
    let mut params = greedy(|p| (p.max_tokens, p.seed) = (Some(max_tokens), Some(rng.i64(0..))));
    let tokens = |rng: &mut fastrand::Rng| (0..40).map(|_| rng.u32(..300)).collect::<Vec<_>>();
    params.fast_forward = rng.bool();
    params.min_tokens = if rng.u8(..4) == 0 { rng.usize(..=max_tokens) } else { 0 };
    params.allowed_token_ids = (rng.u8(..4) == 0).then(|| tokens(rng));
    params.repetition_detection = (rng.u8(..4) == 0).then(|| RepetitionDetection::new(1..=3, 2));
    params.logprobs = (rng.u8(..8) == 0).then_some(0);
    if rng.u8(..4) == 0 {
        params.stop = ["\"", "}", "1", "the", ")+", "b"].map(String::from).into();
    }
    match rng.u8(..5) {
        0 => {}
        1 => (params.beam_width, params.n) = (Some(2), 2),
        _ => {
            (params.temperature, params.n) = (0.001 + rng.f64(), rng.usize(1..3));
            params.top_k = [0, 1, 5][rng.usize(..3)];
            params.top_p = [1.0, 0.5, 1e-9][rng.usize(..3)];
            params.min_p = [0.0, 0.2, 1.0][rng.usize(..3)];
            params.repetition_penalty = [1.0, 1e-30, 1e30][rng.usize(..3)];
            params.frequency_penalty = rng.f64() * 4.0 - 2.0;
            params.logit_bias = tokens(rng).into_iter().map(|token| (token, -100.0)).collect();
            params.logit_bias.insert(end(), -100.0);
            params.thinking_token_budget = Some(rng.i64(-1..4));
            params.reasoning_start.clear();
        }
    }
    params
}

#[test]
fn adversarial_logits_end_valid_and_in_time() {
    let mut rng = fastrand::Rng::with_seed(6);
    let mut reasons = std::collections::BTreeSet::new();
    for (format, text) in sources() {
        let options = Options::default();
        let grammar = compile(format, &text, &options);
        let mut oracle =
            Reference::new(&Source::new("test", format, &text), &options, None).unwrap();
        let smallest = grammar.min_tokens();
        if smallest > 1 {
            let short =
                adversary(0).run(Some(&grammar), &greedy(|p| p.max_tokens = Some(smallest - 1)));
            assert!(
                matches!(short, Err(Error::BudgetTooSmall { needed, .. }) if needed == smallest)
            );
        }
        for budget in (smallest..smallest + 30).flat_map(|budget| [budget; 5]) {
            let (seed, params) = (rng.u64(..), random_settings(&mut rng, budget));
            for output in adversary(seed).run(Some(&grammar), &params).unwrap().completions {
                let case = format!("{text}\nseed {seed}\n{params:?}\n{output:?}");
                assert!(output.tokens.len() <= budget, "{case}");
                assert!(
                    output.finish_reason.is_complete() && oracle.accepts(&output.text),
                    "{case}"
                );
                let reported = output.logprobs.iter().map(|entry| entry.token);
                assert!(params.logprobs.is_none() || reported.eq(output.tokens), "{case}");
                reasons.insert(output.finish_reason.name());
            }
        }
    }
    assert_eq!(Vec::from_iter(reasons), ["budget", "repetition", "stop"]);
}

#[test]
fn a_distant_budget_changes_no_mask() {
    let mut rng = fastrand::Rng::with_seed(7);
    for (format, text) in sources() {
        let grammar = compile(format, &text, &Options::default());
        for _ in 0..20 {
            let mut matchers = [grammar.matcher(), grammar.matcher()];
            matchers[1].set_token_budget(Some(100_000)).unwrap();
            for _ in 0..60 {
                let [free, bounded] = matchers.each_mut().map(|matcher| {
                    let mut mask = vec![0; grammar.vocabulary().mask_words()];
                    matcher.fill_bitmask(&mut mask).unwrap();
                    mask
                });
                assert_eq!(free, bounded, "{text}");
                let allowed = (0..free.len() * 32).filter(|t| free[t / 32] >> (t % 32) & 1 == 1);
                let token = rng.choice(allowed.collect::<Vec<_>>()).unwrap() as u32;
                matchers.iter_mut().for_each(|matcher| matcher.accept_token(token).unwrap());
            }
        }
    }
}
