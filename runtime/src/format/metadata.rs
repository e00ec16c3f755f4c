//! The small sections that hold strings: the list of contents, and a grammar's [`Info`] and
//! [`TurnSyntax`].
//!
//! They are the only use of bincode. Their layout never changes, so new facts go in new sections.

use super::buffer::{ALIGNMENT, SharedSlice};
use super::{Flaw, ensure};
use crate::parse::syntax::TurnSyntax;
use crate::{Fingerprint, Info};
use bincode::config::{self, Configuration, Fixint, LittleEndian};
use bincode::{Decode, Encode, decode_from_slice};

// Without a limit, a damaged length would have bincode ask for any amount of memory. Its limits
// must be constants, so there are three, and a section gets the smallest that is sure to suffice.
const SMALL_LIMIT: usize = 1 << 20;
const MEDIUM_LIMIT: usize = 64 << 20;
const LARGE_LIMIT: usize = u32::MAX as usize;
/// The memory allowed for each byte of a section. Once decoded, one takes at most eight.
const MEMORY_PER_BYTE: usize = 10;

/// What a file holds.
pub struct Contents {
    /// That of the vocabulary which the grammars were compiled for.
    pub fingerprint: Fingerprint,
    /// The grammars' names, sorted.
    pub names: Vec<String>,
}

pub fn write_contents(fingerprint: Fingerprint, names: &[&str]) -> SharedSlice<u8> {
    encode((fingerprint.0, names))
}

pub fn read_contents(section: SharedSlice<u8>) -> Result<Contents, Flaw> {
    let (fingerprint, names): (u128, Vec<String>) = decode(&section)?;
    ensure(names.is_sorted(), "is out of order")?;
    Ok(Contents { fingerprint: Fingerprint(fingerprint), names })
}

pub fn write_info(info: &Info) -> SharedSlice<u8> {
    let Info { format, source, options, unenforced, files, compiler } = info;
    encode((format, source, options, unenforced, files, compiler))
}

pub fn read_info(section: SharedSlice<u8>) -> Result<Info, Flaw> {
    let (format, source, options, unenforced, files, compiler) = decode(&section)?;
    Ok(Info { format, source, options, unenforced, files, compiler })
}

pub fn write_turn(syntax: &TurnSyntax) -> SharedSlice<u8> {
    encode(syntax)
}

pub fn read_turn(section: &[u8]) -> Result<TurnSyntax, Flaw> {
    decode(section)
}

fn config() -> Configuration<LittleEndian, Fixint> {
    config::standard().with_fixed_int_encoding()
}

fn encode(fields: impl Encode) -> SharedSlice<u8> {
    let mut section = bincode::encode_to_vec(fields, config()).expect("a Vec takes every write");
    section.resize(section.len().next_multiple_of(ALIGNMENT), 0);
    SharedSlice::from_vec(section)
}

fn decode<Fields: Decode<()>>(section: &[u8]) -> Result<Fields, Flaw> {
    let memory = section.len().saturating_mul(MEMORY_PER_BYTE);
    let decoded = if memory <= SMALL_LIMIT {
        decode_from_slice(section, config().with_limit::<SMALL_LIMIT>())
    } else if memory <= MEDIUM_LIMIT {
        decode_from_slice(section, config().with_limit::<MEDIUM_LIMIT>())
    } else {
        decode_from_slice(section, config().with_limit::<LARGE_LIMIT>())
    };
    let (fields, _length) = decoded.map_err(|_| "cannot be decoded")?;
    Ok(fields)
}
