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

mod flatten;
mod probes;
mod proof;
mod search;
#[cfg(test)]
mod tests;
mod texts;

use crate::frontend::request;
use crate::frontend::schema::{self, Examples};
use crate::{Diagnostic, Format, Interrupt, Options, Source};
use sgc_runtime::{Artifact, Fingerprint, Grammar, Info};
use std::collections::BTreeMap;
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

/// One of the two things compared: a source with its options, or a compiled grammar.
#[derive(Clone, Debug)]
pub struct Side {
    source: Source,
    options: Options,
    tokenizer: Option<Fingerprint>,
    bytes: Option<usize>,
    /// The paths of the files that the source refers to, if it has been compiled.
    files: Option<Vec<String>>,
}

impl Side {
    /// A source as it would compile under `options`. Fails if the source has an error, so that
    /// the caller knows which side is at fault.
    pub fn source(source: &Source, options: &Options) -> Result<Self, Diagnostic> {
        match texts::read(source, options, &Interrupt::default()) {
            // A schema that allows no value cannot be compiled, but it can be compared.
            Err(error) if error.code() != "unsatisfiable" => Err(error),
            _ => {
                let (source, options) = (source.clone(), options.clone());
                Ok(Self { source, options, tokenizer: None, bytes: None, files: None })
            }
        }
    }

    /// A compiled grammar, by the source and options that it records.
    pub fn grammar(grammar: &Grammar) -> Result<Self, Diagnostic> {
        let side = Self::recorded(grammar.info()?, grammar.vocabulary().fingerprint())?;
        Ok(Self { bytes: Some(grammar.stats().bytes), ..side })
    }

    /// The grammar called `name` in an artifact, which may be thin.
    pub fn artifact(artifact: &Artifact, name: &str) -> Result<Self, Diagnostic> {
        if artifact.vocabulary().is_some() {
            return Self::grammar(&artifact.grammar(name)?);
        }
        Self::recorded(artifact.info(name)?, artifact.fingerprint())
    }

    fn recorded(info: Info, tokenizer: Fingerprint) -> Result<Self, Diagnostic> {
        let (source, options) = Source::recorded(&info)?;
        let files = Some(info.files.into_iter().map(|(path, _)| path).collect());
        Ok(Self { source, options, tokenizer: Some(tokenizer), bytes: None, files })
    }

    /// Whether the two are known to be written alike, referenced files included.
    fn is_copy_of(&self, other: &Self) -> bool {
        let (a, b) = (&self.source, &other.source);
        let has_same_files = || match self.files.as_ref().or(other.files.as_ref()) {
            Some(paths) => paths.iter().all(|p| a.referenced_text(p) == b.referenced_text(p)),
            None => !a.text().contains("$ref"),
        };
        (a.format(), a.text(), &self.options) == (b.format(), b.text(), &other.options)
            && self.tokenizer.zip(other.tokenizer).is_none_or(|(a, b)| a == b)
            && has_same_files()
    }

    /// The one schema that says what this side allows, as plain JSON and out of any request.
    fn schema(&self) -> Option<Source> {
        let Self { source, options, .. } = self;
        let text = Some(source.text()).filter(|_| source.format() == Format::JsonSchema)?;
        let document = request::parse(text, options.limits.nesting).ok()?;
        let text = request::single_schema(document.root())?.to_string();
        let mut schema = Source::new(source.name(), Format::JsonSchema, text);
        schema.resolver.clone_from(&source.resolver);
        Some(schema)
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
    let (mut paths, mut changes) = (Vec::new(), Vec::new());
    let [only_old, only_new] = match by_values(old, new, interrupt)? {
        Some(found) => {
            paths = found.paths;
            changes.extend(found.reordered.iter().map(|path| format!("key order: {path}")));
            [found.only_old, found.only_new]
        }
        None => texts::compare(old, new, interrupt)?,
    };
    let verdict = match (&only_old, &only_new) {
        (Examples::Unknown, _) | (_, Examples::Unknown) => Verdict::Unknown,
        (Examples::None, Examples::None) => Verdict::Equal,
        (Examples::Some(_), Examples::None) => Verdict::Narrower,
        (Examples::None, Examples::Some(_)) => Verdict::Wider,
        (Examples::Some(_), Examples::Some(_)) => Verdict::Incomparable,
    };
    let [only_old, only_new] = [only_old, only_new].map(|examples| match examples {
        Examples::Some(texts) => texts,
        _ => Vec::new(),
    });
    changes.extend(other_changes(old, new));
    Ok(Diff { verdict, only_old, only_new, paths, changes })
}

/// `None` unless each side is one schema, with the same text before its value.
fn by_values(
    old: &Side,
    new: &Side,
    interrupt: &Interrupt,
) -> Result<Option<schema::Comparison>, Diagnostic> {
    let (Some(a), Some(b)) = (old.schema(), new.schema()) else { return Ok(None) };
    if old.options.reasoning_end != new.options.reasoning_end {
        return Ok(None);
    }
    let side = |source, options| schema::Side { source, options };
    schema::compare(side(&a, &old.options), side(&b, &new.options), interrupt).map(Some)
}

fn other_changes(old: &Side, new: &Side) -> Vec<String> {
    let facts = |side: &Side| -> BTreeMap<_, _> {
        let options = side
            .options
            .record()
            .into_iter()
            .map(|(name, value)| (format!("option {name}"), value));
        options.chain([("format".to_owned(), side.source.format().name().to_owned())]).collect()
    };
    let (mut before, mut after) = (facts(old), facts(new));
    // A source has no tokenizer and no size, which is no change.
    let tokenizers =
        old.tokenizer.zip(new.tokenizer).map(|(a, b)| ("tokenizer", a.to_string(), b.to_string()));
    let sizes =
        old.bytes.zip(new.bytes).map(|(a, b)| ("size", format!("{a} bytes"), format!("{b} bytes")));
    for (name, a, b) in tokenizers.into_iter().chain(sizes) {
        before.insert(name.to_owned(), a);
        after.insert(name.to_owned(), b);
    }
    let names: std::collections::BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let changed = names.into_iter().filter(|&name| before.get(name) != after.get(name));
    let line = |name: &String| {
        let [a, b] =
            [&before, &after].map(|facts| facts.get(name).map_or("default", String::as_str));
        format!("{name}: {a} -> {b}")
    };
    changed.map(line).collect()
}
