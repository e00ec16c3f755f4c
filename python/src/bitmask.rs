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

const WORD: isize = size_of::<u32>() as isize;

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

impl Layout {
    /// `axes` gives each axis's length and its stride in bytes.
    pub(crate) fn new(
        start: *mut u32,
        mut axes: impl ExactSizeIterator<Item = (isize, isize)>,
    ) -> PyResult<Self> {
        let count = axes.len();
        let ((rows, row_stride), (words, stride)) = match (count, axes.next(), axes.next()) {
            (1, Some(words), _) => ((1, 0), words),
            (2, Some(rows), Some(words)) => (rows, words),
            _ => return Err(wrong_shape(&format!("must have 1 or 2 dimensions, not {count}"))),
        };
        if rows <= 0 || words <= 0 || start.is_null() {
            return Err(wrong_shape("is empty"));
        }
        let rows_overlap = rows > 1 && row_stride.abs() < words * WORD;
        if words > 1 && stride != WORD || rows_overlap {
            return Err(wrong_shape("must have contiguous rows that do not overlap"));
        }
        if !start.is_aligned() || row_stride % WORD != 0 {
            return Err(wrong_shape("must be aligned to 4 bytes"));
        }
        Ok(Self { start, rows, row_stride, words: words.unsigned_abs() })
    }
}

impl<'a> Bitmask<'a> {
    pub(crate) fn of(array: &'a Bound<'a, PyAny>) -> PyResult<Self> {
        let hold = |layout, _buffer| Self { layout, _buffer, _array: array.as_borrowed() };
        // SAFETY: `array` is a live object and the GIL is held.
        let buffer = if unsafe { ffi::PyObject_CheckBuffer(array.as_ptr()) } != 0 {
            buffer_of(array)?
        } else if let Some(layout) = dlpack::layout(array)? {
            return Ok(hold(layout, None));
        } else if let Some(view) = array.getattr_opt(intern!(array.py(), "numpy"))? {
            // torch before 2.10; the view shares the tensor's memory.
            buffer_of(&view.call0()?)?
        } else {
            let kind = array.get_type().name()?;
            let message = format!("the bitmask must be a numpy array or a CPU tensor, not {kind}");
            return Err(PyTypeError::new_err(message));
        };
        let order = if cfg!(target_endian = "little") { b'<' } else { b'>' };
        let kind = match *buffer.format().to_bytes() {
            [kind] | [b'@' | b'=', kind] => kind,
            [first, kind] if first == order => kind,
            _ => 0,
        };
        if !matches!(kind, b'i' | b'I' | b'l' | b'L') || buffer.item_size() != size_of::<u32>() {
            return Err(wrong_type(array));
        }
        if buffer.readonly() || buffer.suboffsets().is_some() {
            return Err(wrong_shape("is read-only"));
        }
        let lengths = buffer.shape().iter().map(|length| length.cast_signed());
        let axes = lengths.zip(buffer.strides().iter().copied());
        Ok(hold(Layout::new(buffer.buf_ptr().cast(), axes)?, Some(buffer)))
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
