//! Each setting, through the whole loop. The sampler's arithmetic has tests of its own.

use std::ops::ControlFlow;

use serde_json::{Value, json};
use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_decode::candle::{DType, Device, Tensor};
use sgc_decode::{Completion, Decoder, RepetitionDetection, Request, SamplingParams, mask_logits};

use crate::toy::*;

#[track_caller]
fn check(completion: Completion, text: &str, reason: &str) {
    assert_eq!((completion.text.as_str(), completion.finish_reason.name()), (text, reason));
}

/// Likes `a`, then `b`, then `c`.
fn abc() -> Toy {
    Toy::fixed(&[(id("a"), 3.0), (id("b"), 2.0), (id("c"), 0.5)])
}

#[test]
fn bias_and_penalties_change_the_choice() {
    let four = |change: fn(&mut SamplingParams)| abc().complete("[a-c]{4}", change).text;
    assert_eq!(four(|_| {}), "aaaa");
    assert_eq!(four(|p| p.logit_bias = [(id("c"), 2.6)].into()), "cccc");
    assert_eq!(four(|p| p.presence_penalty = 1.5), "abaa");
    assert_eq!(four(|p| p.frequency_penalty = 1.5), "abab");
    assert_eq!(four(|p| p.repetition_penalty = 10.0), "abca");
    check(abc().complete("[a]", |p| p.logit_bias = [(id("a"), -1e9)].into()), "a", "stop");
}

#[test]
fn a_seed_repeats_and_each_of_n_outputs_has_its_own() {
    let texts = |n, seed| {
        let params = greedy(|p| (p.temperature, p.top_k, p.n, p.seed) = (2.0, 2, n, seed));
        let output = abc().run(Some(&gbnf("[a-c]{80}")), &params).unwrap();
        output.completions.into_iter().map(|each| each.text).collect::<Vec<_>>()
    };
    let three = texts(3, Some(7));
    assert_eq!(three, [7, 8, 9].map(|seed| texts(1, Some(seed)).remove(0)));
    assert!(three[0] != three[1] && three.iter().all(|t| t.contains('b') && !t.contains('c')));
    assert_ne!(texts(1, Some(-1)), texts(1, Some(-1)));
}

#[test]
fn max_tokens_steers_or_cuts() {
    let root = r#""(" [a-c]* ")""#;
    check(abc().complete(root, |p| p.max_tokens = Some(5)), "(aa)", "budget");
    let cut = abc().complete(root, |p| (p.max_tokens, p.token_budget) = (Some(5), false));
    assert!(!cut.finish_reason.is_complete());
    check(cut, "(aaaa", "length");
    // A budget that is just enough overrules nothing.
    check(Toy::spelling("(ab)").complete(root, |p| p.max_tokens = Some(5)), "(ab)", "stop");
    let free = abc().run(None, &greedy(|p| p.max_tokens = Some(2))).unwrap();
    check(free.completions[0].clone(), "aa", "length");
}

#[test]
fn a_completion_says_where_the_budget_changed_a_number() {
    let schema = r#"{"properties": {"amount": {"minimum": 1, "type": "integer"}}}"#;
    let grammar = compile(Format::JsonSchema, schema, &Options::default());
    let meant = r#"{"amount":20000}"#;
    for beam_width in [None, Some(1)] {
        let run = |max_tokens| {
            let params = greedy(|p| (p.max_tokens, p.beam_width) = (Some(max_tokens), beam_width));
            Toy::spelling(meant).run(Some(&grammar), &params).unwrap().completions.remove(0)
        };
        let whole = run(meant.len() + 1);
        assert_eq!((&*whole.text, whole.overruled_at), (meant, None));
        let short = run(meant.len() - 1);
        assert_eq!((&*short.text, short.overruled_at), (r#"{"amount":200}"#, Some(13)));
        assert_eq!(short.overruled_field.as_deref(), Some("$.amount"));
    }
}

#[test]
fn the_context_limits_the_output() {
    let with_context = |context| Toy { context: Some(context), ..abc() };
    check(with_context(6).complete("[a]*", |_| {}), "aaa", "budget");
    let error = with_context(3).run(Some(&gbnf("[a]")), &greedy(|_| {})).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the prompt has 2 tokens and the shortest output 2, but the model's context holds 3"
    );
}

#[test]
fn a_cached_prefix_is_read_once_even_if_it_is_the_whole_prompt() {
    let toy = abc();
    let mut decoder = Decoder::new(&toy, &TOKENIZER);
    decoder.cache_prefix(&[5, 6, 7]).unwrap();
    for prompt in [&[5, 6, 7][..], &[5, 6, 7, 8]] {
        decoder.generate(prompt, None, &greedy(|p| p.max_tokens = Some(1))).unwrap();
    }
    assert_eq!(*toy.passes.borrow(), [&[5, 6][..], &[7], &[7], &[8]]);
}

#[test]
fn a_prefix_that_no_request_could_have_never_reaches_the_model() {
    let toy = Toy { context: Some(4), ..abc() };
    let mut decoder = Decoder::new(&toy, &TOKENIZER);
    decoder.cache_prefix(&[5; 4]).unwrap();
    let error = decoder.cache_prefix(&[5000, 5]).unwrap_err();
    assert!(error.to_string().starts_with("the prompt holds the id 5000"), "{error}");
    assert!(toy.passes.borrow().is_empty());
}

#[test]
fn logits_that_lack_every_allowed_token_are_an_error() {
    let narrow = Toy::new(|_| vec![0.0; 5]);
    for beam_width in [None, Some(2)] {
        let params = greedy(|p| (p.beam_width, p.allowed_token_ids) = (beam_width, Some(vec![9])));
        let error = narrow.run(None, &params).unwrap_err();
        assert!(error.to_string().starts_with("the logits cover none"), "{error}");
    }
}

#[test]
fn min_tokens_holds_back_the_end_while_the_grammar_can_go_on() {
    let eager = Toy::fixed(&[(end(), 1.0), (id("a"), 0.0)]);
    check(eager.complete("[a]*", |_| {}), "", "stop");
    check(eager.complete("[a]*", |p| p.min_tokens = 3), "aaa", "stop");
    check(eager.complete("[a]?", |p| (p.min_tokens, p.fast_forward) = (3, false)), "a", "stop");
    check(eager.complete("[a]*", |p| (p.min_tokens, p.max_tokens) = (3, Some(3))), "aa", "budget");
}

#[test]
fn a_stop_string_ends_only_a_complete_text() {
    let stop_at = |root, text, min_tokens| {
        let stops = vec![";;".into(), "!".into()];
        Toy::spelling(text).complete(root, |p| (p.stop, p.min_tokens) = (stops, min_tokens))
    };
    check(stop_at(".*", "a;b;;c", 0), "a;b", "stop");
    check(stop_at(".*", "a;b;", 0), "a;b;", "stop");
    check(stop_at(".*", "a!b!c", 2), "a!b", "stop");
    check(stop_at(r#""(" [^)]* ")" .*"#, "(a;;b!);;c", 0), "(a;;b!)", "stop");
    let inside = Toy::reciting(vec![id("a"), id(" the")]);
    check(inside.complete(".*", |p| p.stop = vec!["h".into()]), "a t", "stop");
}

#[test]
fn allowed_token_ids_yield_where_the_grammar_needs_another() {
    let only =
        |ids: Vec<u32>| abc().complete("[a-c] [a-b] [a-c]", |p| p.allowed_token_ids = Some(ids));
    check(only(vec![id("b"), id("c")]), "bbb", "stop");
    check(only(vec![id("c")]), "cac", "stop");
}

#[test]
fn logprobs_are_the_models_own() {
    let [a, b, c] = ["a", "b", "c"].map(id);
    let toy = Toy::fixed(&[(a, 0.5_f32.ln()), (b, 0.3_f32.ln()), (c, 0.2_f32.ln())]);
    let params = greedy(|p| (p.logprobs, p.prompt_logprobs) = (Some(2), Some(-1)));
    let decoder = Decoder::new(&toy, &TOKENIZER);
    let output = decoder.generate(&[a, c, b], Some(&gbnf("[bc]")), &params).unwrap();
    let percent = |logprob: f64| (logprob.exp() * 100.0).round();

    let first = &output.completions[0].logprobs[0];
    assert_eq!((first.token, percent(first.logprob), first.rank), (b, 30.0, 2));
    let top: Vec<_> = first.top.iter().map(|&(token, logprob)| (token, percent(logprob))).collect();
    assert_eq!(top, [(a, 50.0), (b, 30.0)]);
    let total = output.completions[0].cumulative_logprob.unwrap();
    assert!((total - (0.3_f64.ln() - 100.0)).abs() < 1e-4, "the end token counts: {total}");

    let prompt = output.prompt_logprobs.iter().map(|e| (e.token, percent(e.logprob), e.top.len()));
    assert_eq!(prompt.collect::<Vec<_>>(), [(c, 20.0, WIDTH), (b, 30.0, WIDTH)]);
}

#[test]
fn a_thought_is_closed_at_its_budget() {
    let grammar = gbnf("<think>? [a-c]* </think> [bc]");
    let think = |toy: &Toy, prompt: &[u32], start: &str| {
        let params =
            greedy(|p| (p.thinking_token_budget, p.reasoning_start) = (Some(3), start.into()));
        let output = Decoder::new(toy, &TOKENIZER).generate(prompt, Some(&grammar), &params);
        output.unwrap().completions.remove(0)
    };
    check(think(&abc(), &PROMPT, ""), "aaa</think>b", "stop");
    check(think(&abc(), &[id("a"), id("<think>")], "<think>"), "aaa</think>b", "stop");
    let [a, c, open, close] = ["a", "c", "<think>", "</think>"].map(id);
    let opens = Toy::reciting(vec![open, a, a, a, a, c]);
    check(think(&opens, &PROMPT, "<think>"), "<think>aaa</think>c", "stop");
    check(think(&Toy::reciting(vec![a, close, c]), &PROMPT, ""), "a</think>c", "stop");
    // Outside a thought the tag is never forced, though the grammar would take it.
    let plain = Toy::spelling("abcabc").complete(".*", |p| p.thinking_token_budget = Some(1));
    check(plain, "abcabc", "stop");
}

#[test]
fn a_loop_is_closed_validly() {
    let looping = Toy::spelling("(xababababababab)");
    let detect = |sizes, count| {
        let rule = Some(RepetitionDetection::new(sizes, count));
        looping.complete(r#""(" [a-z]* ")""#, |p| p.repetition_detection = rule)
    };
    check(detect(1..=4, 3), "(xababab)", "repetition");
    check(detect(3..=4, 2), "(xabababab)", "repetition");
    check(detect(1..=1, 2), "(xababababababab)", "stop");
    let params = greedy(|p| p.repetition_detection = Some(RepetitionDetection::new(0..=1, 4)));
    check(abc().run(None, &params).unwrap().completions.remove(0), "aaaa", "repetition");
}

#[test]
fn nan_is_an_error_and_minus_infinity_is_not() {
    let damaged = Toy::fixed(&[(id("a"), 1.0), (id("b"), f32::NAN)]);
    let hopeless = Toy::new(|_| vec![f32::NEG_INFINITY; WIDTH]);
    let ways: [fn(&mut SamplingParams); 3] =
        [|_| {}, |p| p.temperature = 1.0, |p| p.beam_width = Some(2)];
    for way in ways {
        let error = damaged.run(Some(&gbnf("[ab]")), &greedy(way)).unwrap_err().to_string();
        assert!(error.contains(&format!("NaN logit for token {}", id("b"))), "{error}");
        assert!(["x", "y"].contains(&hopeless.complete("[xy]", way).text.as_str()));
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let error = |settings: &Value| {
        let params: SamplingParams = serde_json::from_value(settings.clone()).unwrap();
        Decoder::new(&abc(), &TOKENIZER).generate(&PROMPT, None, &params).unwrap_err().to_string()
    };
    for (settings, expected) in [
        (json!({"n": 0}), "n must be in [1, 16384], got 0"),
        (json!({"n": 2, "temperature": 0}), "n must be 1 at temperature 0"),
        (json!({"temperature": -0.1}), "temperature must be in [0, 2], got -0.1"),
        (json!({"top_k": -2}), "top_k must"),
        (json!({"top_p": 0}), "top_p must"),
        (json!({"min_p": 1.1}), "min_p must"),
        (json!({"max_tokens": 0}), "max_tokens must"),
        (json!({"max_tokens": 3, "min_tokens": 4}), "min_tokens must be at most max_tokens (3)"),
        (json!({"stop": ""}), "stop cannot"),
        (json!({"presence_penalty": 2.1}), "presence_penalty must"),
        (json!({"frequency_penalty": -2.1}), "frequency_penalty must"),
        (json!({"repetition_penalty": 0}), "repetition_penalty must"),
        (json!({"logit_bias": {"5000": 1}}), "logit_bias holds the id 5000"),
        (json!({"allowed_token_ids": []}), "allowed_token_ids cannot"),
        (json!({"allowed_token_ids": [4_000_000_000_u32]}), "allowed_token_ids holds"),
        (json!({"logprobs": -2}), "logprobs must"),
        (json!({"prompt_logprobs": -2}), "prompt_logprobs must"),
        (json!({"thinking_token_budget": -2}), "thinking_token_budget must"),
        (json!({"repetition_detection": {"max_pattern_size": 3}}), "min_count must"),
        (json!({"repetition_detection": {"min_pattern_size": 3}}), "min_pattern_size must"),
        (json!({"beam_width": 0}), "beam_width must"),
        (json!({"beam_width": 2, "n": 3}), "n must be at most beam_width (2)"),
        (json!({"beam_width": 2, "top_k": 3}), "top_k cannot be used with beam search"),
    ] {
        assert!(error(&settings).starts_with(expected), "{settings}: {}", error(&settings));
    }
    assert!(greedy(|p| p.temperature = f64::NAN).validate().is_err());
}

#[test]
fn another_tokenizers_grammar_is_refused() {
    let source = Source::new("test", Format::Gbnf, "root ::= [a]");
    let grammar = Compiler::without_tokenizer().compile(&source, &Options::default()).unwrap();
    let error = abc().run(Some(grammar.grammar()), &greedy(|_| {})).unwrap_err();
    assert!(error.to_string().starts_with("wrong tokenizer"), "{error}");
}

#[test]
fn the_stream_gives_whole_characters_and_can_be_stopped() {
    let vocabulary = TOKENIZER.vocabulary();
    let byte = |byte| (0..).find(|&id| vocabulary.token_bytes(id) == Some(&[byte])).unwrap();
    let toy = Toy::reciting("a😀bc".bytes().map(byte).collect());
    let mut pieces = Vec::new();
    let output =
        Decoder::new(&toy, &TOKENIZER).stream(&PROMPT, None, &greedy(|_| {}), |_, text| {
            pieces.push(text.to_owned());
            if text == "b" { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    assert_eq!(pieces, ["a", "😀", "b"]);
    check(output.unwrap().completions.remove(0), "a😀b", "abort");
}

#[test]
fn one_call_masks_each_row_with_its_own_grammar() {
    let (mut first, mut last) = (gbnf("[a]").matcher(), gbnf("[bc]").matcher());
    let logits = Tensor::zeros((3, WIDTH), DType::BF16, &Device::Cpu).unwrap();
    let masked = mask_logits(logits, [Some(&mut first), None, Some(&mut last)]).unwrap();
    let rows = masked.to_dtype(DType::F32).unwrap().to_vec2::<f32>().unwrap();
    let kept = |row: &Vec<f32>| (0..WIDTH as u32).filter(|&t| row[t as usize] == 0.0).collect();
    let kept: Vec<Vec<u32>> = rows.iter().map(kept).collect();
    assert_eq!(kept, [vec![id("a")], (0..WIDTH as u32).collect(), vec![id("b"), id("c")]]);
}

#[test]
fn requests_in_a_batch_give_what_they_give_alone() {
    let toy = Toy::new(|output| {
        let mut rng = rng_of(output, 0);
        let poisoned = output.first() == Some(&id("!"));
        (0..WIDTH).map(|_| if poisoned { f32::NAN } else { rng.f32() }).collect()
    });
    let grammars = ["([a-z] [0-9]){4}", "[!] [ab]", "[0-9]{1,3}", "[x]"].map(gbnf);
    let settings = [
        greedy(|p| p.max_tokens = Some(12)),
        greedy(|p| (p.temperature, p.n, p.seed, p.max_tokens) = (1.0, 3, Some(1), Some(5))),
        greedy(|p| (p.beam_width, p.max_tokens) = (Some(2), Some(12))),
        greedy(|p| (p.logprobs, p.presence_penalty, p.max_tokens) = (Some(1), 2.0, Some(12))),
    ];
    let grammars = grammars.iter().map(Some).chain([None]);
    let cases: Vec<_> = grammars.flat_map(|g| settings.iter().map(move |p| (g, p))).collect();
    let shown = |result: Result<sgc_decode::Generation, _>| {
        format!("{:?}", result.map(|output| output.completions))
    };
    let alone: Vec<_> = cases.iter().map(|&(g, p)| shown(toy.run(g, p))).enumerate().collect();
    for error in ["NanLogit", "BudgetTooSmall"] {
        assert!(alone.iter().any(|(_, result)| result.contains(error)));
    }
    for batch_size in [1, 4, 100] {
        let mut together = Vec::new();
        let requests =
            cases.iter().map(|&(grammar, params)| Request::new(&PROMPT, grammar, params));
        let done =
            Decoder::new(&toy, &TOKENIZER).generate_all(requests, batch_size, |i, result| {
                together.push((i, shown(result)));
                ControlFlow::Continue(())
            });
        done.unwrap();
        assert_eq!(together, alone);
    }
}
