//! Token masks on tensors.
//!
//! A mask is packed, one bit a token, and sets the logit of each token that it forbids to `-inf`.
//! The CPU and CUDA paths read the packed words and write in place. Any other device gets the words
//! as bytes and expands them with plain tensor operations. The logits never leave their device.

mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
mod packed;
#[cfg(test)]
mod tests;

use std::ops::Range;

use candle_core::{DType, Device, Tensor};
use sgc_runtime::Matcher;

use self::packed::TOKENS_PER_WORD;
pub(crate) use sgc_runtime::internal::bitset::tokens as allowed_tokens;

pub(crate) use self::packed::{allows, forbid, intersect, mask_of, overlaps};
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
    let (_, vocab) = logits_shape(&logits)?;
    let mut masks = Bitmask::new(matchers.len(), vocab);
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
    /// The rows' masks, one after another. Each starts on a new word.
    words: Vec<u32>,
    rows: usize,
    /// The number of logits in a row.
    vocab: usize,
}

impl Bitmask {
    /// Masks for logits of shape `[rows, vocab]` that allow every token.
    pub fn new(rows: usize, vocab: usize) -> Self {
        let words = vec![u32::MAX; rows * vocab.div_ceil(TOKENS_PER_WORD)];
        Self { words, rows, vocab }
    }

    /// The number of rows, and of logits in a row.
    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.rows, self.vocab)
    }

    /// Makes room for masks of this shape.
    pub(crate) fn reserve(&mut self, rows: usize, vocab: usize) {
        let words = rows * vocab.div_ceil(TOKENS_PER_WORD);
        self.words.reserve(words.saturating_sub(self.words.len()));
    }

    /// Changes the shape. Every row then has to be filled.
    pub(crate) fn reshape(&mut self, rows: usize, vocab: usize) {
        (self.rows, self.vocab) = (rows, vocab);
        self.words.resize(rows * self.words_per_row(), 0);
    }

    /// One row's words. Bit `t % 32` of word `t / 32` allows token `t`.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    pub fn row(&self, row: usize) -> &[u32] {
        self.words_of(row..row + 1)
    }

    pub(crate) fn words_of(&self, rows: Range<usize>) -> &[u32] {
        &self.words[rows.start * self.words_per_row()..rows.end * self.words_per_row()]
    }

    /// One row's words, for `Matcher::fill_bitmask`. Bit `t % 32` of word `t / 32` allows token `t`.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    pub fn row_mut(&mut self, row: usize) -> &mut [u32] {
        let width = self.words_per_row();
        &mut self.words[row * width..][..width]
    }

    /// Sets the forbidden logits to `-inf`. They are F32, F16 or BF16, on any device.
    ///
    /// Contiguous logits on the CPU or CUDA are changed in place, and so are their clones.
    pub fn apply(&self, logits: Tensor) -> Result<Tensor> {
        self.check_fit(&logits)?;
        if self.words.is_empty() {
            return Ok(logits);
        }
        let logits = logits.contiguous()?;
        match logits.device() {
            Device::Cpu => logits.inplace_op1(&MaskInPlace(self))?,
            #[cfg(feature = "cuda")]
            Device::Cuda(_) => logits.inplace_op1(&MaskInPlace(self))?,
            _ => return Ok(self.apply_portably(&logits)?),
        }
        Ok(logits)
    }

    /// Checks that the logits have the shape of the masks, and a type that can be masked.
    pub(crate) fn check_fit(&self, logits: &Tensor) -> Result<()> {
        let found = logits_shape(logits)?;
        let expected = (self.rows, self.vocab);
        if found != expected {
            return Err(Error::logits(format!("have shape {found:?}, but the masks {expected:?}")));
        }
        if !matches!(logits.dtype(), DType::F32 | DType::F16 | DType::BF16) {
            return Err(Error::logits(format!("are {:?}, not F32, F16 or BF16", logits.dtype())));
        }
        Ok(())
    }

    /// Masks with plain tensor operations, which every device has. Each byte of the masks is looked
    /// up in a table of its eight bits, and those bits select between the logits and `-inf`.
    pub(crate) fn apply_portably(&self, logits: &Tensor) -> candle_core::Result<Tensor> {
        let device = logits.device();
        let bytes = self.words.iter().flat_map(|word| word.to_le_bytes());
        // candle takes the highest value of an index's type for padding, so 255 cannot be a U8.
        let bytes = Tensor::from_iter(bytes, device)?.to_dtype(DType::U32)?;
        let bits = bits_of_each_byte(device)?.index_select(&bytes, 0)?;
        let allowed = bits.reshape((self.rows, ()))?.narrow(1, 0, self.vocab)?;

        let minus_infinity = Tensor::new(f32::NEG_INFINITY, device)?.to_dtype(logits.dtype())?;
        allowed.where_cond(logits, &minus_infinity.broadcast_as(logits.shape())?)
    }

    fn words_per_row(&self) -> usize {
        self.vocab.div_ceil(TOKENS_PER_WORD)
    }
}

/// A table of shape `[256, 8]`, whose row for a byte holds that byte's bits, lowest first.
fn bits_of_each_byte(device: &Device) -> candle_core::Result<Tensor> {
    let bits = (0..=u8::MAX).flat_map(|byte| (0..8).map(move |bit| (byte >> bit) & 1));
    Tensor::from_iter(bits, device)?.reshape((256, 8))
}

/// The masks as a candle operation. The logits must be contiguous, and of the masks' shape.
struct MaskInPlace<'a>(&'a Bitmask);

impl candle_core::InplaceOp1 for MaskInPlace<'_> {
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

/// The number of rows and of tokens in a batch of logits.
pub(crate) fn logits_shape(logits: &Tensor) -> Result<(usize, usize)> {
    match *logits.dims() {
        [rows, vocab] => Ok((rows, vocab)),
        ref other => Err(Error::logits(format!("have shape {other:?}, not [batch, vocab]"))),
    }
}
