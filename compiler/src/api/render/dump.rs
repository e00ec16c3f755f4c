//! The stable text of a grammar, for snapshots, code review and debugging.
//!
//! It is the [shown rules](super::shown) in GBNF's notation. A rule that fits in the line is on one
//! line. Otherwise each alternative gets its own, so that adding one adds one line.

use super::gbnf::{escape_invisible, repeat_suffix};
use super::shown::{ShownEdge, ShownExpr, ShownRule, shown_rules};
use crate::api::compiler::Compiler;
use crate::base::{Diagnostic, Interrupt, Options};
use crate::frontend::source::Source;
use crate::frontend::translate;

/// The first line. The number rises when the same grammar would be written differently.
const HEADER: &str = "# sgc snapshot, version 1";
/// The characters of a line, as in source code. A long terminal is not broken, and may pass it.
const LINE_WIDTH: usize = 100;
const INDENT: &str = "  ";

impl Compiler {
    /// The rules that `source` compiles to, as text that is stable under edits elsewhere in the
    /// source and does not show its titles, descriptions, comments or formatting. `sgc build`
    /// writes it as a snapshot, and it suits `insta::assert_snapshot!`.
    ///
    /// ```
    /// use sgc_compiler::{Compiler, Format, Options, Source};
    ///
    /// let source = Source::new("digits", Format::Gbnf, "root ::= ( [0-9] )+ # a number");
    /// let dump = Compiler::without_tokenizer().dump(&source, &Options::default())?;
    /// assert!(dump.ends_with("root ::= [0-9]+\n"));
    /// # Ok::<(), sgc_compiler::Diagnostic>(())
    /// ```
    pub fn dump(&self, source: &Source, options: &Options) -> Result<String, Diagnostic> {
        let interrupt = Interrupt::default();
        let options = &*self.settled(options)?;
        let cx = translate::read(source, options, self.tokenizer_vocabulary(), &interrupt)?;
        let mut text = header(source, options, &cx.unenforced);
        for rule in shown_rules(&cx.grammar, self.vocabulary()) {
            text += &rule_text(&rule);
        }
        Ok(text)
    }
}

/// The comments that open a dump, and the blank line after them.
fn header(source: &Source, options: &Options, unenforced: &[String]) -> String {
    let mut text = format!("{HEADER}\n");
    text += &format!("# grammar: {}\n", escape_invisible(source.name()));
    text += &format!("# format: {}\n", source.format().name());
    text += &format!("# options: {options}\n");
    for constraint in unenforced {
        text += &format!("# unenforced: {}\n", escape_invisible(constraint));
    }
    text + "\n"
}

fn rule_text(ShownRule { name, body }: &ShownRule) -> String {
    let head_width = name.chars().count() + " ::= ".len();
    match one_line(body, LINE_WIDTH.saturating_sub(head_width)) {
        Some(line) => format!("{name} ::= {line}\n"),
        None => format!("{name} ::=\n{}\n", prefixed(INDENT, lines(body, 1)).join("\n")),
    }
}

/// `expr` on one line, if it fits in `width` characters.
fn one_line(expr: &ShownExpr, width: usize) -> Option<String> {
    let line = match expr {
        ShownExpr::Terminal(text) | ShownExpr::Name(text) | ShownExpr::Description(text) => {
            text.clone()
        }
        ShownExpr::Seq(items) => operands_on_one_line(expr, items, " ", width)?,
        ShownExpr::Alt(items) => operands_on_one_line(expr, items, " | ", width)?,
        ShownExpr::Repeat(item, bounds) => {
            operand_on_one_line(expr, item, width)? + &repeat_suffix(*bounds)
        }
        ShownExpr::Apply { operator, operand } => {
            format!("{operator}({})", one_line(operand, width)?)
        }
        ShownExpr::Automaton { .. } => return None,
    };
    let fits = line.chars().count() <= width && !line.contains('\n');
    fits.then_some(line)
}

fn operands_on_one_line(
    parent: &ShownExpr,
    operands: &[ShownExpr],
    separator: &str,
    width: usize,
) -> Option<String> {
    let mut line = String::new();
    for (position, operand) in operands.iter().enumerate() {
        if position > 0 {
            line += separator;
        }
        let width_left = width.checked_sub(line.chars().count())?;
        line += &operand_on_one_line(parent, operand, width_left)?;
    }
    Some(line)
}

/// As [`one_line`], and in brackets if `parent` calls for them.
fn operand_on_one_line(parent: &ShownExpr, operand: &ShownExpr, width: usize) -> Option<String> {
    let line = one_line(operand, width)?;
    Some(if needs_brackets(parent, operand) { format!("({line})") } else { line })
}

fn needs_brackets(parent: &ShownExpr, operand: &ShownExpr) -> bool {
    use ShownExpr::{Alt, Description, Repeat, Seq};
    match (parent, operand) {
        (Seq(_) | Repeat(..), Alt(_)) | (Repeat(..), Seq(_) | Repeat(..)) => true,
        // A description that ends in a bracket shows by itself where it ends.
        (Seq(_) | Repeat(..), Description(text)) => {
            text.contains(' ') && !text.ends_with([')', '}'])
        }
        _ => false,
    }
}

/// The characters left on a line that is indented `depth` times.
fn width_at(depth: usize) -> usize {
    LINE_WIDTH.saturating_sub(INDENT.len() * depth)
}

/// The lines of an expression that will be indented `depth` times.
fn lines(expr: &ShownExpr, depth: usize) -> Vec<String> {
    if let Some(line) = one_line(expr, width_at(depth)) {
        return vec![line];
    }
    match expr {
        ShownExpr::Terminal(text) | ShownExpr::Name(text) | ShownExpr::Description(text) => {
            text.split('\n').map(Into::into).collect()
        }
        ShownExpr::Alt(items) => {
            items.iter().flat_map(|item| prefixed("| ", lines(item, depth + 1))).collect()
        }
        ShownExpr::Seq(items) => {
            items.iter().flat_map(|item| sequence_item_lines(expr, item, depth)).collect()
        }
        ShownExpr::Repeat(item, bounds) => {
            bracketed("", lines(item, depth + 1), &repeat_suffix(*bounds))
        }
        ShownExpr::Apply { operator, operand } => {
            bracketed(operator, lines(operand, depth + 1), "")
        }
        ShownExpr::Automaton { edges, accepting } => {
            let mut body = Vec::new();
            for ShownEdge { from, label, to } in edges {
                body.extend(prefixed(&format!("{from} -> {to}: "), lines(label, depth + 2)));
            }
            body.push(format!("accepts in {}", accepting.join(", ")));
            bracketed("automaton", body, "")
        }
    }
}

fn sequence_item_lines(sequence: &ShownExpr, item: &ShownExpr, depth: usize) -> Vec<String> {
    match operand_on_one_line(sequence, item, width_at(depth)) {
        Some(line) => vec![line],
        None if needs_brackets(sequence, item) => bracketed("", lines(item, depth + 1), ""),
        None => lines(item, depth),
    }
}

/// `body`, indented between a line `before(` and a line `)after`.
fn bracketed(before: &str, body: Vec<String>, after: &str) -> Vec<String> {
    let mut lines = vec![format!("{before}(")];
    lines.extend(prefixed(INDENT, body));
    lines.push(format!("){after}"));
    lines
}

/// Puts `prefix` before the first line, and indents the others.
fn prefixed(prefix: &str, mut lines: Vec<String>) -> Vec<String> {
    for (position, line) in lines.iter_mut().enumerate() {
        line.insert_str(0, if position == 0 { prefix } else { INDENT });
    }
    lines
}
