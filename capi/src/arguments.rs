//! Takes what C passes in, and gives back what it will own.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::status::{Failure, Result};

/// Bytes that you own. A NUL follows them, so text can be used as a C string.
#[repr(C)]
pub struct Bytes {
    pub data: *mut c_char,
    pub length: usize,
}

impl Bytes {
    pub(crate) fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        let length = bytes.len();
        bytes.push(0);
        Self { data: Box::into_raw(bytes.into_boxed_slice()).cast(), length }
    }
}

/// Frees bytes that a function gave, and sets `data` to NULL. Their `length` must be unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_bytes_free(bytes: Option<&mut Bytes>) {
    if let Some(bytes) = bytes.filter(|bytes| !bytes.data.is_null()) {
        let whole = std::ptr::slice_from_raw_parts_mut(bytes.data, bytes.length + 1);
        // SAFETY: `Bytes::new` made this of a box of that length, and it is freed only once.
        drop(unsafe { Box::from_raw(whole) });
        *bytes = Bytes { data: std::ptr::null_mut(), length: 0 };
    }
}

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Failure::invalid(format!("`{name}` is NULL")))
}

/// Writes what `make` gives to `out`, which is checked first.
pub(crate) fn give<T>(
    out: Option<&mut MaybeUninit<T>>,
    make: impl FnOnce() -> Result<T>,
) -> Result {
    let out = required(out, "out")?;
    out.write(make()?);
    Ok(())
}

/// # Safety
///
/// `items` is NULL or points to `count` items, which do not change for as long as the result lives.
pub(crate) unsafe fn array<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    required((!items.is_null()).then_some(()), name)?;
    // SAFETY: it is not NULL, and the caller promises the rest.
    Ok(unsafe { std::slice::from_raw_parts(items, count) })
}

/// # Safety
///
/// `items` is NULL or points to `count` items, which nothing else uses while the result lives.
pub(crate) unsafe fn array_mut<'a, T>(
    items: *mut T,
    count: usize,
    name: &str,
) -> Result<&'a mut [T]> {
    if count == 0 {
        return Ok(&mut []);
    }
    required((!items.is_null()).then_some(()), name)?;
    // SAFETY: it is not NULL, and the caller promises the rest.
    Ok(unsafe { std::slice::from_raw_parts_mut(items, count) })
}

/// # Safety
///
/// As for [`array`].
pub(crate) unsafe fn text<'a>(text: *const c_char, length: usize, name: &str) -> Result<&'a str> {
    // SAFETY: the caller promises it.
    let bytes = unsafe { array(text.cast::<u8>(), length, name) }?;
    str::from_utf8(bytes)
        .map_err(|error| Failure::invalid(format!("`{name}` is not UTF-8: {error}")))
}

/// # Safety
///
/// `string` is NULL or ends with NUL, and does not change for as long as the result lives.
pub(crate) unsafe fn optional_string<'a>(
    string: *const c_char,
    name: &str,
) -> Result<Option<&'a str>> {
    if string.is_null() {
        return Ok(None);
    }
    // SAFETY: it is not NULL, and the caller promises the rest.
    unsafe { text(string, CStr::from_ptr(string).count_bytes(), name) }.map(Some)
}
