//! Token masks on tensors.
//!
//! A mask is packed, one bit a token, and sets the logit of each token that it forbids to `-inf`.
//! The CPU and CUDA paths read the packed words and write in place. Any other device gets the words
//! as bytes and expands them with plain tensor operations. The logits never leave their device.

mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(test)]
mod tests;

use candle_core::{DType, Device, Tensor};
use sgc_runtime::Matcher;

use crate::{Error, Result};

/// Masks `[batch, vocab]` logits with a matcher, or none, for each row. See [`Bitmask::apply`].
///
/// ```
/// # use sgc_decode::{candle::Tensor, mask_logits};
/// # use sgc_runtime::Matcher;
/// # fn step(logits: Tensor, json: &mut Matcher, sql: &mut Matcher) -> Result<(), sgc_decode::Error> {
/// let logits = mask_logits(logits, [Some(json), None, Some(sql)])?;
/// # Ok(()) }
/// ```
pub fn mask_logits<'a>(
    logits: Tensor,
    matchers: impl IntoIterator<Item = Option<&'a mut Matcher>>,
) -> Result<Tensor> {
    let matchers: Vec<_> = matchers.into_iter().collect();
    let mut masks = Bitmask::new(matchers.len(), shape(&logits)?.1);
    for (row, matcher) in matchers.into_iter().enumerate() {
        if let Some(matcher) = matcher {
            matcher.fill_bitmask(masks.row_mut(row))?;
        }
    }
    masks.apply(logits)
}

/// The packed masks of a batch. Keep one across steps, and fill it while the device is busy with
/// the forward pass.
#[derive(Clone, Debug)]
pub struct Bitmask {
    words: Vec<u32>,
    rows: usize,
    vocab: usize,
}

impl Bitmask {
    /// Masks for logits of shape `[rows, vocab]` that allow every token.
    pub fn new(rows: usize, vocab: usize) -> Self {
        Self { words: vec![u32::MAX; rows * vocab.div_ceil(32)], rows, vocab }
    }

    /// One row's words, for `Matcher::fill_bitmask`. Bit `t % 32` of word `t / 32` allows token `t`.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    pub fn row_mut(&mut self, row: usize) -> &mut [u32] {
        let width = self.width();
        &mut self.words[row * width..][..width]
    }

    /// Sets the forbidden logits to `-inf`. They are F32, F16 or BF16, on any device.
    ///
    /// Contiguous logits on the CPU or CUDA are changed in place, and so are their clones.
    pub fn apply(&self, logits: Tensor) -> Result<Tensor> {
        let (found, expected) = (shape(&logits)?, (self.rows, self.vocab));
        if found != expected {
            return Err(Error::logits(format!("have shape {found:?}, but the masks {expected:?}")));
        }
        if !matches!(logits.dtype(), DType::F32 | DType::F16 | DType::BF16) {
            return Err(Error::logits(format!("are {:?}, not F32, F16 or BF16", logits.dtype())));
        }
        if self.words.is_empty() {
            return Ok(logits);
        }
        let logits = logits.contiguous()?;
        match logits.device() {
            Device::Cpu => logits.inplace_op1(&InPlace(self))?,
            #[cfg(feature = "cuda")]
            Device::Cuda(_) => logits.inplace_op1(&InPlace(self))?,
            _ => return Ok(self.apply_portably(&logits)?),
        }
        Ok(logits)
    }

    /// Looks each byte of the masks up in a table of its eight bits, and selects by those.
    fn apply_portably(&self, logits: &Tensor) -> candle_core::Result<Tensor> {
        let device = logits.device();
        let bits = (0..=u8::MAX).flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1));
        let bits = Tensor::from_iter(bits, device)?.reshape((256, 8))?;
        let bytes = Tensor::from_iter(self.words.iter().flat_map(|w| w.to_le_bytes()), device)?;
        // candle takes the highest value of an index's type for padding, so 255 cannot be a U8.
        let allowed = bits.index_select(&bytes.to_dtype(DType::U32)?, 0)?;
        let allowed = allowed.reshape((self.rows, ()))?.narrow(1, 0, self.vocab)?;
        let never = Tensor::new(f32::NEG_INFINITY, device)?.to_dtype(logits.dtype())?;
        allowed.where_cond(logits, &never.broadcast_as(logits.shape())?)
    }

    fn width(&self) -> usize {
        self.vocab.div_ceil(32)
    }
}

/// The masks as an operation on contiguous logits of their own shape.
struct InPlace<'a>(&'a Bitmask);

impl candle_core::InplaceOp1 for InPlace<'_> {
    fn name(&self) -> &'static str {
        "sgc-mask"
    }

    fn cpu_fwd(
        &self,
        logits: &mut candle_core::CpuStorage,
        layout: &candle_core::Layout,
    ) -> candle_core::Result<()> {
        cpu::apply(self.0, logits, layout.start_offset())
    }

    #[cfg(feature = "cuda")]
    fn cuda_fwd(
        &self,
        logits: &mut candle_core::CudaStorage,
        layout: &candle_core::Layout,
    ) -> candle_core::Result<()> {
        cuda::apply(self.0, logits, layout.start_offset())
    }
}

pub(crate) fn shape(logits: &Tensor) -> Result<(usize, usize)> {
    let wrong = |_| Error::logits(format!("have shape {:?}, not [batch, vocab]", logits.dims()));
    logits.dims2().map_err(wrong)
}

pub(crate) fn allows(mask: &[u32], token: u32) -> bool {
    mask.get(token as usize / 32).is_some_and(|word| word >> (token % 32) & 1 == 1)
}

/// The tokens of one mask, in order.
pub(crate) fn allowed_tokens(mask: &[u32]) -> impl Iterator<Item = u32> {
    mask.iter().enumerate().filter(|(_, word)| **word != 0).flat_map(|(index, &word)| {
        let rest = |word: &u32| Some(word & (word - 1)).filter(|&rest| rest != 0);
        std::iter::successors(Some(word), rest)
            .map(move |word| index as u32 * 32 + word.trailing_zeros())
    })
}

/// The mask of these tokens, long enough for the highest.
pub(crate) fn mask_of(tokens: &[u32]) -> Vec<u32> {
    let mut mask = vec![0; tokens.iter().max().map_or(0, |&max| max as usize / 32 + 1)];
    for token in tokens {
        mask[*token as usize / 32] |= 1 << (token % 32);
    }
    mask
}
