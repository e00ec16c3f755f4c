//! `--closed-objects`: forbids the keys that an object's schema does not declare.
//!
//! Closing works on a layout, so `allOf` and references are already merged. It reaches the items
//! and members through [`Node::Closed`], and leaves conditions and negations as they are. What a
//! condition declares inside a member goes down with it as a [`Node::Declares`], which is always
//! true, so a closed term is the term and some more constraints.

use super::{Algebra, Key, Layout, Node, Result, Slot, Term, Type};
use std::rc::Rc;

impl Algebra<'_> {
    pub(super) fn close(&mut self, formula: Term, kind: Type) -> Result<Term> {
        let mut closed = Vec::new();
        for branch in self.branches(formula)? {
            for case in self.cases(branch, kind)?.iter() {
                let layout = self.layout(case)?;
                let mut parts = vec![layout.conditions];
                // What the slots could not decide has to stay, so that it is still refused.
                let in_doubt = |literal| {
                    !layout.undecided.is_empty()
                        && matches!(*self.node(literal), Node::Members { .. })
                };
                parts.extend(case.literals.iter().filter(|&&l| self.is_whole(l) || in_doubt(l)));
                let mut others = Vec::new();
                for (index, slot) in layout.slots.iter().chain(&layout.tail).enumerate() {
                    let allowed = slot.declared || kind == Type::Array;
                    let value = if allowed { self.close_slot(&layout, slot)? } else { Term::FALSE };
                    parts.push(self.atom(match &slot.key {
                        Key::Index(_) if index < layout.slots.len() => Node::Item(index, value),
                        Key::Index(_) => Node::Misses { from: index, of: value, most: 0 },
                        Key::Name(name) => Node::Member(Rc::clone(name), value),
                        Key::Class(_) if !allowed => continue,
                        Key::Class(keys) => {
                            others.push(!*keys);
                            Node::Members { keys: *keys, values: value }
                        }
                    }));
                    if let (Key::Name(name), true) = (&slot.key, slot.required) {
                        parts.push(self.atom(Node::Has(Rc::clone(name))));
                    }
                }
                if kind == Type::Object {
                    others
                        .push(!self.names(layout.slots.iter().filter_map(|slot| slot.key.name())));
                    let keys = self.and(&others);
                    parts.push(self.atom(Node::Members { keys, values: Term::FALSE }));
                } else if layout.tail.is_empty() {
                    parts.push(!self.atom(Node::AtLeast(layout.slots.len() as u64 + 1)));
                }
                // The slots go first, since the first mention of a key fixes its place.
                parts.rotate_left(1);
                closed.push(self.and(&parts));
            }
        }
        Ok(self.or(&closed))
    }

    /// The closed values of a slot, which may also have the keys that the conditions declare in it.
    fn close_slot(&mut self, layout: &Layout, slot: &Slot) -> Result<Term> {
        if slot.value.positive() == Term::TRUE {
            return Ok(slot.value);
        }
        let mut parts = vec![slot.value];
        for kind in [Type::Array, Type::Object] {
            if self.project(slot.value, kind)? == Term::FALSE {
                continue;
            }
            self.spend(layout.conditional.len())?;
            for &literal in &layout.conditional {
                let Some(test) = slot.test(&self.node(literal)) else { continue };
                if self.project(test, kind)?.positive() != Term::TRUE {
                    let keys = self.atom(Node::Declares(test.signed(literal.is_positive())));
                    parts.push(self.atom(Node::For(kind, keys)));
                }
            }
        }
        let value = self.and(&parts);
        Ok(self.atom(Node::Closed(value)))
    }
}
