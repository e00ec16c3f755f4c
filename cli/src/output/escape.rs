//! Shows text from a source so that a terminal, Markdown or GitHub Actions takes it only as text.

use sgc_compiler::Report;
use sgc_compiler::internal::escape_controls;

/// `text` with its control characters escaped. So is a `::` at its start, which at the start of a
/// line is a command to GitHub Actions.
pub fn printable(text: &str) -> String {
    let text = escape_controls(text);
    if text.trim_start().starts_with("::") { text.replacen(':', "\\u{3a}", 1) } else { text }
}

/// Markdown that shows `text` as it is, on one line.
pub fn code_span(text: &str) -> String {
    let fence = fence(text, 1);
    format!("{fence} {} {fence}", printable(text))
}

/// Markdown that shows `text` as it is.
pub fn code_block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

/// At least `shortest` backticks, and more than `text` has in a row.
fn fence(text: &str, shortest: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(shortest.max(longest_run + 1))
}

/// A report as a GitHub workflow command.
pub fn annotation(report: &Report) -> String {
    let mut properties = String::new();
    if let Some(path) = report.file() {
        properties += &format!("file={},", escape_property(path));
    }
    if let (Some(line), Some(column)) = (report.line(), report.column()) {
        properties += &format!("line={line},col={column},");
    }
    properties += &format!("title=sgc {}", escape_property(report.code()));

    let mut message = report.message().to_owned();
    if let Some(pointer) = report.pointer() {
        message += &format!("\npointer: #{pointer}");
    }
    if let Some(help) = report.help() {
        message += &format!("\nhelp: {help}");
    }
    let level = if report.is_warning() { "warning" } else { "error" };
    format!("::{level} {properties}::{}", escape_message(&message))
}

/// A line break would end a workflow command, and let the text start another.
fn escape_message(text: &str) -> String {
    escape_controls(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_source_stays_text() {
        let report = Report::new("x", "100%\n::stop-commands::a").in_file("a,b::c");
        let expected = "::error file=a%2Cb%3A%3Ac,title=sgc x::100%25%0A::stop-commands::a";
        assert_eq!(annotation(&report), expected);
        assert_eq!(code_span("a`b\n<img>"), "`` a`b\\n<img> ``");
        assert_eq!(code_block("diff", "```\n# title\n"), "````diff\n```\n# title\n````");
    }
}
