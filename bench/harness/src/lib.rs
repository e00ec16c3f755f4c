//! What every benchmarked engine shares: the clocks, the timed loop and the worker process.
//!
//! The peers pin different versions of one crate, so they cannot be linked into one program. Each
//! engine is therefore a worker that implements [`Engine`], and `sgc-bench` drives them all. No
//! engine has timing code of its own.

mod allocations;
pub mod clock;
mod engine;
pub mod worker;

pub use allocations::Counting;
pub use engine::{Engine, Job, Language, Measured, Text, Tokens, engine_main, report_first_mask};
