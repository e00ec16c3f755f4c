//! The grammar of a scalar case: a list of literals, or an automaton spelled out as JSON.

use super::syntax::{canonical, escaped_chars};
use super::{Emitter, Piece};
use crate::frontend::schema::algebra::{Case, Node, Result, Scalars, Term, Type};
use crate::grammar::{Bounds, Expr, Graph, RangeSet};
use crate::json::Kind;
use crate::regular::Dfa;

impl Emitter<'_, '_, '_> {
    /// The pieces for the values of a scalar type that satisfy `formula`. Those `named` have a
    /// place of their own, and need no mention where they are left out.
    pub(super) fn scalars(&mut self, formula: Term, kind: Type, named: Term) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for case in self.algebra.cases(formula, kind)?.iter() {
            if !self.is_countable(case)? {
                continue;
            }
            let literals = self.enforced(case, formula)?;
            let reduced = self.algebra.case(kind, literals, Term::TRUE);
            let case =
                if reduced.literals.len() < case.literals.len() { &reduced } else { &**case };
            let integer = self.algebra.atom(Node::Integer);
            let builtin = match (kind, &case.literals[..]) {
                (Type::String, []) => Some((self.syntax.string, "json-string")),
                (Type::Number, []) => Some((self.syntax.number, "json-number")),
                (Type::Number, &[only]) if only == integer => {
                    Some((self.syntax.integer, "json-integer"))
                }
                _ => None,
            };
            if let Some((expr, name)) = builtin {
                pieces.push(Piece::new(expr, name));
                continue;
            }
            let expr = match &*self.algebra.scalars(case)? {
                Scalars::Listed(values) => {
                    self.literals(values, !case.literals.contains(&integer), &mut pieces);
                    continue;
                }
                Scalars::Strings(dfa, length) => self.string(case, dfa, *length)?,
                Scalars::Numbers(dfa) if dfa.is_empty() => {
                    self.leave_out_numbers(case);
                    continue;
                }
                Scalars::Numbers(dfa) => dfa.to_expr(&mut self.cx.grammar),
            };
            let label = self.algebra.describe(case, named);
            pieces.push(Piece::new(self.cx.grammar.described(expr, &label), label));
        }
        Ok(pieces)
    }

    /// Notes that every number of a case has too many digits to be written.
    fn leave_out_numbers(&mut self, case: &Case) {
        let rank = |&literal: &Term| match *self.algebra.node(literal) {
            Node::MultipleOf(_) => Some((0, literal)),
            Node::Above { .. } => Some((1, literal)),
            _ => None,
        };
        let first = case.literals.iter().filter_map(rank).min_by_key(|&(rank, _)| rank);
        if let (Some((_, literal)), None) = (first, &self.left_out) {
            let does = "leaves only numbers with too many digits to be written";
            self.left_out = Some(self.schema.fault(literal, case.kind, "unsatisfiable", does).0);
        }
    }

    /// The literals of a case that can be enforced together. The others are refused.
    fn enforced(&mut self, case: &Case, formula: Term) -> Result<Vec<Term>> {
        let is_plain = case.literals.iter().all(|&l| *self.algebra.node(l) == Node::Integer);
        let too_large = match is_plain {
            true => None,
            false => self.algebra.scalars(case).err().filter(|e| e.code() == "pattern-too-large"),
        };
        let mut kept = Vec::new();
        for &literal in &case.literals {
            if self.would_drop_a_listed_value(case, literal)? {
                self.refuse(
                    (formula, case.kind),
                    literal,
                    "it cannot be decided for a listed value",
                )?;
                continue;
            }
            match (&*self.algebra.node(literal), &too_large) {
                (Node::Opaque(_), _) => self.refuse((formula, case.kind), literal, "")?,
                (Node::Matches(..) | Node::Format(_) | Node::MultipleOf(_), Some(error)) => {
                    self.refuse((formula, case.kind), literal, error.message())?;
                }
                _ => kept.push(literal),
            }
        }
        Ok(kept)
    }

    /// Whether `literal` is a format that can neither confirm nor rule out a value of an `enum`.
    fn would_drop_a_listed_value(&mut self, case: &Case, literal: Term) -> Result<bool> {
        if !literal.is_positive() || !matches!(*self.algebra.node(literal), Node::Format(_)) {
            return Ok(false);
        }
        let lists = case.literals.iter().filter_map(|&other| self.algebra.listed(other));
        for value in lists.min_by_key(|list| list.len()).unwrap_or_default().to_owned() {
            if self.algebra.evaluate_scalar(literal, &value)? == literal {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn literals(&mut self, values: &[Kind], may_have_point: bool, pieces: &mut Vec<Piece>) {
        for value in values {
            let pointed = matches!(value, Kind::Number(n) if self.schema.pointed.contains(n));
            let with_point = (pointed && may_have_point).then(|| format!("{value}.0"));
            for text in [value.to_string()].into_iter().chain(with_point) {
                pieces.push(Piece::new(self.cx.grammar.text(&text), text));
            }
        }
    }

    /// A quoted string. It has a counter only if its automaton does not imply the bounds.
    fn string(&mut self, case: &Case, dfa: &Dfa, length: Bounds) -> Result<Expr> {
        let Some(own) = dfa.lengths() else { return Ok(Expr::NEVER) };
        let too_long = length.max.is_some_and(|max| own.max.is_none_or(|own| own > max));
        let counted = own.min < length.min || too_long;
        let cost = (dfa.states(), own.max.unwrap_or(own.min));
        if counted && let Some(error) = self.counter_fault(case, own.min < length.min, cost) {
            return Err(error);
        }
        let body = match (dfa.is_any(), counted) {
            (true, false) => return Ok(self.syntax.string),
            (true, true) => self.syntax.counted_string,
            (false, _) => self.canonical_string(dfa, counted),
        };
        Ok(if counted { self.cx.grammar.counted(body, length.min, length.max) } else { body })
    }

    /// The words of `dfa`, in quotes. Where any text may follow, as it does once a key
    /// has left the trie of declared keys, the shared tail takes over.
    fn canonical_string(&mut self, dfa: &Dfa, ticks: bool) -> Expr {
        let g = &mut self.cx.grammar;
        let states = dfa.states() as u32;
        let (end, unusual_exit, any_char) = (states, states + 1, RangeSet::any_char());
        let free = (0..states).filter(|_| !ticks).find(|&state| {
            dfa.is_accepting(state)
                && matches!(dfa.edges(state), [(set, to)] if *to == state && *set == any_char)
        });
        // Escapes and multi-byte characters, which take states of their own to read.
        let unusual = any_char.minus(&RangeSet::new([(0, 0x7F)])).union(&escaped_chars());
        let (quote, mut edges) = (g.text("\""), Vec::new());
        let mut spell = |set: &RangeSet| {
            let char = match self.spellings.get(set) {
                Some(&char) => char,
                None => *self.spellings.entry(set.clone()).or_insert(canonical(g, set)),
            };
            if ticks { g.tick(char) } else { char }
        };
        for state in (0..states).filter(|&state| Some(state) != free) {
            edges.extend(dfa.is_accepting(state).then_some((state, quote, end)));
            for (set, to) in dfa.edges(state) {
                if Some(*to) == free && unusual.minus(set).is_empty() {
                    edges.push((state, spell(&set.minus(&unusual)), *to));
                    edges.push((state, Expr::EMPTY, unusual_exit));
                } else {
                    edges.push((state, spell(set), *to));
                }
            }
        }
        if let Some(free) = free {
            // Shared too, or each object would have these states and their masks to itself.
            let rest = [spell(&unusual), self.syntax.canonical_tail];
            let rest = g.seq(rest);
            edges.push((unusual_exit, g.shared(rest), end));
            edges.push((free, self.syntax.canonical_tail, end));
        }
        let rest = g.graph(Graph { edges, accepting: vec![end] });
        g.seq([quote, rest])
    }
}
