//! What runs a compiled grammar.
//!
//! The [`machine`] moves the frames of an [`automaton`] over shared [`stack`]s, one symbol at a
//! time. The [`table`] gives masks without moving anything. Where it cannot, [`probe`] tries each
//! token on a [`dfa`] built as it goes.

pub mod automaton;
pub mod dfa;
pub mod machine;
pub mod paint;
pub mod probe;
mod seen;
pub mod stack;
pub mod table;
