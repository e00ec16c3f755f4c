//! What changed between two grammars, with outputs that only one of them allows.
//!
//! Two schemas are compared by the values that they allow, anything else by its texts. Each
//! direction is settled by a proof that nothing is lost, or by an example that has been checked
//! against both sides. If there is neither the verdict is [`Verdict::Unknown`], which takes a
//! recursive grammar or an exhausted budget.
//!
//! ```
//! use sgc_compiler::diff::{Side, Verdict, compare};
//! use sgc_compiler::{Format, Options, Source};
//!
//! let side = |text| Side::source(&Source::new("answer", Format::Regex, text), &Options::default());
//! let diff = compare(&side("yes|no")?, &side("yes|no|maybe")?)?;
//! assert_eq!(diff.verdict(), Verdict::Wider);
//! assert_eq!(diff.only_new(), ["maybe"]);
//! # Ok::<(), sgc_compiler::Diagnostic>(())
//! ```

mod descriptions;
mod flatten;
mod probes;
mod proof;
mod search;
mod side;
#[cfg(test)]
mod tests;
mod texts;

use crate::base::{Diagnostic, Interrupt};
use crate::frontend::schema::{self, Examples};
use crate::frontend::source::Parsed;
pub use descriptions::changed_descriptions;
pub use side::Side;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// How the new language stands to the old.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// Both allow the same outputs.
    Equal,
    /// The new one allows only some of the old outputs.
    Narrower,
    /// The new one allows all the old outputs, and more.
    Wider,
    /// Each allows an output that the other does not.
    Incomparable,
    /// At least one direction could be neither proved nor refuted.
    Unknown,
}

impl Verdict {
    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Equal => "equal",
            Self::Narrower => "narrower",
            Self::Wider => "wider",
            Self::Incomparable => "incomparable",
            Self::Unknown => "unknown",
        }
    }

    /// Whether a reader of the old outputs might now meet one that it has never seen.
    pub fn may_break_readers(self) -> bool {
        !matches!(self, Self::Equal | Self::Narrower)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The result of [`compare`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diff {
    verdict: Verdict,
    only_old: Vec<String>,
    only_new: Vec<String>,
    paths: Vec<String>,
    changes: Vec<String>,
}

impl Diff {
    /// How the new language stands to the old.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// A few short outputs that only the old side allows.
    pub fn only_old(&self) -> &[String] {
        &self.only_old
    }

    /// A few short outputs that only the new side allows.
    pub fn only_new(&self) -> &[String] {
        &self.only_new
    }

    /// For two schemas, each path whose constraints changed, and how.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// What else differs, in words: key order, format, options, tokenizer and size.
    pub fn changes(&self) -> &[String] {
        &self.changes
    }
}

/// Compares `new` with `old`. The same inputs always give the same result.
pub fn compare(old: &Side, new: &Side) -> Result<Diff, Diagnostic> {
    compare_until(old, new, &Interrupt::default())
}

/// [`compare`], unless `interrupt` fires first.
pub fn compare_until(old: &Side, new: &Side, interrupt: &Interrupt) -> Result<Diff, Diagnostic> {
    let mut paths = Vec::new();
    let mut changes = Vec::new();
    let [only_old, only_new] = match by_values(old, new, interrupt)? {
        Some(found) => {
            paths = found.paths;
            if !new.has_any_order() {
                changes.extend(found.reordered.iter().map(|path| format!("key order: {path}")));
            }
            [found.only_old, found.only_new]
        }
        None => texts::compare(old, new, interrupt)?,
    };
    changes.extend(other_changes(old, new));
    let verdict = match (&only_old, &only_new) {
        (Examples::Unknown, _) | (_, Examples::Unknown) => Verdict::Unknown,
        (Examples::None, Examples::None) => Verdict::Equal,
        (Examples::Some(_), Examples::None) => Verdict::Narrower,
        (Examples::None, Examples::Some(_)) => Verdict::Wider,
        (Examples::Some(_), Examples::Some(_)) => Verdict::Incomparable,
    };
    Ok(Diff { verdict, only_old: texts_of(only_old), only_new: texts_of(only_new), paths, changes })
}

/// Compares the two as the code that reads their outputs would, which knows only declared keys:
/// with the objects of both closed. A change is *breaking* if this [may break
/// readers](Verdict::may_break_readers).
///
/// Gives `None` if that is just what [`compare`] does, since neither side has an open object.
pub fn compare_declared(
    old: &Side,
    new: &Side,
    interrupt: &Interrupt,
) -> Result<Option<Diff>, Diagnostic> {
    let [closed_old, closed_new] = [old, new].map(Side::closed);
    if closed_old.is_none() && closed_new.is_none() {
        return Ok(None);
    }
    let (old, new) = (closed_old.as_ref().unwrap_or(old), closed_new.as_ref().unwrap_or(new));
    compare_until(old, new, interrupt).map(Some)
}

fn texts_of(examples: Examples) -> Vec<String> {
    match examples {
        Examples::Some(texts) => texts,
        Examples::None | Examples::Unknown => Vec::new(),
    }
}

/// `None` unless each side is one schema, with the same text before its value.
fn by_values(
    old: &Side,
    new: &Side,
    interrupt: &Interrupt,
) -> Result<Option<schema::Comparison>, Diagnostic> {
    let has_turn = old.options.tool_format.is_some() || new.options.tool_format.is_some();
    if has_turn || old.options.reasoning_end != new.options.reasoning_end {
        return Ok(None);
    }
    let old_parsed = old.parsed_request(interrupt);
    let new_parsed = new.parsed_request(interrupt);
    let old = only_schema(old, old_parsed.as_deref());
    let new = only_schema(new, new_parsed.as_deref());
    let (Some(old), Some(new)) = (old, new) else { return Ok(None) };
    schema::compare(old, new, interrupt).map(Some)
}

/// The one schema that says what a side allows, if there is one.
fn only_schema<'a>(side: &'a Side, parsed: Option<&'a Parsed>) -> Option<schema::Side<'a>> {
    let Parsed::Spec(spec) = parsed? else { return None };
    let root = spec.chosen().ok()?.only_schema()?;
    Some(schema::Side { source: &side.source, root, options: &side.options })
}

/// A line for each difference beside the language, in the order of their names.
fn other_changes(old: &Side, new: &Side) -> Vec<String> {
    let before = settings(old, new);
    let after = settings(new, old);
    let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let mut changes = Vec::new();
    for name in names {
        if before.get(name) != after.get(name) {
            let from = before.get(name).map_or("default", String::as_str);
            let to = after.get(name).map_or("default", String::as_str);
            changes.push(format!("{name}: {from} -> {to}"));
        }
    }
    changes
}

/// What can be said of `side` and compared with `other`, by name.
fn settings(side: &Side, other: &Side) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::new();
    for (name, value) in side.options.record() {
        settings.insert(format!("option {name}"), value);
    }
    settings.insert("format".into(), side.source.format().name().into());
    // A source has no tokenizer and no size, which is no change.
    if let (Some(tokenizer), Some(_)) = (side.tokenizer, other.tokenizer) {
        settings.insert("tokenizer".into(), tokenizer.to_string());
    }
    if let (Some(bytes), Some(_)) = (side.bytes, other.bytes) {
        settings.insert("size".into(), format!("{bytes} bytes"));
    }
    settings
}
