//! Opening a `.sgc` file.

use crate::engine::automaton::Automaton;
use crate::engine::table::Table;
use crate::format::buffer::Slice;
use crate::format::container::{Container, FILE, Kind};
use crate::format::{Flaw, records};
use crate::grammar::Program;
use crate::vocabulary::Tokens;
use crate::vocabulary::sets::TokenSets;
use crate::{Error, Fingerprint, Grammar, Vocabulary};
use std::fmt;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

/// The contents of a `.sgc` file: named grammars and, unless it is thin, their vocabulary.
///
/// Opening checks the header and the vocabulary. Each grammar is checked when it is asked for.
#[derive(Clone)]
pub struct Artifact {
    container: Container,
    fingerprint: Fingerprint,
    names: Arc<[String]>,
    vocabulary: Option<Vocabulary>,
    thin: bool,
}

/// The bytes of a file, aligned so that [`Artifact::from_static`] uses them in place. The path is
/// read as by `include_bytes!`.
#[macro_export]
macro_rules! include_artifact {
    ($path:expr) => {{
        static ALIGNED: &$crate::internal::Aligned<[u8]> =
            &$crate::internal::Aligned(*::core::include_bytes!($path));
        &ALIGNED.0
    }};
}

/// Aligns what [`include_artifact!`] embeds.
#[repr(C, align(8))]
pub struct Aligned<T: ?Sized>(pub T);

impl Artifact {
    /// Reads a file. What happens to the file afterwards does not matter.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = File::open(path).and_then(Slice::read);
        Self::load(bytes.map_err(|source| Error::Io { path: path.into(), source })?)
    }

    /// Maps a file into memory, so that only the grammars in use are read.
    ///
    /// # Safety
    ///
    /// The file must not be changed or cut while the artifact, or anything got from it, lives.
    /// Replacing it by a rename, as sgc's own writers do, is fine.
    #[cfg(feature = "mmap")]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        // SAFETY: the caller keeps the file unchanged.
        let map = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
        Self::load(Slice::from_map(map.map_err(|source| Error::Io { path: path.into(), source })?))
    }

    /// Reads a file's bytes. A `Vec<u8>` is used in place, and a slice is copied.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::load(Slice::from_vec(bytes.into()))
    }

    /// Reads embedded bytes: in place if they come from [`include_artifact!`], and otherwise
    /// perhaps from a copy.
    pub fn from_static(bytes: &'static [u8]) -> Result<Self, Error> {
        Self::load(Slice::from_static(bytes))
    }

    fn load(bytes: Slice<u8>) -> Result<Self, Error> {
        let container = Container::parse(bytes)?;
        let sections = Sections { container: &container, owner: FILE, grammar: None };
        let (fingerprint, names) =
            sections.required(Kind::CONTENTS, |s| records::read_contents(&s))?;
        let mut vocabulary = None;
        if let Some(tokens) = sections.optional(Kind::VOCABULARY, Tokens::load)? {
            let sets = match sections.optional(Kind::TOKEN_SETS, |s| TokenSets::load(s, &tokens))? {
                Some(sets) => sets,
                None => {
                    tokens
                        .verify(fingerprint)
                        .map_err(|flaw| Kind::VOCABULARY.damaged(None, flaw))?;
                    TokenSets::build(&tokens)
                }
            };
            vocabulary = Some(Vocabulary::from_parts(fingerprint, tokens, sets));
        }
        let thin = vocabulary.is_none();
        Ok(Self { container, fingerprint, names: names.into(), vocabulary, thin })
    }

    /// Uses `vocabulary` and its end tokens, as a thin artifact must. Fails if the artifact was
    /// compiled for another one.
    pub fn with_vocabulary(self, vocabulary: &Vocabulary) -> Result<Self, Error> {
        vocabulary.check_is(self.fingerprint)?;
        Ok(Self { vocabulary: Some(vocabulary.clone()), ..self })
    }

    /// The grammar of this name. It does not borrow the artifact.
    pub fn grammar(&self, name: &str) -> Result<Grammar, Error> {
        self.grammar_at(self.index_of(name)?)
    }

    fn index_of(&self, name: &str) -> Result<usize, Error> {
        let found = self.names.binary_search_by(|known| known.as_str().cmp(name));
        found.map_err(|_| Error::UnknownGrammar {
            name: name.into(),
            available: self.names.to_vec(),
        })
    }

    fn grammar_at(&self, index: usize) -> Result<Grammar, Error> {
        let expected = self.fingerprint;
        let vocabulary = self.vocabulary.clone().ok_or(Error::MissingVocabulary { expected })?;
        let sections = self.sections_of(index);
        let automaton = sections.required(Kind::AUTOMATON, Automaton::load)?;
        let table =
            sections.optional(Kind::MASK_TABLE, |s| Table::load(s, &automaton, &vocabulary))?;
        Ok(Grammar {
            name: self.names[index].as_str().into(),
            program: Arc::new(Program { vocabulary, automaton, table }),
            info: sections.optional(Kind::INFO, Ok)?,
        })
    }

    /// The source and options of the grammar of this name. This needs no vocabulary.
    pub fn info(&self, name: &str) -> Result<crate::Info, Error> {
        let index = self.index_of(name)?;
        let info = self.sections_of(index).optional(Kind::INFO, |s| records::read_info(&s))?;
        Ok(info.unwrap_or_default())
    }

    fn sections_of(&self, index: usize) -> Sections<'_> {
        let grammar = Some(self.names[index].as_str());
        Sections { container: &self.container, owner: index as u32 + 1, grammar }
    }

    /// Checks the whole file now, instead of each grammar as it is asked for.
    pub fn verify(&self) -> Result<(), Error> {
        let sections = Sections { container: &self.container, owner: FILE, grammar: None };
        sections.optional(Kind::VOCABULARY, |s| Tokens::load(s)?.verify(self.fingerprint))?;
        for index in 0..self.names.len() {
            let sections = self.sections_of(index);
            sections.optional(Kind::INFO, |section| records::read_info(&section))?;
            if self.vocabulary.is_some() {
                self.grammar_at(index)?;
            } else {
                sections.required(Kind::AUTOMATON, Automaton::load)?;
                sections.optional(Kind::MASK_TABLE, Ok)?;
            }
        }
        self.container.verify_unknown()
    }

    /// The names of the grammars, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// The vocabulary, unless the artifact is thin and has not been given one.
    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        self.vocabulary.as_ref()
    }

    /// The fingerprint of the vocabulary that it was compiled for.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Whether the file leaves the vocabulary out.
    pub fn is_thin(&self) -> bool {
        self.thin
    }

    /// The length of the file.
    pub fn size(&self) -> usize {
        self.container.size()
    }
}

impl fmt::Debug for Artifact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Artifact");
        out.field("names", &self.names).field("fingerprint", &self.fingerprint).finish()
    }
}

/// Loads one owner's sections, and names the section in any error.
struct Sections<'a> {
    container: &'a Container,
    owner: u32,
    grammar: Option<&'a str>,
}

impl Sections<'_> {
    fn optional<T>(
        &self,
        kind: Kind,
        load: impl FnOnce(Slice<u8>) -> Result<T, Flaw>,
    ) -> Result<Option<T>, Error> {
        let loaded = self.container.section(self.owner, kind).and_then(|s| s.map(load).transpose());
        loaded.map_err(|flaw| kind.damaged(self.grammar, flaw))
    }

    fn required<T>(
        &self,
        kind: Kind,
        load: impl FnOnce(Slice<u8>) -> Result<T, Flaw>,
    ) -> Result<T, Error> {
        self.optional(kind, load)?.ok_or_else(|| kind.damaged(self.grammar, "is missing"))
    }
}
