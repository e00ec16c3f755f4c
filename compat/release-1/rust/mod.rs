//! A program written against release 1, which names each public item with its exact signature.
//!
//! A plain function is assigned to a function pointer. A generic one is called from a function with
//! the same bounds. Every public enum, and every struct with public fields, is `non_exhaustive`, so
//! there is no exhaustive match or struct literal to keep.

#![allow(dead_code, reason = "the program is compiled, and never run")]
#![allow(deprecated, reason = "a later release may deprecate an item, as long as it keeps it")]
#![allow(clippy::type_complexity, reason = "signatures are written out in full")]

mod compiler;
mod decode;
mod runtime;
mod tokenizer;
