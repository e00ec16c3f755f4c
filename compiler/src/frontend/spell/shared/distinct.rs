//! Builds the values that nothing constrains, where no object may repeat a key.

use super::numbers::{self, Smallest};
use super::{any_of_each_type, list, shared_rule};
use crate::base::Id;
use crate::base::grammar::collection::{CollectionRules, MemberId, MemberRule};
use crate::base::grammar::{Bounds, GrammarForm};
use crate::frontend::context::JsonExprs;
use crate::frontend::schema::algebra::Type;
use crate::frontend::spell::collection_body::CollectionBody;
use crate::frontend::spell::notation::Notation;
use std::rc::Rc;

/// The expressions of `plain`, with those replaced that can hold an object.
pub(super) fn build(grammar: &mut GrammarForm, is_compared: bool, plain: JsonExprs) -> JsonExprs {
    let notation = notation(is_compared);
    let mut number = plain.number;
    if is_compared {
        let body = numbers::any_number(grammar, Smallest::Normal);
        number = shared_rule(grammar, &notation.rule_name("number"), body);
    }
    let value_rule = grammar.declare(notation.rule_name("value"), None);
    let value = grammar.reference(value_rule);
    let exprs = with_containers(grammar, is_compared, JsonExprs { number, value, ..plain });
    let any_value = any_of_each_type(grammar, &exprs);
    let any_value = grammar.shared(any_value);
    grammar.define(value_rule, any_value);
    exprs
}

/// `exprs`, with any array and any object of its values.
pub(super) fn with_containers(
    grammar: &mut GrammarForm,
    is_compared: bool,
    exprs: JsonExprs,
) -> JsonExprs {
    let notation = notation(is_compared);
    let comma = grammar.text(",");
    let separator = grammar.seq([comma, exprs.gap_after]);
    let array = list(grammar, ["[", "]"], exprs.value, separator, exprs.gap);
    let array = grammar.named(notation.rule_name("array"), array);

    let mut body = CollectionBody::new(grammar, &notation, Type::Object, &exprs);
    body.add_keyed(grammar, MemberId::from_index(0), exprs.string.any, exprs.value);
    let object = body.finish(grammar, any_keys());
    let label = format!("{{...json-string: {}}}(distinct keys)", notation.rule_name("value"));
    let object = grammar.described(object, &label);
    let object = grammar.named(notation.rule_name("object"), object);
    JsonExprs { array, object, ..exprs }
}

fn notation(is_compared: bool) -> Rc<Notation> {
    let json = Notation::json();
    json.compared.clone().filter(|_| is_compared).unwrap_or(json)
}

fn any_keys() -> CollectionRules {
    let key =
        MemberRule { slot: 0, rank: 0, is_required: false, is_distinct: true, values_needed: 0 };
    CollectionRules {
        size: Bounds { min: 0, max: None },
        members: vec![key].into(),
        diagram: Vec::new(),
        plenty: u32::MAX,
        has_endless_strings: true,
    }
}
