//! Where Python's values behave differently from MiniJinja's.

pub(crate) mod json;
pub(crate) mod list;
pub(crate) mod markup;
pub(crate) mod methods;
pub(crate) mod print;

use crate::error::raise;
use minijinja::{Error, Value};

/// How deep a value may nest and still be written. A namespace can even hold itself.
const MAX_DEPTH: usize = 200;
/// The longest text that one value may become. A list that holds another twice doubles in length
/// for next to no fuel.
const MAX_LENGTH: usize = 16 << 20;

/// Fails if a value that is being written has got out of hand.
fn check_size(text: &str, depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH || text.len() > MAX_LENGTH {
        return Err(raise("a value is too large or too deeply nested to write"));
    }
    Ok(())
}

/// The keys and values of a dictionary, in its order.
pub(crate) fn members(dictionary: &Value) -> Vec<(Value, Value)> {
    let pairs = dictionary.as_object().and_then(|object| object.try_iter_pairs());
    pairs.into_iter().flatten().collect()
}
