//! Classes of bytes that grammars seldom tell apart, so that a set of them fits one word.
//!
//! Each node of the trie records the classes of all the bytes below it. If a state treats every
//! byte of those classes alike, the table can allow the whole subtree without visiting it.

use std::ops::{BitOr, BitOrAssign};

/// A class of bytes. Each punctuation mark has its own, and letters and digits share a few.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ByteClass(u8);

/// The ASCII bytes of each class, one bit each.
const ASCII_OF_CLASS: [u128; 64] = {
    let mut sets = [0; 64];
    let mut byte = 0;
    while byte < 0x80 {
        sets[ByteClass::of(byte).0 as usize] |= 1 << byte;
        byte += 1;
    }
    sets
};

impl ByteClass {
    /// The bytes of the well-formed characters beyond ASCII.
    pub const NON_ASCII: Self = Self(62);

    pub const fn of(byte: u8) -> Self {
        Self(match byte {
            b' '..=b'/' => byte - b' ',
            b':'..=b'@' => byte - b':' + 16,
            b'['..=b'`' => byte - b'[' + 23,
            b'{'..=0x7F => byte - b'{' + 29,
            b'0'..=b'9' => 34,
            b'a'..=b'f' => 35,
            b'g'..=b'z' => 36,
            b'A'..=b'F' => 37,
            b'G'..=b'Z' => 38,
            b'\t' => 39,
            b'\n' => 40,
            b'\r' => 41,
            0..0x20 => 42,
            0x80.. => Self::NON_ASCII.0,
        })
    }

    /// The ASCII bytes of the class, in order.
    #[inline]
    pub fn ascii_bytes(self) -> impl Iterator<Item = u8> {
        let mut bits = ASCII_OF_CLASS[usize::from(self.0)];
        std::iter::from_fn(move || {
            if bits == 0 {
                return None;
            }
            let lowest = bits.trailing_zeros() as u8;
            bits &= bits - 1;
            Some(lowest)
        })
    }
}

/// A set of [`ByteClass`]es.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ByteClasses(u64);

impl ByteClasses {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    pub const NON_ASCII: Self = Self::only(ByteClass::NON_ASCII);
    /// A class with no bytes, which marks a subtree that must never be taken whole.
    pub const IRREGULAR: Self = Self(1 << 63);

    /// The classes that plain text in a JSON string never has.
    pub const NOT_PLAIN: Self = {
        let mut classes = Self::IRREGULAR.0;
        let samples = b"\"\\\t\n\r\0";
        let mut position = 0;
        while position < samples.len() {
            classes |= Self::only(ByteClass::of(samples[position])).0;
            position += 1;
        }
        Self(classes)
    };

    #[inline]
    pub const fn only(class: ByteClass) -> Self {
        Self(1 << class.0)
    }

    /// The classes of a set of ASCII bytes, which has one bit for each.
    pub fn of_ascii(bytes: u128) -> Self {
        let mut classes = Self::NONE;
        for (number, class_bytes) in (0..).zip(&ASCII_OF_CLASS) {
            if class_bytes & bytes != 0 {
                classes |= Self::only(ByteClass(number));
            }
        }
        classes
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub fn first(self) -> Option<ByteClass> {
        if self == Self::NONE { None } else { Some(ByteClass(self.0.trailing_zeros() as u8)) }
    }
}

impl BitOr for ByteClasses {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for ByteClasses {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
