//! Prints a [`ChangeSet`] as text, JSON lines, annotations or Markdown.

use super::changes::{ChangeKind, ChangeSet, FailOn, GrammarChange};
use super::words::{other_changes, status};
use crate::error::{Code, Error, Result};
use crate::output::{Output, OutputFormat, code_block, code_span, printable};
use serde_json::{Value, json};
use sgc_compiler::Report;
use sgc_compiler::diff::Diff;

pub fn print_changes(changes: &ChangeSet, out: &Output) -> Result<()> {
    if out.format == OutputFormat::Markdown {
        return out.line(markdown(changes));
    }
    print_summary(changes, out)?;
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
            OutputFormat::Json => out.line(json_line(changes, change))?,
            OutputFormat::Github if changes.is_unchanged(change) => {}
            OutputFormat::Github => out.finding(&annotation(changes, change), json!({}))?,
            _ => out.line(text(changes, change))?,
        }
    }
    Ok(())
}

/// JSON has none, since each of its lines says whether it fails the gate.
fn print_summary(changes: &ChangeSet, out: &Output) -> Result<()> {
    let Some(summary) = changes.summary() else { return Ok(()) };
    match (out.format, changes.gate_name()) {
        (OutputFormat::Text, _) => {
            out.line(&summary.sentence)?;
            for change in summary.named {
                out.line(printable(&format!("  {} in {}", changes.title(change), change.file)))?;
            }
            out.line("")
        }
        (OutputFormat::Github, Some(gate)) => summary.named.iter().try_for_each(|change| {
            let message = format!("{} fails the `{gate}` gate", changes.title(change));
            let error = Error::new(Code::Gate, message).in_file(&change.file);
            out.finding(&error.into_report(), json!({}))
        }),
        _ => Ok(()),
    }
}

fn text(changes: &ChangeSet, change: &GrammarChange) -> String {
    let mut text = format!("{}: {}", printable(&changes.title(change)), changes.headline(change));
    for line in changes.details(change) {
        text += &format!("\n  {line}");
    }
    text
}

/// A change is no fault and has no [`Code`]. Its verdict or its status takes that place.
fn annotation(changes: &ChangeSet, change: &GrammarChange) -> Report {
    let text = text(changes, change);
    let report = match &change.kind {
        ChangeKind::Compared(_) => {
            Report::new(change.kind.verdict(changes.gate).name(), text).in_file(&change.file)
        }
        ChangeKind::Added | ChangeKind::Removed => Report::new(status(&change.kind), text),
    };
    report.into_warning()
}

fn json_line(changes: &ChangeSet, change: &GrammarChange) -> Value {
    let comparison = match &change.kind {
        ChangeKind::Compared(comparison) => Some(comparison),
        ChangeKind::Added | ChangeKind::Removed => None,
    };
    let add_view = |mut object: Value, gate: Option<FailOn>| {
        let diff = comparison.and_then(|it| it.judged_by(gate).as_ref().ok());
        object["verdict"] = change.kind.verdict(gate).name().into();
        object["only_old"] = diff.map(Diff::only_old).unwrap_or_default().into();
        object["only_new"] = diff.map(Diff::only_new).unwrap_or_default().into();
        object["paths"] = diff.map(Diff::paths).unwrap_or_default().into();
        object
    };
    let mut line =
        add_view(json!({"name": change.name, "status": status(&change.kind)}), changes.gate);
    line["changes"] = comparison.map(|it| other_changes(it)).unwrap_or_default().into();
    line["descriptions"] = comparison.map(|it| &it.descriptions[..]).unwrap_or_default().into();
    line["declared"] = add_view(json!({}), Some(FailOn::Breaking));
    line["breaking"] = change.kind.fails(FailOn::Breaking).into();
    line["fails_gate"] = changes.is_failed_by(change).into();
    line["file"] = change.file.as_str().into();
    // Only `sgc build` has tokenizers, and it prints other kinds of line too.
    if !change.tokenizers.is_empty() {
        line["kind"] = "change".into();
        line["tokenizers"] = json!(change.tokenizers);
    }
    line
}

fn markdown(changes: &ChangeSet) -> String {
    let mut text = "### Grammar changes\n".to_owned();
    if let Some(summary) = changes.summary() {
        text += &format!("\n{}\n", summary.sentence);
        for change in summary.named {
            let title = code_span(&changes.title(change));
            text += &format!("- {title} in {}\n", code_span(&change.file));
        }
    }
    for sentence in &changes.tokenizer_changes {
        text += &format!("\n{}\n", code_span(sentence));
    }
    let mut unchanged = Vec::new();
    for change in &changes.grammars {
        let title = code_span(&changes.title(change));
        if changes.is_unchanged(change) {
            unchanged.push(title);
            continue;
        }
        let is_grave = change.kind.fails(FailOn::Breaking)
            || (changes.gate != Some(FailOn::Breaking) && change.kind.fails(FailOn::Wider));
        let bold = if is_grave { "**" } else { "" };
        text += &format!("\n{title}: {bold}{}{bold}\n", changes.headline(change));
        let details = changes.details(change);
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
