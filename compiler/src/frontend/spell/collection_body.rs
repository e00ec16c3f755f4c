//! Builds the body of a [collection](crate::base::grammar::collection): a loop over its members.
//!
//! ```text
//! START     -- {/open      --> OPENED       OPENED -- }/close --> CLOSED
//! OPENED    -- empty       --> BEFORE       BEFORE -- a member --> AFTER
//! AFTER     -- ,/separator --> SEPARATED    AFTER  -- }/close --> CLOSED
//! SEPARATED -- whitespace  --> BEFORE
//! ```
//!
//! A member is marked as soon as it is known, so that members with equal values share their states
//! from there on. One that only its whole value tells from others is marked on the punctuation
//! after it.
//!
//! In a notation of tags, the bracket is the start of the first member. The collection then has at
//! least one member, and the empty object stands beside it.

use super::markers::MarkedPattern;
use super::notation::Notation;
use super::punctuation::Gaps;
use crate::base::grammar::collection::{CollectionRules, Marking, MemberId, Punctuation};
use crate::base::grammar::{Bounds, Expr, GrammarForm, Graph};
use crate::frontend::context::JsonExprs;
use crate::frontend::schema::algebra::Type;
use rustc_hash::FxHashMap;

const START: u32 = Graph::START;
const OPENED: u32 = 1;
const BEFORE: u32 = 2;
const AFTER: u32 = 3;
const SEPARATED: u32 = 4;
const CLOSED: u32 = 5;

pub(super) struct CollectionBody<'n> {
    notation: &'n Notation,
    kind: Type,
    gaps: Gaps,
    /// What is left of the closing bracket after its mark.
    after_close: Expr,
    edges: Vec<(u32, Expr, u32)>,
    state_count: u32,
    /// The state from which each expression leads to [`AFTER`].
    before_rest: FxHashMap<Expr, u32>,
    /// The state that each key leads to, for the members that are marked after their values.
    after_key: FxHashMap<Expr, u32>,
}

impl<'n> CollectionBody<'n> {
    /// The notation must [be able to mark](Notation::can_mark) this kind.
    pub fn new(
        grammar: &mut GrammarForm,
        notation: &'n Notation,
        kind: Type,
        json: &JsonExprs,
    ) -> Self {
        let gaps = notation.gaps(json);
        let punctuation = notation.punctuation(kind);
        let markers = &notation.markers;
        let open = markers.marked(grammar, &punctuation.open, Punctuation::Open);
        let close = markers.marked(grammar, &punctuation.close, Punctuation::Close);
        let separator = markers.marked(grammar, &punctuation.separator, Punctuation::Separator);
        let mut edges = vec![
            (START, grammar.seq([open.through_mark, open.rest, gaps.inside]), OPENED),
            (OPENED, Expr::EMPTY, BEFORE),
            (AFTER, separator.through_mark, SEPARATED),
            (AFTER, close.through_mark, CLOSED),
            (SEPARATED, grammar.seq([separator.rest, gaps.after_separator]), BEFORE),
        ];
        if punctuation.empty.is_none() {
            edges.insert(1, (OPENED, close.through_mark, CLOSED));
        }
        Self {
            notation,
            kind,
            gaps,
            after_close: close.rest,
            edges,
            state_count: CLOSED + 1,
            before_rest: FxHashMap::default(),
            after_key: FxHashMap::default(),
        }
    }

    /// Adds a member that its key tells from all others.
    pub fn add_keyed(
        &mut self,
        grammar: &mut GrammarForm,
        member: MemberId,
        key: Expr,
        value: Expr,
    ) {
        let Gaps { inside, after_separator } = self.gaps;
        let MarkedPattern { through_mark, rest } =
            self.notation.markers.marked(grammar, &self.notation.syntax.member.before, member);
        let up_to_mark = grammar.seq([key, inside, through_mark]);
        self.add_marked(up_to_mark, grammar.seq([rest, after_separator, value, inside]));
    }

    /// Adds an item that is exactly `text`, which no other item may begin with.
    pub fn add_constant(&mut self, grammar: &mut GrammarForm, member: MemberId, text: &str) {
        self.add_marked(grammar.marked(text, member), self.gaps.inside);
    }

    /// Adds a member that is known only once its value has ended. An item has no `key`.
    pub fn add_valued(
        &mut self,
        grammar: &mut GrammarForm,
        member: MemberId,
        key: Option<Expr>,
        value: Expr,
    ) {
        let before_value = match key {
            Some(key) => {
                let key_separator = self.notation.key_separator(grammar, self.gaps);
                self.state_after_key(grammar.seq([key, key_separator]))
            }
            None => BEFORE,
        };
        let after_value = self.add_state();
        self.edges.push((before_value, grammar.seq([value, self.gaps.inside]), after_value));
        let punctuation = self.notation.punctuation(self.kind);
        let endings = [
            (&punctuation.separator, Punctuation::Separator, SEPARATED),
            (&punctuation.close, Punctuation::Close, CLOSED),
        ];
        for (pattern, punctuation, to) in endings {
            let marking = Marking { member: Some(member), punctuation: Some(punctuation) };
            let marked = self.notation.markers.marked(grammar, pattern, marking);
            self.edges.push((after_value, marked.through_mark, to));
        }
    }

    /// The collection with this body and these rules.
    pub fn finish(self, grammar: &mut GrammarForm, mut rules: CollectionRules) -> Expr {
        let mut empty = Expr::NEVER;
        if let Some(pattern) = &self.notation.punctuation(self.kind).empty {
            let size = Bounds { max: Some(0), ..rules.size };
            if (CollectionRules { size, ..rules.clone() }).can_be_satisfied() {
                empty = self.notation.markers.pattern(grammar, pattern);
            }
            rules.size.min = rules.size.min.max(1);
            if !rules.can_be_satisfied() {
                return empty;
            }
        }
        let body = grammar.graph(Graph { edges: self.edges, accepting: vec![CLOSED] });
        let collection = grammar.collection(body, rules);
        let collection = grammar.seq([collection, self.after_close]);
        grammar.alt([collection, empty])
    }

    fn add_marked(&mut self, up_to_mark: Expr, rest: Expr) {
        if !self.before_rest.contains_key(&rest) {
            let state = self.add_state();
            self.before_rest.insert(rest, state);
            self.edges.push((state, rest, AFTER));
        }
        self.edges.push((BEFORE, up_to_mark, self.before_rest[&rest]));
    }

    fn state_after_key(&mut self, key: Expr) -> u32 {
        if !self.after_key.contains_key(&key) {
            let state = self.add_state();
            self.after_key.insert(key, state);
            self.edges.push((BEFORE, key, state));
        }
        self.after_key[&key]
    }

    fn add_state(&mut self) -> u32 {
        self.state_count += 1;
        self.state_count - 1
    }
}
