//! The small metadata records, and the only use of bincode. A record's layout never changes: new
//! facts go in new sections.

use super::buffer::{ALIGNMENT, Slice};
use super::{Flaw, ensure};
use crate::{Fingerprint, Info};
use bincode::config::{self, Configuration, Fixint, LittleEndian};
use bincode::{Decode, Encode, decode_from_slice};

fn config() -> Configuration<LittleEndian, Fixint> {
    config::standard().with_fixed_int_encoding()
}

fn encode(record: impl Encode) -> Slice<u8> {
    let mut bytes = bincode::encode_to_vec(record, config()).expect("a Vec takes every write");
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    Slice::from_vec(bytes)
}

fn decode<T: Decode<()>>(bytes: &[u8]) -> Result<T, Flaw> {
    // Without a limit, a damaged length would have bincode ask for any amount of memory. Limits
    // are constants, and a record takes at most three times its size once decoded.
    let decoded = match bytes.len() {
        ..=0x4_0000 => decode_from_slice(bytes, config().with_limit::<0x10_0000>()),
        0x4_0001..=0x100_0000 => decode_from_slice(bytes, config().with_limit::<0x400_0000>()),
        _ => decode_from_slice(bytes, config().with_limit::<0xFFFF_FFFF>()),
    };
    decoded.map(|(record, _)| record).map_err(|_| "cannot be decoded")
}

pub fn write_contents(fingerprint: Fingerprint, names: &[&str]) -> Slice<u8> {
    encode((fingerprint.0, names))
}

pub fn read_contents(bytes: &[u8]) -> Result<(Fingerprint, Vec<String>), Flaw> {
    let (fingerprint, names): (_, Vec<_>) = decode(bytes)?;
    ensure(names.is_sorted(), "is out of order")?;
    Ok((Fingerprint(fingerprint), names))
}

pub fn write_info(info: &Info) -> Slice<u8> {
    let Info { format, source, options, unenforced, files, compiler } = info;
    encode((format, source, options, unenforced, files, compiler))
}

pub fn read_info(bytes: &[u8]) -> Result<Info, Flaw> {
    let (format, source, options, unenforced, files, compiler) = decode(bytes)?;
    Ok(Info { format, source, options, unenforced, files, compiler })
}
