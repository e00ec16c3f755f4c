//! Railroad diagrams of a grammar's [outline](super::outline), as one SVG file.
//!
//! Labels are written as escaped text nodes, so nothing in a source can become markup. Long
//! labels and long lists are cut short: the dump is the place for every detail.

use super::Bounds;
use super::outline::{Item, braces, outline};
use crate::{Compiler, Diagnostic, Interrupt, Options, Source, frontend};
use railroad::{
    Choice, Comment, Diagram, Empty, LabeledBox, Node, NonTerminal, Optional, Repeat, Sequence,
    SimpleEnd, SimpleStart, Stack, Stylesheet, Terminal, VerticalGrid,
};

type Track = Box<dyn Node>;

const LONGEST_LABEL: usize = 90;
const LONGEST_LIST: usize = 40;
const MOST_RULES: usize = 500;
/// The pixels after which a sequence goes on below.
const WIDTH: i64 = 800;

impl Compiler {
    /// The rules that `source` compiles to, drawn as railroad diagrams in a self-contained SVG.
    pub fn graph(&self, source: &Source, options: &Options) -> Result<String, Diagnostic> {
        let interrupt = Interrupt::default();
        let cx = frontend::read(source, options, self.tokenizer_vocabulary(), &interrupt)?;
        let rules = cut(&outline(&cx.grammar, self.vocabulary()), MOST_RULES, |(name, item)| {
            let name = Box::new(Comment::new(label(name)));
            let ends: Vec<Track> =
                vec![Box::new(SimpleStart), name, draw(item), Box::new(SimpleEnd)];
            Box::new(Sequence::new(ends))
        });
        let style = Stylesheet::LightRendersafe;
        Ok(format!("{}\n", Diagram::new_with_stylesheet(VerticalGrid::new(rules), &style)))
    }
}

fn draw(item: &Item) -> Track {
    match item {
        Item::Terminal(text) => Box::new(Terminal::new(label(text))),
        Item::Name(name) => Box::new(NonTerminal::new(label(name))),
        Item::Description(text) => {
            let lines: Vec<_> = text.lines().collect();
            let boxes = cut(&lines, LONGEST_LIST, |line| Box::new(NonTerminal::new(label(line))));
            Box::new(Stack::new(boxes))
        }
        Item::Seq(items) => wrap(cut(items, LONGEST_LIST, draw)),
        Item::Alt(items) => Box::new(Choice::new(cut(items, LONGEST_LIST, draw))),
        Item::Repeat(inner, bounds @ Bounds { min, max }) => {
            let once_or_more: Track = match (min, max) {
                (_, Some(1)) => draw(inner),
                (..=1, None) => Box::new(Repeat::new(draw(inner), Empty)),
                _ => Box::new(Repeat::new(draw(inner), Comment::new(braces(*bounds)))),
            };
            if *min == 0 { Box::new(Optional::new(once_or_more)) } else { once_or_more }
        }
        Item::Apply(name, inner) => {
            Box::new(LabeledBox::new(draw(inner), Comment::new(label(name))))
        }
        Item::Automaton(edges, accepting) => {
            let state = |name: &str| Box::new(Comment::new(label(name)));
            let edges = cut(edges, LONGEST_LIST, |(from, item, to)| {
                Box::new(Sequence::new(vec![state(from), draw(item), state(to)]))
            });
            let title = format!("the edges of an automaton from start to {}", accepting.join(", "));
            Box::new(LabeledBox::new(Choice::new(edges), Comment::new(label(&title))))
        }
    }
}

/// A sequence, in rows that fit the page.
fn wrap(tracks: Vec<Track>) -> Track {
    let mut rows: Vec<Vec<Track>> = Vec::new();
    let mut used = 0;
    for track in tracks {
        let width = track.width();
        match rows.last_mut().filter(|_| used + width <= WIDTH) {
            Some(row) => row.push(track),
            None => {
                rows.push(vec![track]);
                used = 0;
            }
        }
        used += width;
    }
    Box::new(Stack::new(rows.into_iter().map(Sequence::new).collect()))
}

fn cut<T>(items: &[T], most: usize, draw: impl Fn(&T) -> Track) -> Vec<Track> {
    let mut tracks: Vec<_> = items.iter().take(most).map(draw).collect();
    if items.len() > most {
        tracks.push(Box::new(Comment::new(format!("and {} more", items.len() - most))));
    }
    tracks
}

fn label(text: &str) -> String {
    // SVG would fold a run of spaces, and `" "` is a common terminal.
    let mut shown = text.chars().map(|c| if c == ' ' { '\u{a0}' } else { c });
    let start: String = shown.by_ref().take(LONGEST_LABEL).collect();
    if shown.next().is_some() { start + "…" } else { start }
}
