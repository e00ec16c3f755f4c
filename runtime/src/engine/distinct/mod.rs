//! Keeps the keys of an object, or the items of an array, distinct by value.
//!
//! That depends on earlier text, which no table can know. So the automaton and the mask table allow
//! duplicates, and the matcher takes them out, in three steps:
//!
//! 1. A collection's contents hold the [`values`] of its distinct members. An edge that would add
//!    one of them again is not taken. This alone makes every finished text valid.
//! 2. While a member is being written, a [`cursor`] says whether it has left all the earlier values
//!    behind. Until it has, it is *at risk*, and the text is alive only if a [`search`] finds some
//!    way to leave them. With `"ab"` there and at most two characters, `"ab` has none. This rules
//!    out dead ends.
//! 3. A mask is [pruned](prune) of the tokens after which the search fails. Only two kinds can be
//!    such: those that follow an earlier value, and those that go on into the next member.
//!
//! Most members leave the earlier ones within a token or two, and cost almost nothing after that.
//!
//! Values are compared as [`facts`], so that spelling does not count: `1` is `1.0`, `"a"` is
//! `"\u0061"`, and the keys of an object may come in any order.

mod branches;
mod cursor;
mod escape;
mod facts;
pub(crate) mod prune;
pub mod search;
pub mod values;

pub use facts::{ESCAPE, QUOTE, SEPARATOR, is_whitespace};
