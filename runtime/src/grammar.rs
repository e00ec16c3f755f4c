//! One compiled grammar, whether it was loaded from a file or comes straight from the compiler.
//!
//! Both kinds hold their sections as the bytes that a file would, and pass the same checks.

use crate::engine::automaton::Automaton;
use crate::engine::frame::Frame;
use crate::engine::table::{MaskTable, TableArrays};
use crate::format::buffer::SharedSlice;
use crate::format::metadata;
use crate::format::section::SectionKind;
use crate::parse::syntax::TurnSyntax;
use crate::{Error, Matcher, Vocabulary};
use std::fmt;
use std::sync::Arc;

/// What a matcher needs of a grammar. All the matchers of a grammar share one.
pub(crate) struct CompiledParts {
    pub vocabulary: Vocabulary,
    pub automaton: Automaton,
    /// Absent if the file has none in a version that this crate reads.
    pub table: Option<MaskTable>,
}

impl CompiledParts {
    pub fn new(
        vocabulary: Vocabulary,
        automaton: Automaton,
        table: Option<MaskTable>,
    ) -> Arc<Self> {
        if automaton.collections().has_distinct_members() {
            // If the tokens have to be sorted, that is done now and not in some step.
            vocabulary.sorted();
        }
        Arc::new(Self { vocabulary, automaton, table })
    }
}

/// A compiled grammar, ready to decode with. Cheap to clone, and shared freely between threads.
#[derive(Clone)]
pub struct Grammar {
    pub(crate) name: Arc<str>,
    pub(crate) parts: Arc<CompiledParts>,
    /// The encoded [`Info`], which is decoded only when it is asked for.
    pub(crate) info_section: Option<SharedSlice<u8>>,
    /// The encoded [`TurnSyntax`], if the grammar has a tool format.
    pub(crate) turn_section: Option<SharedSlice<u8>>,
}

/// What a grammar was compiled from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// The source's language, such as `json-schema`.
    pub format: String,
    /// The source's text.
    pub source: String,
    /// The name and value of each compile option.
    pub options: Vec<(String, String)>,
    /// The constraints that a lenient compile left out.
    pub unenforced: Vec<String>,
    /// The relative path and text of each file that the source refers to.
    pub files: Vec<(String, String)>,
    /// The version of the compiler.
    pub compiler: String,
}

/// How large a grammar is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The states of its automaton.
    pub states: usize,
    /// The edges of its automaton.
    pub edges: usize,
    /// The entries of its mask table.
    pub entries: usize,
    /// The bytes that it takes in an artifact, without the vocabulary.
    pub bytes: usize,
    /// Whether some masks are computed while decoding, which is as exact but far slower.
    pub has_fallback: bool,
}

impl Grammar {
    /// A matcher at the start of a text.
    pub fn matcher(&self) -> Matcher {
        Matcher::new(Arc::clone(&self.parts))
    }

    /// The grammar's name in its artifact.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The vocabulary that it was compiled for.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.parts.vocabulary
    }

    /// The smallest [token budget](Matcher::set_token_budget) that a new matcher takes.
    pub fn min_tokens(&self) -> usize {
        let cost = self.parts.automaton.cost(&Frame::START) as usize;
        // The end token takes one more.
        cost.saturating_add(1)
    }

    /// The source and options that it was compiled from.
    pub fn info(&self) -> Result<Info, Error> {
        let Some(section) = self.info_section.clone() else { return Ok(Info::default()) };
        let info = metadata::read_info(section);
        info.map_err(|flaw| SectionKind::INFO.damaged(Some(&self.name), flaw))
    }

    /// Its sizes.
    pub fn stats(&self) -> Stats {
        let CompiledParts { automaton, table, .. } = &*self.parts;
        Stats {
            states: automaton.state_count(),
            edges: automaton.edge_count(),
            entries: table.as_ref().map_or(0, MaskTable::entry_count),
            bytes: self.sections().iter().map(|(_, bytes)| bytes.len()).sum(),
            has_fallback: !table.as_ref().is_some_and(MaskTable::is_complete),
        }
    }

    /// The same grammar under another name.
    pub fn with_name(&self, name: &str) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// The same grammar with another [`Info`]. This is for the compile cache, and is not part of
    /// the API.
    #[doc(hidden)]
    pub fn with_info(&self, info: Info) -> Self {
        Self { info_section: Some(metadata::write_info(&info)), ..self.clone() }
    }

    /// The kind and the bytes of each section that the grammar has, in the order of a file.
    pub(crate) fn sections(&self) -> Vec<(SectionKind, &[u8])> {
        let mut sections = vec![(SectionKind::AUTOMATON, &*self.parts.automaton.section)];
        let collections = self.parts.automaton.collections();
        if !collections.is_empty() {
            sections.push((SectionKind::COLLECTIONS, &collections.section));
        }
        if let Some(table) = &self.parts.table {
            sections.push((SectionKind::MASK_TABLE, &table.section));
        }
        if let Some(section) = &self.turn_section {
            sections.push((SectionKind::TURN, section));
        }
        if let Some(section) = &self.info_section {
            sections.push((SectionKind::INFO, section));
        }
        sections
    }
}

impl fmt::Debug for Grammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grammar").field("name", &self.name).finish_non_exhaustive()
    }
}

/// Makes a grammar of the compiler's output, with the checks that loading would make.
pub fn assemble(
    name: &str,
    vocabulary: &Vocabulary,
    automaton: Automaton,
    table: &TableArrays,
    info: &Info,
) -> Result<Grammar, Error> {
    let table = MaskTable::load(table.to_section(&automaton), &automaton, vocabulary);
    let table = table.map_err(|flaw| SectionKind::MASK_TABLE.damaged(Some(name), flaw))?;
    let parts = CompiledParts::new(vocabulary.clone(), automaton, Some(table));
    let info_section = Some(metadata::write_info(info));
    Ok(Grammar { name: name.into(), parts, info_section, turn_section: None })
}

/// The same grammar, which [parses](Grammar::parse) its outputs by `syntax`.
pub fn with_turn(grammar: Grammar, syntax: &TurnSyntax) -> Grammar {
    Grammar { turn_section: Some(metadata::write_turn(syntax)), ..grammar }
}
