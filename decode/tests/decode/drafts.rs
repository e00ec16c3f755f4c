//! Drafts save passes, and change neither an output nor its distribution.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde_json::json;
use sgc_compiler::{Format, Options};
use sgc_decode::candle::{self, Device, Tensor};
use sgc_decode::{
    Bitmask, Decoder, Generation, Input, Model, Request, SamplingParams, Stats, Verifier,
};
use sgc_runtime::Grammar;

use crate::toy::*;
use crate::transformer::{Untimed, try_load};

/// A toy that checks drafts. A logit that it was told is not needed is NaN.
struct Checking {
    toy: Toy,
    token_cost: f64,
}

impl Model for Checking {
    type Cache = Vec<u32>;

    fn new_cache(&self) -> Vec<u32> {
        Vec::new()
    }

    fn forward(&self, tokens: &[u32], history: &mut Vec<u32>) -> candle::Result<Tensor> {
        self.toy.forward(tokens, history)
    }

    fn verifier(&self) -> Option<&dyn Verifier<Vec<u32>>> {
        Some(self)
    }
}

impl Verifier<Vec<u32>> for Checking {
    fn states(&self, batch: &mut [Input<'_, Vec<u32>>]) -> candle::Result<Tensor> {
        let mut rows = Vec::new();
        for input in batch {
            let (known, draft) = input.tokens.split_at(input.tokens.len() - input.drafted);
            for tokens in std::iter::once(known).chain(draft.chunks(1)) {
                rows.push(self.forward(tokens, input.cache)?);
            }
        }
        Tensor::stack(&rows, 0)
    }

    fn logits(&self, states: &Tensor, needed: Option<&Bitmask>) -> candle::Result<Tensor> {
        let mut rows = states.to_vec2::<f32>()?;
        for (index, row) in rows.iter_mut().enumerate() {
            for (token, logit) in row.iter_mut().enumerate() {
                if needed.is_some_and(|masks| masks.row(index)[token / 32] >> (token % 32) & 1 == 0)
                {
                    *logit = f32::NAN;
                }
            }
        }
        Tensor::new(rows, &Device::Cpu)
    }

    fn rewind(&self, history: &mut Vec<u32>, tokens: usize) {
        history.truncate(history.len() - tokens);
    }

    fn vocab(&self) -> usize {
        WIDTH
    }

    fn token_cost(&self) -> f64 {
        self.token_cost
    }
}

fn person() -> Grammar {
    let properties = json!({"name": {"type": "string"}, "age": {"type": "integer"}});
    let schema = json!({"type": "object", "properties": properties, "required": ["name", "age"]});
    compile(Format::JsonSchema, &schema.to_string(), &Options::default())
}

const QUESTION: &str = "Who is Maria Lopez, aged 41?\n- name (string)\n- age (integer)\n";
const ANSWER: &str = "{\n  \"name\": \"Maria Lopez\",\n  \"age\": 41\n}";

/// A model that answers [`QUESTION`], and strays from [`ANSWER`] the more the higher `noise` is.
fn answering(noise: f32, token_cost: f64) -> (Checking, Vec<u32>) {
    let prompt = TOKENIZER.encode_chat(QUESTION).unwrap();
    let answer = TOKENIZER.encode_continuation(ANSWER).unwrap();
    let skipped = prompt.len() - PROMPT.len();
    let toy = Toy::new(move |history| {
        let mut rng = rng_of(history, 0);
        let mut logits: Vec<f32> = (0..WIDTH).map(|_| rng.f32() * noise).collect();
        let wanted = answer.get(history.len().saturating_sub(skipped));
        logits[wanted.copied().unwrap_or(end()) as usize] += 9.0;
        logits
    });
    (Checking { toy, token_cost }, prompt)
}

fn settings() -> Vec<SamplingParams> {
    let listed = [
        json!({"temperature": 0}),
        json!({"temperature": 0, "max_tokens": 26}),
        json!({"temperature": 0, "max_tokens": 9, "token_budget": false}),
        json!({"temperature": 0, "logprobs": 2, "repetition_penalty": 1.3}),
        json!({"temperature": 0, "allowed_token_ids": (0..500).collect::<Vec<_>>()}),
        json!({"n": 3, "temperature": 0.8, "top_p": 0.9, "frequency_penalty": 0.5}),
        json!({"n": 2, "top_k": 5, "min_tokens": 40, "stop": ["the"]}),
        json!({"n": 3, "temperature": 2, "max_tokens": 30, "logprobs": 0}),
        json!({"thinking_token_budget": 3, "reasoning_start": "", "reasoning_end": " in"}),
        json!({"repetition_detection": {"max_pattern_size": 8, "min_count": 2}, "top_k": 2}),
    ];
    let with_defaults = |settings| {
        let mut params: SamplingParams = serde_json::from_value(settings).unwrap();
        params.max_tokens.get_or_insert(60);
        params.seed = Some(7);
        params
    };
    listed.map(with_defaults).into()
}

/// Decodes every grammar under every setting, alone and in batches, with drafts and without.
fn compare(model: &impl Model, prompt: &[u32]) -> Stats {
    let grammars = [person(), gbnf(r#"([a-c]{1,3} " of the" " in"? " world. ")+"#)];
    let run = |fast_forward, batch_size| {
        let mut settings = settings();
        settings.iter_mut().for_each(|params| params.fast_forward = fast_forward);
        let requests = settings.iter().flat_map(|params| {
            let grammars = grammars.iter().map(Some).chain([None]);
            grammars.map(move |grammar| Request::new(prompt, grammar, params))
        });
        let (mut outputs, mut stats) = (Vec::new(), Stats::default());
        let keep = |_, result: Result<Generation, _>| {
            let generation = result.unwrap();
            stats += generation.stats;
            outputs.push(format!("{:?}", generation.completions));
            ControlFlow::Continue(())
        };
        Decoder::new(model, &TOKENIZER).generate_all(requests, batch_size, keep).unwrap();
        (outputs, stats)
    };
    let (expected, plain) = run(false, 1);
    assert_eq!(plain.drafted_tokens, 0);
    let mut total = Stats::default();
    for batch_size in [1, 5] {
        let (found, stats) = run(true, batch_size);
        for (found, expected) in found.iter().zip(&expected) {
            assert_eq!(found, expected);
        }
        total += stats;
    }
    total
}

#[test]
fn drafts_change_no_output_of_a_toy() {
    for noise in [0.0, 11.0] {
        let (model, prompt) = answering(noise, 0.02);
        let stats = compare(&model, &prompt);
        assert!(100 < stats.accepted_tokens && stats.accepted_tokens < stats.drafted_tokens);
    }
}

#[test]
fn drafts_change_no_output_of_a_transformer() {
    let model = try_load(&fixture("models/llama"), None).unwrap();
    let stats = compare(&model, &TOKENIZER.encode_chat(QUESTION).unwrap());
    assert!(0 < stats.accepted_tokens && stats.accepted_tokens < stats.drafted_tokens, "{stats:?}");
}

#[test]
fn drafts_are_as_long_as_pays() {
    let passes = |token_cost| {
        let (model, prompt) = answering(0.0, token_cost);
        let decoder = Decoder::new(&model, &TOKENIZER);
        let output = decoder.generate(&prompt, Some(&person()), &greedy(|_| {})).unwrap();
        assert_eq!(output.completions[0].text, ANSWER);
        (output.stats.passes, output.stats.output_tokens)
    };
    // Only the start of each value is left to the model.
    assert!(passes(0.02).0 <= 4, "{:?}", passes(0.02));
    let (passes, tokens) = passes(1.0);
    assert_eq!(passes, tokens);
}

/// The probability of each output that goes on from `output`, by trying them all.
fn enumerate(
    model: &impl Model,
    matcher: &mut sgc_runtime::Matcher,
    output: &mut Vec<u32>,
    probability: f64,
    all: &mut BTreeMap<Vec<u32>, f64>,
) {
    if matcher.is_finished() {
        all.insert(output.clone(), probability);
        return;
    }
    let logits = model.forward(&[&PROMPT, &output[..]].concat(), &mut model.new_cache()).unwrap();
    let logits = logits.to_vec1::<f32>().unwrap();
    let weight = |token: u32| f64::from(logits[token as usize]).exp();
    let allowed = matcher.allowed_tokens();
    let total: f64 = allowed.iter().copied().map(weight).sum();
    for token in allowed {
        matcher.accept_token(token).unwrap();
        output.push(token);
        enumerate(model, matcher, output, probability * weight(token) / total, all);
        output.pop();
        matcher.rollback(1).unwrap();
    }
}

#[test]
fn sampled_outputs_have_the_distribution_of_the_model() {
    const SAMPLES: usize = 3000;
    let model = try_load(&fixture("models/llama"), None).unwrap();
    // The forced words can be spelled in several ways, so some drafts are right and some wrong.
    let grammar = gbnf(r#"" of" [12] " in" [12]"#);
    let mut expected = BTreeMap::new();
    enumerate(&model, &mut grammar.matcher(), &mut Vec::new(), 1.0, &mut expected);

    let (mut counts, mut stats) = (BTreeMap::<_, f64>::new(), Stats::default());
    let mut params = SamplingParams::default();
    for seed in 0..SAMPLES {
        params.seed = Some(seed as i64);
        let output = Decoder::new(&model, &TOKENIZER).generate(&PROMPT, Some(&grammar), &params);
        let mut output = output.unwrap();
        stats += output.stats;
        *counts.entry(output.completions.remove(0).tokens).or_default() += 1.0;
    }
    let rejected = stats.drafted_tokens - stats.accepted_tokens;
    assert!(stats.accepted_tokens > SAMPLES / 10 && rejected > SAMPLES / 10, "{stats:?}");
    assert!(counts.keys().all(|output| expected.contains_key(output)));

    // This is Pearson's test. The outputs that are too rare for it share one cell.
    let mut cells = vec![(0.0, 0.0)];
    for (output, probability) in &expected {
        let cell = (counts.get(output).copied().unwrap_or(0.0), probability * SAMPLES as f64);
        if cell.1 < 5.0 {
            cells[0] = (cells[0].0 + cell.0, cells[0].1 + cell.1);
        } else {
            cells.push(cell);
        }
    }
    cells.retain(|&(_, mean)| mean > 0.0);
    let statistic: f64 = cells.iter().map(|(count, mean)| (count - mean).powi(2) / mean).sum();
    let freedom = (cells.len() - 1) as f64;
    assert!(freedom >= 10.0, "{freedom}");
    assert!(statistic < freedom + 4.0 * (2.0 * freedom).sqrt(), "{statistic} for {freedom}");
}

#[test]
fn a_transformer_computes_only_the_logits_near_allowed_tokens() {
    let model = try_load(&fixture("models/llama"), None).unwrap();
    let mut cache = model.new_cache();
    let states = model.states(&mut [Input::new(&PROMPT, &mut cache)]).unwrap();
    let mut masks = Bitmask::new(1, model.vocab());
    masks.row_mut(0).fill(0);
    masks.row_mut(0)[3] = 1 << 31;
    let [all, few] = [None, Some(&masks)]
        .map(|needed| model.logits(&states, needed).unwrap().to_vec2::<f32>().unwrap().remove(0));
    assert_eq!(few[127], all[127]);
    assert!(few.iter().zip(&all).filter(|(few, all)| few == all).count() <= 32);
}

#[test]
fn a_drafted_token_that_the_model_cannot_read_fails_no_request() {
    let weights =
        candle::safetensors::load(fixture("models/llama/model.safetensors"), &Device::Cpu);
    let mut weights = weights.unwrap();
    let embedding = weights["model.embed_tokens.weight"].clone();
    let [before, row, after] = [0..id("tags"), id("tags")..id("tags") + 1, id("tags") + 1..960]
        .map(|ids| embedding.narrow(0, ids.start as usize, ids.len()).unwrap());
    let with_nan = Tensor::cat(&[before, (row * f64::NAN).unwrap(), after], 0).unwrap();
    weights.insert("model.embed_tokens.weight".into(), with_nan);
    weights.insert("lm_head.weight".into(), embedding);
    let folder = tempfile::tempdir().unwrap();
    candle::safetensors::save(&weights, folder.path().join("model.safetensors")).unwrap();
    std::fs::copy(fixture("models/llama/config.json"), folder.path().join("config.json")).unwrap();

    let model = Untimed(try_load(folder.path(), None).unwrap());
    let [plain, drafted] = [false, true].map(|fast_forward| {
        let params = greedy(|p| {
            (p.logit_bias, p.fast_forward) = ([(id("tags"), -100.0)].into(), fast_forward)
        });
        let grammar = gbnf(r#""tags!" [a-c]"#);
        Decoder::new(&model, &TOKENIZER).generate(&PROMPT, Some(&grammar), &params).unwrap()
    });
    assert!(drafted.stats.drafted_tokens > 0);
    assert_eq!(drafted.completions[0].tokens, plain.completions[0].tokens);
}
