//! Spells the strings and keys of a notation that is not plain JSON.
//!
//! Each style of the notation can write only some strings: a raw one cannot hold the text that ends
//! it, for example. So a set of strings is spelled once for each style, as the part of its automaton
//! that the style can write. Patterns, formats and lengths thus hold in every notation.

use super::Speller;
use super::scalars::ScalarRole;
use super::site::Site;
use super::strings::string_contract;
use crate::base::grammar::module::Contract;
use crate::base::grammar::{Bounds, Expr, GrammarForm, RangeSet};
use crate::base::{Code, Diagnostic};
use crate::frontend::regular::{Dfa, StringFormat};
use crate::frontend::schema::algebra::{Result, StringSet, ValueCase};
use crate::frontend::spell::notation::{Delimiters, Notation, StringStyle};
use crate::frontend::spell::{quoting, shapes};
use sgc_runtime::internal::syntax::ValueType;

const UNWRITABLE_HELP: &str = "a parser would end it early, or read it as something else";

/// One style, and what else decides how a string is written in it.
#[derive(Clone, Copy)]
struct StylePlace<'s> {
    style: &'s StringStyle,
    /// Its position among the notation's styles for the role.
    position: usize,
    site: Site,
    role: ScalarRole,
    /// The [types](ValueType::bit) that the string must not look like.
    unlike_types: u8,
}

impl StylePlace<'_> {
    fn is_key(self) -> bool {
        matches!(self.role, ScalarRole::Key { .. })
    }

    /// Words that tell it from every other place in any notation.
    fn name(self, notation: &Notation) -> String {
        let Self { position, unlike_types, .. } = self;
        let (is_key, is_compared) = (self.is_key(), notation.is_compared);
        format!("{position} {is_key} {is_compared} {unlike_types} {}", notation.identity())
    }

    /// The bytes that a module for such a string has to expect after it, if they are known.
    fn follow(self, notation: &Notation) -> Option<RangeSet> {
        match &self.style.delimiters {
            // With no closing text it can end anywhere, so its table is small only if little follows.
            Delimiters::Raw { close, .. } if close.is_empty() => {
                notation.bytes_after_string(self.is_key()).filter(|_| !self.site.is_whole)
            }
            _ => Some(Contract::common().follow),
        }
    }
}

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
        for (position, style) in self.styles(site, role).iter().enumerate() {
            let unlike_types = self.types_to_be_unlike(style, site, role)?;
            let place = StylePlace { style, position, site, role, unlike_types };
            spellings.extend(self.strings_in_style(case, strings, place)?);
        }
        if spellings.is_empty() && dfa.has_length(length.min, length.max, allowance)? {
            self.leave_out("any of these strings");
        }
        Ok(self.cx.grammar.alt(spellings))
    }

    /// Those of the strings that one style can write, if there are any.
    fn strings_in_style(
        &mut self,
        case: &ValueCase,
        StringSet { dfa, length }: &StringSet,
        place: StylePlace<'_>,
    ) -> Result<Option<Expr>> {
        let allowance = self.cx.allowance();
        let notation = self.notation(place.site);
        let StringStyle { delimiters, texts, .. } = place.style;
        let mut texts = if dfa.is_any() { texts.clone() } else { dfa.and(texts, allowance)? };
        if place.unlike_types != 0 {
            texts = texts.and(&notation.unlike(place.unlike_types, allowance)?, allowance)?;
        }
        self.algebra.spend(texts.states())?;
        if !texts.has_length(length.min, length.max, allowance)? {
            return Ok(None);
        }
        let is_counted = self.needs_counter(case, &texts, *length)?;
        let tail_in = |grammar: &mut GrammarForm| {
            let body = characters(grammar, &texts, delimiters, dfa.is_any(), is_counted);
            let [_, close] = delimiter_exprs(grammar, notation, delimiters);
            grammar.seq([body, close])
        };

        // Only free strings and formats come again and again, so only those get a name.
        let has_minimum = is_counted && length.min > 0;
        let kind = if dfa.is_any() { Some("any".into()) } else { StringFormat::name_of(dfa) };
        let name = kind.map(|kind| {
            format!("styled {kind} {is_counted} {has_minimum} {}", place.name(notation))
        });
        let modules = self.cx.modules();
        let grammar = &mut self.cx.grammar;
        if let (Some(name), Some(modules), Some(follow)) = (&name, modules, place.follow(notation))
        {
            let whole = modules.import(grammar, name, |grammar| {
                let parts = [delimiter_exprs(grammar, notation, delimiters)[0], tail_in(grammar)];
                (
                    grammar.seq(parts),
                    Contract { follow, ..string_contract(is_counted, has_minimum) },
                )
            });
            return Ok(Some(counted_if(grammar, is_counted, whole, *length)));
        }
        let mut tail = match name {
            Some(name) => {
                *self.cx.shared.styled_strings.entry(name).or_insert_with(|| tail_in(grammar))
            }
            None => tail_in(grammar),
        };
        if dfa.is_any() && !is_counted {
            tail = grammar.shared(tail);
        }
        let [open, _] = delimiter_exprs(grammar, notation, delimiters);
        let tail = counted_if(grammar, is_counted, tail, *length);
        Ok(Some(grammar.seq([open, tail])))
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
        match self.types_to_be_unlike(style, site, role)? {
            0 => Ok(None),
            types => self.notation(site).unlike(types, self.cx.allowance()).map(Some),
        }
    }

    /// The other [types](ValueType::bit) that a reader could take a string in `style` for.
    fn types_to_be_unlike(
        &mut self,
        style: &StringStyle,
        site: Site,
        role: ScalarRole,
    ) -> Result<u8> {
        let notation = self.notation(site);
        let types = match role {
            ScalarRole::Value if style.is_unmarked => self.types_tried(site),
            ScalarRole::Value if notation.is_coerced && !site.is_free => {
                shapes::types_of(self.algebra, self.current_value)?
            }
            _ => 0,
        };
        Ok(types & !ValueType::String.bit())
    }

    /// Warns that `what` cannot be written. That is an error if nothing else can be.
    fn leave_out(&mut self, what: &str) {
        let message = format!("this notation cannot write {what}");
        let warning =
            self.warn(Diagnostic::new(Code::Unwritable, message).with_help(UNWRITABLE_HELP));
        self.left_out.get_or_insert(warning);
    }
}

/// What opens a string, and what closes it.
fn delimiter_exprs(
    grammar: &mut GrammarForm,
    notation: &Notation,
    delimiters: &Delimiters,
) -> [Expr; 2] {
    match delimiters {
        Delimiters::Quoted(quoting) => [quoting.quote_expr(grammar); 2],
        Delimiters::Raw { open, close } => {
            [open, close].map(|text| notation.markers.text(grammar, text))
        }
    }
}

fn counted_if(grammar: &mut GrammarForm, is_counted: bool, body: Expr, length: Bounds) -> Expr {
    if is_counted { grammar.counted(body, length.min, length.max) } else { body }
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
