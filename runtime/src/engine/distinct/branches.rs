//! Takes a sorted list of tokens as a tree, in which each byte is a branch.

use super::values::ByteSet;
use crate::Vocabulary;

/// Some tokens in the order of their bytes, of which the first `depth` are the same in all.
#[derive(Clone, Copy)]
pub(super) struct Branch<'v> {
    pub vocabulary: &'v Vocabulary,
    pub tokens: &'v [u32],
    pub depth: usize,
}

impl<'v> Branch<'v> {
    /// Past this many bytes a walk goes no deeper, so that a long token cannot overflow the stack.
    const MAX_DEPTH: usize = 64;

    pub fn root(vocabulary: &'v Vocabulary, tokens: &'v [u32]) -> Self {
        Self { vocabulary, tokens, depth: 0 }
    }

    pub fn is_too_deep(self) -> bool {
        self.depth >= Self::MAX_DEPTH
    }

    /// The bytes of `token` after those that all share.
    pub fn rest_of(self, token: u32) -> &'v [u8] {
        let bytes = self.vocabulary.token_bytes(token);
        bytes.and_then(|bytes| bytes.get(self.depth..)).unwrap_or_default()
    }

    /// Each of `bytes` with which some tokens go on, and those tokens.
    pub fn children(self, bytes: ByteSet) -> impl Iterator<Item = (u8, Self)> {
        let byte_of = move |token: u32| self.rest_of(token).first().copied();
        let mut tokens = self.tokens;
        let mut lowest = 0;
        std::iter::from_fn(move || {
            loop {
                let byte = bytes.first_from(lowest)?;
                tokens = &tokens[tokens.partition_point(|&token| byte_of(token) < Some(byte))..];
                let first = byte_of(*tokens.first()?)?;
                lowest = u32::from(first).max(u32::from(byte) + 1);
                if first == byte {
                    let count = tokens.partition_point(|&token| byte_of(token) <= Some(byte));
                    let child = Self { tokens: &tokens[..count], depth: self.depth + 1, ..self };
                    return Some((byte, child));
                }
            }
        })
    }
}
