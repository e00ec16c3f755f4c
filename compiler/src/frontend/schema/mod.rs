//! JSON Schema as sets of values.
//!
//! - [`read`] turns a schema into a term of the [`algebra`], which stands for a set of values.
//! - [`algebra`] combines terms, splits them into cases, and decides whether they are empty.
//! - [`wording`] describes terms in a few words, for rule names, snapshots and diffs.
//! - [`compare`](mod@compare) finds the values that only one of two schemas allows.
//!
//! Nothing here decides how a model writes a value. That is the job of `frontend::spell`.

pub(crate) mod algebra;
mod compare;
pub(crate) mod read;
#[cfg(test)]
mod tests;
pub(crate) mod wording;

pub(crate) use compare::{Comparison, Examples, Side, compare};
