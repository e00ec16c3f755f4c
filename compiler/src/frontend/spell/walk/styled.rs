//! Spells the strings and keys of a notation that is not plain JSON.
//!
//! Each style of the notation can write only some strings: a raw one cannot hold the text that ends
//! it, for example. So a set of strings is spelled once for each style, as the part of its automaton
//! that the style can write. Patterns, formats and lengths thus hold in every notation.

use super::Speller;
use super::scalars::ScalarRole;
use super::site::Site;
use crate::base::grammar::{Expr, GrammarForm, RangeSet};
use crate::base::{Code, Diagnostic};
use crate::frontend::regular::Dfa;
use crate::frontend::schema::algebra::{Result, StringSet, ValueCase};
use crate::frontend::spell::notation::{Delimiters, StringStyle};
use crate::frontend::spell::{quoting, shapes};
use sgc_runtime::internal::syntax::ValueType;

const UNWRITABLE_HELP: &str = "a parser would end it early, or read it as something else";

impl<'s> Speller<'s, '_, '_> {
    /// `text` in each style that can write it.
    pub(super) fn string_constant(
        &mut self,
        text: &str,
        site: Site,
        role: ScalarRole,
    ) -> Result<Expr> {
        let markers = &self.notation(site).markers;
        let mut spellings = Vec::new();
        for style in self.styles(site, role) {
            if !style.texts.matches(text)
                || self.unlike_others(style, site, role)?.is_some_and(|it| !it.matches(text))
            {
                continue;
            }
            let grammar = &mut self.cx.grammar;
            spellings.push(match &style.delimiters {
                Delimiters::Quoted(quoting) => grammar.text(&quoting.write(text)),
                Delimiters::Raw { open, close } => {
                    let parts = [
                        markers.text(grammar, open),
                        grammar.text(text),
                        markers.text(grammar, close),
                    ];
                    grammar.seq(parts)
                }
            });
        }
        if spellings.is_empty() {
            let noun = if matches!(role, ScalarRole::Value) { "string" } else { "key" };
            self.leave_out(&format!("the {noun} {}", quoting::JSON.write(text)));
        }
        Ok(self.cx.grammar.alt(spellings))
    }

    /// The `strings` of `case`, in every style.
    pub(super) fn styled_strings(
        &mut self,
        case: &ValueCase,
        strings: &StringSet,
        site: Site,
        role: ScalarRole,
    ) -> Result<Expr> {
        let StringSet { dfa, length } = strings;
        let allowance = self.cx.allowance();
        let mut spellings = Vec::new();
        for style in self.styles(site, role) {
            let mut texts = dfa.and(&style.texts, allowance)?;
            if let Some(unlike_others) = self.unlike_others(style, site, role)? {
                texts = texts.and(&unlike_others, allowance)?;
            }
            self.algebra.spend(texts.states())?;
            if !texts.has_length(length.min, length.max, allowance)? {
                continue;
            }
            let is_counted = self.needs_counter(case, &texts, *length)?;
            let markers = &self.notation(site).markers;
            let grammar = &mut self.cx.grammar;
            let body = characters(grammar, &texts, &style.delimiters, dfa.is_any(), is_counted);
            let [open, close] = match &style.delimiters {
                Delimiters::Quoted(quoting) => [quoting.quote_expr(grammar); 2],
                Delimiters::Raw { open, close } => {
                    [open, close].map(|text| markers.text(grammar, text))
                }
            };
            let mut tail = grammar.seq([body, close]);
            if is_counted {
                tail = grammar.counted(tail, length.min, length.max);
            } else if dfa.is_any() {
                tail = grammar.shared(tail);
            }
            spellings.push(grammar.seq([open, tail]));
        }
        if spellings.is_empty() && dfa.has_length(length.min, length.max, allowance)? {
            self.leave_out("any of these strings");
        }
        Ok(self.cx.grammar.alt(spellings))
    }

    fn styles(&self, site: Site, role: ScalarRole) -> &'s [StringStyle] {
        match role {
            ScalarRole::Value => &self.notation(site).strings,
            ScalarRole::Key { .. } => &self.notation(site).keys,
        }
    }

    /// The strings in `style` that no reader would take for another type, if some could be.
    fn unlike_others(
        &mut self,
        style: &StringStyle,
        site: Site,
        role: ScalarRole,
    ) -> Result<Option<Dfa>> {
        let notation = self.notation(site);
        let types = match role {
            ScalarRole::Value if style.is_unmarked => self.types_tried(site),
            ScalarRole::Value if notation.is_coerced && !site.is_free => {
                shapes::types_of(self.algebra, self.current_value)?
            }
            _ => 0,
        };
        match types & !ValueType::String.bit() {
            0 => Ok(None),
            others => notation.unlike(others, self.cx.allowance()).map(Some),
        }
    }

    /// Warns that `what` cannot be written. That is an error if nothing else can be.
    fn leave_out(&mut self, what: &str) {
        let message = format!("this notation cannot write {what}");
        let warning =
            self.warn(Diagnostic::new(Code::Unwritable, message).with_help(UNWRITABLE_HELP));
        self.left_out.get_or_insert(warning);
    }
}

/// The `texts` as they stand between `delimiters`. If they are `free` of any pattern, a character
/// that no exclusion names may have any of its escapes.
fn characters(
    grammar: &mut GrammarForm,
    texts: &Dfa,
    delimiters: &Delimiters,
    is_free: bool,
    is_counted: bool,
) -> Expr {
    let unnamed = if is_free { texts.unnamed_characters() } else { RangeSet::default() };
    texts.spell(grammar, |grammar, set| {
        let character = match delimiters {
            Delimiters::Raw { .. } => grammar.chars(set),
            Delimiters::Quoted(quoting) => {
                let canonical = quoting.canonical_character(grammar, set);
                let unusual = quoting.unusual_character(grammar, &set.intersect(&unnamed));
                grammar.alt([canonical, unusual])
            }
        };
        if is_counted { grammar.tick(character) } else { character }
    })
}
