//! Masks on CUDA: uploads the packed words and launches `kernel.cu` on candle's stream.
//!
//! The launch is queued behind the forward pass, and nothing is copied back.

use candle_core::cuda_backend::cudarc::driver::{CudaSlice, LaunchConfig, PushKernelArg};
use candle_core::cuda_backend::{CudaStorageSlice, WrapErr};
use candle_core::{CudaDevice, CudaStorage, Result, bail};
use half::{bf16, f16};

use super::Bitmask;
use crate::cuda::with_workspace;

/// Each thread handles one logit. Any multiple of a warp's 32 threads would do, and 256 is usual.
const THREADS_PER_BLOCK: u32 = 256;

/// Masks the logits that begin at index `start` of the storage.
pub(super) fn apply(masks: &Bitmask, logits: &mut CudaStorage, start: usize) -> Result<()> {
    let device = &logits.device;
    match &mut logits.slice {
        CudaStorageSlice::F32(logits) => {
            launch(device, masks, logits, start, f32::NEG_INFINITY.to_bits())
        }
        CudaStorageSlice::F16(logits) => {
            launch(device, masks, logits, start, f16::NEG_INFINITY.to_bits().into())
        }
        CudaStorageSlice::BF16(logits) => {
            launch(device, masks, logits, start, bf16::NEG_INFINITY.to_bits().into())
        }
        _ => bail!("only F32, F16 and BF16 logits can be masked"),
    }
}

/// `minus_infinity` is the bit pattern of `-inf` in the logits' own format.
fn launch<T>(
    device: &CudaDevice,
    masks: &Bitmask,
    logits: &mut CudaSlice<T>,
    start: usize,
    minus_infinity: u32,
) -> Result<()> {
    with_workspace(device, |workspace, stream| {
        for rows in workspace.chunks(masks.rows, masks.vocab)? {
            stream.memcpy_htod(masks.words_of(rows.clone()), &mut workspace.masks).w()?;
            let place = start + rows.start * masks.vocab..start + rows.end * masks.vocab;
            let mut logits = logits.slice_mut(place);
            let (rows, vocab) = (rows.len() as u32, masks.vocab as u32);
            let config = LaunchConfig {
                grid_dim: (vocab.div_ceil(THREADS_PER_BLOCK), rows, 1),
                block_dim: (THREADS_PER_BLOCK, 1, 1),
                shared_mem_bytes: 0,
            };
            let kernel = if size_of::<T>() == 4 { &workspace.mask_32 } else { &workspace.mask_16 };
            let mut call = stream.launch_builder(kernel);
            call.arg(&mut logits).arg(&workspace.masks).arg(&rows).arg(&vocab).arg(&minus_infinity);
            // SAFETY: the arguments match the kernel's in order and size. It writes `rows * vocab`
            // logits at most, which is the slice's length, and reads the words just uploaded.
            unsafe { call.launch(config) }.w()?;
        }
        Ok(())
    })
}
