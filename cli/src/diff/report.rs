//! Prints the changes to any number of grammars: as text, JSON lines, annotations or Markdown.

use crate::error::Result;
use crate::output::{Output, OutputFormat, code_block, code_span, printable};
use serde_json::json;
use sgc_compiler::diff::{Diff, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    /// The verdict is wider, incomparable or unknown
    Wider,
    /// The verdict is not equal, or a grammar was added or removed
    Any,
}

#[derive(Default)]
pub struct Report {
    entries: Vec<(String, Change)>,
    notes: Vec<String>,
}

enum Change {
    Added,
    Removed,
    /// The error says why the two could not be compared.
    Compared {
        file: String,
        diff: std::result::Result<Diff, String>,
    },
}

impl Report {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a grammar that both sides have. Annotations are put on `file`.
    pub fn compared(&mut self, name: &str, file: &str, diff: Diff) {
        self.entries.push((name.into(), Change::Compared { file: file.into(), diff: Ok(diff) }));
    }

    /// Adds a grammar that both sides have, but that could not be compared.
    pub fn unknown(&mut self, name: &str, file: &str, cause: &str) {
        let change = Change::Compared { file: file.into(), diff: Err(cause.into()) };
        self.entries.push((name.into(), change));
    }

    /// Adds a change to the whole project, such as of a tokenizer.
    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    pub fn added(&mut self, name: &str) {
        self.entries.push((name.into(), Change::Added));
    }

    pub fn removed(&mut self, name: &str) {
        self.entries.push((name.into(), Change::Removed));
    }

    pub fn fails(&self, on: FailOn) -> bool {
        self.entries.iter().any(|(_, change)| match on {
            FailOn::Wider => change.is_breaking(),
            FailOn::Any => change.verdict() != Verdict::Equal,
        })
    }

    pub fn write(&self, out: &Output) -> Result<()> {
        if out.format == OutputFormat::Markdown {
            return out.line(self.markdown());
        }
        for note in &self.notes {
            match out.format {
                OutputFormat::Text => out.line(printable(note))?,
                _ => {
                    out.finding(&sgc_compiler::Report::new("note", note).into_warning(), json!({}))?
                }
            }
        }
        for (name, change) in &self.entries {
            let details = change.details();
            let indented: String = details.iter().map(|line| format!("\n  {line}")).collect();
            let text = format!("{}: {}{indented}", printable(name), change.summary());
            match (out.format, change) {
                (OutputFormat::Json, _) => out.line(change.json(name))?,
                (OutputFormat::Github, Change::Compared { file, .. })
                    if change.verdict() != Verdict::Equal || !details.is_empty() =>
                {
                    let report = sgc_compiler::Report::new(change.verdict().name(), text);
                    out.finding(&report.in_file(file).into_warning(), json!({}))?;
                }
                (OutputFormat::Github, Change::Added | Change::Removed) => {
                    let report = sgc_compiler::Report::new(change.status(), text);
                    out.finding(&report.into_warning(), json!({}))?;
                }
                (OutputFormat::Github, _) => {}
                _ => out.line(text)?,
            }
        }
        Ok(())
    }

    fn markdown(&self) -> String {
        let (mut text, mut unchanged) = ("### Grammar changes\n".to_owned(), Vec::new());
        self.notes.iter().for_each(|note| text += &format!("\n{}\n", code_span(note)));
        for (name, change) in &self.entries {
            let details = change.details();
            if change.verdict() == Verdict::Equal && details.is_empty() {
                unchanged.push(code_span(name));
                continue;
            }
            let mark = if change.is_breaking() { "**" } else { "" };
            text += &format!("\n{}: {mark}{}{mark}\n", code_span(name), change.summary());
            if !details.is_empty() {
                text += &format!("\n{}\n", code_block("diff", &details.join("\n")));
            }
        }
        match unchanged.len() {
            count if count == self.entries.len() => text + "\nEvery grammar is equal.",
            0 => text.trim_end().to_owned(),
            _ => text + "\nEqual: " + &unchanged.join(", "),
        }
    }
}

impl Change {
    fn diff(&self) -> Option<&Diff> {
        if let Self::Compared { diff, .. } = self { diff.as_ref().ok() } else { None }
    }

    fn status(&self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Compared { .. } => "compared",
        }
    }

    /// A missing grammar allows nothing.
    fn verdict(&self) -> Verdict {
        match self {
            Self::Added => Verdict::Wider,
            Self::Removed => Verdict::Narrower,
            Self::Compared { diff, .. } => diff.as_ref().map_or(Verdict::Unknown, Diff::verdict),
        }
    }

    /// A new grammar has no old readers to break.
    fn is_breaking(&self) -> bool {
        !matches!(self, Self::Added) && self.verdict().may_break_readers()
    }

    fn summary(&self) -> String {
        let verdict = self.verdict();
        let meaning = match verdict {
            _ if !matches!(self, Self::Compared { .. }) => return self.status().into(),
            Verdict::Equal => return verdict.to_string(),
            Verdict::Narrower => "allows fewer outputs",
            Verdict::Wider => "allows outputs that it did not",
            Verdict::Incomparable => "allows new outputs and drops old ones",
            _ => "could not be decided",
        };
        format!("{verdict} ({meaning})")
    }

    /// One line for each path, example and other change.
    fn details(&self) -> Vec<String> {
        let diff = match self {
            Self::Compared { diff: Ok(diff), .. } => diff,
            Self::Compared { diff: Err(cause), .. } => return vec![printable(cause)],
            Self::Added | Self::Removed => return Vec::new(),
        };
        let paths = diff.paths().iter().map(|path| printable(path));
        let old = diff.only_old().iter().map(|text| format!("- only old: {}", example(text)));
        let new = diff.only_new().iter().map(|text| format!("+ only new: {}", example(text)));
        paths
            .chain(old)
            .chain(new)
            .chain(diff.changes().iter().map(|line| printable(line)))
            .collect()
    }

    fn json(&self, name: &str) -> serde_json::Value {
        let list = |get: fn(&Diff) -> &[String]| self.diff().map(get).unwrap_or_default();
        json!({
            "name": name,
            "status": self.status(),
            "verdict": self.verdict().name(),
            "only_old": list(Diff::only_old),
            "only_new": list(Diff::only_new),
            "paths": list(Diff::paths),
            "changes": list(Diff::changes),
        })
    }
}

/// An example on one line. It is quoted if it is empty or has white space that would not show.
fn example(text: &str) -> String {
    const LONGEST: usize = 200;
    let length = text.chars().count();
    let start: String = text.chars().take(LONGEST).collect();
    let is_plain = !text.is_empty() && text.trim() == text && !text.contains(char::is_control);
    let shown = if is_plain { start } else { format!("{start:?}") };
    if length > LONGEST { format!("{shown}... ({length} characters)") } else { shown }
}
