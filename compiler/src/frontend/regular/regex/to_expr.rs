//! Writes a regular expression as an expression of the grammar form.
//!
//! Most patterns translate node for node, which keeps them small and their dumps readable. The
//! grammar form has no assertions, though, so a pattern that has one goes by way of an automaton.

use super::Regex;
use super::counts::NO_BOUNDS;
use super::tree::RegexNode;
use crate::base::Allowance;
use crate::base::grammar::{Expr, ExprKind, GrammarForm};
use crate::frontend::regular::Result;

impl Regex {
    /// The texts that match as a whole, as an expression.
    pub fn to_expr(&self, grammar: &mut GrammarForm, allowance: Allowance) -> Result<Expr> {
        if let Some(expr) = self.root.to_expr(grammar, TextEnds { start: true, end: true }) {
            return Ok(expr);
        }
        let (dfa, length) = self.with_both_anchors().search_counted(allowance)?;
        if length == NO_BOUNDS {
            return Ok(dfa.to_expr(grammar));
        }
        if !dfa.has_length(length.min, length.max, allowance)? {
            return Ok(Expr::NEVER);
        }
        let body = dfa.spell(grammar, |grammar, set| {
            let symbol = grammar.chars(set);
            grammar.tick(symbol)
        });
        Ok(grammar.counted(body, length.min, length.max))
    }

    /// The pattern between `^` and `$`, neither of which is added if it is there.
    fn with_both_anchors(&self) -> Self {
        let start = [RegexNode::start()];
        let end = [RegexNode::end()];
        let items = self.root.items();
        let items = items.strip_prefix(&start).unwrap_or(items);
        let items = items.strip_suffix(&end).unwrap_or(items);
        Self::from_items([&start, items, &end].concat())
    }
}

/// Which ends of the text a node is sure to touch. An anchor at such an end always holds.
#[derive(Clone, Copy)]
struct TextEnds {
    start: bool,
    end: bool,
}

impl RegexNode {
    /// The node as an expression, or `None` if it holds an assertion that could fail.
    fn to_expr(&self, grammar: &mut GrammarForm, touches: TextEnds) -> Option<Expr> {
        match self {
            Self::Chars(set) => match *set.ranges() {
                [(first, last)] if first == last => {
                    let symbol = char::from_u32(first)?;
                    Some(grammar.text(symbol.encode_utf8(&mut [0; 4])))
                }
                _ => Some(grammar.chars(set)),
            },
            Self::Seq(items) => {
                let mut parts = Vec::new();
                for (position, item) in items.iter().enumerate() {
                    let start = touches.start && position == 0;
                    let end = touches.end && position + 1 == items.len();
                    parts.push(item.to_expr(grammar, TextEnds { start, end })?);
                }
                let parts = join_texts(grammar, parts);
                Some(grammar.seq(parts))
            }
            Self::Alt(items) => {
                let parts = items.iter().map(|item| item.to_expr(grammar, touches));
                let parts = parts.collect::<Option<Vec<_>>>()?;
                Some(grammar.alt(parts))
            }
            Self::Repeat { item, bounds, .. } => {
                let neither = TextEnds { start: false, end: false };
                let item_touches = if bounds.max == Some(1) { touches } else { neither };
                let item = item.to_expr(grammar, item_touches)?;
                Some(grammar.repeat(item, bounds.min, bounds.max))
            }
            Self::Look { .. } if touches.start && *self == Self::start() => Some(Expr::EMPTY),
            Self::Look { .. } if touches.end && *self == Self::end() => Some(Expr::EMPTY),
            Self::Look { .. } => None,
        }
    }
}

/// Joins neighbouring texts, so that dumps show words instead of letters. The result may hold empty
/// texts, which a sequence drops.
fn join_texts(grammar: &mut GrammarForm, parts: Vec<Expr>) -> Vec<Expr> {
    let mut joined = Vec::new();
    let mut word = String::new();
    for part in parts {
        if let ExprKind::Text(text) = grammar.node(part) {
            word.push_str(text);
        } else {
            joined.push(grammar.text(&word));
            joined.push(part);
            word.clear();
        }
    }
    joined.push(grammar.text(&word));
    joined
}
