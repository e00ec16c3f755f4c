//! Railroad diagrams of a grammar's [shown rules](super::shown), as one SVG file.
//!
//! Labels are written as escaped text nodes, so nothing in a source can become markup. Long
//! labels and long lists are cut short: the dump is the place for every detail.

use super::gbnf::braces;
use super::shown::{ShownEdge, ShownExpr, ShownRule, shown_rules};
use crate::api::compiler::Compiler;
use crate::base::grammar::Bounds;
use crate::base::{Diagnostic, Interrupt, Options};
use crate::frontend::source::Source;
use crate::frontend::translate;
use railroad::{
    Choice, Comment, Diagram, Empty, LabeledBox, Node, NonTerminal, Optional, Repeat, Sequence,
    SimpleEnd, SimpleStart, Stack, Stylesheet, Terminal, VerticalGrid,
};

/// A piece of a diagram.
type Track = Box<dyn Node>;

// These limits give up detail for a picture that a reader can take in.

/// The characters of one label.
const MAX_LABEL_LENGTH: usize = 90;
/// The items of one sequence, choice, description or automaton.
const MAX_LIST_LENGTH: usize = 40;
/// The rules of one file.
const MAX_RULES: usize = 500;
/// The pixels after which a sequence goes on below.
const MAX_ROW_WIDTH: i64 = 800;

impl Compiler {
    /// The rules that `source` compiles to, drawn as railroad diagrams in a self-contained SVG.
    pub fn graph(&self, source: &Source, options: &Options) -> Result<String, Diagnostic> {
        let interrupt = Interrupt::default();
        let options = &*self.settled(options)?;
        let cx = translate::read(source, options, self.tokenizer_vocabulary(), &interrupt)?;
        let rules = shown_rules(&cx.grammar, self.vocabulary());
        let grid = VerticalGrid::new(draw_first(MAX_RULES, &rules, draw_rule));
        let diagram = Diagram::new_with_stylesheet(grid, &Stylesheet::LightRendersafe);
        Ok(format!("{diagram}\n"))
    }
}

fn draw_rule(rule: &ShownRule) -> Track {
    let tracks: Vec<Track> = vec![
        Box::new(SimpleStart),
        Box::new(caption(&rule.name)),
        draw(&rule.body),
        Box::new(SimpleEnd),
    ];
    Box::new(Sequence::new(tracks))
}

fn draw(expr: &ShownExpr) -> Track {
    match expr {
        ShownExpr::Terminal(text) => Box::new(Terminal::new(label(text))),
        ShownExpr::Name(name) => draw_name(name),
        ShownExpr::Description(text) => {
            let lines: Vec<_> = text.lines().collect();
            Box::new(Stack::new(draw_first(MAX_LIST_LENGTH, &lines, |line| draw_name(line))))
        }
        ShownExpr::Seq(items) => in_rows(draw_first(MAX_LIST_LENGTH, items, draw)),
        ShownExpr::Alt(items) => Box::new(Choice::new(draw_first(MAX_LIST_LENGTH, items, draw))),
        ShownExpr::Repeat(item, bounds) => draw_repeat(draw(item), *bounds),
        ShownExpr::Apply { operator, operand } => {
            Box::new(LabeledBox::new(draw(operand), caption(operator)))
        }
        ShownExpr::Automaton { edges, accepting } => {
            let edges = Choice::new(draw_first(MAX_LIST_LENGTH, edges, draw_edge));
            let title = format!("the edges of an automaton from start to {}", accepting.join(", "));
            Box::new(LabeledBox::new(edges, caption(&title)))
        }
    }
}

fn draw_name(name: &str) -> Track {
    Box::new(NonTerminal::new(label(name)))
}

fn draw_repeat(item: Track, bounds: Bounds) -> Track {
    let once_or_more: Track = match (bounds.min, bounds.max) {
        (_, Some(1)) => item,
        (0 | 1, None) => Box::new(Repeat::new(item, Empty)),
        _ => Box::new(Repeat::new(item, Comment::new(braces(bounds)))),
    };
    if bounds.min == 0 { Box::new(Optional::new(once_or_more)) } else { once_or_more }
}

fn draw_edge(edge: &ShownEdge) -> Track {
    let from: Track = Box::new(caption(&edge.from));
    let to: Track = Box::new(caption(&edge.to));
    Box::new(Sequence::new(vec![from, draw(&edge.label), to]))
}

/// Draws the first `limit` of `items`, and says how many more there are.
fn draw_first<T>(limit: usize, items: &[T], draw: impl Fn(&T) -> Track) -> Vec<Track> {
    let mut tracks: Vec<_> = items.iter().take(limit).map(draw).collect();
    if items.len() > limit {
        tracks.push(Box::new(Comment::new(format!("and {} more", items.len() - limit))));
    }
    tracks
}

/// A sequence, in rows that fit the page.
fn in_rows(tracks: Vec<Track>) -> Track {
    let mut rows: Vec<Vec<Track>> = Vec::new();
    let mut row_width = 0;
    for track in tracks {
        row_width += track.width();
        match rows.last_mut() {
            Some(row) if row_width <= MAX_ROW_WIDTH => row.push(track),
            _ => {
                row_width = track.width();
                rows.push(vec![track]);
            }
        }
    }
    Box::new(Stack::new(rows.into_iter().map(Sequence::new).collect()))
}

/// Text with no box around it.
fn caption(text: &str) -> Comment {
    Comment::new(label(text))
}

/// `text`, cut to length and with no-break spaces. SVG would fold a run of ordinary ones, and `" "`
/// is a common terminal.
fn label(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c == ' ' { '\u{a0}' } else { c });
    let mut label: String = chars.by_ref().take(MAX_LABEL_LENGTH).collect();
    if chars.next().is_some() {
        label.push('…');
    }
    label
}
