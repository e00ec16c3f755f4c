//! The text tokens in the order of their bytes, so that those with a given beginning can be found.
//!
//! Only a grammar with [distinct members](crate::engine::distinct) needs this. A file that holds such
//! a grammar and its vocabulary has a section for it. Otherwise it is made when the first such
//! grammar is loaded for the vocabulary.

use super::tokens::StoredTokens;
use crate::engine::distinct::{QUOTE, is_whitespace};
use crate::format::buffer::SharedSlice;
use crate::format::{Flaw, arrays};
use zerocopy::IntoBytes;

/// Three sorted lists of token ids. They need no check: an id with no text matches nothing.
pub(crate) struct SortedTokens {
    /// The bytes that the arrays lie in.
    pub section: SharedSlice<u8>,
    /// The tokens that are only whitespace.
    pub blank: SharedSlice<u32>,
    pub not_blank: SharedSlice<u32>,
    /// The tokens that hold a quote.
    pub with_quote: SharedSlice<u32>,
}

impl SortedTokens {
    pub fn build(tokens: &StoredTokens) -> Self {
        let mut sorted: Vec<_> = tokens.texts().map(|(id, bytes)| (bytes, id)).collect();
        sorted.sort_unstable();
        let ids_where = |is_wanted: fn(&[u8]) -> bool| -> Vec<u32> {
            sorted.iter().filter(|(bytes, _)| is_wanted(bytes)).map(|&(_, id)| id).collect()
        };
        let blank = ids_where(is_blank);
        let not_blank = ids_where(|bytes| !is_blank(bytes));
        let with_quote = ids_where(|bytes| bytes.contains(&QUOTE));
        let section =
            arrays::write(&[blank.as_bytes(), not_blank.as_bytes(), with_quote.as_bytes()]);
        Self::load(section).expect("the section was just written")
    }

    pub fn load(section: SharedSlice<u8>) -> Result<Self, Flaw> {
        let mut reader = arrays::ArrayReader::new(&section);
        Ok(Self {
            blank: reader.array()?,
            not_blank: reader.array()?,
            with_quote: reader.array()?,
            section,
        })
    }
}

fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().copied().all(is_whitespace)
}
