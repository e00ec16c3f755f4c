//! Checks, in debug builds, that a grammar keeps the promises of [`ExprKind`].
//!
//! The back end relies on them without looking. A front end that breaks one is caught here, at the
//! expression at fault, rather than by a wrong mask much later.
//!
//! The rules about ticks all come down to one fact about each expression: whether it holds an
//! *open* tick, one with no count between the tick and the expression. Operands come first, so one
//! pass in id order finds that. Marks and their collections are checked in the same way.

use super::collection::MarkedSymbol;
use super::{Expr, ExprKind, GrammarForm, RangeSet};
use crate::base::{Id, IdVec};

/// A broken promise, in words.
type Violation = &'static str;

impl GrammarForm {
    /// Panics if the grammar is malformed. It does nothing in a release build.
    pub fn verify(&self) {
        self.verify_as_body(false);
    }

    /// The same for a module, which may be the body of a count.
    pub(super) fn verify_as_body(&self, is_counted: bool) {
        if !cfg!(debug_assertions) {
            return;
        }
        let mut has_open_tick = IdVec::default();
        for expr in self.exprs() {
            self.require(expr, self.check_operand_order(expr));
            self.require(expr, self.check_shape(expr));
            let operands_have_open_tick = self.operands_have_open_tick(expr, &has_open_tick);
            if operands_have_open_tick {
                self.require(expr, check_may_hold_open_tick(self.node(expr)));
            }
            has_open_tick.push(match self.node(expr) {
                ExprKind::Tick(_) | ExprKind::TickedBytes(_) | ExprKind::Mark(..) => true,
                ExprKind::Counted(..) | ExprKind::Collection(..) => false,
                ExprKind::Import(module) => module.contract.ticks.is_some(),
                _ => operands_have_open_tick,
            });
        }
        for (_, rule) in self.rules() {
            let problem = "is the body of a rule, and holds a tick with no count";
            self.require(rule.body, ensure(!has_open_tick[rule.body], problem));
        }
        let problem = "is the start, and holds a tick with no count";
        self.require(self.start, ensure(is_counted || !has_open_tick[self.start], problem));
    }

    fn require(&self, expr: Expr, check: Result<(), Violation>) {
        if let Err(violation) = check {
            panic!("malformed grammar: expression {expr} {violation}: {:?}", self.node(expr));
        }
    }

    fn check_operand_order(&self, expr: Expr) -> Result<(), Violation> {
        if let ExprKind::Rule(rule) = self.node(expr) {
            return ensure(rule.index() < self.rules.len(), "names a rule that is not declared");
        }
        let mut are_earlier = true;
        self.for_each_operand(expr, |operand| are_earlier &= operand < expr);
        ensure(are_earlier, "has an operand that does not come before it")
    }

    /// Checks what can be seen in the expression alone.
    fn check_shape(&self, expr: Expr) -> Result<(), Violation> {
        match self.node(expr) {
            ExprKind::Chars(set) | ExprKind::TickedBytes(set) => {
                ensure(!set.is_empty(), "has no characters")?;
                let are_chars = set.is_within(&RangeSet::any_char());
                ensure(are_chars, "holds a surrogate or a number past the last character")
            }
            ExprKind::Tokens(ids) => ensure(!ids.is_empty(), "has no tokens"),
            ExprKind::Seq(items) | ExprKind::Alt(items) => {
                ensure(items.len() >= 2 || expr == Expr::NEVER, "has fewer than two operands")
            }
            ExprKind::Repeat(_, bounds) | ExprKind::Counted(_, bounds) => {
                ensure(!bounds.is_reversed(), "has a minimum above its maximum")
            }
            ExprKind::Graph(graph) => ensure(!graph.accepting.is_empty(), "has no accepting state"),
            ExprKind::Collection(_, rules) => {
                let goes_onward = rules.diagram.iter().all(|step| step.from < step.to);
                let is_sorted = rules.diagram.is_sorted_by_key(|step| step.from);
                ensure(goes_onward && is_sorted, "has a diagram whose steps are out of order")
            }
            ExprKind::Mark(MarkedSymbol::Byte(byte), _) => {
                ensure(byte.is_ascii(), "marks a part of a character")
            }
            ExprKind::Text(_)
            | ExprKind::Mark(..)
            | ExprKind::Rule(_)
            | ExprKind::Tick(_)
            | ExprKind::Shared(_)
            | ExprKind::Import(_)
            | ExprKind::Described(..) => Ok(()),
        }
    }

    fn operands_have_open_tick(&self, expr: Expr, has_open_tick: &IdVec<Expr, bool>) -> bool {
        // A rule's body may come later. The bodies are checked once all is known.
        if let ExprKind::Rule(_) = self.node(expr) {
            return false;
        }
        let mut is_found = false;
        self.for_each_operand(expr, |operand| is_found |= has_open_tick[operand]);
        is_found
    }
}

fn check_may_hold_open_tick(kind: &ExprKind) -> Result<(), Violation> {
    match kind {
        ExprKind::Tick(_) => Err("is a tick around another tick"),
        ExprKind::Shared(_) => Err("is shared, and holds a tick with no count"),
        _ => Ok(()),
    }
}

fn ensure(holds: bool, violation: Violation) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(violation) }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use crate::base::Id;
    use crate::base::grammar::{Bounds, Expr, ExprKind, GrammarForm, Graph, RangeSet, RuleId};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    /// Checks that the verifier names `expr`, and says `words` about it.
    #[track_caller]
    fn check_refused(grammar: &GrammarForm, expr: Expr, words: &str) {
        let panic = catch_unwind(AssertUnwindSafe(|| grammar.verify())).unwrap_err();
        let message = panic.downcast_ref::<String>().unwrap();
        assert!(message.contains(&format!("expression {expr} ")), "{message}");
        assert!(message.contains(words), "{message}");
    }

    /// A grammar, and `tick("a")*` in it.
    fn ticks() -> (GrammarForm, Expr) {
        let mut grammar = GrammarForm::default();
        let letter = grammar.text("a");
        let tick = grammar.tick(letter);
        let ticks = grammar.star(tick);
        (grammar, ticks)
    }

    #[test]
    fn a_count_may_stand_in_a_tick_a_rule_or_a_shared_expression() {
        let (mut grammar, ticks) = ticks();
        let inner = grammar.counted(ticks, 1, Some(2));
        let shared = grammar.shared(inner);
        let rule = grammar.named("inner", shared);
        let either = grammar.alt([inner, rule]);
        let tick = grammar.tick(either);
        grammar.start = grammar.counted(tick, 0, Some(1));
        grammar.verify();
    }

    #[test]
    fn a_tick_needs_a_count() {
        let (mut grammar, ticks) = ticks();
        grammar.start = ticks;
        check_refused(&grammar, ticks, "is the start");
    }

    #[test]
    fn no_rule_stands_between_a_tick_and_its_count() {
        let (mut grammar, ticks) = ticks();
        let rule = grammar.named("ticks", ticks);
        grammar.start = grammar.counted(rule, 0, Some(3));
        check_refused(&grammar, ticks, "is the body of a rule");
    }

    #[test]
    fn nothing_shared_stands_between_a_tick_and_its_count() {
        let (mut grammar, ticks) = ticks();
        let shared = grammar.shared(ticks);
        grammar.start = grammar.counted(shared, 0, Some(3));
        check_refused(&grammar, shared, "is shared");
    }

    #[test]
    fn ticks_do_not_nest() {
        let (mut grammar, ticks) = ticks();
        let outer = grammar.tick(ticks);
        grammar.start = grammar.counted(outer, 0, Some(3));
        check_refused(&grammar, outer, "around another tick");
    }

    #[test]
    fn what_the_constructors_never_make_is_refused() {
        let reversed = Bounds { min: 2, max: Some(1) };
        let itself = Expr::from_index(2);
        for (kind, words) in [
            (ExprKind::Shared(itself), "does not come before"),
            (ExprKind::Rule(RuleId::from_index(0)), "not declared"),
            (ExprKind::Chars(RangeSet::default()), "no characters"),
            (ExprKind::Chars(RangeSet::new([(0xD000, 0xD800)])), "surrogate"),
            (ExprKind::Tokens(RangeSet::default()), "no tokens"),
            (ExprKind::Seq([].into()), "fewer than two"),
            (ExprKind::Alt([Expr::EMPTY].into()), "fewer than two"),
            (ExprKind::Repeat(Expr::EMPTY, reversed), "above its maximum"),
            (ExprKind::Counted(Expr::EMPTY, reversed), "above its maximum"),
            (ExprKind::Graph(Graph::default()), "no accepting state"),
        ] {
            let mut grammar = GrammarForm::default();
            let expr = grammar.exprs.intern(kind);
            check_refused(&grammar, expr, words);
        }
    }
}
