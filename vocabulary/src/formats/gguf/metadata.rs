//! Parses the key and value pairs at the start of a GGUF file.
//!
//! No length in the file sizes an allocation: a value grows only as its bytes arrive.

use crate::error::{Error, Result};
use std::collections::HashMap;
use std::io::{self, Read};

/// The longest string or list, 64 Mi. This is far beyond any tokenizer's, and keeps a damaged
/// length from reading the weights into memory.
const MAX_LENGTH: u64 = 1 << 26;

/// How deep lists may nest, which bounds the recursion. A tokenizer's lists do not nest at all.
const MAX_LIST_DEPTH: u8 = 8;

/// The codes that the file gives to the types of values.
mod value_type {
    pub const U8: u64 = 0;
    pub const I8: u64 = 1;
    pub const U16: u64 = 2;
    pub const I16: u64 = 3;
    pub const U32: u64 = 4;
    pub const I32: u64 = 5;
    pub const F32: u64 = 6;
    pub const BOOL: u64 = 7;
    pub const STRING: u64 = 8;
    pub const LIST: u64 = 9;
    pub const U64: u64 = 10;
    pub const I64: u64 = 11;
    pub const F64: u64 = 12;
}

/// The values whose keys start with `tokenizer.`, by the rest of their keys.
pub(super) struct GgufMetadata(HashMap<String, GgufValue>);

impl GgufMetadata {
    pub(super) fn read(reader: impl Read) -> Result<Self> {
        let mut reader = GgufReader(reader);
        let _magic = reader.integer(4)?;
        check_version(reader.integer(4)?)?;
        let _tensor_count = reader.integer(8)?;
        let value_count = reader.integer(8)?;

        let mut values = HashMap::new();
        for _ in 0..value_count {
            let key = reader.string()?;
            let value_type = reader.integer(4)?;
            let value = reader.value(value_type, 0)?;
            if let Some(key) = String::from_utf8_lossy(&key).strip_prefix("tokenizer.") {
                values.insert(key.to_owned(), value);
            }
        }
        Ok(Self(values))
    }

    pub(super) fn get(&self, key: &str) -> Option<&GgufValue> {
        self.0.get(key)
    }

    /// The text under `key`, which is empty if there is none.
    pub(super) fn text(&self, key: &str) -> String {
        self.get(key).map(GgufValue::text).unwrap_or_default()
    }

    pub(super) fn integer(&self, key: &str) -> Option<u64> {
        self.get(key)?.integer()
    }

    /// The list under `key`, which is empty if there is none.
    pub(super) fn list(&self, key: &str) -> &[GgufValue] {
        match self.get(key) {
            Some(GgufValue::List(list)) => list,
            _ => &[],
        }
    }
}

fn check_version(version: u64) -> Result<()> {
    if version == 2 || version == 3 {
        return Ok(());
    }
    // A small number that was written big-endian has its low three bytes zero.
    if (24..32).contains(&version.trailing_zeros()) {
        return Err(Error::unsupported("big-endian GGUF files are not supported"));
    }
    Err(Error::unsupported(format!("GGUF version {version} is not supported, only 2 and 3")))
}

pub(super) enum GgufValue {
    /// Any integer or a truth value. A negative number reads as a large one.
    Integer(u64),
    Real(f32),
    /// A string, which in a token need not be UTF-8.
    Text(Vec<u8>),
    List(Vec<GgufValue>),
}

impl GgufValue {
    pub(super) fn integer(&self) -> Option<u64> {
        match self {
            Self::Integer(integer) => Some(*integer),
            _ => None,
        }
    }

    pub(super) fn real(&self) -> Option<f32> {
        match self {
            Self::Real(real) => Some(*real),
            _ => None,
        }
    }

    /// The bytes of a string. Any other value has none.
    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(bytes) => bytes,
            _ => &[],
        }
    }

    pub(super) fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

struct GgufReader<R>(R);

impl<R: Read> GgufReader<R> {
    /// A little-endian integer of `width` bytes.
    fn integer(&mut self, width: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact(&mut bytes[..width])?;
        Ok(u64::from_le_bytes(bytes))
    }

    fn length(&mut self) -> Result<u64> {
        let length = self.integer(8)?;
        if length > MAX_LENGTH {
            return Err(Error::malformed(format!("damaged GGUF metadata: a length of {length}")));
        }
        Ok(length)
    }

    fn string(&mut self) -> Result<Vec<u8>> {
        let length = self.length()?;
        let mut bytes = Vec::new();
        self.0.by_ref().take(length).read_to_end(&mut bytes)?;
        if bytes.len() as u64 != length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        Ok(bytes)
    }

    /// A value that lies inside `depth` lists.
    fn value(&mut self, value_type: u64, depth: u8) -> Result<GgufValue> {
        use value_type::*;
        let value = match value_type {
            U8 | I8 | BOOL => GgufValue::Integer(self.integer(1)?),
            U16 | I16 => GgufValue::Integer(self.integer(2)?),
            U32 | I32 => GgufValue::Integer(self.integer(4)?),
            U64 | I64 => GgufValue::Integer(self.integer(8)?),
            F32 => GgufValue::Real(f32::from_bits(self.integer(4)? as u32)),
            F64 => GgufValue::Real(f64::from_bits(self.integer(8)?) as f32),
            STRING => GgufValue::Text(self.string()?),
            LIST if depth < MAX_LIST_DEPTH => GgufValue::List(self.list(depth)?),
            _ => {
                let cause = format!("damaged GGUF metadata: a value of type {value_type}");
                return Err(Error::malformed(cause));
            }
        };
        Ok(value)
    }

    fn list(&mut self, depth: u8) -> Result<Vec<GgufValue>> {
        let item_type = self.integer(4)?;
        let length = self.length()?;
        (0..length).map(|_| self.value(item_type, depth + 1)).collect()
    }
}
