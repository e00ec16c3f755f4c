//! Draws on CUDA: uploads the masks and the settings, launches `kernel.cu`, and reads the tokens.

use candle_core::cuda_backend::cudarc::driver::{CudaSlice, LaunchConfig, PushKernelArg};
use candle_core::cuda_backend::{CudaStorageSlice, WrapErr};
use candle_core::{CudaDevice, Result, Storage, Tensor, bail};

use super::Draw;
use crate::cuda::with_workspace;
use crate::mask::Bitmask;

/// One block reads a whole row, so it is as large as CUDA allows.
const THREADS_PER_BLOCK: u32 = 1024;

/// What the kernel writes for a row that it cannot draw from.
const NO_TOKEN: u32 = u32::MAX;

/// A token for each row that has a draw. The logits have the masks' shape.
pub(super) fn draw(
    logits: &Tensor,
    masks: &Bitmask,
    draws: &[Option<Draw>],
) -> Result<Vec<Option<u32>>> {
    let logits = logits.contiguous()?;
    let (storage, layout) = logits.storage_and_layout();
    let Storage::Cuda(storage) = &*storage else { bail!("the logits are not on a CUDA device") };
    let (device, start) = (&storage.device, layout.start_offset());
    // The last argument is the kernel's `Format`.
    let tokens = match &storage.slice {
        CudaStorageSlice::F32(logits) => launch(device, logits, start, masks, draws, 0)?,
        CudaStorageSlice::F16(logits) => launch(device, logits, start, masks, draws, 1)?,
        CudaStorageSlice::BF16(logits) => launch(device, logits, start, masks, draws, 2)?,
        _ => bail!("only F32, F16 and BF16 logits can be drawn from"),
    };
    let drawn = tokens.into_iter().zip(draws);
    Ok(drawn.map(|(token, draw)| (draw.is_some() && token != NO_TOKEN).then_some(token)).collect())
}

fn launch<T>(
    device: &CudaDevice,
    logits: &CudaSlice<T>,
    start: usize,
    masks: &Bitmask,
    draws: &[Option<Draw>],
    format: u32,
) -> Result<Vec<u32>> {
    let (row_count, vocab) = masks.shape();
    let settings: Vec<_> = draws.iter().map(|draw| draw.unwrap_or_default().to_words()).collect();
    let mut tokens = vec![NO_TOKEN; row_count];
    with_workspace(device, |workspace, stream| {
        for rows in workspace.chunks(row_count, vocab)? {
            stream.memcpy_htod(masks.words_of(rows.clone()), &mut workspace.masks).w()?;
            stream.memcpy_htod(settings[rows.clone()].as_flattened(), &mut workspace.draws).w()?;
            let logits = logits.slice(start + rows.start * vocab..start + rows.end * vocab);
            let config = LaunchConfig {
                grid_dim: (rows.len() as u32, 1, 1),
                block_dim: (THREADS_PER_BLOCK, 1, 1),
                shared_mem_bytes: 0,
            };
            let vocab = vocab as u32;
            let mut call = stream.launch_builder(&workspace.draw);
            call.arg(&logits).arg(&workspace.masks).arg(&workspace.draws);
            call.arg(&mut workspace.tokens).arg(&vocab).arg(&format);
            // SAFETY: the arguments match the kernel's in order and size. Each block reads one row
            // of the logits, the masks and the draws, and writes one token. `chunks` gives no more
            // rows than the workspace holds.
            unsafe { call.launch(config) }.w()?;
            stream.memcpy_dtoh(&workspace.tokens.slice(..rows.len()), &mut tokens[rows]).w()?;
        }
        stream.synchronize().w()
    })?;
    Ok(tokens)
}
