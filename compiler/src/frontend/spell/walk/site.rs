//! Where a value stands, as far as that decides how it is written.
//!
//! In JSON that makes no difference, unless values are compared. In a notation of tags, a string is
//! raw as an argument but quoted inside an array, and `12` is a string only where no number can be.

use super::Speller;
use crate::frontend::schema::algebra::{Layout, Slot, SlotKey, Term, TermKind, Type, TypedTerm};
use crate::frontend::spell::notation::{Notation, value_type};
use sgc_runtime::internal::syntax::{Shape, ShapeIndex, ValueType};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Site {
    /// Whether the value is in the [nested](Notation::nested) notation.
    pub is_nested: bool,
    /// Whether it is in the [compared](Notation::compared) one.
    pub is_compared: bool,
    /// Whether it is the whole value, in a notation [for arguments](Notation::is_for_arguments).
    pub is_whole: bool,
    /// Whether it may be any value, so that no reading of its text is wrong.
    pub is_free: bool,
    /// What a reader knows of its type. With none, it tries every type.
    pub shape: Option<ShapeIndex>,
}

impl<'s> Speller<'s, '_, '_> {
    pub(super) fn notation(&self, site: Site) -> &'s Notation {
        let outer = &*self.spelling.notation;
        let level = outer.nested.as_deref().filter(|_| site.is_nested).unwrap_or(outer);
        level.compared.as_deref().filter(|_| site.is_compared).unwrap_or(level)
    }

    /// The site of the whole value.
    pub(super) fn first_site(&self) -> Site {
        let is_whole = self.spelling.notation.is_for_arguments();
        Site { is_whole, shape: (!self.shapes.is_empty()).then_some(0), ..Site::default() }
    }

    /// The site whose notation writes the brackets of an array or object that stands at `site`.
    pub(super) fn container_site(&self, site: Site, kind: Type) -> Site {
        let site = Site { is_free: false, ..site };
        if site.is_whole && kind == Type::Object {
            site
        } else if self.notation(site).nested.is_some() {
            Site { is_nested: true, ..Site::default() }
        } else {
            Site { is_whole: false, ..site }
        }
    }

    /// The site of the values of `slot`, in an array or object of this site and layout.
    pub(super) fn slot_site(&self, container: Site, layout: &Layout, slot: &Slot) -> Site {
        let shape = self.shape(container).and_then(|shape| match &slot.key {
            SlotKey::Index(_) => shape.items,
            SlotKey::Name(name) => shape.member(name),
            // A key that only another branch names can be of this class, and has more types.
            SlotKey::Class(_) if shape.members.len() > layout.slots.len() => None,
            SlotKey::Class(_) => shape.other_members,
        });
        Site { is_whole: false, shape, ..container }
    }

    /// The [bits](ValueType::bit) of the types that a reader tries at `site`.
    pub(super) fn types_tried(&self, site: Site) -> u8 {
        match self.shape(site) {
            _ if site.is_free => 0,
            Some(shape) => shape.types,
            None => ValueType::ALL_BITS,
        }
    }

    /// `formula`, less the objects that a reader would take for arrays. Where tags nest, those are
    /// the empty object and the ones with a key like an item's tag.
    pub(super) fn without_array_lookalikes(&mut self, formula: TypedTerm, site: Site) -> TypedTerm {
        let may_be_array = self.types_tried(site) & value_type(Type::Array).bit() != 0;
        if formula.kind != Type::Object || site.is_whole || !may_be_array {
            return formula;
        }
        let Some(item_key) = self.notation(site).item_key() else { return formula };
        let has_member = self.algebra.atom(TermKind::AtLeast(1));
        let lacks_key = self.algebra.atom(TermKind::Member(item_key.into(), Term::FALSE));
        TypedTerm { term: self.algebra.and(&[formula.term, has_member, lacks_key]), ..formula }
    }

    /// What the label of an array or object says of its notation. That is nothing for JSON.
    pub(super) fn notation_label(&self, site: Site) -> String {
        let notation = self.notation(site);
        if notation.is_plain_json { String::new() } else { format!("(in {})", notation.name) }
    }

    fn shape(&self, site: Site) -> Option<&Shape> {
        self.shapes.get(site.shape? as usize)
    }
}
