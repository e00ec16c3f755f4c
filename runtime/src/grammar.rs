//! One compiled grammar.

use crate::engine::automaton::Automaton;
use crate::engine::stack::Frame;
use crate::engine::table::{self, Table};
use crate::format::buffer::Slice;
use crate::format::container::Kind;
use crate::format::records;
use crate::{Error, Matcher, Vocabulary};
use std::fmt;
use std::sync::Arc;

/// What a matcher runs.
pub(crate) struct Program {
    pub vocabulary: Vocabulary,
    pub automaton: Automaton,
    /// Absent if the file has none in a version that this crate reads.
    pub table: Option<Table>,
}

/// A compiled grammar, ready to decode with. Cheap to clone, and shared freely between threads.
#[derive(Clone)]
pub struct Grammar {
    pub(crate) name: Arc<str>,
    pub(crate) program: Arc<Program>,
    pub(crate) info: Option<Slice<u8>>,
}

/// What a grammar was compiled from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// The source's language, such as `json-schema`.
    pub format: String,
    /// The source's text.
    pub source: String,
    /// The name and value of the compile options.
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
        Matcher::new(Arc::clone(&self.program))
    }

    /// The grammar's name in its artifact.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The vocabulary that it was compiled for.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.program.vocabulary
    }

    /// The smallest [token budget](Matcher::set_token_budget) that a new matcher takes.
    pub fn min_tokens(&self) -> usize {
        (self.program.automaton.cost(&Frame::START) as usize).saturating_add(1)
    }

    /// The source and options that it was compiled from.
    pub fn info(&self) -> Result<Info, Error> {
        let info = self.info.as_deref().map_or(Ok(Info::default()), records::read_info);
        info.map_err(|flaw| Kind::INFO.damaged(Some(&self.name), flaw))
    }

    /// Its sizes.
    pub fn stats(&self) -> Stats {
        let Program { automaton, table, .. } = &*self.program;
        Stats {
            states: automaton.state_count(),
            edges: automaton.edge_count(),
            entries: table.as_ref().map_or(0, Table::entry_count),
            bytes: self.sections().map(|(_, bytes)| bytes.len()).sum(),
            has_fallback: !table.as_ref().is_some_and(Table::is_complete),
        }
    }

    /// The same grammar under another name.
    pub fn with_name(&self, name: &str) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// The same grammar with another record of its source. For the compile cache, not part of
    /// the API.
    #[doc(hidden)]
    pub fn with_info(&self, info: Info) -> Self {
        Self { info: Some(records::write_info(&info)), ..self.clone() }
    }

    pub(crate) fn sections(&self) -> impl Iterator<Item = (Kind, &[u8])> {
        let Program { automaton, table, .. } = &*self.program;
        let table = table.as_ref().map(|table| (Kind::MASK_TABLE, &*table.section));
        let info = self.info.as_deref().map(|info| (Kind::INFO, info));
        [Some((Kind::AUTOMATON, &*automaton.section)), table, info].into_iter().flatten()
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
    table: &table::Parts,
    info: &Info,
) -> Result<Grammar, Error> {
    let table = Table::load(table.section(), &automaton, vocabulary);
    let table = table.map_err(|flaw| Kind::MASK_TABLE.damaged(Some(name), flaw))?;
    let program = Program { vocabulary: vocabulary.clone(), automaton, table: Some(table) };
    Ok(Grammar {
        name: name.into(),
        program: program.into(),
        info: Some(records::write_info(info)),
    })
}
