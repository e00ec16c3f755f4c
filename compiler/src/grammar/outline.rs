//! A grammar as a reader sees it: named rules, each a shallow tree. Dumps and diagrams show this.
//!
//! Rules come in order of name and nothing has a grammar-wide number, so an edit to one rule
//! leaves the others as they were. An expression that is deep, or large and used more than once,
//! becomes a rule of its own, named after the first that uses it. That keeps the outline linear in
//! the grammar's size, and its trees shallow enough to recurse on.

use super::{Bounds, Expr, Grammar, Graph, Node, RangeSet, RuleId};
use rustc_hash::FxHashMap;
use sgc_runtime::Vocabulary;
use std::collections::{BTreeMap, VecDeque};

const DEEPEST: usize = 24;
/// About how many characters are worth repeating.
const REPEATED: usize = 200;

pub(crate) enum Item {
    /// Text, a class of characters or a token, in GBNF's notation.
    Terminal(String),
    Name(String),
    /// A front end's own words, on one line or several.
    Description(String),
    Seq(Vec<Item>),
    Alt(Vec<Item>),
    Repeat(Box<Item>, Bounds),
    /// An operator that GBNF lacks, and its operand.
    Apply(String, Box<Item>),
    /// The edges and the accepting states of an automaton that begins at `start`.
    Automaton(Vec<(String, Item, String)>, Vec<String>),
}

/// The start, and then every rule that it reaches.
pub(crate) fn outline(grammar: &Grammar, vocabulary: &Vocabulary) -> Vec<(String, Item)> {
    let rules = reached(grammar);
    let mut roots = vec![("<start>".to_owned(), grammar.start)];
    roots.extend(rules.iter().map(|(name, rule)| (name.clone(), grammar.rule(*rule).body)));
    let mut outliner = Outliner {
        grammar,
        vocabulary,
        names: rules.into_iter().map(|(name, rule)| (rule, name)).collect(),
        is_apart: set_apart(grammar, roots.iter().map(|root| root.1)),
        parts: FxHashMap::default(),
        owner: (String::new(), 0),
        queue: VecDeque::new(),
    };
    let mut outline = Vec::new();
    for root in roots {
        outliner.owner = (root.0.clone(), 0);
        outliner.queue.push_back(root);
        while let Some((name, expr)) = outliner.queue.pop_front() {
            outline.push((name, outliner.expand(expr)));
        }
    }
    outline
}

/// The rules in use, with names that differ: the start rule, and then the others by name.
fn reached(grammar: &Grammar) -> Vec<(String, RuleId)> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    let mut seen = vec![false; grammar.exprs().len()];
    let mut stack = vec![grammar.start];
    while let Some(expr) = stack.pop() {
        if !std::mem::replace(&mut seen[expr.index()], true) {
            if let Node::Rule(rule) = grammar.node(expr) {
                by_name.entry(escape(&grammar.rule(*rule).name, "")).or_default().push(*rule);
            }
            grammar.for_each_operand(expr, |operand| stack.push(operand));
        }
    }
    let mut rules = Vec::new();
    for (name, mut namesakes) in by_name {
        namesakes.sort();
        rules.extend((1..).map(|number| numbered(&name, number)).zip(namesakes));
    }
    rules.sort_by_key(|(_, rule)| *grammar.node(grammar.start) != Node::Rule(*rule));
    rules
}

/// Which expressions get a rule of their own.
fn set_apart(grammar: &Grammar, roots: impl Iterator<Item = Expr>) -> Vec<bool> {
    let shown_operands = |expr, visit: &mut dyn FnMut(Expr)| match grammar.node(expr) {
        Node::Rule(_) | Node::Described(..) => {}
        _ => grammar.for_each_operand(expr, visit),
    };
    let mut uses = vec![0usize; grammar.exprs().len()];
    roots.for_each(|root| uses[root.index()] += 1);
    for expr in grammar.exprs().rev() {
        if uses[expr.index()] > 0 {
            shown_operands(expr, &mut |operand| uses[operand.index()] += 1);
        }
    }
    let (mut is_apart, mut extents) = (Vec::new(), Vec::<(usize, usize)>::new());
    for expr in grammar.exprs() {
        let mut depth = 1;
        let mut size = match grammar.node(expr) {
            Node::Text(text) | Node::Described(_, text) => text.len(),
            Node::Chars(set) | Node::Tokens(set) => 4 * set.ranges().len(),
            _ => 4,
        };
        shown_operands(expr, &mut |operand| {
            let (operand_size, operand_depth) = extents[operand.index()];
            (size, depth) = (size.saturating_add(operand_size), depth.max(operand_depth + 1));
        });
        let apart = depth > DEEPEST || (size > REPEATED && uses[expr.index()] > 1);
        is_apart.push(apart);
        extents.push(if apart { (4, 1) } else { (size, depth) });
    }
    is_apart
}

struct Outliner<'a> {
    grammar: &'a Grammar,
    vocabulary: &'a Vocabulary,
    names: FxHashMap<RuleId, String>,
    is_apart: Vec<bool>,
    /// The names of the expressions set apart so far.
    parts: FxHashMap<Expr, String>,
    /// The rule being outlined, and how many parts it has.
    owner: (String, usize),
    queue: VecDeque<(String, Expr)>,
}

impl Outliner<'_> {
    fn item(&mut self, expr: Expr) -> Item {
        if !self.is_apart[expr.index()] {
            return self.expand(expr);
        }
        let name = self.parts.entry(expr).or_insert_with(|| {
            self.owner.1 += 1;
            let name = format!("{}~{}", self.owner.0, self.owner.1);
            self.queue.push_back((name.clone(), expr));
            name
        });
        Item::Name(name.clone())
    }

    fn expand(&mut self, expr: Expr) -> Item {
        let grammar = self.grammar;
        match grammar.node(expr) {
            Node::Text(text) => Item::Terminal(format!("\"{}\"", escape(text, "\"\\"))),
            Node::Chars(set) => Item::Terminal(class(set)),
            Node::Tokens(ids) => Item::Terminal(self.tokens(ids)),
            Node::Alt(items) if items.is_empty() => Item::Terminal("[]".into()),
            Node::Seq(items) => Item::Seq(items.iter().map(|&item| self.item(item)).collect()),
            Node::Alt(items) => Item::Alt(items.iter().map(|&item| self.item(item)).collect()),
            Node::Repeat(inner, bounds) => Item::Repeat(self.item(*inner).into(), *bounds),
            Node::Rule(rule) => Item::Name(self.names[rule].clone()),
            Node::Graph(graph) => {
                let names = state_names(grammar, graph);
                let name = |state: &u32| names[state].clone();
                let edges = graph
                    .edges
                    .iter()
                    .map(|(from, label, to)| (name(from), self.item(*label), name(to)));
                Item::Automaton(edges.collect(), graph.accepting.iter().map(name).collect())
            }
            Node::Counted(inner, bounds) => {
                Item::Apply(format!("count{}", braces(*bounds)), self.item(*inner).into())
            }
            Node::Tick(inner) => Item::Apply("tick".into(), self.item(*inner).into()),
            Node::Shared(inner) => self.item(*inner),
            Node::Described(_, text) => {
                let lines: Vec<_> = text.split('\n').map(|line| escape(line, "")).collect();
                Item::Description(lines.join("\n"))
            }
        }
    }

    /// By name where there is one, since ids differ between tokenizers.
    fn tokens(&self, ids: &RangeSet) -> String {
        if let &[(first, last)] = ids.ranges()
            && first == last
            && let Some(name) = self.vocabulary.special_name(first).filter(|name| !name.is_empty())
        {
            return format!("token(\"{}\")", escape(name, "\"\\"));
        }
        let range =
            |&(lo, hi): &(u32, u32)| if lo == hi { lo.to_string() } else { format!("{lo}-{hi}") };
        format!("<[{}]>", ids.ranges().iter().map(range).collect::<Vec<_>>().join(","))
    }
}

/// Names each state after a word that leaves or enters it, such as an object's key. Unlike its
/// number, that stays the same when states are added elsewhere.
fn state_names(grammar: &Grammar, graph: &Graph) -> BTreeMap<u32, String> {
    let word = |mut label: Expr| loop {
        match grammar.node(label) {
            Node::Seq(items) => label = items[0],
            Node::Text(text) => {
                let letters = text.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_');
                return Some(letters.take(30).collect::<String>()).filter(|word| !word.is_empty());
            }
            _ => return None,
        }
    };
    let edges = || graph.edges.iter().map(|&(from, label, to)| (from, word(label), to));
    let leaving = edges().filter_map(|(from, word, _)| Some((from, format!("at-{}", word?))));
    let entering = edges().filter_map(|(_, word, to)| Some((to, format!("after-{}", word?))));
    let ends = graph.accepting.iter().map(|&state| (state, "end".into()));
    let others = graph.edges.iter().flat_map(|edge| [edge.0, edge.2]).map(|s| (s, "state".into()));
    let (mut names, mut counts) = (BTreeMap::new(), FxHashMap::<String, usize>::default());
    for (state, word) in
        [(0, "start".into())].into_iter().chain(leaving).chain(entering).chain(ends).chain(others)
    {
        names.entry(state).or_insert_with(|| {
            let count = counts.entry(word.clone()).or_default();
            *count += 1;
            numbered(&word, *count)
        });
    }
    names
}

fn numbered(name: &str, number: usize) -> String {
    if number == 1 { name.into() } else { format!("{name}#{number}") }
}

pub(crate) fn braces(Bounds { min, max }: Bounds) -> String {
    match max {
        Some(max) if max == min => format!("{{{min}}}"),
        Some(max) => format!("{{{min},{max}}}"),
        None => format!("{{{min},}}"),
    }
}

fn class(set: &RangeSet) -> String {
    let others = RangeSet::any_char().minus(set);
    let (negation, set) = if set.contains(char::MAX.into()) { ("^", &others) } else { ("", set) };
    if set.is_empty() {
        return ".".into();
    }
    let show = |code| escape(&char::from_u32(code).map(String::from).unwrap_or_default(), "\\[]^-");
    let ranges = set.ranges().iter().map(|&(lo, hi)| match hi - lo {
        0 => show(lo),
        1 => show(lo) + &show(hi),
        _ => format!("{}-{}", show(lo), show(hi)),
    });
    format!("[{negation}{}]", ranges.collect::<String>())
}

/// Escapes `special` and whatever is invisible or would disturb a terminal or an XML file. The
/// ranges are written out because the standard library's tables change with its version.
pub(crate) fn escape(text: &str, special: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        match u32::from(c) {
            _ if special.contains(c) => out.extend(['\\', c]),
            0x09 | 0x0A | 0x0D => out.extend(c.escape_default()),
            code @ (..0x20 | 0x7F..=0xA0 | 0xAD) => out += &format!("\\x{code:02X}"),
            code @ (0x2000..=0x200F
            | 0x2028..=0x202F
            | 0x205F..=0x206F
            | 0xD7A4..=0xF8FF
            | 0xFDD0..=0xFDEF
            | 0xFEFF
            | 0xFFF0..=0xFFFF) => out += &format!("\\u{code:04X}"),
            code @ 0x3_0000.. => out += &format!("\\U{code:08X}"),
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_key_renames_no_state() {
        let names = |keys: &[&str]| {
            let mut grammar = Grammar::default();
            let edges = (0..).zip(keys).map(|(state, key)| (state, grammar.text(key), state + 1));
            let graph = Graph { edges: edges.collect(), accepting: vec![keys.len() as u32] };
            state_names(&grammar, &graph).into_values().collect::<Vec<_>>()
        };
        assert_eq!(names(&["{", "\"a\"", "\"b\""]), ["start", "at-a", "at-b", "after-b"]);
        assert_eq!(
            names(&["{", "\"z\"", "\"a\"", "\"b\""]),
            ["start", "at-z", "at-a", "at-b", "after-b"]
        );
    }
}
