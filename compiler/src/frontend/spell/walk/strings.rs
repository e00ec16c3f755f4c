//! Spells a set of strings in JSON: its automaton over characters, in quotes. Those of other
//! notations are [`styled`](super::styled).
//!
//! Each edge of the automaton becomes the canonical spelling of its characters, and each accepting
//! state gets an edge for the closing quote. Bounds on the length become a counter, unless the
//! automaton implies them.
//!
//! Many automata have a *free* state, after which any text may follow. That of "any key but `id`"
//! gets there as soon as the key departs from `id`. From that state on, a shared tail
//! takes over, so that the many masks inside a string are not computed again for each object.

use super::Speller;
use super::counters::{CounterCost, CounterPurpose};
use super::scalars::ScalarRole;
use super::site::Site;
use crate::base::grammar::module::Contract;
use crate::base::grammar::{Bounds, Expr, GrammarForm, Graph, RangeSet};
use crate::frontend::context::StringExprs;
use crate::frontend::modules::Modules;
use crate::frontend::regular::{Dfa, StringFormat};
use crate::frontend::schema::algebra::{Result, StringSet, ValueCase};
use crate::frontend::spell::quoting::JSON;
use crate::frontend::spell::shared;
use rustc_hash::FxHashMap;

/// The last character that takes one byte.
const LAST_ASCII: u32 = 0x7F;

impl Speller<'_, '_, '_> {
    /// The `strings` of `case`.
    pub(super) fn strings(
        &mut self,
        case: &ValueCase,
        strings: &StringSet,
        site: Site,
        role: ScalarRole,
    ) -> Result<Expr> {
        let StringSet { dfa, length } = strings;
        if dfa.is_empty() {
            return Ok(Expr::NEVER);
        }
        if !self.notation(site).is_plain_json {
            return self.styled_strings(case, strings, site, role);
        }
        let is_counted = self.needs_counter(case, dfa, *length)?;
        let shared = self.shared(site).string;
        let modules = self.cx.modules();
        let grammar = &mut self.cx.grammar;
        let body = if let Some((modules, format)) = modules.zip(StringFormat::name_of(dfa)) {
            let has_minimum = is_counted && length.min > 0;
            let name = format!("json-format {format} {is_counted} {has_minimum}");
            modules.import(grammar, &name, |grammar| {
                let shared = shared::imported_strings(grammar, modules);
                let (characters, modules) = (&mut FxHashMap::default(), Some(modules));
                let speller = AutomatonSpeller { grammar, modules, characters, shared, is_counted };
                (speller.spell(dfa), string_contract(is_counted, has_minimum))
            })
        } else if !dfa.is_any() {
            let characters = &mut self.characters;
            AutomatonSpeller { grammar, modules, characters, shared, is_counted }.spell(dfa)
        } else if is_counted {
            shared.counted
        } else {
            shared.any
        };
        Ok(if is_counted { self.cx.grammar.counted(body, length.min, length.max) } else { body })
    }

    /// Whether the texts of `dfa` need a counter to keep to `length`.
    pub(super) fn needs_counter(
        &mut self,
        case: &ValueCase,
        dfa: &Dfa,
        length: Bounds,
    ) -> Result<bool> {
        let Some(own_length) = dfa.lengths() else { return Ok(false) };
        let may_be_too_short = own_length.min < length.min;
        let may_be_too_long =
            length.max.is_some_and(|max| own_length.max.is_none_or(|own_max| own_max > max));
        let Some(purpose) = CounterPurpose::of(may_be_too_short, may_be_too_long) else {
            return Ok(false);
        };
        let ticks = own_length.max.unwrap_or(own_length.min);
        self.check_counter_cost(case, purpose, CounterCost { states: dfa.states(), ticks })?;
        Ok(true)
    }
}

/// The contract of a module for some strings.
pub(super) fn string_contract(is_counted: bool, has_minimum: bool) -> Contract {
    if is_counted { Contract::common().counted(has_minimum, None) } else { Contract::common() }
}

/// Spells one automaton over characters.
struct AutomatonSpeller<'s> {
    grammar: &'s mut GrammarForm,
    modules: Option<Modules<'s>>,
    /// The spelling of each set of characters so far.
    characters: &'s mut FxHashMap<RangeSet, Expr>,
    shared: StringExprs,
    /// Whether each character ticks a counter.
    is_counted: bool,
}

impl AutomatonSpeller<'_> {
    /// The graph has the states of `dfa` and two more: the end, and the place before a long
    /// character that leads to the free state.
    fn spell(mut self, dfa: &Dfa) -> Expr {
        let dfa_states = 0..dfa.states() as u32;
        let end = dfa_states.end;
        let before_long_character = end + 1;
        // A tick cannot stand inside the shared tail, so a counted string does without it.
        let free_state = if self.is_counted { None } else { find_free_state(dfa) };
        let long_characters = long_characters();
        let quote = JSON.quote_expr(self.grammar);

        let mut edges = Vec::new();
        for state in dfa_states.filter(|&state| Some(state) != free_state) {
            if dfa.is_accepting(state) {
                edges.push((state, quote, end));
            }
            for (set, target) in dfa.edges(state) {
                if Some(*target) == free_state && long_characters.minus(set).is_empty() {
                    edges.push((state, self.character(&set.minus(&long_characters)), *target));
                    edges.push((state, Expr::EMPTY, before_long_character));
                } else {
                    edges.push((state, self.character(set), *target));
                }
            }
        }
        if let Some(free_state) = free_state {
            edges.push((before_long_character, self.long_character_and_tail(), end));
            edges.push((free_state, self.shared.canonical_tail, end));
        }
        let after_quote = self.grammar.graph(Graph { edges, accepting: vec![end] });
        self.grammar.seq([quote, after_quote])
    }

    /// The states inside a long character are shared too, for the same reason as the tail.
    fn long_character_and_tail(&mut self) -> Expr {
        let Some(modules) = self.modules else {
            let parts = [self.character(&long_characters()), self.shared.canonical_tail];
            let both = self.grammar.seq(parts);
            return self.grammar.shared(both);
        };
        modules.import(self.grammar, "json-long-character-and-tail", |grammar| {
            let tail = shared::imported_strings(grammar, modules).canonical_tail;
            let character = JSON.canonical_character(grammar, &long_characters());
            (grammar.seq([character, tail]), Contract::common())
        })
    }

    /// One character of `set`.
    fn character(&mut self, set: &RangeSet) -> Expr {
        let character = match self.characters.get(set) {
            Some(&known) => known,
            None => {
                let character = JSON.canonical_character(self.grammar, set);
                self.characters.insert(set.clone(), character);
                character
            }
        };
        if self.is_counted { self.grammar.tick(character) } else { character }
    }
}

/// The characters that are written as several bytes, and so take states of their own to read.
fn long_characters() -> RangeSet {
    let non_ascii = RangeSet::any_char().minus(&RangeSet::new([(0, LAST_ASCII)]));
    non_ascii.union(&JSON.escaped_characters())
}

/// The state from which `dfa` accepts every text. A minimal automaton has at most one.
fn find_free_state(dfa: &Dfa) -> Option<u32> {
    let any_character = RangeSet::any_char();
    (0..dfa.states() as u32).find(|&state| match dfa.edges(state) {
        [(set, target)] => dfa.is_accepting(state) && *target == state && *set == any_character,
        _ => false,
    })
}
