//! The time of the first step of a request and of later ones, with a grammar and without.

use std::cell::RefCell;
use std::time::Instant;

use sgc_decode::candle::{self, Tensor};
use sgc_decode::{Decoder, Input, KvCache, Model, SamplingParams, Transformer};
use sgc_runtime::Grammar;
use sgc_tokenizer::Tokenizer;

use crate::{Result, median};

const STEPS: usize = 12;

/// A model that notes when each step begins. It checks no drafts, so every step is the same work.
struct Clocked<'a> {
    model: &'a Transformer,
    starts: RefCell<Vec<Instant>>,
}

impl Model for Clocked<'_> {
    type Cache = KvCache;

    fn new_cache(&self) -> KvCache {
        self.model.new_cache()
    }

    /// This reads the prompt. It waits for the device, so that the first step does not.
    fn forward(&self, tokens: &[u32], cache: &mut KvCache) -> candle::Result<Tensor> {
        let logits = self.model.forward(tokens, cache)?;
        logits.device().synchronize()?;
        Ok(logits)
    }

    fn forward_batch(&self, batch: &mut [Input<'_, KvCache>]) -> candle::Result<Tensor> {
        self.starts.borrow_mut().push(Instant::now());
        self.model.forward_batch(batch)
    }
}

pub fn time(
    model: &Transformer,
    tokenizer: &Tokenizer,
    prompt: &[u32],
    grammar: &Grammar,
) -> Result<()> {
    println!(
        "Milliseconds for a step, sampled with top-k and top-p. In a batch, the first step also"
    );
    println!("gives each output its own copy of the prompt's keys and values.\n");
    println!("| batch | grammar, first | grammar, later | none, first | none, later |");
    println!("|--:|--:|--:|--:|--:|");
    for batch in [1, 16, 128] {
        let mut params = SamplingParams::default();
        (params.n, params.seed, params.top_k, params.top_p) = (batch, Some(0), 50, 0.95);
        (params.min_tokens, params.max_tokens) = (STEPS + 1, Some(STEPS + 1));
        (params.token_budget, params.fast_forward) = (false, false);
        print!("| {batch} |");
        for grammar in [Some(grammar), None] {
            let clocked = Clocked { model, starts: RefCell::default() };
            Decoder::new(&clocked, tokenizer).generate(prompt, grammar, &params)?;
            let starts = clocked.starts.into_inner();
            let mut steps = starts.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64() * 1e3);
            let first = steps.next().ok_or("the request took a single step")?;
            print!(" {first:.2} | {:.2} |", median(steps.collect()));
        }
        println!();
    }
    Ok(())
}
