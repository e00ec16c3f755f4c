//! Spells one item of an array or one member of an object.

use super::labels::LabelledExpr;
use super::scalars::ScalarRole;
use super::site::Site;
use super::{AtSite, Speller};
use crate::base::grammar::Expr;
use crate::base::{Code, Diagnostic};
use crate::frontend::schema::algebra::{Layout, Result, Slot, SlotKey, Term, Type, TypedTerm};
use crate::frontend::schema::wording::child_path;
use crate::frontend::spell::quoting;

const UNMATCHED_KEYS: &str = "this notation repeats a key in its closing tag, and for a key that \
                              the schema does not declare, the masks cannot make the two match";

/// An item or member, in parts.
pub(super) struct MemberParts {
    /// `None` for an item.
    pub key: Option<Expr>,
    pub value: Expr,
    pub label: String,
}

impl Speller<'_, '_, '_> {
    /// An item or member that fills `slot` with one of `values`, and the gap after it. `site`
    /// and `path` are those of the array or object.
    pub(super) fn member(
        &mut self,
        layout: &Layout,
        slot: &Slot,
        values: Term,
        site: Site,
        path: &str,
    ) -> Result<LabelledExpr> {
        let MemberParts { key, value, label } =
            self.member_parts(layout, slot, values, site, path)?;
        let notation = self.notation(site);
        let gaps = notation.gaps(&self.shared(site));
        let grammar = &mut self.cx.grammar;
        let expr = match key {
            Some(key) => {
                let key_separator = notation.key_separator(grammar, gaps);
                grammar.seq([key, key_separator, value, gaps.inside])
            }
            None => grammar.seq([value, gaps.inside]),
        };
        Ok(LabelledExpr::new(expr, label))
    }

    /// The parts of a [`member`](Self::member).
    pub(super) fn member_parts(
        &mut self,
        layout: &Layout,
        slot: &Slot,
        values: Term,
        site: Site,
        path: &str,
    ) -> Result<MemberParts> {
        // The label of a tail starts with `...`, which says that it is optional.
        let mut optional_mark = if slot.required { "" } else { "?" };
        let (key, path) = match &slot.key {
            SlotKey::Index(index) if *index < layout.slots.len() => {
                (None, format!("{path}[{index}]"))
            }
            SlotKey::Index(_) => {
                optional_mark = "";
                (None, format!("{path}[]"))
            }
            SlotKey::Name(name) => {
                let key =
                    self.string_constant(name, site, ScalarRole::Key { declared: Term::FALSE })?;
                let key = LabelledExpr::new(key, quoting::JSON.write(name) + optional_mark);
                (Some(key), child_path(path, name))
            }
            SlotKey::Class(class) => {
                (Some(self.undeclared_key(layout, *class, site)?), format!("{path}.*"))
            }
        };
        let mut value = self.value(values, self.slot_site(site, layout, slot), &path)?;
        let notation = self.notation(site);
        if let Some((key, pattern)) = key.as_ref().zip(notation.before_closing_key.as_ref()) {
            let before_key = notation.markers.pattern(&mut self.cx.grammar, pattern);
            value.expr = self.cx.grammar.seq([value.expr, before_key, key.expr]);
            if slot.key.name().is_none() {
                self.warn(
                    Diagnostic::new(Code::Unwritable, UNMATCHED_KEYS).with_help("declare the keys"),
                );
            }
        }
        let label = match &key {
            Some(key) => format!("{}: {}", key.label, value.label),
            None => format!("{}{optional_mark}", value.label),
        };
        Ok(MemberParts { key: key.map(|key| key.expr), value: value.expr, label })
    }

    /// Any key of one class of the layout's tail.
    fn undeclared_key(&mut self, layout: &Layout, class: Term, site: Site) -> Result<LabelledExpr> {
        let memo_key = AtSite { values: class, site: Site { shape: None, ..site } };
        if let Some(known) = self.key_classes.get(&memo_key) {
            return Ok(known.clone());
        }
        let role = ScalarRole::Key { declared: self.algebra.names(layout.key_names()) };
        let kind = Type::String;
        let formula = TypedTerm { term: self.algebra.project(class, kind)?, kind };
        let alternatives = self.scalars(formula, site, role)?;
        let key = LabelledExpr::union(&mut self.cx.grammar, &alternatives);
        self.key_classes.insert(memo_key, key.clone());
        Ok(key)
    }
}
