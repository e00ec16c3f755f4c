//! The C API. `include/sgc.h` is generated from it, and starts with the rules for all functions.
//!
//! A pointer to an object is an `Option` of a reference or a `Box` here, which has the same form and
//! lets NULL be an error. So only arrays and strings need `unsafe`.

mod arguments;
mod artifact;
#[cfg(feature = "compiler")]
mod compiler;
mod constraint;
mod grammar;
#[cfg(test)]
mod header;
mod matcher;
mod output;
mod status;
mod vocabulary;
/// cbindgen:ignore
#[cfg(target_family = "wasm")]
mod wasm;

use std::ffi::c_char;

/// The version of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn sgc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
