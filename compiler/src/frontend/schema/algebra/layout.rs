//! A case of arrays or objects, as a machine that reads the items or members in order.
//!
//! The slots are the indexes or keys that the case names; the tail takes any number of the others.
//! What the case's literals say of one slot is stored with it. The state is the position and the
//! remaining formula, and a step replaces that formula's atoms by what the slot just read makes of
//! them. A value is split only on the terms that the formula still asks about, and the parts are
//! disjoint, so the machine is deterministic. With no conditions it has one state per slot.

use super::{Algebra, Case, Node, Result, Tally, Term, Type, deeper};
use crate::json::Kind;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// `uniqueItems` remembers the items seen so far. It is enforced up to this many sets of them.
const MAX_SEEN_SETS: u64 = 4_096;

/// Where an item or member stands.
#[derive(Clone)]
pub enum Key {
    /// In the tail, this index and all later ones.
    Index(usize),
    Name(Rc<str>),
    /// The keys in this term, none of which has a slot of its own.
    Class(Term),
}

#[derive(Clone)]
pub struct Slot {
    pub key: Key,
    pub value: Term,
    pub required: bool,
    /// Whether the schema asks for this key, rather than only ruling something out.
    pub declared: bool,
    /// The key sets of [`Node::Members`] atoms that the key is in.
    inside: Vec<Term>,
}

impl Slot {
    fn new(key: Key) -> Self {
        Self { key, value: Term::TRUE, required: false, declared: false, inside: Vec::new() }
    }

    /// The term that `atom` tests this slot's value against, if it does.
    pub(super) fn test(&self, atom: &Node) -> Option<Term> {
        match (atom, &self.key) {
            (Node::Member(key, term), Key::Name(name)) if key == name => Some(*term),
            (Node::Item(at, term), Key::Index(index)) if at == index => Some(*term),
            (Node::Members { keys, values }, _) if self.inside.contains(keys) => Some(*values),
            (Node::Misses { from, of, .. }, Key::Index(index)) if from <= index => Some(*of),
            _ => None,
        }
    }
}

pub struct Layout {
    pub kind: Type,
    pub slots: Vec<Slot>,
    pub tail: Vec<Slot>,
    /// What the slots do not say by themselves.
    pub conditions: Term,
    /// The first states. They allow disjoint sets of values, and there is usually one.
    pub starts: Vec<State>,
    /// How many members tell the starts apart before the tag that they guess is read.
    pub dependents: usize,
    /// The literals of the conditions, and of the terms that only declare keys.
    pub(super) conditional: Vec<Term>,
    pub tally: Option<Tally>,
    /// The literals that the machine does not enforce, apart from the size and the tally.
    pub undecided: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State {
    /// The index of the next slot. The tail comes after the slots, and the end after that.
    pub position: usize,
    pub formula: Term,
}

impl Layout {
    fn new(kind: Type, undecided: Vec<Term>) -> Self {
        let (slots, tail, starts, dependents, conditional, tally) = Default::default();
        Self {
            kind,
            slots,
            tail,
            conditions: Term::TRUE,
            starts,
            dependents,
            conditional,
            tally,
            undecided,
        }
    }

    pub fn is_end(&self, state: State) -> bool {
        state.position > self.slots.len()
    }

    /// The slots that can be filled next.
    pub fn slots_at(&self, state: State) -> &[Slot] {
        match self.slots.get(state.position) {
            Some(slot) => std::slice::from_ref(slot),
            None if self.is_end(state) => &[],
            None => &self.tail,
        }
    }
}

impl Algebra<'_> {
    pub fn layout(&mut self, case: &Case) -> Result<Rc<Layout>> {
        if let Some(layout) = case.layout.get() {
            return Ok(Rc::clone(layout));
        }
        self.spend(case.literals.len())?;
        let (mut undecided, facts): (Vec<_>, Vec<_>) =
            case.literals.iter().partition(|&&literal| self.is_whole(literal));
        undecided.retain(|&literal| !matches!(*self.node(literal), Node::AtLeast(_)));
        let mut layout = Layout::new(case.kind, undecided);
        if case.kind == Type::Array {
            self.lay_out_items(case, &facts, &mut layout)?;
        } else {
            self.lay_out_members(case, &facts, &mut layout)?;
        }
        let starts = self.split_on_late_tag(&mut layout)?.into_iter();
        layout.starts = starts.map(|formula| State { position: 0, formula }).collect();
        Ok(Rc::clone(case.layout.get_or_init(|| Rc::new(layout))))
    }

    /// The literals, with each [`Node::Declares`] replaced by those of its operand.
    fn with_declared(&mut self, mut pending: Vec<Term>, kind: Type) -> Result<Vec<Term>> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        pending.reverse();
        while let Some(literal) = pending.pop() {
            match *self.node(literal) {
                Node::Declares(term) if literal.is_positive() && seen.insert(term) => {
                    let formula = self.project(term, kind)?;
                    pending.extend(self.literals(formula).into_iter().rev());
                }
                Node::Declares(_) => {}
                _ => found.push(literal),
            }
        }
        Ok(found)
    }

    fn set_conditions(&mut self, layout: &mut Layout, open: &[Term]) -> Result<()> {
        let formula = self.and(open);
        let literals = self.literals(formula);
        layout.conditional = self.with_declared(literals, layout.kind)?;
        layout.conditions = self.substitute(formula, |_, atom, node| {
            Ok(if matches!(node, Node::Declares(_)) { Term::TRUE } else { atom })
        })?;
        Ok(())
    }

    fn lay_out_items(&mut self, case: &Case, facts: &[Term], layout: &mut Layout) -> Result<()> {
        let mentioned = [facts, &self.literals(case.rest)].concat();
        let mentioned = self.with_declared(mentioned, Type::Array)?;
        let reach = mentioned.iter().map(|&atom| match *self.node(atom) {
            Node::Item(index, _) => index + 1,
            Node::Misses { from, .. } => from,
            _ => 0,
        });
        let (mut horizon, mut facts) = (reach.max().unwrap_or(0), facts.to_vec());
        self.tally(case, &mut horizon, &mut facts, layout);
        let mut slots: Vec<_> = (0..=horizon).map(|index| Slot::new(Key::Index(index))).collect();
        let mut open = vec![case.rest];
        for fact in facts {
            let (covered, term) = match *self.node(fact) {
                Node::Item(index, term) if fact.is_positive() => (&mut slots[index..=index], term),
                Node::Misses { from, of, most: 0 } if fact.is_positive() => {
                    (&mut slots[from..], of)
                }
                Node::Misses { most, .. }
                    if fact.is_positive() && case.size.max.is_some_and(|max| max <= most) =>
                {
                    continue;
                }
                _ => {
                    open.push(fact);
                    continue;
                }
            };
            covered.iter_mut().for_each(|slot| slot.value = self.and(&[slot.value, term]));
        }
        let fits = |index: usize| case.size.max.is_none_or(|max| (index as u64) < max);
        for (index, slot) in slots.iter_mut().enumerate() {
            slot.required = index < horizon && (index as u64) < case.size.min;
            slot.value = if fits(index) { slot.value } else { Term::FALSE };
        }
        let unique = self.atom(Node::Unique);
        if let Some(at) = layout.undecided.iter().position(|literal| literal.positive() == unique)
            && let Some(distinct) = self.distinct_items(&mut slots, case.size.max)?
        {
            open.push(distinct.signed(layout.undecided.remove(at).is_positive()));
        }
        layout.tail.extend(slots.pop().filter(|slot| slot.value != Term::FALSE));
        layout.slots = slots;
        self.set_conditions(layout, &open)
    }

    /// `uniqueItems` as "each value at most once", if there are few enough values. `slots` ends
    /// with the tail, and grows to `max` items where that is what keeps the seen sets few.
    fn distinct_items(&mut self, slots: &mut Vec<Slot>, max: Option<u64>) -> Result<Option<Term>> {
        let first_closed = slots.iter().position(|slot| slot.value == Term::FALSE);
        let max = first_closed.map(|index| index as u64).or(max).unwrap_or(u64::MAX);
        if max <= 1 {
            return Ok(Some(Term::TRUE));
        }
        let items = self.or(&slots.iter().map(|slot| slot.value).collect::<Vec<_>>());
        let Some(values) = self.enumerate(items, 90)? else { return Ok(None) };
        let (count, mut sets, mut of_size) = (values.len() as u64, 1, 1);
        for size in 1..=max.min(count) {
            of_size = of_size * (count - size + 1) / size;
            sets += of_size;
            if sets > MAX_SEEN_SETS {
                return Ok(None);
            }
        }
        if max < count && first_closed.is_none() {
            let value = slots[slots.len() - 1].value;
            slots.extend(
                (slots.len()..=max as usize).map(|i| Slot { value, ..Slot::new(Key::Index(i)) }),
            );
            slots[max as usize].value = Term::FALSE;
        }
        let once = values.into_iter().map(|value| {
            let of = !self.among([value]);
            self.atom(Node::Misses { from: 0, of, most: 1 })
        });
        let once: Vec<Term> = once.collect();
        Ok(Some(self.and(&once)))
    }

    fn lay_out_members(&mut self, case: &Case, facts: &[Term], layout: &mut Layout) -> Result<()> {
        let mentioned = [facts, &self.literals(case.rest)].concat();
        let mentioned = self.with_declared(mentioned, Type::Object)?;
        let (mut slots, positions) = self.named_slots(&mentioned);
        let (mut open, mut rules) = (vec![case.rest], Vec::new());
        for &fact in facts {
            match (&*self.node(fact), fact.is_positive()) {
                (Node::Has(key), true) => slots[positions[key]].required = true,
                (Node::Has(key), false) => slots[positions[key]].value = Term::FALSE,
                (Node::Member(key, term), true) => {
                    let slot = &mut slots[positions[key]];
                    slot.value = self.and(&[slot.value, *term]);
                }
                (Node::Members { keys, values }, true) => rules.push((*keys, *values)),
                _ => open.push(fact),
            }
        }
        self.set_conditions(layout, &open)?;
        // A key set with the values that it imposes, and whether it declares its keys.
        let mut sets: Vec<(Term, Term, bool)> = Vec::new();
        sets.extend(rules.into_iter().map(|(keys, values)| (keys, values, true)));
        for &literal in &layout.conditional {
            if let Node::Members { keys, values } = *self.node(literal) {
                sets.push((keys, Term::TRUE, literal.is_positive() && values != Term::FALSE));
            }
        }
        let names = slots.iter().filter_map(|slot| slot.key.name());
        let others = !self.names(names);
        let mut tail = vec![Slot::new(Key::Class(others))];
        for (keys, values, declares) in sets {
            let enter = |this: &mut Self, slot: &mut Slot| {
                slot.value = this.and(&[slot.value, values]);
                slot.declared |= declares;
                slot.inside.push(keys);
            };
            // `additionalProperties` beside all of the names is the usual case, and needs no tests.
            for slot in slots.iter_mut().filter(|_| keys != others) {
                let name = Kind::String(slot.key.name().unwrap_or_default().into());
                match self.evaluate_scalar(keys, &name)? {
                    Term::TRUE => enter(self, slot),
                    Term::FALSE => {}
                    doubt => layout.undecided.extend(self.literals(doubt)),
                }
            }
            for slot in std::mem::take(&mut tail) {
                let Key::Class(class) = slot.key else { continue };
                for inside in [true, false] {
                    let class = self.and(&[class, keys.signed(inside)]);
                    let mut part = Slot { key: Key::Class(class), ..slot.clone() };
                    if inside {
                        enter(self, &mut part);
                    }
                    if part.value != Term::FALSE && !self.all_cases(class, Type::String)?.is_empty()
                    {
                        tail.push(part);
                    }
                }
            }
        }
        (layout.slots, layout.tail) = (slots, tail);
        Ok(())
    }

    /// A slot for each key that is mentioned: the properties in the order declared, then the
    /// required keys, then the rest.
    fn named_slots(&self, mentioned: &[Term]) -> (Vec<Slot>, FxHashMap<Rc<str>, usize>) {
        let mut ranked = Vec::with_capacity(mentioned.len());
        for &literal in mentioned {
            match (&*self.node(literal), literal.is_positive()) {
                (Node::Member(key, _), true) => ranked.push((0, Rc::clone(key))),
                (Node::Has(key), true) => ranked.push((1, Rc::clone(key))),
                (Node::Member(key, _) | Node::Has(key), false) => ranked.push((2, Rc::clone(key))),
                _ => {}
            }
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        let (mut slots, mut positions) = (Vec::new(), FxHashMap::default());
        for (rank, key) in ranked {
            positions.entry(Rc::clone(&key)).or_insert_with(|| {
                slots.push(Slot { declared: rank < 2, ..Slot::new(Key::Name(key)) });
                slots.len() - 1
            });
        }
        (slots, positions)
    }

    /// The state after leaving out the next member, or after ending an array or a tail.
    pub fn skip(&mut self, layout: &Layout, state: State) -> Result<Option<State>> {
        let slot = layout.slots.get(state.position);
        if layout.is_end(state) || slot.is_some_and(|slot| slot.required) {
            return Ok(None);
        }
        let name = slot.and_then(|slot| slot.key.name());
        let formula = self.substitute(state.formula, |_, atom, node| {
            Ok(match (node, name) {
                (Node::Has(key), _) if name.is_none_or(|name| name == &**key) => Term::FALSE,
                (Node::Member(key, _), Some(name)) if name == &**key => Term::TRUE,
                (_, Some(_)) => atom,
                (_, None) => Term::TRUE,
            })
        })?;
        let position = if name.is_some() { state.position } else { layout.slots.len() } + 1;
        Ok((formula != Term::FALSE).then_some(State { position, formula }))
    }

    /// The ways to fill `slot`: disjoint sets of values that may be inhabited, each with the state
    /// that follows. With `tidy`, a test that splits nothing off is left out of the values; that
    /// takes emptiness to be final, so the search for a value must not ask for it.
    pub fn fill(
        &mut self,
        layout: &Layout,
        state: State,
        slot: &Slot,
        tidy: bool,
    ) -> Result<Vec<(Term, State)>> {
        let mut ways = Vec::new();
        self.spend(1)?;
        if slot.value != Term::FALSE {
            let tested =
                self.substitute(state.formula, |this, atom, node| Ok(this.read(slot, atom, node)))?;
            self.split_value(slot.value, tested, tidy, &mut ways)?;
        }
        let position = layout.slots.len().min(state.position + 1);
        Ok(ways.into_iter().map(|(value, formula)| (value, State { position, formula })).collect())
    }

    /// What is left of an atom once `slot` is filled, in terms of tests on its value.
    fn read(&mut self, slot: &Slot, atom: Term, node: &Node) -> Term {
        if matches!((node, &slot.key), (Node::Has(key), Key::Name(name)) if key == name) {
            return Term::TRUE;
        }
        let Some(test) = slot.test(node) else { return atom };
        let (passed, failed) = match *node {
            Node::Member(..) | Node::Item(..) => (Term::TRUE, Term::FALSE),
            Node::Misses { from, of, most: most @ 1.. } => {
                (atom, self.atom(Node::Misses { from, of, most: most - 1 }))
            }
            _ => (atom, Term::FALSE),
        };
        let test = match test.positive() {
            Term::TRUE => test,
            term => self.atom(Node::Test(term)).signed(test.is_positive()),
        };
        let outcomes = [self.and(&[test, passed]), self.and(&[!test, failed])];
        self.or(&outcomes)
    }

    /// The formula with its tests decided in one pass, if `value` is down to one constant.
    fn settle_tests(&mut self, value: Term, formula: Term) -> Result<Term> {
        let is_open = self.is_compound(formula) && formula.positive() != Term::TRUE;
        let constants = is_open.then(|| self.constants(value, 3)).flatten();
        let Some([only]) = constants.as_deref() else { return Ok(formula) };
        self.substitute(formula, |this, atom, node| {
            let Node::Test(test) = *node else { return Ok(atom) };
            let verdict = this.evaluate_scalar(test, only)?;
            Ok(if verdict.positive() == Term::TRUE { verdict } else { atom })
        })
    }

    fn split_value(
        &mut self,
        value: Term,
        formula: Term,
        tidy: bool,
        ways: &mut Vec<(Term, Term)>,
    ) -> Result<()> {
        let formula = self.settle_tests(value, formula)?;
        if formula == Term::FALSE {
            return Ok(());
        }
        let atoms = if formula == Term::TRUE { Vec::new() } else { self.literals(formula) };
        let test = atoms.into_iter().find_map(|atom| match *self.node(atom) {
            Node::Test(term) => Some((atom.positive(), term)),
            _ => None,
        });
        let Some((test, term)) = test else {
            if self.inhabited(value)? {
                ways.push((value, formula));
            }
            return Ok(());
        };
        for passed in [true, false] {
            let formula = self.assume(formula, test.signed(passed))?;
            let [part, other] = [passed, !passed].map(|sign| self.and(&[value, term.signed(sign)]));
            if formula != Term::FALSE && self.inhabited(part)? {
                let part = if tidy && !self.inhabited(other)? { value } else { part };
                deeper(|| self.split_value(part, formula, tidy, ways))?;
            }
        }
        Ok(())
    }
}

impl Key {
    pub fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}
