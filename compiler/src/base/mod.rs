//! The lowest layer: what the front end and the back end both use.
//!
//! Its main part is the [`grammar`] form, which the front end writes and the back end reads.

mod diagnostic;
pub(crate) mod grammar;
mod interner;
mod interrupt;
mod meter;
pub(crate) mod options;
pub(crate) mod parallel;
mod slice_pool;
pub(crate) mod tokens;

pub use diagnostic::Diagnostic;
pub(crate) use diagnostic::PlacedValue;
pub(crate) use interner::Interner;
pub use interrupt::Interrupt;
pub(crate) use meter::{Allowance, Meter, Work};
pub use options::{KeyOrder, Limits, Options, Reasoning, Whitespace};
pub(crate) use sgc_runtime::internal::{Id, IdVec, define_id};
pub(crate) use sgc_spec::Code;
pub(crate) use slice_pool::SlicePool;
