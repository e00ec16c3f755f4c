//! A naive recogniser for the grammar form: the oracle that the engine's masks are tested against.
//!
//! It shares no code with lowering, the mask table or the runtime's matcher. Each expression
//! becomes a small nondeterministic [`machine`], with every count unrolled, and Earley's algorithm
//! runs over those. The machines have no dead ends, so a prefix can be completed exactly when its
//! Earley set is not empty.
//!
//! An item names the set where its machine began, not an offset. So equal sets have equal
//! futures, each is stored once, and a step is worked out once. That alone makes it fast enough to
//! try every token of a real vocabulary.

pub mod library;
mod machine;

use crate::grammar::Grammar;
use crate::{Diagnostic, Interrupt, Options, Source};
use machine::{Label, Machines};
use rustc_hash::FxHashMap;
use sgc_runtime::Vocabulary;
use std::collections::BTreeSet;

/// A prefix that can still be completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Prefix(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Item {
    machine: usize,
    state: usize,
    origin: Origin,
}

/// Where an item's machine began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Origin {
    /// At the very start, as the whole text.
    Top,
    /// In the set that holds the item.
    Here,
    Earlier(Prefix),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Set {
    /// The items that wait for something.
    items: BTreeSet<Item>,
    complete: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Symbol {
    Byte(u8),
    Token(u32),
}

/// Answers questions about one grammar, slowly and plainly.
pub struct Reference {
    machines: Machines,
    vocabulary: Option<Vocabulary>,
    sets: Vec<Set>,
    prefixes: FxHashMap<Set, Prefix>,
    steps: FxHashMap<(Prefix, u8), Option<Prefix>>,
}

impl Reference {
    /// The recogniser of a source. With a vocabulary, a byte that is not also a token never matches.
    pub fn new(
        source: &Source,
        options: &Options,
        vocabulary: Option<&Vocabulary>,
    ) -> Result<Self, Diagnostic> {
        let interrupt = Interrupt::default();
        let cx = crate::frontend::read(source, options, vocabulary, &interrupt)?;
        Ok(Self::of_grammar(&cx.grammar, vocabulary))
    }

    pub(crate) fn of_grammar(grammar: &Grammar, vocabulary: Option<&Vocabulary>) -> Self {
        Self {
            machines: Machines::new(grammar, vocabulary),
            vocabulary: vocabulary.cloned(),
            sets: Vec::new(),
            prefixes: FxHashMap::default(),
            steps: FxHashMap::default(),
        }
    }

    /// The empty prefix, unless the grammar matches nothing.
    pub fn start(&mut self) -> Option<Prefix> {
        self.close(vec![Item { machine: 0, state: machine::START, origin: Origin::Top }])
    }

    /// Whether `text` is a complete text.
    pub fn accepts(&mut self, text: &str) -> bool {
        let end = self.start().and_then(|start| self.after_bytes(start, text.as_bytes()));
        end.is_some_and(|end| self.is_complete(end))
    }

    /// Whether the prefix is a complete text as it stands.
    pub fn is_complete(&self, prefix: Prefix) -> bool {
        self.sets[prefix.0].complete
    }

    /// The prefix with `bytes` added, if that can still be completed.
    pub fn after_bytes(&mut self, prefix: Prefix, bytes: &[u8]) -> Option<Prefix> {
        bytes.iter().try_fold(prefix, |prefix, &byte| {
            if let Some(&known) = self.steps.get(&(prefix, byte)) {
                return known;
            }
            let next = self.scan(prefix, Symbol::Byte(byte));
            self.steps.insert((prefix, byte), next);
            next
        })
    }

    /// The prefix with a token added, as its bytes or as itself. An end token adds nothing and
    /// gives `None`.
    pub fn after_token(&mut self, prefix: Prefix, token: u32) -> Option<Prefix> {
        let vocabulary = self.vocabulary.clone()?;
        if vocabulary.end_tokens().contains(&token) {
            return None;
        }
        let bytes = vocabulary.token_bytes(token).filter(|bytes| !bytes.is_empty());
        let as_bytes = bytes.and_then(|bytes| self.after_bytes(prefix, bytes));
        let as_token = self.machines.has_tokens.then(|| self.scan(prefix, Symbol::Token(token)));
        match (as_bytes, as_token.flatten()) {
            (Some(one), Some(other)) => {
                let items = self.items(one).chain(self.items(other)).collect();
                let complete = self.is_complete(one) || self.is_complete(other);
                Some(self.intern(Set { items, complete }))
            }
            (one, other) => one.or(other),
        }
    }

    /// The bitmask of the tokens that may follow the prefix, found by trying each.
    pub fn mask(&mut self, prefix: Prefix) -> Vec<u32> {
        let Some(vocabulary) = self.vocabulary.clone() else { return Vec::new() };
        let mut mask = vec![0; vocabulary.len().div_ceil(32)];
        for token in 0..vocabulary.len() as u32 {
            let allowed = match vocabulary.end_tokens().contains(&token) {
                true => self.is_complete(prefix),
                false => self.after_token(prefix, token).is_some(),
            };
            mask[token as usize / 32] |= u32::from(allowed) << (token % 32);
        }
        mask
    }

    /// Compares the masks of a compiled grammar with the naive ones along `tokens`, as far as those
    /// are allowed. Gives how many were compared, or the first difference.
    pub fn compare_masks(
        &mut self,
        grammar: &sgc_runtime::Grammar,
        tokens: &[u32],
    ) -> Result<usize, String> {
        let (mut matcher, mut prefix) = (grammar.matcher(), self.start().ok_or("no text matches")?);
        for (step, token) in tokens.iter().map(Some).chain([None]).enumerate() {
            let expected = self.mask(prefix);
            let mut found = vec![0; expected.len()];
            matcher.fill_bitmask(&mut found).map_err(|error| error.to_string())?;
            if let Some(word) = (0..found.len()).find(|&word| found[word] != expected[word]) {
                let token = word as u32 * 32 + (found[word] ^ expected[word]).trailing_zeros();
                return Err(format!("after {step} tokens, the masks differ at token {token}"));
            }
            let Some(&token) = token else { break };
            match (self.after_token(prefix, token), matcher.accept_token(token)) {
                (Some(next), Ok(())) => prefix = next,
                (None, Err(_)) => return Ok(step + 1),
                _ => return Err(format!("after {step} tokens, only one side takes token {token}")),
            }
        }
        Ok(tokens.len() + 1)
    }

    /// The items of a set, as a later set would hold them.
    fn items(&self, prefix: Prefix) -> impl Iterator<Item = Item> {
        self.sets[prefix.0].items.iter().map(move |&item| match item.origin {
            Origin::Here => Item { origin: Origin::Earlier(prefix), ..item },
            _ => item,
        })
    }

    /// The items of a set, moved over each of their edges whose label passes `test`.
    fn advanced(&self, prefix: Prefix, test: impl Fn(&Label) -> bool) -> Vec<Item> {
        let mut moved = Vec::new();
        for item in self.items(prefix) {
            let edges = self.machines.edges(item.machine, item.state).iter();
            moved.extend(
                edges.filter(|edge| test(&edge.0)).map(|edge| Item { state: edge.1, ..item }),
            );
        }
        moved
    }

    fn scan(&mut self, prefix: Prefix, symbol: Symbol) -> Option<Prefix> {
        self.close(self.advanced(prefix, |label| match (label, symbol) {
            (Label::Bytes(bytes), Symbol::Byte(byte)) => bytes.contains(&byte),
            (Label::Tokens(ids), Symbol::Token(id)) => ids.contains(id),
            _ => false,
        }))
    }

    /// Predicts and completes from `pending` until nothing is new.
    fn close(&mut self, mut pending: Vec<Item>) -> Option<Prefix> {
        let (mut seen, mut set) = (BTreeSet::new(), Set::default());
        while let Some(item) = pending.pop() {
            if !seen.insert(item) {
                continue;
            }
            match item.origin {
                _ if item.state != machine::END => {}
                Origin::Top => set.complete = true,
                Origin::Earlier(origin) => pending.extend(self.advanced(
                    origin,
                    |label| matches!(label, Label::Call(callee) if *callee == item.machine),
                )),
                // A call stands for a non-empty match; an empty one has a free edge of its own.
                Origin::Here => {}
            }
            for (label, state) in self.machines.edges(item.machine, item.state) {
                if let Label::Free = label {
                    pending.push(Item { state: *state, ..item });
                    continue;
                }
                if let &Label::Call(machine) = label {
                    pending.push(Item { machine, state: machine::START, origin: Origin::Here });
                }
                set.items.insert(item);
            }
        }
        (set.complete || !set.items.is_empty()).then(|| self.intern(set))
    }

    fn intern(&mut self, set: Set) -> Prefix {
        *self.prefixes.entry(set).or_insert_with_key(|set| {
            self.sets.push(set.clone());
            Prefix(self.sets.len() - 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Reference;
    use crate::grammar::{Grammar, RangeSet};
    use sgc_runtime::{Token, Vocabulary};

    fn can_complete(reference: &mut Reference, text: &str) -> bool {
        reference.start().and_then(|start| reference.after_bytes(start, text.as_bytes())).is_some()
    }

    #[test]
    fn balanced_brackets_agree_with_counting() {
        // s ::= s s | "(" s ")" | "": ambiguous, nullable and left-recursive.
        let mut g = Grammar::default();
        let rule = g.declare("s", None);
        let (s, open, close, empty) = (g.reference(rule), g.text("("), g.text(")"), g.text(""));
        let branches = [g.seq([s, s]), g.seq([open, s, close]), empty];
        let body = g.alt(branches);
        g.define(rule, body);
        g.start = s;
        let mut reference = Reference::of_grammar(&g, None);
        for code in 1..512_u32 {
            let steps = (0..code.ilog2()).map(|bit| if code >> bit & 1 == 1 { 1 } else { -1 });
            let text: String =
                steps.clone().map(|step| if step == 1 { '(' } else { ')' }).collect();
            let depth = steps.into_iter().try_fold(0, |d, step| Some(d + step).filter(|&d| d >= 0));
            assert_eq!(can_complete(&mut reference, &text), depth.is_some(), "{text}");
            assert_eq!(reference.accepts(&text), depth == Some(0), "{text}");
        }
    }

    #[test]
    fn a_minimum_count_closes_the_branches_that_cannot_reach_it() {
        // Three or four characters of "no" | [0-9]+, where a digit may also be missing.
        let mut g = Grammar::default();
        let digit = g.chars(&RangeSet::of_chars("0123456789"));
        let [n, o, digit] = [g.text("n"), g.text("o"), g.optional(digit)].map(|item| g.tick(item));
        let branches = [g.seq([n, o]), g.plus(digit)];
        let body = g.alt(branches);
        g.start = g.counted(body, 3, Some(4));
        let mut reference = Reference::of_grammar(&g, None);
        assert!(!can_complete(&mut reference, "n") && can_complete(&mut reference, "12"));
        let accepted = ["12", "123", "1234", "12345"].map(|text| reference.accepts(text));
        assert_eq!(accepted, [false, true, true, false]);
    }

    #[test]
    fn a_token_counts_both_as_its_bytes_and_as_itself() {
        let text = |text: &str| Token::Text(text.into());
        let tokens = [text("a"), text("b"), text("c"), text("ab"), Token::Special("<end>".into())];
        let vocabulary = Vocabulary::new(tokens, &[4]).unwrap();
        let mut g = Grammar::default();
        let (token, c) = (g.tokens(RangeSet::new([(3, 4)])), g.text("c"));
        let branches = [g.seq([token, c]), g.text("aba"), g.text("ab"), g.text("bz")];
        g.start = g.alt(branches);
        let mut reference = Reference::of_grammar(&g, Some(&vocabulary));
        let start = reference.start().unwrap();
        assert_eq!(reference.mask(start), [0b01001]);
        let next = reference.after_token(start, 3).unwrap();
        assert_eq!(reference.mask(next), [0b10101]);
    }
}
