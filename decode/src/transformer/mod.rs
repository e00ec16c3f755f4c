//! One transformer for the Llama family, Mistral, Qwen 2 and Qwen 3.
//!
//! They differ only in which tensors they have: Qwen 2 adds biases, and Qwen 3 normalises each
//! head's queries and keys. A batch is its rows' tokens laid end to end, with no padding. Every
//! matrix is applied once to them all, and attention runs row by row on each row's own cache.
//!
//! Two networks compute that: [`cpu`] in code of our own, and [`tensors`] on any other device.

mod cache;
mod config;
mod cpu;
mod load;
mod matrix;
mod parameters;
mod rope;
mod row;
mod settings;
mod tensors;
#[cfg(test)]
mod tests;
mod weights;
mod window;

use std::fmt;

use candle_core::utils::with_threadpool;
use candle_core::{DType, Device, Result, Tensor, bail};

pub use self::cache::KvCache;
use self::cache::rows_of;
use self::config::Config;
use self::parameters::Parameters;
use self::weights::{Placement, Weights};
use crate::{Bitmask, Input, Model, Verifier, prepare_device};

/// What one more token adds to the time of a pass over one on a GPU. It is an estimate, not a
/// measurement: such a pass waits for memory and for launches, and neither grows with the tokens.
const GPU_TOKEN_COST: f64 = 0.03;

/// A model of the Llama family, Mistral, Qwen 2 or Qwen 3.
pub struct Transformer {
    config: Config,
    network: Network,
    /// The number of tokens that have an embedding.
    input_vocab: usize,
    /// The number of logits in a row.
    output_vocab: usize,
    device: Device,
    dtype: DType,
}

enum Network {
    Cpu(cpu::Network),
    Tensors(tensors::Network),
}

impl Transformer {
    fn new(config: Config, weights: Weights, placement: Placement) -> crate::Result<Self> {
        let Placement { device, dtype, is_own_code } = placement;
        let parameters = Parameters::take(&config, weights)?;
        let input_vocab = parameters.embedding.outputs();
        let output_vocab = parameters.output().outputs();
        let network = if is_own_code {
            Network::Cpu(with_threadpool(|| cpu::Network::new(parameters))?)
        } else {
            Network::Tensors(tensors::Network(parameters))
        };
        let model = Self { config, network, input_vocab, output_vocab, device, dtype };
        if !is_own_code {
            model.load_kernels()?;
        }
        Ok(model)
    }

    /// Makes a GPU load its kernels now. candle and cuBLAS load each one when it is first used, and
    /// choose it by the shape of the work, so this runs a prompt, a draft, a step and a batch.
    fn load_kernels(&self) -> crate::Result<()> {
        prepare_device(&self.device)?;
        let mut cache = self.new_cache();
        for length in [64, 16, 8, 4, 2, 1] {
            self.forward_each(&vec![0; length], &mut cache)?.to_dtype(DType::F32)?;
        }
        let mut forks = [cache.clone(), cache];
        self.forward_batch(&mut forks.each_mut().map(|fork| Input::new(&[0], fork)))?;
        Ok(self.device.synchronize()?)
    }

    /// The type of the logits, and the precision of the weights that are not quantized. On a GPU it
    /// is also the type of the activations, which a CPU keeps in F32.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    fn check_batch(&self, batch: &[Input<'_, KvCache>]) -> Result<()> {
        if batch.is_empty() || batch.iter().any(|row| row.tokens.len() <= row.drafted) {
            bail!("a forward pass needs at least one token in each row");
        }
        let vocab = self.input_vocab;
        let mut tokens = batch.iter().flat_map(|row| row.tokens);
        if let Some(token) = tokens.find(|&&token| token as usize >= vocab) {
            bail!("the model has {vocab} tokens, so none with id {token}: is this its tokenizer?");
        }
        Ok(())
    }
}

impl fmt::Debug for Transformer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transformer")
            .field("layers", &self.config.layers)
            .field("dtype", &self.dtype)
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}

impl Model for Transformer {
    type Cache = KvCache;

    fn new_cache(&self) -> KvCache {
        let mut cache = KvCache::new(&self.config);
        match self.network {
            Network::Cpu(_) => *cache.on_cpu() = cpu::Network::new_memory(&self.config),
            Network::Tensors(_) => cache.on_tensors().resize(self.config.layers, <_>::default()),
        }
        cache
    }

    fn forward(&self, tokens: &[u32], cache: &mut KvCache) -> Result<Tensor> {
        self.forward_batch(&mut [Input::new(tokens, cache)])?.squeeze(0)
    }

    fn forward_batch(&self, batch: &mut [Input<'_, KvCache>]) -> Result<Tensor> {
        self.logits(&self.states(batch)?, None)
    }

    fn forward_each(&self, tokens: &[u32], cache: &mut KvCache) -> Result<Tensor> {
        let drafted = tokens.len().saturating_sub(1);
        self.logits(&self.states(&mut [Input { tokens, cache, drafted }])?, None)
    }

    fn context_length(&self) -> Option<usize> {
        Some(self.config.context_length)
    }

    fn verifier(&self) -> Option<&dyn Verifier<KvCache>> {
        Some(self)
    }
}

impl Verifier<KvCache> for Transformer {
    fn states(&self, batch: &mut [Input<'_, KvCache>]) -> Result<Tensor> {
        self.check_batch(batch)?;
        let (config, wanted) = (&self.config, wanted_tokens(batch));
        let states = match &self.network {
            Network::Cpu(network) => {
                let mut rows = rows_of(batch, KvCache::on_cpu, config)?;
                with_threadpool(|| network.states(&mut rows, &wanted, config))?
            }
            Network::Tensors(network) => network.states(
                &mut rows_of(batch, KvCache::on_tensors, config)?,
                &wanted,
                config,
            )?,
        };
        for row in batch {
            row.cache.len += row.tokens.len();
        }
        Ok(states)
    }

    fn logits(&self, states: &Tensor, needed: Option<&Bitmask>) -> Result<Tensor> {
        let (rows, hidden) = states.dims2()?;
        let masks_fit = needed.is_none_or(|masks| masks.shape() == (rows, self.output_vocab));
        if rows == 0 || hidden != self.config.hidden_size || !masks_fit {
            bail!("the states or the masks are not of this model's shape");
        }
        match &self.network {
            Network::Cpu(network) => {
                with_threadpool(|| network.logits(states, needed))?.to_dtype(self.dtype)
            }
            Network::Tensors(network) => network.logits(states),
        }
    }

    fn rewind(&self, cache: &mut KvCache, tokens: usize) {
        cache.len = cache.len.saturating_sub(tokens);
    }

    fn vocab(&self) -> usize {
        self.output_vocab
    }

    fn token_cost(&self) -> f64 {
        match &self.network {
            Network::Cpu(network) => network.token_cost(),
            Network::Tensors(_) => GPU_TOKEN_COST,
        }
    }

    fn is_exact(&self) -> bool {
        matches!(&self.network, Network::Cpu(network) if network.is_dense())
    }
}

/// Where the tokens are whose logits a pass gives, when the rows are laid end to end.
fn wanted_tokens(batch: &[Input<'_, KvCache>]) -> Vec<u32> {
    let mut indices = Vec::with_capacity(batch.len());
    let mut end = 0;
    for row in batch {
        end += row.tokens.len() as u32;
        indices.extend(end - 1 - row.drafted as u32..end);
    }
    indices
}
