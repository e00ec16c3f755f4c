//! A model's tensors, from safetensors or GGUF.
//!
//! Each tensor is taken out by name and checked for shape. One that is left over belongs to a part
//! that we would not run, so it is an error.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor, gguf_file};
use candle_core::{DType, Device, Module, Result, Tensor, bail};

use super::config::Config;

/// A tensor's name in safetensors and in GGUF, without `.weight` or `.bias`.
pub(super) type Name = [String; 2];

/// A matrix of shape `[outputs, inputs]`.
#[derive(Clone)]
pub(super) enum Matrix {
    Dense(Tensor),
    Quantized(Arc<QTensor>),
}

impl Matrix {
    pub(super) fn dims(&self) -> &[usize] {
        match self {
            Self::Dense(tensor) => tensor.dims(),
            Self::Quantized(tensor) => tensor.shape().dims(),
        }
    }

    pub(super) fn rows(&self, ids: &Tensor) -> Result<Tensor> {
        match self {
            Self::Dense(tensor) => tensor.index_select(ids, 0),
            Self::Quantized(tensor) => tensor.embedding(ids),
        }
    }

    /// From `[tokens, inputs]` to `[tokens, outputs]`.
    pub(super) fn apply(&self, x: &Tensor) -> Result<Tensor> {
        match self {
            Self::Dense(tensor) => x.matmul(&tensor.t()?),
            Self::Quantized(tensor) => {
                let product = QMatMul::QTensor(tensor.clone()).forward(&x.to_dtype(DType::F32)?)?;
                product.to_dtype(x.dtype())
            }
        }
    }
}

pub(super) struct Linear {
    pub(super) matrix: Matrix,
    bias: Option<Tensor>,
}

impl Linear {
    pub(super) fn apply(&self, x: &Tensor) -> Result<Tensor> {
        let product = self.matrix.apply(x)?;
        match &self.bias {
            Some(bias) => product.broadcast_add(bias),
            None => Ok(product),
        }
    }
}

pub(super) struct Weights {
    tensors: BTreeMap<String, Matrix>,
    /// Which half of a [`Name`] applies.
    naming: usize,
}

impl Weights {
    pub(super) fn from_safetensors(
        files: &[PathBuf],
        device: &Device,
        dtype: DType,
    ) -> Result<Self> {
        let mut tensors = BTreeMap::new();
        for file in files {
            let loaded = guarded(file, || candle_core::safetensors::load(file, &Device::Cpu))?;
            for (name, tensor) in loaded {
                // Older checkpoints store the RoPE frequencies, which follow from the configuration.
                if !name.ends_with("inv_freq") {
                    tensors.insert(name, Matrix::Dense(tensor.to_dtype(dtype)?.to_device(device)?));
                }
            }
        }
        Ok(Self { tensors, naming: 0 })
    }

    pub(super) fn from_gguf(path: &Path, device: &Device, dtype: DType) -> Result<(Config, Self)> {
        let mut file = BufReader::new(File::open(path)?);
        let content = guarded(path, || gguf_file::Content::read(&mut file))?;
        let mut config = Config::from_gguf(&content.metadata)?;
        let mut tensors = BTreeMap::new();
        for name in content.tensor_infos.keys() {
            let tensor = guarded(path, || content.tensor(&mut file, name, device))?;
            if name == "rope_freqs.weight" {
                let factors = tensor.dequantize(device)?.to_vec1::<f32>()?;
                config.slow_down(factors.into_iter().map(f64::from));
                continue;
            }
            let matrix = match tensor.dtype() {
                GgmlDType::F32 | GgmlDType::F16 | GgmlDType::BF16 => {
                    Matrix::Dense(tensor.dequantize(device)?.to_dtype(dtype)?)
                }
                _ => Matrix::Quantized(Arc::new(tensor)),
            };
            tensors.insert(name.clone(), matrix);
        }
        Ok((config, Self { tensors, naming: 1 }))
    }

    pub(super) fn has(&self, name: &Name) -> bool {
        self.tensors.contains_key(&format!("{}.weight", name[self.naming]))
    }

    /// A matrix with any number of outputs, unless `outputs` says how many.
    pub(super) fn matrix(
        &mut self,
        name: &Name,
        outputs: Option<usize>,
        inputs: usize,
    ) -> Result<Matrix> {
        let key = format!("{}.weight", name[self.naming]);
        let found = self.tensors.get(&key).and_then(|matrix| matrix.dims().first().copied());
        self.take(&key, &[outputs.or(found).unwrap_or(0), inputs])
    }

    /// A matrix, and its bias if it has one.
    pub(super) fn linear(
        &mut self,
        name: &Name,
        outputs: Option<usize>,
        inputs: usize,
    ) -> Result<Linear> {
        let matrix = self.matrix(name, outputs, inputs)?;
        let key = format!("{}.bias", name[self.naming]);
        let bias = self.tensors.contains_key(&key).then(|| self.vector(&key, matrix.dims()[0]));
        Ok(Linear { bias: bias.transpose()?, matrix })
    }

    pub(super) fn norm(&mut self, name: &Name, size: usize) -> Result<Tensor> {
        self.vector(&format!("{}.weight", name[self.naming]), size)
    }

    pub(super) fn finish(self) -> Result<()> {
        match self.tensors.keys().next() {
            Some(key) => bail!("its tensor `{key}` belongs to no layer that is supported"),
            None => Ok(()),
        }
    }

    fn vector(&mut self, key: &str, size: usize) -> Result<Tensor> {
        match self.take(key, &[size])? {
            Matrix::Dense(tensor) => Ok(tensor),
            Matrix::Quantized(_) => bail!("its vector `{key}` is quantized"),
        }
    }

    fn take(&mut self, key: &str, shape: &[usize]) -> Result<Matrix> {
        match self.tensors.remove(key) {
            None => bail!("it has no tensor `{key}`"),
            Some(matrix) if matrix.dims() != shape => {
                bail!(
                    "`{key}` has shape {:?}, but the configuration implies {shape:?}",
                    matrix.dims()
                )
            }
            Some(matrix) => Ok(matrix),
        }
    }
}

/// Names the file in an error of `read`. candle panics on some damage, such as an alignment of 0.
fn guarded<T>(file: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => bail!("cannot read {}: {error}", file.display()),
        Err(_) => bail!("cannot read {}: it is damaged", file.display()),
    }
}
