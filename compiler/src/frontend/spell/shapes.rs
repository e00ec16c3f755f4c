//! Finds the types that each place in a tool's arguments can have.
//!
//! A reader of raw strings needs them, and does not know which branch of a union a text has taken.
//! So a place has the types of all the branches together.

use super::notation::value_type;
use crate::frontend::schema::algebra::{Algebra, Layout, Result, Term, TermKind, Type, deeper};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::syntax::{Shape, ShapeIndex};
use std::collections::BTreeSet;
use std::rc::Rc;

/// The shapes of `root` and of its members. If it `nests`, also those of all that lies deeper.
pub(super) fn find(algebra: &mut Algebra<'_>, root: Term, nests: bool) -> Result<Vec<Shape>> {
    let mut finder =
        ShapeFinder { algebra, nests, shapes: Vec::new(), known: FxHashMap::default() };
    finder.add(&[root], true)?;
    Ok(finder.shapes)
}

struct ShapeFinder<'f, 'a> {
    algebra: &'f mut Algebra<'a>,
    nests: bool,
    shapes: Vec<Shape>,
    known: FxHashMap<BTreeSet<Term>, ShapeIndex>,
}

impl ShapeFinder<'_, '_> {
    /// The shape of the union of `terms`, or `None` if that holds every value.
    fn shape_of(&mut self, terms: Vec<Term>) -> Result<Option<ShapeIndex>> {
        if terms.contains(&Term::TRUE) {
            return Ok(None);
        }
        let key = BTreeSet::from_iter(terms.iter().copied());
        if let Some(&known) = self.known.get(&key) {
            return Ok(Some(known));
        }
        let index = self.shapes.len() as ShapeIndex;
        self.known.insert(key, index);
        deeper(|| self.add(&terms, self.nests))?;
        Ok(Some(index))
    }

    fn add(&mut self, terms: &[Term], with_parts: bool) -> Result<()> {
        let index = self.shapes.len();
        self.shapes.push(Shape::default());
        self.algebra.spend(terms.len())?;
        let mut shape = Shape::default();
        for &term in terms {
            shape.types |= types_of(self.algebra, term)?;
        }
        if with_parts {
            let arrays = self.layouts(terms, Type::Array)?;
            let items = arrays.iter().flat_map(|layout| layout.slots.iter().chain(&layout.tail));
            shape.items = self.shape_of(items.map(|slot| slot.value).collect())?;
            self.add_members(terms, &mut shape)?;
        }
        self.shapes[index] = shape;
        Ok(())
    }

    fn add_members(&mut self, terms: &[Term], shape: &mut Shape) -> Result<()> {
        let objects = self.layouts(terms, Type::Object)?;
        let tail_of = |layout: &Layout| Vec::from_iter(layout.tail.iter().map(|slot| slot.value));
        shape.other_members = self.shape_of(objects.iter().flat_map(|it| tail_of(it)).collect())?;
        for key in BTreeSet::from_iter(objects.iter().flat_map(|layout| layout.key_names())) {
            let mut values = Vec::new();
            for layout in &objects {
                self.algebra.spend(layout.slots.len())?;
                match layout.slots.iter().find(|slot| slot.key.name() == Some(key)) {
                    Some(slot) => values.push(slot.value),
                    None => values.extend(tail_of(layout)),
                }
            }
            shape.members.push((key.into(), self.shape_of(values)?));
        }
        Ok(())
    }

    fn layouts(&mut self, terms: &[Term], kind: Type) -> Result<Vec<Rc<Layout>>> {
        let mut layouts = Vec::new();
        for &term in terms {
            for case in self.algebra.all_cases(term, kind)? {
                layouts.push(self.algebra.layout(&case)?);
            }
        }
        Ok(layouts)
    }
}

/// The [bits](sgc_runtime::internal::syntax::ValueType::bit) of the types that `term` has values of.
pub(super) fn types_of(algebra: &mut Algebra<'_>, term: Term) -> Result<u8> {
    let mut types = 0;
    for kind in Type::ALL {
        if algebra.project(term, kind)? == Term::FALSE {
            continue;
        }
        let has_type = algebra.atom(TermKind::Types(kind.bit()));
        let typed = algebra.and(&[term, has_type]);
        if algebra.inhabited(typed)? {
            types |= value_type(kind).bit();
        }
    }
    Ok(types)
}
