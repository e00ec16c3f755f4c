//! The caller's array, borrowed as rows of mask words with no copy.
//!
//! An array is reached by the buffer protocol, and a tensor by DLPack. Either way its type, shape
//! and strides are checked here, once, before a slice is made. While a [`Bitmask`] lives, the GIL
//! is held and no Python code runs, so the memory stays where it is.

use crate::dlpack;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::{ffi, intern};

pub(crate) const WORD_BYTES: isize = size_of::<u32>() as isize;

pub(crate) struct Bitmask<'a> {
    layout: Layout,
    /// Keeps the memory alive: the buffer if there is one, else the tensor.
    _buffer: Option<PyUntypedBuffer>,
    _array: Borrowed<'a, 'a, PyAny>,
}

/// Where the words of a 1-D or 2-D array lie.
pub(crate) struct Layout {
    start: *mut u32,
    rows: isize,
    /// In bytes.
    row_stride: isize,
    words: usize,
}

/// One dimension of an array.
pub(crate) struct Axis {
    pub length: isize,
    /// The bytes from one element to the next.
    pub stride: isize,
}

impl Layout {
    pub(crate) fn new(
        start: *mut u32,
        mut axes: impl ExactSizeIterator<Item = Axis>,
    ) -> PyResult<Self> {
        let count = axes.len();
        let (rows, words) = match (count, axes.next(), axes.next()) {
            (1, Some(words), _) => (Axis { length: 1, stride: 0 }, words),
            (2, Some(rows), Some(words)) => (rows, words),
            _ => return Err(wrong_shape(&format!("must have 1 or 2 dimensions, not {count}"))),
        };
        if rows.length <= 0 || words.length <= 0 || start.is_null() {
            return Err(wrong_shape("is empty"));
        }
        // The stride of an axis with one element is never used, and may be anything.
        let row_has_gaps = words.length > 1 && words.stride != WORD_BYTES;
        let rows_overlap = rows.length > 1 && rows.stride.abs() < words.length * WORD_BYTES;
        if row_has_gaps || rows_overlap {
            return Err(wrong_shape("must have contiguous rows that do not overlap"));
        }
        if !start.is_aligned() || rows.stride % WORD_BYTES != 0 {
            return Err(wrong_shape("must be aligned to 4 bytes"));
        }
        let words = words.length.unsigned_abs();
        Ok(Self { start, rows: rows.length, row_stride: rows.stride, words })
    }
}

impl<'a> Bitmask<'a> {
    pub(crate) fn of(array: &'a Bound<'a, PyAny>) -> PyResult<Self> {
        // SAFETY: `array` is a live object and the GIL is held.
        let has_buffer = unsafe { ffi::PyObject_CheckBuffer(array.as_ptr()) } != 0;
        let buffer = if has_buffer {
            buffer_of(array)?
        } else if let Some(layout) = dlpack::layout(array)? {
            return Ok(Self { layout, _buffer: None, _array: array.as_borrowed() });
        } else if let Some(view) = array.getattr_opt(intern!(array.py(), "numpy"))? {
            // A tensor of torch before 2.10 is reached by a numpy view, which shares its memory.
            buffer_of(&view.call0()?)?
        } else {
            let kind = array.get_type().name()?;
            let message = format!("the bitmask must be a numpy array or a CPU tensor, not {kind}");
            return Err(PyTypeError::new_err(message));
        };
        if !holds_words(&buffer) {
            return Err(wrong_type(array));
        }
        if buffer.readonly() || buffer.suboffsets().is_some() {
            return Err(wrong_shape("is read-only"));
        }
        let axes = buffer.shape().iter().zip(buffer.strides());
        let axes = axes.map(|(length, &stride)| Axis { length: length.cast_signed(), stride });
        let layout = Layout::new(buffer.buf_ptr().cast(), axes)?;
        Ok(Self { layout, _buffer: Some(buffer), _array: array.as_borrowed() })
    }

    pub(crate) fn row(&mut self, row: isize) -> PyResult<&mut [u32]> {
        let Layout { start, rows, row_stride, words } = self.layout;
        if !(0..rows).contains(&row) {
            return Err(PyIndexError::new_err(format!(
                "there is no row {row} in a bitmask of {rows}"
            )));
        }
        // SAFETY: `Layout::new` checked that each row is `words` aligned, contiguous words, which
        // `self` keeps alive and writable. `&mut self` allows only one such slice at a time.
        Ok(unsafe { std::slice::from_raw_parts_mut(start.byte_offset(row * row_stride), words) })
    }
}

/// Whether a buffer's items are 32-bit integers in this machine's byte order.
fn holds_words(buffer: &PyUntypedBuffer) -> bool {
    // The format is that of Python's `struct` module: an optional byte order, and then a type.
    let native_order = if cfg!(target_endian = "little") { b'<' } else { b'>' };
    let item_type = match *buffer.format().to_bytes() {
        [item_type] | [b'@' | b'=', item_type] => item_type,
        [order, item_type] if order == native_order => item_type,
        _ => return false,
    };
    let is_int_or_long = matches!(item_type, b'i' | b'I' | b'l' | b'L');
    is_int_or_long && buffer.item_size() == size_of::<u32>()
}

fn buffer_of(array: &Bound<'_, PyAny>) -> PyResult<PyUntypedBuffer> {
    PyUntypedBuffer::get(array)
        .map_err(|error| wrong_shape(&format!("must be an array of 1 or 2 dimensions ({error})")))
}

pub(crate) fn wrong_type(array: &Bound<'_, PyAny>) -> PyErr {
    let dtype = array.getattr("dtype").map(|dtype| format!(", not {dtype}"));
    PyTypeError::new_err(format!("the bitmask must hold int32{}", dtype.unwrap_or_default()))
}

pub(crate) fn wrong_shape(fault: &str) -> PyErr {
    PyValueError::new_err(format!("the bitmask {fault}"))
}
