//! The keywords about numbers and strings: bounds, `multipleOf` and `pattern`.

use super::size_at_most;
use crate::base::{Code, Diagnostic};
use crate::frontend::regular::{Regex, RegexDialect};
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type};
use crate::frontend::schema::read::active::{ActiveKeyword, ActiveKeywords};
use crate::frontend::schema::read::origins::AtomOrigin;
use crate::frontend::schema::read::{Schema, Subschema};
use sgc_spec::json::quote;

/// The codes of the errors that are a pattern's own, and not those of the whole compile.
const PATTERN_FAULTS: [Code; 4] =
    [Code::InvalidRegex, Code::UnsupportedRegex, Code::PatternTooLarge, Code::CountTooLarge];
/// The schema's steps that each state of a pattern counts for. Each pattern has a limit of its own,
/// and this weight lets the limit on steps bound all of them together.
const STEPS_PER_STATE: usize = 10;

impl<'d> Schema<'d> {
    /// Reads a bound or `multipleOf`. An upper bound is the negation of a lower one.
    pub(super) fn read_number_keyword(
        &mut self,
        algebra: &mut Algebra<'_>,
        keyword: ActiveKeyword<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Term {
        // In draft 4 the exclusive keywords are booleans, which qualify the bound beside them.
        let Some(number) = keyword.argument.value().as_number() else { return Term::TRUE };
        let above = || TermKind::Above { limit: number.clone(), or_equal: false };
        let at_least = || TermKind::Above { limit: number.clone(), or_equal: true };
        let formula = match keyword.name {
            "minimum" if siblings.is_true("exclusiveMinimum") => algebra.atom(above()),
            "minimum" => algebra.atom(at_least()),
            "exclusiveMinimum" => algebra.atom(above()),
            "maximum" if siblings.is_true("exclusiveMaximum") => !algebra.atom(at_least()),
            "maximum" => !algebra.atom(above()),
            "exclusiveMaximum" => !algebra.atom(at_least()),
            _ => algebra.atom(TermKind::MultipleOf(number.clone())),
        };
        self.note_origin(formula, Type::Number, keyword.argument);
        formula
    }

    /// The strings in which `pattern` finds a match. It is written at `place`, either as the value
    /// of `pattern` or as a key of `patternProperties`.
    pub(super) fn read_pattern(
        &mut self,
        algebra: &mut Algebra<'_>,
        pattern: &'d str,
        place: Subschema<'d>,
    ) -> Result<Term> {
        let compiled =
            self.patterns.entry(pattern).or_insert_with(|| compile_pattern(algebra, pattern));
        match compiled.clone() {
            Ok(formula) => {
                for atom in algebra.literals(formula) {
                    self.note_origin(atom, Type::String, place);
                }
                Ok(formula)
            }
            // The pattern may turn out not to matter, so it is refused only once it is needed.
            Err(error) if PATTERN_FAULTS.contains(&error.kind()) => {
                let atom = algebra.atom(TermKind::Opaque(pattern.into()));
                let mut origin = AtomOrigin::new(atom, Type::String, place);
                origin.refusal = Some(self.pattern_refusal(pattern, place, &error));
                self.atom_origins.push(origin);
                Ok(atom)
            }
            Err(error) => Err(error),
        }
    }

    fn pattern_refusal(
        &self,
        pattern: &str,
        place: Subschema<'d>,
        cause: &Diagnostic,
    ) -> Diagnostic {
        let is_key = place.value().as_str().is_none();
        let keyword = if is_key { "patternProperties" } else { "pattern" };
        let why = cause.message();
        let message = format!("`{keyword}` {} cannot be enforced: {why}", quote(pattern));
        let refusal = self.resources.diagnostic(place.location, cause.kind(), message);
        match cause.help() {
            Some(help) => refusal.with_help(help),
            None => refusal,
        }
    }
}

/// A pattern as an automaton and two bounds on the length, which need no states.
fn compile_pattern(algebra: &mut Algebra<'_>, pattern: &str) -> Result<Term> {
    let regex = Regex::parse(pattern, RegexDialect::Ecma, algebra.allowance())?;
    let Some(variants) = algebra.may_split_patterns.then(|| regex.variants_to_count()).flatten()
    else {
        return term_of_regex(algebra, pattern, &regex);
    };
    let terms = variants.iter().map(|variant| term_of_regex(algebra, pattern, variant));
    let terms = terms.collect::<Result<Vec<_>>>()?;
    Ok(algebra.or(&terms))
}

/// The strings in which `regex` finds a match. It is `pattern`, or one variant of that.
fn term_of_regex(algebra: &mut Algebra<'_>, pattern: &str, regex: &Regex) -> Result<Term> {
    let (dfa, length) = regex.search_counted(algebra.allowance())?;
    algebra.spend(STEPS_PER_STATE * dfa.states())?;
    let matches = if dfa.is_any() {
        Term::TRUE
    } else {
        algebra.atom(TermKind::Matches(pattern.into(), dfa))
    };
    let long_enough = algebra.atom(TermKind::AtLeast(length.min));
    let short_enough = size_at_most(algebra, length.max.unwrap_or(u64::MAX));
    Ok(algebra.and(&[matches, long_enough, short_enough]))
}
