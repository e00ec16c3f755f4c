//! Matrices of weights, which are applied the same way whether they are dense or quantized.

use std::sync::Arc;

use candle_core::quantized::{QMatMul, QTensor};
use candle_core::{DType, Module, Result, Tensor};

/// A matrix of shape `[outputs, inputs]`.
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

    pub(super) fn outputs(&self) -> usize {
        self.dims()[0]
    }

    /// The rows with these indices, which is how an embedding is looked up.
    pub(super) fn select_rows(&self, indices: &Tensor) -> Result<Tensor> {
        match self {
            Self::Dense(tensor) => tensor.index_select(indices, 0),
            Self::Quantized(tensor) => tensor.embedding(indices),
        }
    }

    /// Maps `[tokens, inputs]` to `[tokens, outputs]`.
    pub(super) fn apply(&self, input: &Tensor) -> Result<Tensor> {
        match self {
            Self::Dense(tensor) => input.matmul(&tensor.t()?),
            Self::Quantized(tensor) => {
                let matrix = QMatMul::QTensor(Arc::clone(tensor));
                let product = matrix.forward(&input.to_dtype(DType::F32)?)?;
                product.to_dtype(input.dtype())
            }
        }
    }
}

/// A matrix, and the bias that is added to its products if it has one.
pub(super) struct Linear<M, V> {
    pub(super) matrix: M,
    pub(super) bias: Option<V>,
}

impl Linear<Matrix, Tensor> {
    pub(super) fn apply(&self, input: &Tensor) -> Result<Tensor> {
        let product = self.matrix.apply(input)?;
        match &self.bias {
            Some(bias) => product.broadcast_add(bias),
            None => Ok(product),
        }
    }
}
