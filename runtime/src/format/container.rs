//! The outer layer of a file: a header, a directory of the sections, and then the sections.
//!
//! Every byte of a file is under one checksum. The header's covers the header and the directory.
//! Each section has its own, which is checked when the section is asked for.

use super::buffer::{ALIGNMENT, SharedSlice};
use super::section::{Owner, REQUIRED, Section, SectionKind};
use super::{Flaw, ensure};
use crate::Error;
use std::ops::Range;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// The first bytes of every file. Treating the file as text changes its high byte or line breaks,
/// so that such damage is noticed at once.
const SIGNATURE: [u8; 8] = *b"\x89SGC\r\n\x1a\n";
/// The version of the format as a whole. Each kind of section also has a version of its own.
const FORMAT_VERSION: u32 = 1;
const DIRECTORY_START: usize = size_of::<Header>();

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Header {
    signature: [u8; 8],
    version: u32,
    section_count: u32,
    file_length: u64,
    checksum: u64,
}

impl Header {
    /// The checksum of the other fields and the bytes of the directory.
    fn checksum_with(&self, directory: &[u8]) -> u64 {
        let fields = &self.as_bytes()[..std::mem::offset_of!(Self, checksum)];
        xxh3_64_with_seed(directory, xxh3_64(fields))
    }

    fn directory_range(&self) -> Range<usize> {
        let size = (self.section_count as usize).saturating_mul(size_of::<DirectoryEntry>());
        DIRECTORY_START..DIRECTORY_START.saturating_add(size)
    }
}

/// What the directory says of one section.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct DirectoryEntry {
    owner: Owner,
    tag: [u8; 4],
    version: u32,
    flags: u32,
    offset: u64,
    length: u64,
    checksum: u64,
}

impl DirectoryEntry {
    /// The section's kind, if this crate knows it.
    fn kind(&self) -> Option<SectionKind> {
        SectionKind::find(self.tag, self.version)
    }

    /// Where the section lies in the file, unless that overflows.
    fn range(&self) -> Option<Range<usize>> {
        let start = usize::try_from(self.offset).ok()?;
        let length = usize::try_from(self.length).ok()?;
        Some(start..start.checked_add(length)?)
    }
}

/// A file whose header and directory have been checked.
#[derive(Clone)]
pub struct Container {
    bytes: SharedSlice<u8>,
    /// Sorted by owner.
    directory: SharedSlice<DirectoryEntry>,
}

impl Container {
    pub fn parse(bytes: SharedSlice<u8>) -> Result<Self, Error> {
        let found = bytes.len() as u64;
        let damaged = |cause| Error::Damaged { part: "the header".into(), cause };
        // A file that stops inside the signature counts as truncated.
        if !SIGNATURE.starts_with(&bytes[..bytes.len().min(SIGNATURE.len())]) {
            return Err(Error::NotAnArtifact);
        }
        let Ok((header, _)) = Header::read_from_prefix(&bytes) else {
            return Err(Error::Truncated { expected: size_of::<Header>() as u64, found });
        };
        let Some(directory) = bytes.view::<DirectoryEntry>(header.directory_range()) else {
            if header.file_length > found {
                return Err(Error::Truncated { expected: header.file_length, found });
            }
            return Err(damaged("lists more sections than fit"));
        };

        // The checksum comes first, so that a damaged version is not taken for a later one.
        if header.checksum_with(directory.as_bytes()) != header.checksum {
            return Err(damaged("fails its checksum"));
        }
        if header.version != FORMAT_VERSION {
            return Err(Error::TooNew { feature: format!("format version {}", header.version) });
        }
        if header.file_length > found {
            return Err(Error::Truncated { expected: header.file_length, found });
        }
        if header.file_length < found {
            return Err(damaged("gives a shorter length than the file's"));
        }
        if !directory.is_sorted_by_key(|entry| entry.owner) {
            return Err(damaged("lists its sections out of order"));
        }
        for entry in directory.iter() {
            if entry.flags & REQUIRED != 0 && entry.kind().is_none() {
                let tag = entry.tag.escape_ascii();
                let feature = format!("version {} of the section `{tag}`", entry.version);
                return Err(Error::TooNew { feature });
            }
        }
        Ok(Self { bytes, directory })
    }

    pub fn file_length(&self) -> usize {
        self.bytes.len()
    }

    /// The checked bytes of `owner`'s section of this kind, if it has one.
    pub fn section(
        &self,
        owner: Owner,
        kind: SectionKind,
    ) -> Result<Option<SharedSlice<u8>>, Flaw> {
        let first = self.directory.partition_point(|entry| entry.owner < owner);
        let mut owned = self.directory[first..].iter().take_while(|entry| entry.owner == owner);
        match owned.find(|entry| entry.kind() == Some(kind)) {
            Some(entry) => self.checked_bytes(entry).map(Some),
            None => Ok(None),
        }
    }

    /// Checks the checksums of the sections that this crate does not know, and so never reads.
    pub fn verify_unknown_sections(&self) -> Result<(), Error> {
        for entry in self.directory.iter().filter(|entry| entry.kind().is_none()) {
            let part = format!("the section `{}`", entry.tag.escape_ascii());
            self.checked_bytes(entry).map_err(|cause| Error::Damaged { part, cause })?;
        }
        Ok(())
    }

    fn checked_bytes(&self, entry: &DirectoryEntry) -> Result<SharedSlice<u8>, Flaw> {
        let bytes = entry.range().and_then(|range| self.bytes.view::<u8>(range));
        let bytes = bytes.ok_or("lies outside the file")?;
        ensure(entry.offset.is_multiple_of(ALIGNMENT as u64), "is misaligned")?;
        ensure(xxh3_64(&bytes) == entry.checksum, "fails its checksum")?;
        Ok(bytes)
    }
}

/// Lays out a file with these sections, which must be in the order of their owners.
pub fn write(sections: &[Section<'_>]) -> Vec<u8> {
    let mut file_length = DIRECTORY_START + sections.len() * size_of::<DirectoryEntry>();
    let mut directory = Vec::with_capacity(sections.len());
    for Section { owner, kind, bytes } in sections {
        directory.push(DirectoryEntry {
            owner: *owner,
            tag: kind.tag,
            version: kind.version,
            flags: kind.flags,
            offset: file_length as u64,
            length: bytes.len() as u64,
            checksum: xxh3_64(bytes),
        });
        file_length += bytes.len();
    }
    let mut header = Header {
        signature: SIGNATURE,
        version: FORMAT_VERSION,
        section_count: sections.len() as u32,
        file_length: file_length as u64,
        checksum: 0,
    };
    header.checksum = header.checksum_with(directory.as_bytes());

    let mut file = Vec::with_capacity(file_length);
    file.extend_from_slice(header.as_bytes());
    file.extend_from_slice(directory.as_bytes());
    for section in sections {
        file.extend_from_slice(section.bytes);
    }
    file
}

/// Makes the checksums of an edited file right, so that tests reach the checks behind them.
pub fn recompute_checksums(file: &mut [u8]) {
    let Ok((mut header, _)) = Header::read_from_prefix(file) else { return };
    for offset in header.directory_range().step_by(size_of::<DirectoryEntry>()) {
        let Ok((mut entry, _)) = DirectoryEntry::read_from_prefix(&file[offset..]) else { return };
        let section = entry.range().and_then(|range| file.get(range));
        entry.checksum = section.map_or(0, xxh3_64);
        file[offset..][..size_of::<DirectoryEntry>()].copy_from_slice(entry.as_bytes());
    }
    header.checksum = header.checksum_with(&file[header.directory_range()]);
    file[..DIRECTORY_START].copy_from_slice(header.as_bytes());
}
