//! The expressions that all uses of JSON share, with the large ones as modules.

use super::numbers::{self, Smallest};
use super::{MAX_INDENT, any_of_each_type, distinct, with_containers};
use crate::base::Whitespace;
use crate::base::grammar::module::Contract;
use crate::base::grammar::{Expr, GrammarForm};
use crate::frontend::context::{JsonExprs, JsonVariant, StringExprs};
use crate::frontend::modules::Modules;
use crate::frontend::spell::quoting::JSON;

const DIGITS: &str = "0123456789";

pub(super) fn exprs(
    grammar: &mut GrammarForm,
    modules: Modules<'_>,
    whitespace: Whitespace,
    variant: JsonVariant,
) -> JsonExprs {
    let JsonVariant { has_distinct_keys, is_compared } = variant;
    let around = |grammar: &mut GrammarForm, value: Expr| {
        let exprs = without_containers(grammar, modules, whitespace, is_compared, value);
        if has_distinct_keys {
            distinct::with_containers(grammar, is_compared, exprs)
        } else {
            with_containers(grammar, exprs)
        }
    };
    let name = format!("json-value {whitespace:?} {has_distinct_keys} {is_compared}");
    let value = modules.import(grammar, &name, |grammar| {
        let rule = grammar.declare("json-value", None);
        let value = grammar.reference(rule);
        let exprs = around(grammar, value);
        let any_value = any_of_each_type(grammar, &exprs);
        grammar.define(rule, any_value);
        (value, Contract::common())
    });
    around(grammar, value)
}

fn without_containers(
    grammar: &mut GrammarForm,
    modules: Modules<'_>,
    whitespace: Whitespace,
    is_compared: bool,
    value: Expr,
) -> JsonExprs {
    let is_counted = whitespace == Whitespace::Flexible;
    let spaces = modules.import(grammar, &format!("json-space {whitespace:?}"), |grammar| {
        let contract = Contract::common().not_before(" \t\n\r");
        let contract =
            if is_counted { contract.counted(false, Some(MAX_INDENT)) } else { contract };
        (super::spaces(grammar, whitespace), contract)
    });
    let gap = super::gap_of(grammar, whitespace, spaces);
    let integer = modules.import(grammar, "json-integer", |grammar| {
        (numbers::any_integer(grammar), Contract::common().not_before(DIGITS))
    });
    let (name, smallest) = match is_compared {
        true => ("json-distinct-number", Smallest::Normal),
        false => ("json-number", Smallest::Any),
    };
    let number = modules.import(grammar, name, |grammar| {
        (numbers::any_number(grammar, smallest), Contract::common().not_before(DIGITS))
    });
    JsonExprs {
        gap,
        gap_after: super::gap_after(grammar, whitespace, gap),
        string: strings(grammar, modules),
        integer,
        number,
        array: Expr::NEVER,
        object: Expr::NEVER,
        value,
    }
}

pub(in crate::frontend::spell) fn strings(
    grammar: &mut GrammarForm,
    modules: Modules<'_>,
) -> StringExprs {
    StringExprs {
        any: modules.import(grammar, "json-string", |grammar| {
            let parts = [JSON.quote_expr(grammar), super::any_tail(grammar)];
            (grammar.seq(parts), Contract::common())
        }),
        counted: modules.import(grammar, "json-counted-string", |grammar| {
            (super::counted_string(grammar), Contract::common().counted(true, None))
        }),
        canonical_tail: modules.import(grammar, "json-canonical-tail", |grammar| {
            (super::canonical_tail(grammar), Contract::common())
        }),
    }
}
