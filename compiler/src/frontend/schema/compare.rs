//! Compares two schemas by the values that they allow.
//!
//! Both are read into one algebra, so what they share cancels at once. A side allows something that
//! the other does not if `side and not other` has a witness, which is evaluated against both before
//! it is given out. The changed paths come from walking the two terms in step.

use super::algebra::{Algebra, Key, Layout, Result, Slot, Term, Type, child_path, deeper};
use super::read::{Schema, Shelf};
use crate::json::Document;
use crate::{Diagnostic, Interrupt, Options, Source};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many candidates are tried in each direction, and how many of them are kept.
const CANDIDATES: usize = 8;
const EXAMPLES: usize = 3;
/// How many values or cases a change lists.
const LISTED: usize = 5;

/// A bare schema in JSON, and how it is compiled.
#[derive(Clone, Copy)]
pub(crate) struct Side<'s> {
    pub source: &'s Source,
    pub options: &'s Options,
}

/// The values that only one side allows.
#[derive(Debug, PartialEq)]
pub(crate) enum Examples {
    /// Proved to be none.
    None,
    /// Compact JSON texts, with keys in the order of the side that allows them.
    Some(Vec<String>),
    /// The budget ran out, or the difference lies in what cannot be decided.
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

pub(crate) fn compare(old: Side<'_>, new: Side<'_>, interrupt: &Interrupt) -> Result<Comparison> {
    let mut algebra = Algebra::new(&new.options.limits, interrupt);
    let mut read = |Side { source, options }: Side<'_>| -> Result<Term> {
        let document = Document::parse(source.text(), options.limits.nesting)?;
        algebra.restart();
        Ok(Schema::read(&mut algebra, source, options, document.root(), &Shelf::default())?.term)
    };
    let (old, new) = (read(old)?, read(new)?);
    let mut only = |side, other| {
        algebra.restart();
        within_budget(examples(&mut algebra, side, other), Examples::Unknown)
    };
    let (only_old, only_new) = (only(old, new)?, only(new, old)?);
    algebra.restart();
    let mut walk = Walk { algebra, seen: FxHashSet::default(), paths: vec![], reordered: vec![] };
    within_budget(walk.terms("$", [old, new], true), false)?;
    if walk.paths.is_empty()
        && [&only_old, &only_new].iter().any(|e| matches!(e, Examples::Some(_)))
    {
        // A recursive schema blames its own copy further down, and the walk may have run out.
        walk.paths.push("$: its conditions changed".to_owned());
    }
    Ok(Comparison { only_old, only_new, paths: walk.paths, reordered: walk.reordered })
}

fn within_budget<T>(result: Result<T>, fallback: T) -> Result<T> {
    let ran_out = |e: &Diagnostic| matches!(e.code(), "schema-too-complex" | "pattern-too-large");
    result.or_else(|error| if ran_out(&error) { Ok(fallback) } else { Err(error) })
}

fn examples(a: &mut Algebra<'_>, side: Term, other: Term) -> Result<Examples> {
    let difference = a.and(&[side, !other]);
    if !a.inhabited(difference)? {
        return Ok(Examples::None);
    }
    let mut texts = Vec::new();
    for text in a.witnesses(difference, CANDIDATES)? {
        let Ok(document) = Document::parse(&text, usize::MAX) else { continue };
        if a.evaluate(side, document.root())? == Term::TRUE
            && a.evaluate(other, document.root())? == Term::FALSE
            && !texts.contains(&text)
        {
            texts.push(text);
        }
    }
    texts.sort_by_key(String::len);
    texts.truncate(EXAMPLES);
    Ok(if texts.is_empty() { Examples::Unknown } else { Examples::Some(texts) })
}

/// Walks an old and a new term in step. Each pair is visited once, at the first path to it.
struct Walk<'a> {
    algebra: Algebra<'a>,
    seen: FxHashSet<[Term; 2]>,
    paths: Vec<String>,
    reordered: Vec<String>,
}

impl Walk<'_> {
    /// Returns whether the two allow different values. Unless `report`, the difference does not
    /// show in the whole, and only key orders are noted.
    fn terms(&mut self, path: &str, [old, new]: [Term; 2], report: bool) -> Result<bool> {
        if old == new {
            return Ok(false);
        }
        let differences = [self.algebra.and(&[old, !new]), self.algebra.and(&[new, !old])];
        let differs = report
            && (self.algebra.inhabited(differences[0])?
                || self.algebra.inhabited(differences[1])?);
        if !self.seen.insert([old, new]) {
            return Ok(differs);
        }
        let mut explained = differs && self.outlines(path, [old, new])?;
        for kind in [Type::Array, Type::Object] {
            for (tag, branches) in self.pair_branches([old, new], kind)? {
                let cases = [
                    self.algebra.cases(branches[0], kind)?,
                    self.algebra.cases(branches[1], kind)?,
                ];
                if let [[old], [new]] = cases.each_ref().map(|cases| &cases[..]) {
                    let layouts = [self.algebra.layout(old)?, self.algebra.layout(new)?];
                    let path = format!("{path}{tag}");
                    explained |= deeper(|| self.layouts(&path, &layouts[0], &layouts[1], differs))?;
                }
            }
        }
        if differs && !explained {
            self.paths.push(format!("{path}: its conditions changed"));
        }
        Ok(differs)
    }

    /// Notes what changed in the values themselves, as opposed to their items or members.
    fn outlines(&mut self, path: &str, [old, new]: [Term; 2]) -> Result<bool> {
        let (old, new) = (self.algebra.outline(old)?, self.algebra.outline(new)?);
        let only = |verb: &str, side: &[String], other: &[String]| {
            let other: FxHashSet<_> = other.iter().collect();
            let words: Vec<&str> =
                side.iter().filter(|w| !other.contains(w)).map(|w| &**w).collect();
            let listed = words[..words.len().min(LISTED)].join(" | ");
            match words.len() {
                0 => None,
                1..=LISTED => Some(format!("{verb} {listed}")),
                count => Some(format!("{verb} {listed} and {} more", count - LISTED)),
            }
        };
        let changes = [only("was", &old, &new), only("now", &new, &old)];
        let line = match changes {
            [None, None] => return Ok(false),
            [Some(was), Some(now)] => format!("{was}, {now}"),
            _ => only("no longer", &old, &new).or(only("now also", &new, &old)).unwrap_or_default(),
        };
        self.paths.push(format!("{path}: {line}"));
        Ok(true)
    }

    /// The changed branches that correspond, by their tags or else by their order.
    fn pair_branches(&mut self, terms: [Term; 2], kind: Type) -> Result<Vec<(String, [Term; 2])>> {
        let mut sides = [Vec::new(), Vec::new()];
        for (side, term) in sides.iter_mut().zip(terms) {
            let formula = self.algebra.project(term, kind)?;
            *side = self.algebra.branches(formula)?;
        }
        let several = sides.iter().any(|side| side.len() > 1);
        let sets = sides.each_ref().map(|side| FxHashSet::from_iter(side.iter().copied()));
        let mut groups: Vec<(String, [Vec<Term>; 2])> = Vec::new();
        for (index, side) in sides.iter().enumerate() {
            for &branch in side.iter().filter(|branch| !sets[1 - index].contains(branch)) {
                self.algebra.spend(groups.len())?;
                let tag = self.algebra.tag(branch).filter(|_| several);
                let tag = tag.map_or_else(String::new, |tag| format!("({tag})"));
                let at = groups.iter().position(|group| group.0 == tag).unwrap_or(groups.len());
                groups.extend((at == groups.len()).then(|| (tag, Default::default())));
                groups[at].1[index].push(branch);
            }
        }
        groups.retain(|(_, [old, new])| old.len() == new.len());
        let pairs = groups.into_iter().flat_map(|(tag, [old, new])| {
            old.into_iter().zip(new).map(move |(old, new)| (tag.clone(), [old, new]))
        });
        Ok(pairs.collect())
    }

    /// Returns whether a difference was found in some item or member.
    fn layouts(&mut self, path: &str, old: &Layout, new: &Layout, report: bool) -> Result<bool> {
        let (places, mut found) = ([places(path, old), places(path, new)], false);
        let by_path = places.each_ref().map(|side| {
            side.iter().map(|(path, slot)| (&**path, *slot)).collect::<FxHashMap<_, _>>()
        });
        let order = |side: usize| {
            let declared = places[side].iter().filter(|(_, slot)| slot.key.name().is_some());
            declared
                .map(|place| &place.0)
                .filter(|path| by_path[1 - side].contains_key(&***path))
                .collect::<Vec<_>>()
        };
        if order(0) != order(1) {
            self.reordered.push(path.to_owned());
        }
        let removed = places[0].iter().filter(|place| !by_path[1].contains_key(&*place.0));
        for (path, _) in removed.chain(&places[1]) {
            let change = match by_path.each_ref().map(|side| side.get(&**path)) {
                [Some(old), Some(new)] => {
                    found |= self.terms(path, [old.value, new.value], report)?;
                    match (old.required, new.required) {
                        (false, true) => "now required",
                        (true, false) => "now optional",
                        _ => continue,
                    }
                }
                [None, Some(new)] if new.required => "added, required",
                [None, _] if path.ends_with(".*") => "undeclared keys are now allowed",
                [_, None] if path.ends_with(".*") => "undeclared keys are no longer allowed",
                [None, _] => "added",
                [_, None] => "removed",
            };
            self.paths.extend(report.then(|| format!("{path}: {change}")));
            found = true;
        }
        Ok(found)
    }
}

/// The slots of a layout that can be filled, each with its path.
fn places<'l>(path: &str, layout: &'l Layout) -> Vec<(String, &'l Slot)> {
    let slots = layout.slots.iter().chain(&layout.tail).enumerate();
    let named = slots.filter(|(_, slot)| slot.value != Term::FALSE).map(|(index, slot)| {
        let from_last = layout.slots.len() + layout.tail.len() - 1 - index;
        let path = match &slot.key {
            Key::Name(name) => child_path(path, name),
            Key::Index(_) if index < layout.slots.len() => format!("{path}[{index}]"),
            Key::Index(_) => format!("{path}[]"),
            Key::Class(_) if from_last == 0 => format!("{path}.*"),
            Key::Class(_) => format!("{path}.*{}", index - layout.slots.len() + 1),
        };
        (path, slot)
    });
    named.collect()
}
