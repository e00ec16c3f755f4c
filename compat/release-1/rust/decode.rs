//! The public items of `sgc-decode` in release 1.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::ops::{AddAssign, ControlFlow, RangeInclusive};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sgc_compat::{has_type, implements};
use sgc_decode::candle::{DType, Device, Tensor};
use sgc_decode::{
    Bitmask, Chat, Completion, Decoder, Error, FinishReason, Generation, Input, KvCache, Logprobs,
    Model, RepetitionDetection, Request, SamplingParams, Stats, Transformer, candle,
    format_instruction, mask_logits, open_device,
};
use sgc_runtime::{Grammar, Matcher};
use sgc_tokenizer::{Repository, Tokenizer};

// Chat
implements!(Chat: Clone + Debug + Default);
implements!(Chat: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn() -> Chat = Chat::new;
const _: fn(Chat, bool) -> Chat = Chat::thinking;
const _: fn(&Chat, &Tokenizer) -> Result<Vec<u32>, Error> = Chat::encode;
const _: fn(&Chat, &Tokenizer) -> Result<String, Error> = Chat::render;
const _: fn(&Chat) -> String = Chat::plain;

fn chat_system(chat: Chat, content: impl Into<String>) -> Chat {
    Chat::system(chat, content)
}

fn chat_user(chat: Chat, content: impl Into<String>) -> Chat {
    Chat::user(chat, content)
}

fn chat_message(chat: Chat, role: &str, content: impl Into<String>) -> Chat {
    Chat::message(chat, role, content)
}

fn chat_format(chat: Chat, instruction: impl Into<String>) -> Chat {
    Chat::format(chat, instruction)
}

// Decoder
implements!(Decoder<'static, MinimalModel>: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn decoder_new<'a, M: Model>(model: &'a M, tokenizer: &'a Tokenizer) -> Decoder<'a, M> {
    Decoder::new(model, tokenizer)
}

fn decoder_cache_prefix<'a, M: Model>(
    decoder: &mut Decoder<'a, M>,
    prefix: &[u32],
) -> Result<(), Error> {
    Decoder::cache_prefix(decoder, prefix)
}

fn decoder_generate<'a, M: Model>(
    decoder: &Decoder<'a, M>,
    prompt: &[u32],
    grammar: Option<&Grammar>,
    params: &SamplingParams,
) -> Result<Generation, Error> {
    Decoder::generate(decoder, prompt, grammar, params)
}

fn decoder_stream<'a, M: Model>(
    decoder: &Decoder<'a, M>,
    prompt: &[u32],
    grammar: Option<&Grammar>,
    params: &SamplingParams,
    on_text: impl FnMut(usize, &str) -> ControlFlow<()>,
) -> Result<Generation, Error> {
    Decoder::stream(decoder, prompt, grammar, params, on_text)
}

fn decoder_generate_all<'a, 'r, M: Model>(
    decoder: &Decoder<'a, M>,
    requests: impl IntoIterator<Item = Request<'r>>,
    batch_size: usize,
    on_result: impl FnMut(usize, Result<Generation, Error>) -> ControlFlow<()>,
) -> Result<(), Error> {
    Decoder::generate_all(decoder, requests, batch_size, on_result)
}

// Request
implements!(Request<'static>: Clone + Copy + Debug);
implements!(Request<'static>: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn request_new<'a>(
    prompt: &'a [u32],
    grammar: Option<&'a Grammar>,
    params: &'a SamplingParams,
) -> Request<'a> {
    Request::new(prompt, grammar, params)
}

// Error
implements!(Error: Debug + std::error::Error + Display + From<sgc_runtime::Error>);
implements!(Error: From<sgc_tokenizer::Error> + From<candle::Error>);
implements!(Error: Send + Sync + Unpin);
const _: fn(sgc_runtime::Error) -> Error = Error::Grammar;
const _: fn(sgc_tokenizer::Error) -> Error = Error::Tokenizer;
const _: fn(candle::Error) -> Error = Error::Tensor;

fn error_fields(error: Error) {
    match error {
        Error::Setting { name, problem, .. } => {
            has_type::<&'static str>(name);
            has_type::<String>(problem);
        }
        Error::BudgetTooSmall { needed, max_tokens, .. } => {
            has_type::<usize>(needed);
            has_type::<usize>(max_tokens);
        }
        Error::Prompt { problem, .. } => has_type::<String>(problem),
        Error::NanLogit { token, .. } => has_type::<u32>(token),
        Error::Logits { problem, .. } => has_type::<String>(problem),
        Error::Load { model, problem, .. } => {
            has_type::<String>(model);
            has_type::<String>(problem);
        }
        Error::Device { name, problem, .. } => {
            has_type::<String>(name);
            has_type::<String>(problem);
        }
        Error::Template { problem, .. } => has_type::<String>(problem),
        _ => {}
    }
}

// format_instruction
const _: fn(&Grammar) -> Result<String, Error> = format_instruction;

// Bitmask
implements!(Bitmask: Clone + Debug);
implements!(Bitmask: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(usize, usize) -> Bitmask = Bitmask::new;
const _: fn(&mut Bitmask, usize) -> &mut [u32] = Bitmask::row_mut;
const _: fn(&Bitmask, Tensor) -> Result<Tensor, Error> = Bitmask::apply;

// mask_logits
fn call_mask_logits<'a>(
    logits: Tensor,
    matchers: impl IntoIterator<Item = Option<&'a mut Matcher>>,
) -> Result<Tensor, Error> {
    mask_logits(logits, matchers)
}

// Input
implements!(Input<'static, ()>: Debug);
implements!(Input<'static, ()>: Send + Sync + Unpin + RefUnwindSafe);

fn input_fields<'a, Cache>(input: Input<'a, Cache>) {
    has_type::<&'a [u32]>(input.tokens);
    has_type::<&'a mut Cache>(input.cache);
}

fn input_new<'a, Cache>(tokens: &'a [u32], cache: &'a mut Cache) -> Input<'a, Cache> {
    Input::new(tokens, cache)
}

// Model
struct MinimalModel;

/// Only the required methods, with a cache that has only the required trait.
impl Model for MinimalModel {
    type Cache = CloneOnly;

    fn new_cache(&self) -> CloneOnly {
        CloneOnly
    }

    fn forward(&self, _: &[u32], _: &mut CloneOnly) -> candle::Result<Tensor> {
        unimplemented!()
    }
}

#[derive(Clone)]
struct CloneOnly;

/// It is neither `Send`, `Sync` nor `'static`, and nor is its cache.
struct FullModel<'a>(&'a Cell<u32>);

/// Every method, the provided ones too.
impl<'a> Model for FullModel<'a> {
    type Cache = &'a Cell<u32>;

    fn new_cache(&self) -> Self::Cache {
        self.0
    }

    fn forward(&self, _: &[u32], _: &mut Self::Cache) -> candle::Result<Tensor> {
        unimplemented!()
    }

    fn forward_batch(&self, _: &mut [Input<'_, Self::Cache>]) -> candle::Result<Tensor> {
        unimplemented!()
    }

    fn forward_each(&self, _: &[u32], _: &mut Self::Cache) -> candle::Result<Tensor> {
        unimplemented!()
    }

    fn context_length(&self) -> Option<usize> {
        None
    }

    fn shortest_run(&self) -> usize {
        2
    }
}

fn model_as_trait_object<Cache: Clone>(model: &dyn Model<Cache = Cache>) -> Cache {
    model.new_cache()
}

fn model_cache_is_clone<M: Model>(cache: &M::Cache) -> M::Cache {
    cache.clone()
}

// Completion
implements!(Completion: Clone + Debug);
implements!(Completion: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn completion_fields(completion: Completion) {
    has_type::<String>(completion.text);
    has_type::<Vec<u32>>(completion.tokens);
    has_type::<FinishReason>(completion.finish_reason);
    has_type::<Vec<Logprobs>>(completion.logprobs);
    has_type::<Option<f64>>(completion.cumulative_logprob);
}

// FinishReason
implements!(FinishReason: Clone + Copy + Debug + PartialEq + Eq);
implements!(FinishReason: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: FinishReason = FinishReason::Stop;
const _: FinishReason = FinishReason::Budget;
const _: FinishReason = FinishReason::Repetition;
const _: FinishReason = FinishReason::Length;
const _: FinishReason = FinishReason::Abort;
const _: fn(FinishReason) -> bool = FinishReason::is_complete;
const _: fn(FinishReason) -> &'static str = FinishReason::name;

// Generation
implements!(Generation: Clone + Debug + Default);
implements!(Generation: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn generation_fields(generation: Generation) {
    has_type::<Vec<Completion>>(generation.completions);
    has_type::<Vec<Logprobs>>(generation.prompt_logprobs);
    has_type::<Stats>(generation.stats);
}

// Logprobs
implements!(Logprobs: Clone + Debug + PartialEq);
implements!(Logprobs: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn logprobs_fields(logprobs: Logprobs) {
    has_type::<u32>(logprobs.token);
    has_type::<f64>(logprobs.logprob);
    has_type::<usize>(logprobs.rank);
    has_type::<Vec<(u32, f64)>>(logprobs.top);
}

// Stats
implements!(Stats: Clone + Copy + Debug + Default + AddAssign);
implements!(Stats: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);

fn stats_fields(stats: Stats) {
    has_type::<usize>(stats.prompt_tokens);
    has_type::<usize>(stats.output_tokens);
    has_type::<usize>(stats.forced_tokens);
    has_type::<usize>(stats.passes);
    has_type::<Duration>(stats.prompt_time);
    has_type::<Duration>(stats.decode_time);
    has_type::<Duration>(stats.mask_time);
    has_type::<Duration>(stats.fast_forward_time);
}

// RepetitionDetection
implements!(RepetitionDetection: Clone + Copy + Debug + Default + PartialEq + Eq + Serialize);
implements!(RepetitionDetection: DeserializeOwned);
implements!(RepetitionDetection: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(RangeInclusive<usize>, usize) -> RepetitionDetection = RepetitionDetection::new;

fn repetition_detection_fields(detection: RepetitionDetection) {
    has_type::<usize>(detection.min_pattern_size);
    has_type::<usize>(detection.max_pattern_size);
    has_type::<usize>(detection.min_count);
}

// SamplingParams
implements!(SamplingParams: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Default);
implements!(SamplingParams: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe);
const _: fn(&SamplingParams) -> Result<(), Error> = SamplingParams::validate;

fn sampling_params_fields(params: SamplingParams) {
    has_type::<usize>(params.n);
    has_type::<f64>(params.temperature);
    has_type::<i64>(params.top_k);
    has_type::<f64>(params.top_p);
    has_type::<f64>(params.min_p);
    has_type::<Option<i64>>(params.seed);
    has_type::<Option<usize>>(params.max_tokens);
    has_type::<usize>(params.min_tokens);
    has_type::<Vec<String>>(params.stop);
    has_type::<f64>(params.presence_penalty);
    has_type::<f64>(params.frequency_penalty);
    has_type::<f64>(params.repetition_penalty);
    has_type::<BTreeMap<u32, f64>>(params.logit_bias);
    has_type::<Option<Vec<u32>>>(params.allowed_token_ids);
    has_type::<Option<i64>>(params.logprobs);
    has_type::<Option<i64>>(params.prompt_logprobs);
    has_type::<Option<i64>>(params.thinking_token_budget);
    has_type::<String>(params.reasoning_start);
    has_type::<String>(params.reasoning_end);
    has_type::<Option<RepetitionDetection>>(params.repetition_detection);
    has_type::<Option<usize>>(params.beam_width);
    has_type::<f64>(params.length_penalty);
    has_type::<bool>(params.token_budget);
    has_type::<bool>(params.fast_forward);
}

// KvCache
implements!(KvCache: Clone + Debug);
implements!(KvCache: Send + Sync + Unpin);

// Transformer
implements!(Transformer: Debug + Model<Cache = KvCache>);
implements!(Transformer: Send + Sync + Unpin);
const _: fn(&Repository, &Device, Option<DType>) -> Result<Transformer, Error> = Transformer::load;
const _: fn(&Transformer) -> DType = Transformer::dtype;

// open_device
const _: fn(&str) -> Result<Device, Error> = open_device;
