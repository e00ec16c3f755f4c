//! The small sections that hold strings: the list of contents, and a grammar's [`Info`] and
//! [`TurnSyntax`].
//!
//! They are the only use of bincode. Their layout never changes, so new facts go in new sections.

use super::buffer::{ALIGNMENT, SharedSlice};
use super::{Flaw, ensure};
use crate::parse::syntax::TurnSyntax;
use crate::{Fingerprint, Info};
use bincode::config::{self, Configuration, Fixint, LittleEndian};
use bincode::de::read::SliceReader;
use bincode::de::{Decoder, DecoderImpl};
use bincode::{Decode, Encode};

/// Without a limit, a damaged length would have bincode ask for any amount of memory. A section gets
/// the smallest of these that is sure to suffice.
const LIMITS: [usize; 3] = [1 << 20, 64 << 20, LARGEST_LIMIT];
const LARGEST_LIMIT: usize = u32::MAX as usize;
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
    let limit = LIMITS.into_iter().find(|&limit| memory <= limit).unwrap_or(LARGEST_LIMIT);
    // bincode's limit is a constant, and each one would add a copy of the decoder to the program.
    // So a smaller limit is the largest, with the difference already spent.
    let config = config().with_limit::<LARGEST_LIMIT>();
    let mut decoder = DecoderImpl::new(SliceReader::new(section), config, ());
    let spent = decoder.claim_bytes_read(LARGEST_LIMIT - limit);
    spent.and_then(|()| Fields::decode(&mut decoder)).map_err(|_| "cannot be decoded")
}
