//! Shows a grammar to people: as a snapshot's text, or as railroad diagrams.
//!
//! `shown` turns the grammar form into named rules, each a shallow tree. `dump` writes those as
//! text, and `diagram` draws them.

mod collection;
mod diagram;
mod dump;
mod gbnf;
mod names;
mod parts;
mod shown;
