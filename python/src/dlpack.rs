//! A tensor's memory through DLPack's C exchange table, which torch has from 2.10 on.
//!
//! Asking a tensor through its Python methods costs more than computing a mask; this is one C
//! call. The structs have the layout that version 1 of DLPack fixes.

use crate::bitmask::{Axis, Layout, WORD_BYTES, wrong_shape, wrong_type};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use pyo3::{ffi, intern};
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::slice;

/// The version of DLPack whose structs are declared here.
const MAJOR_VERSION: u32 = 1;

// DLPack's numbers for the devices whose memory the CPU can write.
const CPU: i32 = 1;
const PINNED_CUDA_HOST: i32 = 3;
const PINNED_ROCM_HOST: i32 = 11;

// Its numbers for the two kinds of integer.
const SIGNED: u8 = 0;
const UNSIGNED: u8 = 1;

/// Fills in a [`Tensor`] for a Python object, and gives 0 unless it has raised an exception.
type Describe = unsafe extern "C" fn(*mut ffi::PyObject, *mut Tensor) -> c_int;

/// The start of `DLPackExchangeAPI`.
#[repr(C)]
struct ExchangeTable {
    major_version: u32,
    _minor_version: u32,
    _other_entries: [*const c_void; 4],
    describe: Option<Describe>,
}

/// `DLTensor`.
#[repr(C)]
struct Tensor {
    data: *mut u32,
    device_type: i32,
    _device_id: i32,
    dimensions: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements.
    strides: *const i64,
    byte_offset: u64,
}

/// The function that describes tensors of this one's type, if the type has an exchange table.
fn describe_function(tensor: &Bound<'_, PyAny>) -> Option<Describe> {
    let name = intern!(tensor.py(), "__dlpack_c_exchange_api__");
    let attribute = tensor.get_type().getattr(name).ok()?;
    let capsule = attribute.cast::<PyCapsule>().ok()?;
    let pointer = capsule.pointer_checked(Some(c"dlpack_exchange_api")).ok()?;
    let table = pointer.cast::<ExchangeTable>().as_ptr();
    // SAFETY: a capsule of this name points to a table that lives as long as the process and
    // starts with its version, and the rest is read only in the version that we know.
    unsafe { if (*table).major_version == MAJOR_VERSION { (*table).describe } else { None } }
}

/// `None` if the object's type has no exchange table.
pub(crate) fn layout(tensor: &Bound<'_, PyAny>) -> PyResult<Option<Layout>> {
    let Some(describe) = describe_function(tensor) else { return Ok(None) };
    let mut described = MaybeUninit::uninit();
    // SAFETY: the function belongs to this object's type, and the GIL is held.
    if unsafe { describe(tensor.as_ptr(), described.as_mut_ptr()) } != 0 {
        return Err(wrong_shape(&format!("cannot be reached: {}", PyErr::fetch(tensor.py()))));
    }
    // SAFETY: on success the function has filled it in.
    let described = unsafe { described.assume_init() };
    if !matches!(described.device_type, CPU | PINNED_CUDA_HOST | PINNED_ROCM_HOST) {
        return Err(wrong_shape("must be on the CPU"));
    }
    let is_integer = matches!(described.type_code, SIGNED | UNSIGNED);
    if !is_integer || u32::from(described.bits) != u32::BITS || described.lanes != 1 {
        return Err(wrong_type(tensor));
    }
    let per_axis = |values: *const i64| match usize::try_from(described.dimensions) {
        // SAFETY: both arrays have `dimensions` values, and last until Python code next runs.
        Ok(count) if !values.is_null() => unsafe { slice::from_raw_parts(values, count) },
        _ => &[],
    };
    let axes = per_axis(described.shape).iter().zip(per_axis(described.strides));
    let axes = axes.map(|(&length, &stride)| Axis {
        length: length as isize,
        stride: stride as isize * WORD_BYTES,
    });
    let start = described.data.wrapping_byte_add(described.byte_offset as usize);
    Layout::new(start, axes).map(Some)
}
