//! Spells the cases of scalars.
//!
//! A case with no constraints is one of JSON's shared rules, unless it is a string in another
//! notation. A list becomes one text for
//! each constant, and any other case becomes its automaton.

use super::Speller;
use super::labels::LabelledExpr;
use super::site::Site;
use crate::base::Code;
use crate::frontend::schema::algebra::{
    Result, Scalars, Term, TermKind, Type, TypedTerm, ValueCase,
};
use crate::frontend::schema::wording::describe_case;
use crate::frontend::spell::quoting;
use sgc_spec::json::ValueKind;

/// Where some scalars stand.
#[derive(Clone, Copy)]
pub(super) enum ScalarRole {
    Value,
    /// They are keys of an object, and none of those in the list `declared`.
    Key {
        declared: Term,
    },
}

impl Speller<'_, '_, '_> {
    /// An expression for each constant or case of a formula about scalars.
    pub(super) fn scalars(
        &mut self,
        formula: TypedTerm,
        site: Site,
        role: ScalarRole,
    ) -> Result<Vec<LabelledExpr>> {
        let mut alternatives = Vec::new();
        for case in self.algebra.cases(formula.term, formula.kind)?.iter() {
            if !self.counter_can_hold_minimums(case)? {
                continue;
            }
            let literals = self.enforceable_literals(case, formula)?;
            if literals.len() == case.literals.len() {
                alternatives.extend(self.scalar_case(case, site, role)?);
            } else {
                let loosened = ValueCase::new(self.algebra, case.kind, literals, Term::TRUE);
                alternatives.extend(self.scalar_case(&loosened, site, role)?);
            }
        }
        Ok(alternatives)
    }

    /// An expression for each constant of a case, or one for the whole of it.
    fn scalar_case(
        &mut self,
        case: &ValueCase,
        site: Site,
        role: ScalarRole,
    ) -> Result<Vec<LabelledExpr>> {
        let notation = self.notation(site);
        let shared = self.shared(site);
        let is_integer = self.algebra.atom(TermKind::Integer);
        let shared_rule = |expr, what| Ok(vec![LabelledExpr::new(expr, notation.rule_name(what))]);
        match (case.kind, &case.literals[..]) {
            (Type::String, []) if notation.is_plain_json => {
                return shared_rule(shared.string.any, "string");
            }
            (Type::Number, []) => return shared_rule(shared.number, "number"),
            (Type::Number, &[only]) if only == is_integer => {
                return shared_rule(shared.integer, "integer");
            }
            _ => {}
        }
        let expr = match &*self.algebra.scalars(case)? {
            Scalars::Listed(values) => {
                let allows_point = !case.literals.contains(&is_integer);
                return self.constants(values, site, role, allows_point);
            }
            Scalars::Strings(strings) => self.strings(case, strings, site, role)?,
            Scalars::Numbers(dfa) if dfa.is_empty() => {
                self.leave_out_numbers(case);
                return Ok(Vec::new());
            }
            Scalars::Numbers(dfa) => dfa.to_expr(&mut self.cx.grammar),
        };
        // That an undeclared key is none of the declared ones goes without saying.
        let unmentioned = match role {
            ScalarRole::Key { declared } => self.algebra.listed(declared).unwrap_or_default(),
            ScalarRole::Value => &[],
        };
        let label = describe_case(self.algebra, case, unmentioned);
        Ok(vec![LabelledExpr::described(&mut self.cx.grammar, expr, label)])
    }

    /// A text for each constant. A whole number that the schema writes with a point, such as `1.0`,
    /// gets that text too if `allows_point`.
    fn constants(
        &mut self,
        values: &[ValueKind],
        site: Site,
        role: ScalarRole,
        allows_point: bool,
    ) -> Result<Vec<LabelledExpr>> {
        let syntax = &self.notation(site).syntax;
        let mut constants = Vec::with_capacity(values.len());
        for value in values {
            let words = match value {
                ValueKind::String(text) => {
                    let expr = self.string_constant(text, site, role)?;
                    constants.push(LabelledExpr::new(expr, quoting::JSON.write(text)));
                    continue;
                }
                ValueKind::Number(number)
                    if allows_point && self.schema.pointed.contains(number) =>
                {
                    &vec![number.to_string(), format!("{number}.0")]
                }
                ValueKind::Number(number) => &vec![number.to_string()],
                ValueKind::Bool(true) => &syntax.true_words,
                ValueKind::Bool(false) => &syntax.false_words,
                ValueKind::Null => &syntax.null_words,
                ValueKind::Array | ValueKind::Object => unreachable!("a list holds only scalars"),
            };
            for word in words {
                constants.push(LabelledExpr::new(self.cx.grammar.text(word), word.as_str()));
            }
        }
        Ok(constants)
    }

    /// Notes that every number of a case has too many digits to be written. The blame goes to a
    /// divisor if there is one, and otherwise to a bound.
    fn leave_out_numbers(&mut self, case: &ValueCase) {
        if self.left_out.is_some() {
            return;
        }
        let first = |is_wanted: fn(&TermKind) -> bool| {
            case.literals.iter().copied().find(|&literal| is_wanted(&self.algebra.node(literal)))
        };
        let divisor = first(|atom| matches!(atom, TermKind::MultipleOf(_)));
        let bound = first(|atom| matches!(atom, TermKind::Above { .. }));
        let Some(literal) = divisor.or(bound) else { return };
        let does = "leaves only numbers with too many digits to be written";
        let (reason, _) = self.schema.fault(literal, case.kind, Code::Unsatisfiable, does);
        self.left_out = Some(reason);
    }
}
