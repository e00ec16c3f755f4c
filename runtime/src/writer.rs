//! Writing a `.sgc` file.

use crate::format::container::{self, FILE, Kind};
use crate::format::records;
use crate::{Error, Grammar, Vocabulary};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

/// Gathers grammars that share a vocabulary into one artifact. They are stored by name, so the
/// order in which they are added does not matter.
///
/// ```no_run
/// # fn save(grammar: &sgc_runtime::Grammar) -> Result<(), sgc_runtime::Error> {
/// let mut writer = sgc_runtime::ArtifactWriter::new(grammar.vocabulary());
/// writer.add(grammar)?;
/// writer.save("app.sgc")
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct ArtifactWriter {
    vocabulary: Vocabulary,
    grammars: BTreeMap<String, Grammar>,
    thin: bool,
}

impl ArtifactWriter {
    /// An artifact with no grammars yet.
    pub fn new(vocabulary: &Vocabulary) -> Self {
        Self { vocabulary: vocabulary.clone(), grammars: BTreeMap::new(), thin: false }
    }

    /// Whether to leave the vocabulary out, and name it by its fingerprint.
    pub fn thin(self, thin: bool) -> Self {
        Self { thin, ..self }
    }

    /// Adds a grammar. Fails if its name is taken, or it is for another vocabulary.
    pub fn add(&mut self, grammar: &Grammar) -> Result<(), Error> {
        grammar.vocabulary().check_matches(&self.vocabulary)?;
        match self.grammars.entry(grammar.name().into()) {
            Entry::Occupied(taken) => Err(Error::DuplicateGrammar { name: taken.key().clone() }),
            Entry::Vacant(free) => {
                free.insert(grammar.clone());
                Ok(())
            }
        }
    }

    /// The bytes of the file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let names: Vec<_> = self.grammars.keys().map(String::as_str).collect();
        let contents = records::write_contents(self.vocabulary.fingerprint(), &names);
        let mut sections = vec![(FILE, Kind::CONTENTS, &*contents)];
        if !self.thin {
            sections.push((FILE, Kind::VOCABULARY, self.vocabulary.section()));
            sections.push((FILE, Kind::TOKEN_SETS, &self.vocabulary.sets().section));
        }
        for (owner, grammar) in (1..).zip(self.grammars.values()) {
            sections.extend(grammar.sections().map(|(kind, bytes)| (owner, kind, bytes)));
        }
        container::write(&sections)
    }

    /// Writes the file, whole or not at all: on failure an existing one is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        replace(path, &self.to_bytes()).map_err(|source| Error::Io { path: path.into(), source })
    }
}

/// Writes a temporary file beside `path` and renames it. A link is followed, and a device or pipe
/// is written to, not replaced.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let (temporary, mut file) = loop {
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let temporary = path.with_file_name(format!(".sgc-{}-{serial}.tmp", std::process::id()));
        match File::create_new(&temporary) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => break (temporary, file?),
        }
    };
    let written = file.write_all(bytes).and_then(|()| {
        existing.map_or(Ok(()), |existing| file.set_permissions(existing.permissions()))?;
        file.sync_all()?;
        drop(file);
        fs::rename(&temporary, &path)
    });
    // The write's own error is the one worth reporting.
    written.inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// Whether this is one of [`replace`]'s temporary files, as a killed process leaves behind.
pub fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with(".sgc-") && name.ends_with(".tmp"))
}
