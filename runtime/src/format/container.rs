//! The header and the section directory.
//!
//! Every byte of a file is under one checksum: the header's covers the header and the directory,
//! and each section has its own, which is checked when the section is first used.

use super::buffer::{ALIGNMENT, Slice};
use super::{Flaw, ensure};
use crate::Error;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

const MAGIC: [u8; 8] = *b"\x89SGC\r\n\x1a\n";
const FORMAT_VERSION: u32 = 1;
/// The flag of a section that a reader must understand.
const REQUIRED: u32 = 1;
/// The owner of the sections that belong to no grammar. Grammar `i` is owner `i + 1`.
pub const FILE: u32 = 0;

/// A kind of section, in the one layout version that this crate reads and writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    tag: [u8; 4],
    version: u32,
    flags: u32,
    name: &'static str,
}

impl Kind {
    pub const CONTENTS: Self = Self::new(b"LIST", REQUIRED, "the list of contents");
    pub const VOCABULARY: Self = Self::new(b"VOCA", REQUIRED, "the vocabulary");
    pub const TOKEN_SETS: Self = Self::new(b"SETS", 0, "the vocabulary's set table");
    pub const AUTOMATON: Self = Self::new(b"AUTO", REQUIRED, "the automaton");
    pub const MASK_TABLE: Self = Self::new(b"MASK", 0, "the mask table");
    pub const INFO: Self = Self::new(b"INFO", 0, "the source record");
    const ALL: [Self; 6] = [
        Self::CONTENTS,
        Self::VOCABULARY,
        Self::TOKEN_SETS,
        Self::AUTOMATON,
        Self::MASK_TABLE,
        Self::INFO,
    ];

    const fn new(tag: &[u8; 4], flags: u32, name: &'static str) -> Self {
        Self { tag: *tag, version: 1, flags, name }
    }

    /// The error for a flaw in a section of this kind, which belongs to `grammar` if given.
    pub fn damaged(self, grammar: Option<&str>, cause: Flaw) -> Error {
        let owner = grammar.map(|name| format!(" of `{name}`")).unwrap_or_default();
        Error::Damaged { part: format!("{}{owner}", self.name), cause }
    }
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: u32,
    sections: u32,
    length: u64,
    checksum: u64,
}

impl Header {
    fn checksum_with(&self, directory: &[u8]) -> u64 {
        let fields = &self.as_bytes()[..std::mem::offset_of!(Self, checksum)];
        xxh3_64_with_seed(directory, xxh3_64(fields))
    }
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Entry {
    owner: u32,
    tag: [u8; 4],
    version: u32,
    flags: u32,
    offset: u64,
    length: u64,
    checksum: u64,
}

impl Entry {
    fn kind(&self) -> Option<Kind> {
        Kind::ALL.into_iter().find(|kind| (kind.tag, kind.version) == (self.tag, self.version))
    }

    fn range(&self) -> Option<std::ops::Range<usize>> {
        let end = self.offset.checked_add(self.length)?;
        Some(self.offset.try_into().ok()?..end.try_into().ok()?)
    }
}

/// A file whose header and directory are sound.
#[derive(Clone)]
pub struct Container {
    bytes: Slice<u8>,
    directory: Slice<Entry>,
}

impl Container {
    pub fn parse(bytes: Slice<u8>) -> Result<Self, Error> {
        let found = bytes.len() as u64;
        let damaged = |cause| Error::Damaged { part: "the header".into(), cause };
        if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err(Error::NotAnArtifact);
        }
        let start = size_of::<Header>();
        let Ok((header, _)) = Header::read_from_prefix(&bytes) else {
            return Err(Error::Truncated { expected: start as u64, found });
        };
        let size = (header.sections as usize).saturating_mul(size_of::<Entry>());
        let directory = match bytes.view::<Entry>(start..start.saturating_add(size)) {
            Some(directory) => directory,
            None if header.length > found => {
                return Err(Error::Truncated { expected: header.length, found });
            }
            None => return Err(damaged("lists more sections than fit")),
        };
        if header.checksum_with(directory.as_bytes()) != header.checksum {
            return Err(damaged("fails its checksum"));
        }
        if header.version != FORMAT_VERSION {
            return Err(Error::TooNew { feature: format!("format version {}", header.version) });
        }
        if header.length > found {
            return Err(Error::Truncated { expected: header.length, found });
        }
        ensure(header.length == found, "gives a shorter length than the file's")
            .map_err(damaged)?;
        let sorted = directory.is_sorted_by_key(|entry| entry.owner);
        ensure(sorted, "lists its sections out of order").map_err(damaged)?;
        match directory.iter().find(|entry| entry.flags & REQUIRED != 0 && entry.kind().is_none()) {
            Some(Entry { tag, version, .. }) => Err(Error::TooNew {
                feature: format!("version {version} of the section `{}`", tag.escape_ascii()),
            }),
            None => Ok(Self { bytes, directory }),
        }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The checked bytes of `owner`'s section of this kind, if it has one.
    pub fn section(&self, owner: u32, kind: Kind) -> Result<Option<Slice<u8>>, Flaw> {
        let from = self.directory.partition_point(|entry| entry.owner < owner);
        let mut owned = self.directory[from..].iter().take_while(|entry| entry.owner == owner);
        owned.find(|entry| entry.kind() == Some(kind)).map(|entry| self.checked(entry)).transpose()
    }

    /// Checks the sections that this version skips.
    pub fn verify_unknown(&self) -> Result<(), Error> {
        for entry in self.directory.iter().filter(|entry| entry.kind().is_none()) {
            let part = format!("the section `{}`", entry.tag.escape_ascii());
            self.checked(entry).map_err(|cause| Error::Damaged { part, cause })?;
        }
        Ok(())
    }

    fn checked(&self, entry: &Entry) -> Result<Slice<u8>, Flaw> {
        let bytes = entry.range().and_then(|range| self.bytes.view::<u8>(range));
        let bytes = bytes.ok_or("lies outside the file")?;
        ensure(entry.offset.is_multiple_of(ALIGNMENT as u64), "is misaligned")?;
        ensure(xxh3_64(&bytes) == entry.checksum, "fails its checksum")?;
        Ok(bytes)
    }
}

/// Writes a file of `(owner, kind, bytes)` sections, given in order of owner and already padded.
pub fn write(sections: &[(u32, Kind, &[u8])]) -> Vec<u8> {
    let mut end = (size_of::<Header>() + sections.len() * size_of::<Entry>()) as u64;
    let mut directory = Vec::with_capacity(sections.len());
    for &(owner, Kind { tag, version, flags, .. }, bytes) in sections {
        let (length, checksum) = (bytes.len() as u64, xxh3_64(bytes));
        directory.push(Entry { owner, tag, version, flags, offset: end, length, checksum });
        end += length;
    }
    let mut header = Header {
        magic: MAGIC,
        version: FORMAT_VERSION,
        sections: sections.len() as u32,
        length: end,
        checksum: 0,
    };
    header.checksum = header.checksum_with(directory.as_bytes());
    let mut out = Vec::with_capacity(end as usize);
    out.extend_from_slice(header.as_bytes());
    out.extend_from_slice(directory.as_bytes());
    sections.iter().for_each(|section| out.extend_from_slice(section.2));
    out
}

/// Recomputes the checksums of an edited file, so that tests reach the validation behind them.
pub fn reseal(bytes: &mut [u8]) {
    let Ok((mut header, _)) = Header::read_from_prefix(bytes) else { return };
    let start = size_of::<Header>();
    let mut end = start;
    for _ in 0..header.sections {
        let Ok((mut entry, _)) = Entry::read_from_prefix(&bytes[end..]) else { return };
        entry.checksum = entry.range().and_then(|range| bytes.get(range)).map_or(0, xxh3_64);
        bytes[end..][..size_of::<Entry>()].copy_from_slice(entry.as_bytes());
        end += size_of::<Entry>();
    }
    header.checksum = header.checksum_with(&bytes[start..end]);
    bytes[..start].copy_from_slice(header.as_bytes());
}
