//! Each check passes a small, sound input, and names the fault once that input is broken.

use super::Checked;
use crate::backend::Thresholds;
use crate::backend::lower::costs::{self, Costs};
use crate::backend::lower::left_recursion::Openings;
use crate::backend::lower::nfa::{Nfa, NfaLabel, NfaUnit};
use crate::backend::lower::symbols::SymbolInterval;
use crate::backend::lower::tests::lexicon;
use crate::backend::lower::unit::{
    Callee, EdgeLabel, MatchEdge, TickBounds, Unit, UnitEdge, UnitId, UnitState, UnitStateId,
};
use crate::base::{Allowance, Id, IdVec, Interrupt, Limits, Work};
use sgc_runtime::internal::automaton::{
    Action, Automaton, AutomatonArrays, Call, CallId, Edge, State, StateCost, StateFlags, StateId,
    UNBOUNDED,
};
use sgc_runtime::internal::cost::NEVER;

fn id<I: Id>(index: usize) -> I {
    I::from_index(index)
}

fn bytes(lo: u8, hi: u8) -> EdgeLabel {
    EdgeLabel::Symbols(SymbolInterval::of_bytes(lo, hi))
}

fn call(unit: usize, bounds: TickBounds) -> EdgeLabel {
    EdgeLabel::Call(Callee { unit: id(unit), bounds })
}

fn edge<To: Id>(label: EdgeLabel, to: usize) -> MatchEdge<To> {
    MatchEdge { ticks: false, label, to: id(to) }
}

#[track_caller]
fn assert_fault(checked: Checked, words: &str) {
    let fault = checked.expect_err("the fault was missed");
    assert!(fault.contains(words), "{fault}");
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "after `emit`, it is wrong")]
fn a_fault_panics_with_its_pass() {
    super::after("emit", || Err("it is wrong"));
}

#[test]
fn faults_of_an_nfa() {
    // The start ticks to state 2, and `a` leads from there to the end, which is state 1.
    let with_edge = |from, label, to| {
        let mut nfa = Nfa::default();
        let unit = nfa.add_unit(true);
        let NfaUnit { start, end, .. } = nfa.units[unit];
        let after_tick = nfa.add_state();
        nfa.add_edge(start, NfaLabel::Tick, after_tick);
        nfa.add_edge(after_tick, NfaLabel::Match(bytes(b'a', b'a')), end);
        nfa.add_edge(id(from), label, id(to));
        super::nfa(&nfa)
    };
    assert_eq!(with_edge(0, NfaLabel::Empty, 1), Ok(()));
    assert_fault(with_edge(2, NfaLabel::Empty, 1), "a tick that matches nothing");
    assert_fault(with_edge(2, NfaLabel::Empty, 0), "two ticks");
    assert_fault(with_edge(1, NfaLabel::Empty, 0), "leaves a unit's end");
}

#[test]
fn left_recursion_is_found() {
    let opening_with = |labels: [EdgeLabel; 3]| {
        let openings: Openings = labels.iter().map(|&label| [edge(label, 0)].into()).collect();
        super::openings(&openings)
    };
    let [one, two] = [1, 2].map(|unit| call(unit, TickBounds::ANY));
    assert_eq!(opening_with([one, two, bytes(b'a', b'a')]), Ok(()));
    assert_fault(opening_with([one, two, two]), "begins with itself");
    assert_fault(opening_with([one, two, one]), "begins with itself");
}

const TWO_TICKS: TickBounds = TickBounds { min: 2, max: 2 };

/// The root matches `[a-c]` or two ticks of unit 1, which loops over a tick of `x`.
fn sound_units() -> IdVec<UnitId, Unit> {
    let state = |returns, edges: &[UnitEdge]| UnitState { returns, edges: edges.to_vec() };
    let unit = |is_counted, states: [UnitState; 2]| Unit {
        collection: None,
        import: None,
        is_counted,
        is_deterministic: true,
        states: states.into_iter().collect(),
    };
    let root_edges = [edge(bytes(b'a', b'c'), 1), edge(call(1, TWO_TICKS), 1)];
    let tick = [MatchEdge { ticks: true, ..edge(bytes(b'x', b'x'), 1) }];
    let root = unit(false, [state(false, &root_edges), state(true, &[])]);
    let counted = unit(true, [state(false, &tick), state(true, &tick)]);
    vec![root, counted].into()
}

fn check_units_after(change: impl FnOnce(&mut [Unit])) -> Checked {
    let mut units = sound_units();
    change(&mut units);
    super::units(&units)
}

fn first_edges(unit: &mut Unit) -> &mut Vec<UnitEdge> {
    &mut unit.states[UnitStateId::ENTRY].edges
}

#[test]
fn faults_of_an_edge() {
    let with_first_edge = |first| check_units_after(|units| first_edges(&mut units[0])[0] = first);
    let a = bytes(b'a', b'a');
    assert_eq!(with_first_edge(edge(a, 1)), Ok(()));
    assert_fault(with_first_edge(edge(a, 0)), "leads to an entry");
    assert_fault(with_first_edge(edge(a, 2)), "leads out of its unit");
    assert_fault(with_first_edge(MatchEdge { ticks: true, ..edge(a, 1) }), "not counted ticks");
    assert_fault(check_units_after(|units| first_edges(&mut units[0]).reverse()), "not sorted");
}

#[test]
fn faults_of_a_call() {
    let empty_call = check_units_after(|units| units[1].states[UnitStateId::ENTRY].returns = true);
    assert_fault(empty_call, "can match the empty text");
    assert_fault(check_units_after(|units| units[1] = Unit::default()), "was not built");
    assert_fault(check_units_after(|units| units[1].is_counted = false), "a call bounds");
}

#[test]
fn edges_may_compete_only_in_a_unit_that_is_not_deterministic() {
    for label in [bytes(b'c', b'd'), call(1, TWO_TICKS)] {
        let with_rival = |is_deterministic| {
            check_units_after(|units| {
                first_edges(&mut units[0]).insert(1, edge(label, 1));
                units[0].is_deterministic = is_deterministic;
            })
        };
        assert_fault(with_rival(true), "match the same thing");
        assert_eq!(with_rival(false), Ok(()));
    }
}

#[test]
fn faults_of_costs() {
    let units = sound_units();
    let (limits, interrupt) = (Limits::default(), Interrupt::default());
    let check_after = |change: &dyn Fn(&mut Costs)| {
        let meter = &mut Allowance::new(&limits, &interrupt).meter(Work::Automaton);
        let mut costs = costs::solve(
            &units,
            costs::CostInputs {
                trie: &lexicon(&[]).trie,
                thresholds: Thresholds::PRODUCT,
                root_min: 0,
            },
            &costs::Margins::default(),
            meter,
        )
        .unwrap();
        change(&mut costs);
        super::costs(&units, &costs)
    };
    let with_entry_cost = |unit: usize, ticks: usize, cost| {
        check_after(&|costs| costs.units[id(unit)].by_ticks[ticks][UnitStateId::ENTRY] = cost)
    };
    assert_eq!(check_after(&|_| {}), Ok(()));
    assert_fault(with_entry_cost(0, 0, 2), "costs more");
    assert_fault(with_entry_cost(0, 0, NEVER), "costs more");
    assert_fault(with_entry_cost(0, 0, 0), "costs less");
    assert_fault(with_entry_cost(1, 0, 5), "costs less");
    assert_fault(with_entry_cost(1, 2, 0), "costs less");
    let without_last_costs = check_after(&|costs| {
        let counted = &mut costs.units[id(1)];
        counted.by_ticks.pop();
        counted.growth = 7;
    });
    assert_fault(without_last_costs, "a call does not cost");
}

/// Checks an automaton in which the start has `first_edges`, state 1 is an entry that has
/// `entry_edges`, and state 2 returns. Its only call is of state 1, and resumes at `resume`.
fn check_automaton(first_edges: &[Edge], entry_edges: &[Edge], resume: StateId) -> Checked {
    let mut arrays = AutomatonArrays::default();
    arrays.calls.push(Call { entry: id(1), resume, min: 0, max: UNBOUNDED });
    for (index, edges) in [first_edges, entry_edges, &[]].into_iter().enumerate() {
        let flags = StateFlags {
            is_entry: index == 1,
            returns: index == 2,
            only_returns: false,
            is_selective: false,
        };
        arrays.states.push(State::new(arrays.edges.next_id(), flags, StateCost::Fixed(0)));
        arrays.edges.as_mut_vec().extend(edges);
    }
    arrays.states.push(State::end_marker(arrays.edges.next_id()));
    super::automaton(&Automaton::new(&arrays).unwrap())
}

#[test]
fn faults_of_an_automaton() {
    let shift = |lo, hi| Edge { lo, hi, action: Action::shift(id(2)) };
    let call = Edge { lo: 1, hi: 1, action: Action::call(id::<CallId>(0)) };
    let sole = Edge { action: call.action.with_sole(true), ..call };
    let entry = [shift(1, 1)];
    assert_eq!(check_automaton(&[shift(1, 1), call], &entry, id(2)), Ok(()));
    assert_eq!(check_automaton(&[sole], &entry, Call::TAIL), Ok(()));
    assert_fault(check_automaton(&[shift(0, 1), call], &entry, id(2)), "overlap");
    assert_fault(check_automaton(&[shift(1, 1), sole], &entry, id(2)), "marked as sole");
    assert_fault(check_automaton(&[shift(1, 1), call], &[], id(2)), "cannot reach the end");
    assert_fault(check_automaton(&[call], &entry, StateId::START), "cannot reach the end");
}
