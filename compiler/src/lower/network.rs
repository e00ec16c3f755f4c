//! The automaton while it is being worked on: units of states with no empty edges.

/// A unit, with the bounds on its ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Callee {
    pub unit: u32,
    pub min: u32,
    pub max: u32,
}

/// What an edge matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Label {
    /// One symbol of an inclusive range.
    Symbols(u16, u16),
    Call(Callee),
}

/// An edge to a state of the same unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Edge {
    pub tick: bool,
    pub label: Label,
    pub to: u32,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub accepting: bool,
    pub edges: Vec<Edge>,
}

/// State 0 is the entry, and no edge leads to it. A unit that nothing calls has no states.
#[derive(Default)]
pub(super) struct Unit {
    pub counted: bool,
    pub states: Vec<State>,
}

impl Unit {
    /// Each edge, with the state that it leaves.
    pub fn edges(&self) -> impl Iterator<Item = (u32, &Edge)> {
        (0..).zip(&self.states).flat_map(|(from, state)| state.edges.iter().map(move |e| (from, e)))
    }

    pub fn callees(&self) -> impl Iterator<Item = Callee> {
        self.edges().filter_map(|(_, edge)| edge.label.callee())
    }
}

impl Label {
    pub fn callee(self) -> Option<Callee> {
        match self {
            Self::Call(callee) => Some(callee),
            Self::Symbols(..) => None,
        }
    }
}

/// The nodes of a graph that `roots` reach, each after those that it leads to, cycles aside.
pub(super) fn post_order<I: Iterator<Item = u32>>(
    count: usize,
    roots: impl Iterator<Item = u32>,
    next: impl Fn(u32) -> I,
) -> Vec<u32> {
    let mut seen = vec![false; count];
    let mut is_new = |node: u32| !std::mem::replace(&mut seen[node as usize], true);
    let (mut order, mut stack) = (Vec::new(), Vec::new());
    for root in roots {
        stack.extend(is_new(root).then(|| (root, next(root))));
        while let Some((node, rest)) = stack.last_mut() {
            match rest.find(|&node| is_new(node)) {
                Some(child) => stack.push((child, next(child))),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    order
}
