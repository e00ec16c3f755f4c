//! The matrices of the CPU's network. Dense ones use our kernel, and quantized ones candle's.

use std::sync::OnceLock;

use candle_core::{DType, Device, Result, Tensor};

use super::kernel::{PROCESSOR, Tiles};
use super::math;
use super::panels::{IsNeeded, Panels};
use crate::transformer::matrix::{Linear, Matrix};

/// Rows of inputs for one or more matrices.
pub(super) struct Rows<'a> {
    values: &'a [f32],
    length: usize,
    /// Made for the first dense matrix, and kept for the others.
    tiles: OnceLock<Tiles>,
}

impl<'a> Rows<'a> {
    /// One or more rows of `length` numbers each.
    pub(super) fn new(values: &'a [f32], length: usize) -> Self {
        Self { values, length, tiles: OnceLock::new() }
    }

    fn tiles(&self) -> &Tiles {
        self.tiles.get_or_init(|| Tiles::new(*PROCESSOR, self.values, self.length))
    }
}

/// A matrix of shape `[outputs, inputs]`.
pub(super) enum CpuMatrix {
    Dense(Panels),
    Quantized(Matrix),
}

impl CpuMatrix {
    pub(super) fn new(matrix: Matrix) -> Result<Self> {
        Ok(match matrix {
            Matrix::Dense(tensor) => Self::Dense(Panels::new(*PROCESSOR, &tensor)?),
            Matrix::Quantized(_) => Self::Quantized(matrix),
        })
    }

    pub(super) fn outputs(&self) -> usize {
        match self {
            Self::Dense(panels) => panels.outputs(),
            Self::Quantized(matrix) => matrix.outputs(),
        }
    }

    /// The rows with these indices, one after another.
    pub(super) fn select_rows(&self, indices: &[u32]) -> Result<Vec<f32>> {
        match self {
            Self::Dense(panels) => {
                Ok(indices.iter().flat_map(|&index| panels.row(index as usize)).collect())
            }
            Self::Quantized(matrix) => {
                floats_of(&matrix.select_rows(&Tensor::new(indices, &Device::Cpu)?)?)
            }
        }
    }

    /// Maps each row of inputs to a row of outputs. An output that is not needed may be left at 0.
    pub(super) fn apply(&self, rows: &Rows<'_>, is_needed: IsNeeded<'_>) -> Result<Vec<f32>> {
        match self {
            Self::Dense(panels) => Ok(panels.apply(rows.tiles(), is_needed)),
            Self::Quantized(matrix) => {
                let inputs = Tensor::from_slice(rows.values, ((), rows.length), &Device::Cpu)?;
                floats_of(&matrix.apply(&inputs)?)
            }
        }
    }
}

impl Linear<CpuMatrix, Vec<f32>> {
    pub(super) fn apply(&self, rows: &Rows<'_>) -> Result<Vec<f32>> {
        let mut product = self.matrix.apply(rows, &|_, _| true)?;
        if let Some(bias) = &self.bias {
            math::add(&mut product, bias);
        }
        Ok(product)
    }
}

pub(super) fn floats_of(tensor: &Tensor) -> Result<Vec<f32>> {
    tensor.flatten_all()?.to_dtype(DType::F32)?.to_vec1()
}
