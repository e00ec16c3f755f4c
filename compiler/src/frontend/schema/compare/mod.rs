//! Compares two schemas by the values that they allow.
//!
//! Both are read into one algebra, so whatever they share is the same term and cancels at once. One
//! side allows something that the other does not if `side and not other` has a value. [`witness`]
//! writes candidates for such a value, and each is evaluated against both sides before it is given
//! out. [`changes`] then says where the two differ.

mod changes;
mod witness;

use super::algebra::{Algebra, Result, Term, TermKind};
use super::read::{Schema, Shelf};
use crate::base::{Code, Interrupt, Options};
use crate::frontend::source::Source;
use changes::ChangeFinder;
use sgc_spec::json::{Document, Value};

/// How many candidates are tried in each direction. Some may fail their evaluation, and the shortest
/// of the rest are kept, so there are more than [`MAX_EXAMPLES`].
const MAX_CANDIDATES: usize = 8;
/// How many examples are given in each direction: few enough to read at a glance.
const MAX_EXAMPLES: usize = 3;
/// The path of the whole value.
const ROOT_PATH: &str = "$";

/// A bare schema, and how it is compiled.
#[derive(Clone, Copy)]
pub(crate) struct Side<'s> {
    /// Resolves the schema's references to other files.
    pub source: &'s Source,
    /// The schema, already parsed.
    pub root: Value<'s>,
    pub options: &'s Options,
}

/// The values that only one side allows.
#[derive(Debug, PartialEq)]
pub(crate) enum Examples {
    /// Proved to be none.
    None,
    /// Compact JSON texts, with keys in the order of the side that allows them.
    Some(Vec<String>),
    /// The steps ran out, or the difference lies in what cannot be decided.
    Unknown,
}

pub(crate) struct Comparison {
    pub only_old: Examples,
    pub only_new: Examples,
    /// Lines such as `$.user.age: now required`.
    pub paths: Vec<String>,
    /// The paths of the objects whose keys come in another order.
    pub reordered: Vec<String>,
}

/// Compares two schemas under the limits of the new one. Each stage gets all the steps afresh.
pub(crate) fn compare(old: Side<'_>, new: Side<'_>, interrupt: &Interrupt) -> Result<Comparison> {
    let mut algebra = Algebra::new(&new.options.limits, interrupt);
    let old = read_term(&mut algebra, old)?;
    let new = read_term(&mut algebra, new)?;
    let only_old = examples(&mut algebra, old, new)?;
    let only_new = examples(&mut algebra, new, old)?;

    algebra.restart();
    let mut finder = ChangeFinder::new(algebra);
    // If the steps run out, the changes that were found until then still stand.
    unless_over_limit(finder.find(ROOT_PATH, old, new))?;
    let has_example =
        matches!(only_old, Examples::Some(_)) || matches!(only_new, Examples::Some(_));
    if has_example && finder.changes.is_empty() {
        // Either the steps ran out, or a recursive schema put its change down to its own copy
        // further in, which is not visited a second time.
        finder.note_changed_conditions(ROOT_PATH);
    }
    Ok(Comparison { only_old, only_new, paths: finder.changes, reordered: finder.reordered })
}

fn read_term(algebra: &mut Algebra<'_>, side: Side<'_>) -> Result<Term> {
    algebra.restart();
    Ok(Schema::read(algebra, side.source, side.options, false, side.root, &Shelf::default())?.term)
}

/// Turns the passing of a limit into `None`. Other errors, such as an interrupt, stay errors.
fn unless_over_limit<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), Code::SchemaTooComplex | Code::PatternTooLarge) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Values that are in `side` and not in `other`.
fn examples(algebra: &mut Algebra<'_>, side: Term, other: Term) -> Result<Examples> {
    let closed = algebra.atom(TermKind::Closed(side));
    let mut search = |side: Term| -> Result<Examples> {
        algebra.restart();
        let found = unless_over_limit(search_for_examples(algebra, side, other))?;
        Ok(found.unwrap_or(Examples::Unknown))
    };
    let any = search(side)?;
    if any == Examples::None {
        return Ok(any);
    }
    // An example reads best with only the keys that its own side declares.
    let declared = search(closed)?;
    Ok(if matches!(declared, Examples::Some(_)) { declared } else { any })
}

fn search_for_examples(algebra: &mut Algebra<'_>, side: Term, other: Term) -> Result<Examples> {
    let difference = algebra.and(&[side, !other]);
    if !algebra.inhabited(difference)? {
        return Ok(Examples::None);
    }
    let mut texts = Vec::new();
    for text in witness::candidates(algebra, difference, MAX_CANDIDATES)? {
        let Ok(document) = Document::parse(&text, usize::MAX) else { continue };
        if algebra.evaluate(side, document.root())? == Term::TRUE
            && algebra.evaluate(other, document.root())? == Term::FALSE
            && !texts.contains(&text)
        {
            texts.push(text);
        }
    }
    texts.sort_by_key(String::len);
    texts.truncate(MAX_EXAMPLES);
    Ok(if texts.is_empty() { Examples::Unknown } else { Examples::Some(texts) })
}
