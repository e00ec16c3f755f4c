//! Draws tokens on the device that holds the logits, so that only the tokens are copied back.
//!
//! CUDA has a kernel for masking and all the filters. Metal makes greedy choices with plain tensor
//! operations. On a CPU there is nothing to copy, and the host's sampler does it all.

use candle_core::{D, Device, Tensor};

use super::MIN_TEMPERATURE;
use crate::mask::Bitmask;
use crate::{Result, SamplingParams};

/// How to draw from one row. Its fields are those of `Draw` in `kernel.cu`, in order.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(not(any(test, feature = "cuda")), expect(dead_code, reason = "the kernel reads them"))]
pub(crate) struct Draw {
    /// 0 asks for the best token.
    inverse_temperature: f32,
    log_min_p: f32,
    top_p: f32,
    /// 0 keeps all.
    top_k: u32,
    /// A random number, as a share of 2 to the 32nd.
    uniform: u32,
}

impl Draw {
    /// `uniform` is in [0, 1). There is no draw if a setting changes the logits of particular tokens,
    /// which is left to the host.
    pub(crate) fn new(params: &SamplingParams, uniform: f64) -> Option<Self> {
        let inverse = 1.0 / params.temperature.max(MIN_TEMPERATURE) as f32;
        (!params.adjusts_logits()).then_some(Self {
            inverse_temperature: if params.is_greedy() { 0.0 } else { inverse },
            log_min_p: params.min_p.ln() as f32,
            top_p: params.top_p as f32,
            top_k: params.top_k.clamp(0, u32::MAX.into()) as u32,
            uniform: (uniform * 2_f64.powi(32)) as u32,
        })
    }

    fn is_greedy(self) -> bool {
        self.inverse_temperature == 0.0
    }

    #[cfg(any(test, feature = "cuda"))]
    pub(super) fn to_words(self) -> [u32; 5] {
        let Self { inverse_temperature, log_min_p, top_p, top_k, uniform } = self;
        [inverse_temperature.to_bits(), log_min_p.to_bits(), top_p.to_bits(), top_k, uniform]
    }
}

/// A token for each row that has a draw which the device can make. A row with NaN among its allowed
/// logits has none. The logits are not changed.
pub(crate) fn draw_on_device(
    logits: &Tensor,
    masks: &Bitmask,
    draws: &[Option<Draw>],
) -> Result<Vec<Option<u32>>> {
    match logits.device() {
        #[cfg(feature = "cuda")]
        Device::Cuda(_) if draws.iter().any(Option::is_some) => {
            Ok(super::cuda::draw(logits, masks, draws)?)
        }
        Device::Metal(_) if draws.iter().flatten().any(|draw| draw.is_greedy()) => {
            choose_greedily(logits, masks, draws)
        }
        _ => Ok(vec![None; draws.len()]),
    }
}

/// The best token of each greedy row, found with operations that every device has.
pub(super) fn choose_greedily(
    logits: &Tensor,
    masks: &Bitmask,
    draws: &[Option<Draw>],
) -> Result<Vec<Option<u32>>> {
    let logits = masks.apply_portably(logits)?;
    let best: Vec<u32> = logits.argmax(D::Minus1)?.to_vec1()?;
    // Only NaN differs from itself.
    let has_nan: Vec<u8> = logits.ne(&logits)?.max(D::Minus1)?.to_vec1()?;

    let mut tokens = Vec::with_capacity(best.len());
    for ((token, has_nan), draw) in best.into_iter().zip(has_nan).zip(draws) {
        tokens.push((has_nan == 0 && draw.is_some_and(Draw::is_greedy)).then_some(token));
    }
    Ok(tokens)
}
