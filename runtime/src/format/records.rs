//! The small metadata records, and the only use of bincode. A record's layout never changes: new
//! facts go in new sections.

use super::Flaw;
use super::buffer::{ALIGNMENT, Slice};
use crate::{Fingerprint, Info};
use bincode::config::{self, Config};
use bincode::{Decode, Encode};

/// Without a limit, a damaged length would have bincode ask for any amount of memory.
const LIMIT: usize = 1 << 30;

fn config() -> impl Config {
    config::standard().with_fixed_int_encoding().with_limit::<LIMIT>()
}

fn encode(record: impl Encode) -> Slice<u8> {
    let mut bytes = bincode::encode_to_vec(record, config()).expect("a Vec takes every write");
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    Slice::from_vec(bytes)
}

fn decode<T: Decode<()>>(bytes: &[u8]) -> Result<T, Flaw> {
    let decoded = bincode::decode_from_slice(bytes, config());
    decoded.map(|(record, _)| record).map_err(|_| "cannot be decoded")
}

pub fn write_contents(fingerprint: Fingerprint, names: &[&str]) -> Slice<u8> {
    encode((fingerprint.0, names))
}

pub fn read_contents(bytes: &[u8]) -> Result<(Fingerprint, Vec<String>), Flaw> {
    decode(bytes).map(|(fingerprint, names)| (Fingerprint(fingerprint), names))
}

pub fn write_info(info: &Info) -> Slice<u8> {
    let Info { format, source, options, unenforced, files, compiler } = info;
    encode((format, source, options, unenforced, files, compiler))
}

pub fn read_info(bytes: &[u8]) -> Result<Info, Flaw> {
    let (format, source, options, unenforced, files, compiler) = decode(bytes)?;
    Ok(Info { format, source, options, unenforced, files, compiler })
}
