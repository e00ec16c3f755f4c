//! Prints a [`ChangeSet`] as text, JSON lines, annotations or Markdown.

use super::changes::{ChangeKind, ChangeSet, GrammarChange};
use crate::error::{Code, Error, Result};
use crate::output::{Output, OutputFormat, code_block, code_span, printable};
use serde_json::{Value, json};
use sgc_compiler::Report;
use sgc_compiler::diff::Verdict;

/// The characters shown of an example output.
const MAX_EXAMPLE_LENGTH: usize = 200;

pub fn print_changes(changes: &ChangeSet, out: &Output) -> Result<()> {
    if out.format == OutputFormat::Markdown {
        return out.line(markdown(changes));
    }
    for sentence in &changes.tokenizer_changes {
        if out.format == OutputFormat::Text {
            out.line(printable(sentence))?;
        } else {
            let warning = Error::new(Code::TokenizerChanged, sentence).into_warning();
            out.finding(&warning, json!({"kind": "finding"}))?;
        }
    }
    for change in &changes.grammars {
        match out.format {
            OutputFormat::Json => out.line(json_line(change))?,
            OutputFormat::Github if is_unchanged(&change.kind) => {}
            OutputFormat::Github => out.finding(&annotation(changes, change), json!({}))?,
            _ => out.line(text(changes, change))?,
        }
    }
    Ok(())
}

fn text(changes: &ChangeSet, change: &GrammarChange) -> String {
    let mut text = format!("{}: {}", printable(&title(changes, change)), summary(&change.kind));
    for line in details(&change.kind) {
        text += &format!("\n  {line}");
    }
    text
}

/// A change is no fault and has no [`Code`]. Its verdict or its status takes that place.
fn annotation(changes: &ChangeSet, change: &GrammarChange) -> Report {
    let text = text(changes, change);
    let report = match &change.kind {
        ChangeKind::Compared { file, .. } => {
            Report::new(change.kind.verdict().name(), text).in_file(file)
        }
        ChangeKind::Added | ChangeKind::Removed => Report::new(status(&change.kind), text),
    };
    report.into_warning()
}

fn json_line(change: &GrammarChange) -> Value {
    let mut line = json!({
        "name": change.name,
        "status": status(&change.kind),
        "verdict": change.kind.verdict().name(),
        "only_old": [],
        "only_new": [],
        "paths": [],
        "changes": [],
    });
    match &change.kind {
        ChangeKind::Compared { diff: Ok(diff), .. } => {
            line["only_old"] = json!(diff.only_old());
            line["only_new"] = json!(diff.only_new());
            line["paths"] = json!(diff.paths());
            line["changes"] = json!(diff.changes());
        }
        ChangeKind::Compared { diff: Err(cause), .. } => line["changes"] = json!([cause]),
        ChangeKind::Added | ChangeKind::Removed => {}
    }
    // Only `sgc build` has tokenizers, and it prints other kinds of line too.
    if !change.tokenizers.is_empty() {
        line["kind"] = "change".into();
        line["tokenizers"] = json!(change.tokenizers);
    }
    line
}

fn markdown(changes: &ChangeSet) -> String {
    let mut text = "### Grammar changes\n".to_owned();
    for sentence in &changes.tokenizer_changes {
        text += &format!("\n{}\n", code_span(sentence));
    }
    let mut unchanged = Vec::new();
    for change in &changes.grammars {
        let title = code_span(&title(changes, change));
        if is_unchanged(&change.kind) {
            unchanged.push(title);
            continue;
        }
        let bold = if change.kind.is_breaking() { "**" } else { "" };
        text += &format!("\n{title}: {bold}{}{bold}\n", summary(&change.kind));
        let details = details(&change.kind);
        if !details.is_empty() {
            text += &format!("\n{}\n", code_block("diff", &details.join("\n")));
        }
    }
    if unchanged.len() == changes.grammars.len() {
        text + "\nEvery grammar is equal."
    } else if unchanged.is_empty() {
        text.trim_end().to_owned()
    } else {
        text + "\nEqual: " + &unchanged.join(", ")
    }
}

/// The grammar's name, and its tokenizers unless they are all of the project's.
fn title(changes: &ChangeSet, change: &GrammarChange) -> String {
    if change.tokenizers == changes.tokenizers {
        change.name.clone()
    } else {
        format!("{} (for {})", change.name, change.tokenizers.join(", "))
    }
}

/// Two grammars that allow the same values may still differ, as in the order of their keys.
fn is_unchanged(kind: &ChangeKind) -> bool {
    kind.verdict() == Verdict::Equal && details(kind).is_empty()
}

fn status(kind: &ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Added => "added",
        ChangeKind::Removed => "removed",
        ChangeKind::Compared { .. } => "compared",
    }
}

fn summary(kind: &ChangeKind) -> String {
    if matches!(kind, ChangeKind::Added | ChangeKind::Removed) {
        return status(kind).into();
    }
    let verdict = kind.verdict();
    let meaning = match verdict {
        Verdict::Equal => return verdict.to_string(),
        Verdict::Narrower => "allows fewer outputs",
        Verdict::Wider => "allows outputs that it did not",
        Verdict::Incomparable => "allows new outputs and drops old ones",
        _ => "could not be decided",
    };
    format!("{verdict} ({meaning})")
}

/// One line for each path, example and other change.
fn details(kind: &ChangeKind) -> Vec<String> {
    let diff = match kind {
        ChangeKind::Compared { diff: Ok(diff), .. } => diff,
        ChangeKind::Compared { diff: Err(cause), .. } => return vec![printable(cause)],
        ChangeKind::Added | ChangeKind::Removed => return Vec::new(),
    };
    let mut lines = Vec::new();
    lines.extend(diff.paths().iter().map(|path| printable(path)));
    lines.extend(diff.only_old().iter().map(|text| format!("- only old: {}", example(text))));
    lines.extend(diff.only_new().iter().map(|text| format!("+ only new: {}", example(text))));
    lines.extend(diff.changes().iter().map(|sentence| printable(sentence)));
    lines
}

/// An example on one line. It is quoted if it is empty or has white space that would not show.
fn example(text: &str) -> String {
    let start: String = text.chars().take(MAX_EXAMPLE_LENGTH).collect();
    let is_plain = !text.is_empty() && text.trim() == text && !text.contains(char::is_control);
    let shown = if is_plain { start } else { format!("{start:?}") };
    let length = text.chars().count();
    if length > MAX_EXAMPLE_LENGTH { format!("{shown}... ({length} characters)") } else { shown }
}
