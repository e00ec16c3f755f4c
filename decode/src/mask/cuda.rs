//! Masks on CUDA: uploads the packed words and launches `kernel.cu` on candle's stream.
//!
//! NVRTC compiles the kernel once a process, on first use. The launch is queued behind the forward
//! pass, and nothing is copied back.

use std::sync::LazyLock;

use candle_core::cuda_backend::cudarc::driver::{CudaSlice, LaunchConfig, PushKernelArg};
use candle_core::cuda_backend::cudarc::nvrtc::compile_ptx;
use candle_core::cuda_backend::{CudaStorageSlice, WrapErr};
use candle_core::{CudaDevice, CudaStorage, Error, Result, bail};
use half::{bf16, f16};

use super::Bitmask;

/// Each thread handles one logit. Any multiple of a warp's 32 threads would do, and 256 is usual.
const THREADS_PER_BLOCK: u32 = 256;
/// CUDA's limit on a grid's second dimension.
const MAX_GRID_ROWS: u32 = 65_535;

/// The compiled kernel, or why it did not compile.
static PTX: LazyLock<std::result::Result<String, String>> = LazyLock::new(|| {
    let ptx = compile_ptx(include_str!("kernel.cu"));
    ptx.map(|ptx| ptx.to_src()).map_err(|error| format!("cannot compile the mask kernel: {error}"))
});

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
    let name = if size_of::<T>() == 4 { "sgc_mask_32" } else { "sgc_mask_16" };
    let ptx = PTX.as_ref().map_err(Error::msg)?;
    let kernel = device.get_or_load_custom_func(name, "sgc_mask", ptx)?;
    let words = device.clone_htod(&masks.words)?;
    let mut logits = logits.slice_mut(start..start + masks.rows * masks.vocab);
    let rows = u32::try_from(masks.rows)?;
    let vocab = u32::try_from(masks.vocab)?;
    let config = LaunchConfig {
        grid_dim: (vocab.div_ceil(THREADS_PER_BLOCK), rows.min(MAX_GRID_ROWS), 1),
        block_dim: (THREADS_PER_BLOCK, 1, 1),
        shared_mem_bytes: 0,
    };
    let mut call = kernel.builder();
    call.arg(&mut logits).arg(&words).arg(&rows).arg(&vocab).arg(&minus_infinity);
    // SAFETY: the arguments match the kernel's in order and size. It writes `rows * vocab` logits
    // at most, which is the slice's length, and reads `rows * ceil(vocab / 32)` words, which is
    // the length of every `Bitmask`.
    unsafe { call.launch(config) }.w()?;
    Ok(())
}
