//! The stable text of a grammar, for snapshots, code review and debugging.
//!
//! It is the [outline](super::outline) in GBNF's notation. A rule that fits in the line is on one
//! line. Otherwise each alternative gets its own, so that adding one adds one line.

use super::Bounds;
use super::outline::{Item, braces, escape, outline};
use crate::{Compiler, Diagnostic, Interrupt, Options, Source, frontend};

/// The first line. The number rises when the same grammar would be written differently.
const HEADER: &str = "# sgc snapshot, version 1";
const WIDTH: usize = 100;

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
        let cx = frontend::read(source, options, self.tokenizer_vocabulary(), &interrupt)?;
        let (name, format) = (escape(source.name(), ""), source.format().name());
        let mut text =
            format!("{HEADER}\n# grammar: {name}\n# format: {format}\n# options: {options}\n");
        for constraint in &cx.unenforced {
            text += &format!("# unenforced: {}\n", escape(constraint, ""));
        }
        text.push('\n');
        for (name, item) in outline(&cx.grammar, self.vocabulary()) {
            let body = match one_line(&item, WIDTH.saturating_sub(name.chars().count() + 5)) {
                Some(line) => format!(" {line}"),
                None => format!("\n{}", indented(lines(&item, 1)).join("\n")),
            };
            text += &format!("{name} ::={body}\n");
        }
        Ok(text)
    }
}

fn one_line(item: &Item, width: usize) -> Option<String> {
    let joined = |items: &[Item], separator: &str| {
        let mut line = String::new();
        for (index, part) in items.iter().enumerate() {
            line += if index > 0 { separator } else { "" };
            line += &operand(item, part, width.checked_sub(line.chars().count())?)?;
        }
        Some(line)
    };
    let line = match item {
        Item::Terminal(text) | Item::Name(text) | Item::Description(text) => text.clone(),
        Item::Seq(items) => joined(items, " ")?,
        Item::Alt(items) => joined(items, " | ")?,
        Item::Repeat(inner, bounds) => operand(item, inner, width)? + &suffix(*bounds),
        Item::Apply(name, inner) => format!("{name}({})", one_line(inner, width)?),
        Item::Automaton(..) => return None,
    };
    (line.chars().count() <= width && !line.contains('\n')).then_some(line)
}

fn operand(parent: &Item, item: &Item, width: usize) -> Option<String> {
    let line = one_line(item, width)?;
    Some(if needs_brackets(parent, item) { format!("({line})") } else { line })
}

fn needs_brackets(parent: &Item, item: &Item) -> bool {
    match (parent, item) {
        (Item::Seq(_) | Item::Repeat(..), Item::Alt(_)) => true,
        (Item::Repeat(..), Item::Seq(_) | Item::Repeat(..)) => true,
        (Item::Seq(_) | Item::Repeat(..), Item::Description(text)) => {
            text.contains(' ') && !text.ends_with([')', '}'])
        }
        _ => false,
    }
}

fn suffix(bounds: Bounds) -> String {
    match (bounds.min, bounds.max) {
        (0, Some(1)) => "?".into(),
        (0, None) => "*".into(),
        (1, None) => "+".into(),
        _ => braces(bounds),
    }
}

/// The lines of an item that will be indented `depth` times.
fn lines(item: &Item, depth: usize) -> Vec<String> {
    let width = WIDTH.saturating_sub(2 * depth);
    if let Some(line) = one_line(item, width) {
        return vec![line];
    }
    let block = |open: String, inner: &Item, close: String| {
        [vec![open], indented(lines(inner, depth + 1)), vec![close]].concat()
    };
    match item {
        Item::Terminal(text) | Item::Name(text) | Item::Description(text) => {
            text.split('\n').map(Into::into).collect()
        }
        Item::Alt(items) => {
            items.iter().flat_map(|item| led("| ", lines(item, depth + 1))).collect()
        }
        Item::Seq(items) => {
            let part = |part| match operand(item, part, width) {
                Some(line) => vec![line],
                None if needs_brackets(item, part) => block("(".into(), part, ")".into()),
                None => lines(part, depth),
            };
            items.iter().flat_map(part).collect()
        }
        Item::Repeat(inner, bounds) => block("(".into(), inner, format!("){}", suffix(*bounds))),
        Item::Apply(name, inner) => block(format!("{name}("), inner, ")".into()),
        Item::Automaton(edges, accepting) => {
            let edge = |(from, label, to): &(String, Item, String)| {
                led(&format!("{from} -> {to}: "), lines(label, depth + 2))
            };
            let body =
                edges.iter().flat_map(edge).chain([format!("accepts in {}", accepting.join(", "))]);
            [vec!["automaton(".into()], indented(body.collect()), vec![")".into()]].concat()
        }
    }
}

fn indented(lines: Vec<String>) -> Vec<String> {
    led("  ", lines)
}

/// Puts `lead` before the first line, and indents the others.
fn led(lead: &str, lines: Vec<String>) -> Vec<String> {
    let margins = std::iter::once(lead).chain(std::iter::repeat("  "));
    margins.zip(lines).map(|(margin, line)| format!("{margin}{line}")).collect()
}
