//! What our CUDA kernels need on each GPU: their code, and buffers for their arguments.
//!
//! Both are made once for a process, when the device is prepared. After that a launch compiles
//! nothing and allocates nothing on the device.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use candle_core::cuda_backend::WrapErr;
use candle_core::cuda_backend::cudarc::driver::{CudaEvent, CudaFunction, CudaSlice, CudaStream};
use candle_core::cuda_backend::cudarc::nvrtc::compile_ptx;
use candle_core::{CudaDevice, Error, Result, bail};

const SOURCE: &str = concat!(include_str!("mask/kernel.cu"), include_str!("sampler/kernel.cu"));

/// The most rows in one launch.
const MAX_ROWS: usize = 1024;

/// The words of masks in one launch, 16 MiB in all. They hold `MAX_ROWS` rows of 131,072 tokens.
const MASK_WORDS: usize = 1 << 22;

/// The words in the kernel's `Draw`.
const WORDS_PER_DRAW: usize = 5;

/// The most tokens that the keys of the drawing kernel have room for.
const MAX_VOCAB: usize = 1 << 24;

/// By the GPU's index. All of candle's handles to one GPU share its context.
static WORKSPACES: Mutex<BTreeMap<usize, Arc<Mutex<Workspace>>>> = Mutex::new(BTreeMap::new());

pub(crate) struct Workspace {
    pub(crate) mask_32: CudaFunction,
    pub(crate) mask_16: CudaFunction,
    pub(crate) draw: CudaFunction,
    pub(crate) masks: CudaSlice<u32>,
    pub(crate) draws: CudaSlice<u32>,
    pub(crate) tokens: CudaSlice<u32>,
    /// It has happened once the last user's work is done. Each thread has a stream of its own.
    is_free: CudaEvent,
}

impl Workspace {
    fn new(stream: &Arc<CudaStream>) -> Result<Self> {
        let ptx = compile_ptx(SOURCE)
            .map_err(|error| Error::msg(format!("cannot compile the kernels: {error}")))?;
        let module = stream.context().load_module(ptx).map_err(|error| {
            Error::msg(format!("cannot load the kernels; is NVRTC newer than the driver? {error}"))
        })?;
        Ok(Self {
            mask_32: module.load_function("sgc_mask_32").w()?,
            mask_16: module.load_function("sgc_mask_16").w()?,
            draw: module.load_function("sgc_draw").w()?,
            masks: stream.alloc_zeros(MASK_WORDS).w()?,
            draws: stream.alloc_zeros(MAX_ROWS * WORDS_PER_DRAW).w()?,
            tokens: stream.alloc_zeros(MAX_ROWS).w()?,
            is_free: stream.record_event(None).w()?,
        })
    }

    /// Splits rows of logits into runs that each fit the buffers.
    pub(crate) fn chunks(
        &self,
        rows: usize,
        vocab: usize,
    ) -> Result<impl Iterator<Item = Range<usize>> + use<>> {
        if !(1..=MAX_VOCAB).contains(&vocab) {
            bail!("a row has {vocab} logits, but the CUDA kernels take from 1 to {MAX_VOCAB}");
        }
        let step = (self.masks.len() / vocab.div_ceil(32)).min(MAX_ROWS);
        Ok((0..rows).step_by(step).map(move |start| start..rows.min(start + step)))
    }
}

/// Lends a GPU's workspace to `work`, which queues all that it does on the stream that it is given.
pub(crate) fn with_workspace(
    device: &CudaDevice,
    work: impl FnOnce(&mut Workspace, &Arc<CudaStream>) -> Result<()>,
) -> Result<()> {
    let stream = device.cuda_stream();
    let mut workspaces = WORKSPACES.lock().unwrap_or_else(PoisonError::into_inner);
    let shared = match workspaces.entry(stream.context().ordinal()) {
        Entry::Occupied(entry) => Arc::clone(entry.get()),
        Entry::Vacant(entry) => {
            Arc::clone(entry.insert(Arc::new(Mutex::new(Workspace::new(&stream)?))))
        }
    };
    drop(workspaces);

    let mut workspace = shared.lock().unwrap_or_else(PoisonError::into_inner);
    stream.wait(&workspace.is_free).w()?;
    let result = work(&mut workspace, &stream);
    workspace.is_free.record(&stream).w()?;
    result
}
