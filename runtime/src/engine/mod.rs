//! What runs a compiled grammar. The modules read best in this order.
//!
//! | module | job |
//! |---|---|
//! | [`automaton`] | The grammar as states, edges and calls. It alone defines the masks. |
//! | [`frame`] | One position in the automaton, and when two of them can be merged. |
//! | [`stack`] | The frames that wait for a call to return. |
//! | `covering` | Drops the frames and stacks that add nothing to others. |
//! | [`cost`] | How many tokens it takes to finish, which a token budget needs to know. |
//! | [`collection`] | Objects and arrays whose frame remembers their members. |
//! | [`stepper`] | Moves frames over a symbol. This is how a token is accepted. |
//! | [`table`] | Looks a mask up without moving anything. |
//! | [`lazy_dfa`] | Remembers the stepper's moves, for passes over a whole vocabulary. |
//! | `plain_text` | Judges the tokens inside a string by their length, for the fallback. |
//! | [`fallback`] | Tries tokens one by one where the table cannot answer. |
//! | [`distinct`] | Takes duplicate keys and items out of what the rest allows. |

pub mod automaton;
pub mod collection;
pub mod cost;
mod covering;
pub mod distinct;
pub mod fallback;
pub mod frame;
pub mod lazy_dfa;
mod plain_text;
mod small_set;
pub mod stack;
pub mod stepper;
pub mod table;
