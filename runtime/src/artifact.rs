//! Opens a `.sgc` file.
//!
//! Loading a section checks its checksum and its ids, and then uses its bytes where they lie. A
//! grammar's sections are loaded only when that grammar is asked for, so opening stays quick
//! however many grammars the file holds.

use crate::engine::automaton::Automaton;
use crate::engine::collection::Collections;
use crate::engine::table::MaskTable;
use crate::format::Flaw;
use crate::format::buffer::SharedSlice;
use crate::format::container::Container;
use crate::format::metadata::{self, Contents};
use crate::format::section::{Owner, SectionKind};
use crate::grammar::CompiledParts;
use crate::vocabulary::sets::TokenSets;
use crate::vocabulary::sorted::SortedTokens;
use crate::vocabulary::tokens::StoredTokens;
use crate::{Error, Fingerprint, Grammar, Info, Vocabulary};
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
    /// The grammars' names, sorted.
    names: Arc<[String]>,
    /// The one that the file holds, or the one that the artifact has been given.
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
        let bytes = File::open(path).and_then(SharedSlice::read).map_err(Error::io_at(path))?;
        Self::load(bytes)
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
        let file = File::open(path).map_err(Error::io_at(path))?;
        // SAFETY: the caller keeps the file unchanged.
        let map = unsafe { memmap2::Mmap::map(&file) }.map_err(Error::io_at(path))?;
        Self::load(SharedSlice::from_map(map))
    }

    /// Reads a file's bytes. A `Vec<u8>` is used in place, and a slice is copied.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::load(SharedSlice::from_vec(bytes.into()))
    }

    /// Reads embedded bytes: in place if they come from [`include_artifact!`], and otherwise
    /// perhaps from a copy.
    pub fn from_static(bytes: &'static [u8]) -> Result<Self, Error> {
        Self::load(SharedSlice::from_static(bytes))
    }

    fn load(bytes: SharedSlice<u8>) -> Result<Self, Error> {
        let container = Container::parse(bytes)?;
        let loader = SectionLoader::of_file(&container);
        let Contents { fingerprint, names } =
            loader.required(SectionKind::CONTENTS, metadata::read_contents)?;
        let vocabulary = load_vocabulary(&loader, fingerprint)?;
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
        self.grammar_at(self.position_of(name)?)
    }

    fn position_of(&self, name: &str) -> Result<usize, Error> {
        match self.names.binary_search_by(|known| known.as_str().cmp(name)) {
            Ok(position) => Ok(position),
            Err(_) => {
                Err(Error::UnknownGrammar { name: name.into(), available: self.names.to_vec() })
            }
        }
    }

    fn loader_at(&self, position: usize) -> SectionLoader<'_> {
        SectionLoader {
            container: &self.container,
            owner: Owner::grammar(position),
            grammar_name: Some(&self.names[position]),
        }
    }

    fn grammar_at(&self, position: usize) -> Result<Grammar, Error> {
        let Some(vocabulary) = self.vocabulary.clone() else {
            return Err(Error::MissingVocabulary { expected: self.fingerprint });
        };
        let loader = self.loader_at(position);
        let automaton = loader.automaton()?;
        let load_table = |section| MaskTable::load(section, &automaton, &vocabulary);
        let table = loader.optional(SectionKind::MASK_TABLE, load_table)?;
        Ok(Grammar {
            name: self.names[position].as_str().into(),
            parts: CompiledParts::new(vocabulary, automaton, table),
            info_section: loader.bytes(SectionKind::INFO)?,
            turn_section: loader.bytes(SectionKind::TURN)?,
        })
    }

    /// The automaton of the grammar of this name. This needs no vocabulary.
    pub(crate) fn automaton(&self, name: &str) -> Result<Automaton, Error> {
        let loader = self.loader_at(self.position_of(name)?);
        loader.automaton()
    }

    /// The source and options of the grammar of this name. This needs no vocabulary.
    pub fn info(&self, name: &str) -> Result<Info, Error> {
        let loader = self.loader_at(self.position_of(name)?);
        let info = loader.optional(SectionKind::INFO, metadata::read_info)?;
        Ok(info.unwrap_or_default())
    }

    /// Checks the whole file now, instead of each grammar as it is asked for.
    pub fn verify(&self) -> Result<(), Error> {
        let verify_tokens = |section| StoredTokens::load(section)?.verify(self.fingerprint);
        SectionLoader::of_file(&self.container).optional(SectionKind::VOCABULARY, verify_tokens)?;
        for position in 0..self.names.len() {
            let loader = self.loader_at(position);
            loader.optional(SectionKind::INFO, metadata::read_info)?;
            loader.optional(SectionKind::TURN, |section| metadata::read_turn(&section))?;
            if self.vocabulary.is_some() {
                self.grammar_at(position)?;
            } else {
                loader.automaton()?;
                // With no vocabulary, only the table's checksum can be checked.
                loader.bytes(SectionKind::MASK_TABLE)?;
            }
        }
        self.container.verify_unknown_sections()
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
        self.container.file_length()
    }
}

impl fmt::Debug for Artifact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Artifact")
            .field("names", &self.names)
            .field("fingerprint", &self.fingerprint)
            .finish()
    }
}

/// The vocabulary that the file holds, unless it is thin.
fn load_vocabulary(
    loader: &SectionLoader<'_>,
    fingerprint: Fingerprint,
) -> Result<Option<Vocabulary>, Error> {
    let Some(tokens) = loader.optional(SectionKind::VOCABULARY, StoredTokens::load)? else {
        return Ok(None);
    };
    let load_sets = |section| TokenSets::load(section, &tokens);
    let sets = match loader.optional(SectionKind::TOKEN_SETS, load_sets)? {
        Some(sets) => sets,
        None => {
            // Building the sets reads every token, so they are all checked first.
            let verified = tokens.verify(fingerprint);
            verified.map_err(|flaw| SectionKind::VOCABULARY.damaged(None, flaw))?;
            TokenSets::build(&tokens)
        }
    };
    let sorted = loader.optional(SectionKind::SORTED_TOKENS, SortedTokens::load)?;
    Ok(Some(Vocabulary::from_parts(fingerprint, tokens, sets, sorted)))
}

/// Loads one owner's sections, and names the section in any error.
struct SectionLoader<'a> {
    container: &'a Container,
    owner: Owner,
    grammar_name: Option<&'a str>,
}

impl<'a> SectionLoader<'a> {
    /// The loader for the sections that belong to no grammar.
    fn of_file(container: &'a Container) -> Self {
        Self { container, owner: Owner::FILE, grammar_name: None }
    }

    /// The bytes of the section, if there is one. Only their checksum is checked.
    fn bytes(&self, kind: SectionKind) -> Result<Option<SharedSlice<u8>>, Error> {
        let section = self.container.section(self.owner, kind);
        section.map_err(|flaw| kind.damaged(self.grammar_name, flaw))
    }

    fn optional<T>(
        &self,
        kind: SectionKind,
        load: impl FnOnce(SharedSlice<u8>) -> Result<T, Flaw>,
    ) -> Result<Option<T>, Error> {
        let Some(section) = self.bytes(kind)? else { return Ok(None) };
        let loaded = load(section).map_err(|flaw| kind.damaged(self.grammar_name, flaw))?;
        Ok(Some(loaded))
    }

    fn required<T>(
        &self,
        kind: SectionKind,
        load: impl FnOnce(SharedSlice<u8>) -> Result<T, Flaw>,
    ) -> Result<T, Error> {
        self.optional(kind, load)?.ok_or_else(|| kind.damaged(self.grammar_name, "is missing"))
    }

    fn automaton(&self) -> Result<Automaton, Error> {
        let collections = self.optional(SectionKind::COLLECTIONS, Collections::load)?;
        let collections = collections.unwrap_or_else(Collections::none);
        self.required(SectionKind::AUTOMATON, |section| Automaton::load(section, collections))
    }
}
