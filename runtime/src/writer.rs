//! Gathers grammars into a `.sgc` file.
//!
//! A vocabulary and a grammar already hold their sections as bytes, so writing only joins them.

use crate::format::section::{Owner, Section, SectionKind};
use crate::format::{container, metadata};
use crate::{Error, Grammar, Vocabulary, atomic_file};
use std::collections::BTreeMap;
use std::path::Path;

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
        let name = grammar.name().to_owned();
        if self.grammars.contains_key(&name) {
            return Err(Error::DuplicateGrammar { name });
        }
        self.grammars.insert(name, grammar.clone());
        Ok(())
    }

    /// The bytes of the file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let vocabulary = &self.vocabulary;
        let names: Vec<_> = self.grammars.keys().map(String::as_str).collect();
        let contents = metadata::write_contents(vocabulary.fingerprint(), &names);

        let file_section = |kind, bytes| Section { owner: Owner::FILE, kind, bytes };
        let mut sections = vec![file_section(SectionKind::CONTENTS, &contents)];
        if !self.thin {
            sections.push(file_section(SectionKind::VOCABULARY, vocabulary.section()));
            sections.push(file_section(SectionKind::TOKEN_SETS, &vocabulary.sets().section));
            let mut automata = self.grammars.values().map(|grammar| &grammar.parts.automaton);
            if automata.any(|automaton| automaton.collections().has_distinct_members()) {
                let sorted = &vocabulary.sorted().section;
                sections.push(file_section(SectionKind::SORTED_TOKENS, sorted));
            }
        }
        for (position, grammar) in self.grammars.values().enumerate() {
            let owner = Owner::grammar(position);
            for (kind, bytes) in grammar.sections() {
                sections.push(Section { owner, kind, bytes });
            }
        }
        container::write(&sections)
    }

    /// Writes the file, whole or not at all: on failure an existing one is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        atomic_file::replace(path, &self.to_bytes()).map_err(Error::io_at(path))
    }
}
