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
    entries: Vec<Entry>,
    /// A project's tokenizers, by name. `sgc diff` has none.
    tokenizers: Vec<String>,
    /// In words.
    pub tokenizer_changes: Vec<String>,
}

struct Entry {
    name: String,
    /// Those whose artifacts have this change.
    tokenizers: Vec<String>,
    change: Change,
}

enum Change {
    Added,
    Removed,
    Compared { file: String, diff: Outcome },
}

/// The error says why two grammars could not be compared.
type Outcome = std::result::Result<Diff, String>;

impl Report {
    pub fn for_tokenizers(tokenizers: Vec<String>) -> Self {
        Self { tokenizers, ..Self::default() }
    }

    /// Adds a grammar that both sides have. Annotations are put on `file`.
    pub fn compared(&mut self, name: &str, file: &str, diff: Diff) {
        self.push(name, Change::Compared { file: file.into(), diff: Ok(diff) });
    }

    /// The same for some of the tokenizers. Those with one verdict share the entry of the first.
    pub fn compared_for(&mut self, tokenizers: &[&str], name: &str, file: &str, diff: Outcome) {
        let change = Change::Compared { file: file.into(), diff };
        let tokenizers = tokenizers.iter().map(|&name| name.to_owned());
        let mut earlier = self.entries.iter_mut().rev().take_while(|entry| entry.name == name);
        match earlier.find(|entry| entry.change.verdict() == change.verdict()) {
            Some(entry) => {
                entry.tokenizers.extend(tokenizers);
                entry.tokenizers.sort();
            }
            None => {
                let tokenizers = tokenizers.collect();
                self.entries.push(Entry { name: name.into(), tokenizers, change });
            }
        }
    }

    pub fn added(&mut self, name: &str) {
        self.push(name, Change::Added);
    }

    pub fn removed(&mut self, name: &str) {
        self.push(name, Change::Removed);
    }

    fn push(&mut self, name: &str, change: Change) {
        self.entries.push(Entry { name: name.into(), tokenizers: self.tokenizers.clone(), change });
    }

    /// The grammar's name, and its tokenizers unless they are all.
    fn title(&self, entry: &Entry) -> String {
        match entry.tokenizers == self.tokenizers {
            true => entry.name.clone(),
            false => format!("{} (for {})", entry.name, entry.tokenizers.join(", ")),
        }
    }

    pub fn fails(&self, on: FailOn) -> bool {
        self.entries.iter().any(|Entry { change, .. }| match on {
            FailOn::Wider => change.is_breaking(),
            FailOn::Any => change.verdict() != Verdict::Equal,
        })
    }

    pub fn write(&self, out: &Output) -> Result<()> {
        if out.format == OutputFormat::Markdown {
            return out.line(self.markdown());
        }
        for change in &self.tokenizer_changes {
            if out.format == OutputFormat::Text {
                out.line(printable(change))?;
            } else {
                let warning = sgc_compiler::Report::new("tokenizer-changed", change);
                out.finding(&warning.into_warning(), json!({"kind": "finding"}))?;
            }
        }
        for entry @ Entry { change, .. } in &self.entries {
            let details = change.details();
            let indented: String = details.iter().map(|line| format!("\n  {line}")).collect();
            let text = format!("{}: {}{indented}", printable(&self.title(entry)), change.summary());
            match (out.format, change) {
                (OutputFormat::Json, _) => out.line(entry.json())?,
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
        for change in &self.tokenizer_changes {
            text += &format!("\n{}\n", code_span(change));
        }
        for entry @ Entry { change, .. } in &self.entries {
            let (name, details) = (&self.title(entry), change.details());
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
}

impl Entry {
    fn json(&self) -> serde_json::Value {
        let change = &self.change;
        let list = |get: fn(&Diff) -> &[String]| change.diff().map(get).unwrap_or_default();
        let changes = match change {
            Change::Compared { diff: Err(cause), .. } => std::slice::from_ref(cause),
            _ => list(Diff::changes),
        };
        let mut line = json!({
            "name": self.name,
            "status": change.status(),
            "verdict": change.verdict().name(),
            "only_old": list(Diff::only_old),
            "only_new": list(Diff::only_new),
            "paths": list(Diff::paths),
            "changes": changes,
        });
        // `sgc build` prints other kinds of line too.
        if !self.tokenizers.is_empty() {
            line["kind"] = "change".into();
            line["tokenizers"] = json!(self.tokenizers);
        }
        line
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
