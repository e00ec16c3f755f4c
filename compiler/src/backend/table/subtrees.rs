//! Finds the subtrees of the trie whose tokens are all allowed, so that a walk can skip them.
//!
//! Inside a string, nearly every character leads to the same state, which is often the one that it
//! came from. That is the state's *text move*. A subtree can be taken whole if all its classes of
//! bytes make the text move from each state on the way, for as many characters as its longest token
//! has. Each class is tested at most once for each state. A large subtree of plain text is also
//! taken whole from an [open state](super::open_states).

use super::annotated_dfa::{AnnotatedDfa, ReturnFacts, TokenEnding};
use super::open_states::Openness;
use crate::backend::lexicon::byte_classes::{ByteClass, ByteClasses};
use crate::backend::lexicon::trie::TrieNode;
use regex_syntax::utf8::Utf8Sequences;
use sgc_runtime::internal::lazy_dfa::LazyStateId;
use sgc_runtime::internal::table::Guard;
use std::rc::Rc;

/// One byte of each large class, and a space. The first that a state takes defines its text move.
const SAMPLE_TEXT: &[u8] = b"gaGA0 ";

/// The fewest tokens of a subtree for which it pays to find out whether a state is open.
const TOKENS_WORTH_A_SEARCH: usize = 256;

/// What is known so far of how ordinary text moves a state.
pub(super) struct TextFacts {
    text_move: Option<TextMove>,
    /// The classes whose bytes all make the text move.
    moving_classes: ByteClasses,
    /// The classes with a byte that does something else.
    other_classes: ByteClasses,
    /// The classes that could also follow a return. That matters only if a guard may not hold.
    following_classes: ByteClasses,
}

/// Where ordinary text takes a state: to itself in a loop, or one step along a chain.
#[derive(Clone, Copy)]
struct TextMove {
    target: LazyStateId,
    /// Whether the target's guard asks for one more tick. Otherwise its guards are the same.
    ticks: bool,
    /// Whether every later move is like this one, so that there is no need to follow them.
    repeats_for_ever: bool,
    /// The worst cost of a token that ends in the target.
    worst_cost: u32,
    /// The worst cost of a token that ends on the way there, inside a character.
    worst_cost_inside_char: u32,
}

/// How the tokens of a subtree end, when all of them are allowed.
pub(super) struct WholeSubtree {
    /// Whether each character adds a tick to the guard.
    pub ticks_per_char: bool,
    pub worst_cost: u32,
}

impl TextFacts {
    /// The facts of a state for which no class has been tested yet.
    pub fn new(returning: Option<&ReturnFacts>) -> Self {
        let mut following_classes = ByteClasses::NONE;
        if let Some(ReturnFacts { follow, .. }) = returning {
            following_classes = ByteClasses::of_ascii(follow.ascii_bytes());
            if follow.has_non_ascii_byte() {
                following_classes |= ByteClasses::NON_ASCII;
            }
        }
        let (moving_classes, other_classes) = (ByteClasses::NONE, ByteClasses::IRREGULAR);
        Self { text_move: None, moving_classes, other_classes, following_classes }
    }
}

impl AnnotatedDfa<'_> {
    /// Finds whether all the tokens below `node` are allowed from `state`, whose facts must be known.
    #[inline]
    pub fn take_whole(&mut self, state: LazyStateId, node: &TrieNode) -> Option<WholeSubtree> {
        let is_worth_asking = match self.known_facts[state].openness {
            Openness::Closed => false,
            Openness::Unknown => node.token_count_below() >= TOKENS_WORTH_A_SEARCH,
            _ => true,
        };
        if is_worth_asking
            && !node.classes_below.overlaps(ByteClasses::NOT_PLAIN)
            && let Some(worst_cost) = self.cost_if_open(state)
        {
            return Some(WholeSubtree { ticks_per_char: false, worst_cost });
        }
        self.take_by_text_moves(state, node)
    }

    #[inline]
    fn take_by_text_moves(
        &mut self,
        mut state: LazyStateId,
        node: &TrieNode,
    ) -> Option<WholeSubtree> {
        let mut whole: Option<WholeSubtree> = None;
        for _ in 0..node.height {
            let text_move = self.text_move_on(state, node.classes_below)?;
            let whole = whole
                .get_or_insert(WholeSubtree { ticks_per_char: text_move.ticks, worst_cost: 0 });
            let facts = &self.known_facts[state];
            let may_need_return = facts.text.following_classes.overlaps(node.classes_below)
                && (whole.ticks_per_char || *facts.ending.guards != [Guard::ALWAYS]);
            if whole.ticks_per_char != text_move.ticks || may_need_return {
                return None;
            }
            whole.worst_cost = whole.worst_cost.max(text_move.worst_cost);
            if node.classes_below.overlaps(ByteClasses::NON_ASCII) {
                whole.worst_cost = whole.worst_cost.max(text_move.worst_cost_inside_char);
            }
            if text_move.repeats_for_ever {
                break;
            }
            state = text_move.target;
        }
        whole
    }

    /// The text move of `state`, if every character of `classes` makes it.
    #[inline]
    fn text_move_on(&mut self, state: LazyStateId, classes: ByteClasses) -> Option<TextMove> {
        loop {
            let facts = &self.known_facts[state].text;
            if classes.overlaps(facts.other_classes) {
                return None;
            }
            match classes.without(facts.moving_classes).first() {
                Some(untested) => self.test_class(state, untested),
                None => return facts.text_move,
            }
        }
    }

    /// Records whether all of `class` makes the text move of `state`.
    #[inline(never)]
    fn test_class(&mut self, state: LazyStateId, class: ByteClass) {
        let known_move = self.known_facts[state].text.text_move;
        let Some(mut text_move) = known_move.or_else(|| self.find_text_move(state)) else {
            self.known_facts[state].text.other_classes = ByteClasses::ALL;
            return;
        };
        let makes_move = if class == ByteClass::NON_ASCII {
            self.non_ascii_makes_move(state, &mut text_move)
        } else {
            class.ascii_bytes().all(|byte| self.dfa.next(state, byte) == text_move.target)
        };

        let facts = &mut self.known_facts[state].text;
        facts.text_move = Some(text_move);
        if makes_move {
            facts.moving_classes |= ByteClasses::only(class);
        } else {
            facts.other_classes |= ByteClasses::only(class);
        }
    }

    /// Finds where sample text leads, if that changes the guards by no more than one tick.
    fn find_text_move(&mut self, state: LazyStateId) -> Option<TextMove> {
        let mut targets = SAMPLE_TEXT.iter().map(|&byte| self.dfa.next(state, byte));
        let target = targets.find(|&target| target != LazyStateId::DEAD)?;
        let TokenEnding { guards, worst_cost } = self.facts(target).ending.clone();
        let guards_before = &self.known_facts[state].ending.guards;

        let ticks = match (&guards_before[..], &guards[..]) {
            (before, after) if before == after => false,
            ([Guard::Room { ticks: before }], [Guard::Room { ticks: after }])
                if *after == before + 1 && self.counts_text(state) =>
            {
                true
            }
            _ => return None,
        };
        let repeats_for_ever = target == state || (ticks && self.is_one_tick_on(state, target));
        Some(TextMove { target, ticks, repeats_for_ever, worst_cost, worst_cost_inside_char: 0 })
    }

    fn counts_text(&self, state: LazyStateId) -> bool {
        let head = self.dfa.heads(state)[0];
        self.lowered.unit(head.state).counts_text
    }

    /// Whether `target` has the heads of `state`, each after one more tick of an unknown count.
    fn is_one_tick_on(&self, state: LazyStateId, target: LazyStateId) -> bool {
        let heads = self.dfa.heads(state);
        let target_heads = self.dfa.heads(target);
        let mut pairs = heads.iter().zip(target_heads.iter());
        heads.len() == target_heads.len()
            && pairs.all(|(head, next)| head.count_is_unknown() && head.ticked(1) == Some(*next))
    }

    /// Whether every character beyond ASCII makes `text_move`, and a token that stops inside one
    /// is allowed just as the whole character is. This also finds the worst cost of such a token.
    fn non_ascii_makes_move(&mut self, start: LazyStateId, text_move: &mut TextMove) -> bool {
        let guards = Rc::clone(&self.facts(text_move.target).ending.guards);
        for sequence in Utf8Sequences::new('\u{80}', char::MAX) {
            let mut state = start;
            for (index, bytes) in sequence.as_slice().iter().enumerate() {
                let Some(next) = self.dfa.next_on_all(state, bytes.start, bytes.end) else {
                    return false;
                };
                let facts = self.facts(next);
                let is_inside_char = index + 1 < sequence.len();
                if is_inside_char && (facts.returning.is_some() || facts.ending.guards != guards) {
                    return false;
                }
                text_move.worst_cost_inside_char =
                    text_move.worst_cost_inside_char.max(facts.ending.worst_cost);
                state = next;
            }
            if state != text_move.target {
                return false;
            }
        }
        true
    }
}
