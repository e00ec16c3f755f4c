//! Reads a model's tensors from safetensors or GGUF files.
//!
//! Each tensor is then taken out by name, and checked for its shape. One that is left over belongs
//! to a part of the model that would not be run, so it is an error.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use candle_core::quantized::{GgmlDType, gguf_file};
use candle_core::{DType, Device, Result, Tensor, bail};

use super::config::Config;
use super::matrix::{Linear, Matrix};
use super::rope;

/// What each file format calls a tensor, without the `.weight` or `.bias` at the end.
pub(super) struct TensorName {
    safetensors: String,
    gguf: String,
}

impl TensorName {
    pub(super) fn new(safetensors: &str, gguf: &str) -> Self {
        Self { safetensors: safetensors.to_owned(), gguf: gguf.to_owned() }
    }

    /// The name of a tensor that every layer has one of.
    pub(super) fn in_layer(layer: usize, safetensors: &str, gguf: &str) -> Self {
        Self {
            safetensors: format!("model.layers.{layer}.{safetensors}"),
            gguf: format!("blk.{layer}.{gguf}"),
        }
    }
}

/// Where and how a model is to run.
pub(super) struct Placement {
    pub(super) device: Device,
    pub(super) dtype: DType,
    /// Whether it runs on [our own CPU code](super::cpu), and not on tensors.
    pub(super) is_own_code: bool,
}

impl Placement {
    /// The type in which to keep a weight that the file stores as `stored`.
    fn storage_for(&self, stored: DType) -> DType {
        // Our kernel widens a 16-bit weight as it reads it, which loses nothing.
        let is_widened_later = self.is_own_code && matches!(stored, DType::F16 | DType::BF16);
        if self.dtype == DType::F32 && is_widened_later { stored } else { self.dtype }
    }
}

enum WeightsFormat {
    Safetensors,
    Gguf,
}

/// The tensors of a model that have not been taken yet.
pub(super) struct Weights {
    /// Vectors are kept here as dense matrices of one dimension.
    tensors: BTreeMap<String, Matrix>,
    format: WeightsFormat,
}

impl Weights {
    pub(super) fn from_safetensors(files: &[PathBuf], placement: &Placement) -> Result<Self> {
        let mut tensors = BTreeMap::new();
        for file in files {
            let loaded = read_file(file, || candle_core::safetensors::load(file, &Device::Cpu))?;
            for (name, tensor) in loaded {
                // Some checkpoints store the RoPE frequencies, which follow from the configuration.
                if name.ends_with("inv_freq") {
                    continue;
                }
                let tensor = tensor.to_dtype(placement.storage_for(tensor.dtype()))?;
                tensors.insert(name, Matrix::Dense(tensor.to_device(&placement.device)?));
            }
        }
        Ok(Self { tensors, format: WeightsFormat::Safetensors })
    }

    /// A GGUF file holds the configuration as well as the weights.
    pub(super) fn from_gguf(path: &Path, placement: &Placement) -> Result<(Config, Self)> {
        let device = &placement.device;
        let mut file = BufReader::new(File::open(path)?);
        let content = read_file(path, || gguf_file::Content::read(&mut file))?;
        let mut config = Config::from_gguf(&content.metadata)?;
        let mut tensors = BTreeMap::new();
        for name in content.tensor_infos.keys() {
            let tensor = read_file(path, || content.tensor(&mut file, name, device))?;
            // GGUF stores Llama 3's RoPE scaling as a tensor, with a factor for each frequency.
            if name == "rope_freqs.weight" {
                let factors = tensor.dequantize(device)?.to_vec1::<f32>()?;
                rope::divide_each(&mut config.rope_frequencies, &factors)?;
                continue;
            }
            let dense = |stored| tensor.dequantize(device)?.to_dtype(placement.storage_for(stored));
            let matrix = match tensor.dtype() {
                GgmlDType::F32 => Matrix::Dense(dense(DType::F32)?),
                GgmlDType::F16 => Matrix::Dense(dense(DType::F16)?),
                GgmlDType::BF16 => Matrix::Dense(dense(DType::BF16)?),
                _ => Matrix::Quantized(Arc::new(tensor)),
            };
            tensors.insert(name.clone(), matrix);
        }
        Ok((config, Self { tensors, format: WeightsFormat::Gguf }))
    }

    pub(super) fn has(&self, name: &TensorName) -> bool {
        self.tensors.contains_key(&self.key(name, "weight"))
    }

    /// Takes a matrix. If `outputs` is `None`, it may have any number of them.
    pub(super) fn take_matrix(
        &mut self,
        name: &TensorName,
        outputs: Option<usize>,
        inputs: usize,
    ) -> Result<Matrix> {
        let key = self.key(name, "weight");
        let stored_outputs = self.tensors.get(&key).and_then(|matrix| matrix.dims().first());
        let outputs = outputs.or(stored_outputs.copied()).unwrap_or(0);
        self.take(&key, &[outputs, inputs])
    }

    /// Takes a matrix, and its bias if it has one.
    pub(super) fn take_linear(
        &mut self,
        name: &TensorName,
        outputs: Option<usize>,
        inputs: usize,
    ) -> Result<Linear<Matrix, Tensor>> {
        let matrix = self.take_matrix(name, outputs, inputs)?;
        let bias = self.take_optional_vector(&self.key(name, "bias"), matrix.outputs())?;
        Ok(Linear { matrix, bias })
    }

    /// Takes the weights of a normalisation.
    pub(super) fn take_norm(&mut self, name: &TensorName, size: usize) -> Result<Tensor> {
        self.take_vector(&self.key(name, "weight"), size)
    }

    pub(super) fn take_optional_norm(
        &mut self,
        name: &TensorName,
        size: usize,
    ) -> Result<Option<Tensor>> {
        self.take_optional_vector(&self.key(name, "weight"), size)
    }

    pub(super) fn check_all_taken(self) -> Result<()> {
        match self.tensors.keys().next() {
            Some(key) => bail!("its tensor `{key}` belongs to no layer that is supported"),
            None => Ok(()),
        }
    }

    /// A tensor's full name in this model's files.
    fn key(&self, name: &TensorName, suffix: &str) -> String {
        match self.format {
            WeightsFormat::Safetensors => format!("{}.{suffix}", name.safetensors),
            WeightsFormat::Gguf => format!("{}.{suffix}", name.gguf),
        }
    }

    fn take_optional_vector(&mut self, key: &str, size: usize) -> Result<Option<Tensor>> {
        if !self.tensors.contains_key(key) {
            return Ok(None);
        }
        self.take_vector(key, size).map(Some)
    }

    fn take_vector(&mut self, key: &str, size: usize) -> Result<Tensor> {
        match self.take(key, &[size])? {
            Matrix::Dense(tensor) => Ok(tensor),
            Matrix::Quantized(_) => bail!("its vector `{key}` is quantized"),
        }
    }

    fn take(&mut self, key: &str, expected: &[usize]) -> Result<Matrix> {
        let Some(matrix) = self.tensors.remove(key) else { bail!("it has no tensor `{key}`") };
        let found = matrix.dims();
        if found != expected {
            bail!("`{key}` has shape {found:?}, but the configuration implies {expected:?}");
        }
        if found.contains(&0) {
            bail!("`{key}` is empty");
        }
        Ok(matrix)
    }
}

/// Runs `read`, and names the file if it fails. A panic counts as a failure, because candle panics
/// on some damaged files, such as one with an alignment of 0.
fn read_file<T>(file: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => bail!("cannot read {}: {error}", file.display()),
        Err(_) => bail!("cannot read {}: it is damaged", file.display()),
    }
}
