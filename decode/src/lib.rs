//! Constrained decoding on candle models.
//!
//! A [`Decoder`] runs any [`Model`] under a compiled grammar, with vLLM's sampling settings
//! ([`SamplingParams`]). [`Transformer`] is a ready model for the Llama and Qwen families. A loop
//! of your own needs only [`mask_logits`].
//!
//! ```no_run
//! use sgc_decode::candle::Device;
//! use sgc_decode::{Chat, Decoder, SamplingParams, Transformer};
//! use sgc_runtime::Artifact;
//! use sgc_tokenizer::{Repository, Tokenizer};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let files = Repository::open("models/SmolLM2-135M-Instruct")?;
//! let tokenizer = Tokenizer::from_repository(&files)?;
//! let model = Transformer::load(&files, &Device::Cpu, None)?;
//! let grammar = Artifact::open("app.sgc")?.grammar("review")?;
//!
//! let prompt = Chat::new().user("Review the film Alien.").encode(&tokenizer)?;
//! let mut params = SamplingParams::default();
//! params.max_tokens = Some(128);
//! let output = Decoder::new(&model, &tokenizer).generate(&prompt, Some(&grammar), &params)?;
//! println!("{}", output.completions[0].text);
//! # Ok(()) }
//! ```

// The decoding loop, from the outside in: `decoder` and `batch` drive requests, `active` holds one
// of them, `forced`, `step` and `beam` add tokens to its outputs, and `sequence` is one output with
// its `draft`.
mod active;
mod batch;
mod beam;
mod chat;
#[cfg(feature = "cuda")]
mod cuda;
mod decoder;
mod device;
mod draft;
mod error;
mod fast_forward;
mod forced;
mod instruction;
mod logprobs;
mod mask;
mod mask_report;
mod matchers;
mod model;
mod output;
mod params;
mod pass;
mod prompt;
mod request;
mod sampler;
mod sequence;
mod step;
mod transformer;

/// The release of candle whose types this crate takes and gives.
pub use candle_core as candle;

pub use chat::Chat;
pub use decoder::Decoder;
pub use device::{open_device, prepare_device};
pub use error::Error;
pub use instruction::format_instruction;
pub use mask::{Bitmask, mask_logits};
pub use mask_report::{MaskReport, MaskedChoice};
pub use model::{Input, Model, Verifier};
pub use output::{Completion, FinishReason, Generation, Logprobs, Stats};
pub use params::{RepetitionDetection, SamplingParams};
pub use request::Request;
pub use transformer::{KvCache, Transformer};

type Result<T, E = Error> = std::result::Result<T, E>;

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/decoding.md")]
struct Manual;
