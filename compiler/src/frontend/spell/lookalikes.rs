//! The strings that a reader would take for a value of another type.
//!
//! They cover what sgc's parser reads so, and what vLLM's does. That one ignores case and whitespace,
//! reads numbers as Python does, and tries any text as JSON where an array or object may stand.

use super::notation::{Notation, value_type};
use crate::base::{Allowance, Diagnostic};
use crate::frontend::regular::{Dfa, escape};
use crate::frontend::schema::algebra::Type;
use sgc_runtime::internal::syntax::{Pattern, ValueType};

const SPACE: &str = r"[\s\x1c-\x1f\x85]*";
const NUMERAL: &str = r"[-+]?(\p{Nd}[\p{Nd}_]*\.?|\.\p{Nd})[\p{Nd}_]*(e[-+]?[\p{Nd}_]+)?";
const NUMBER_WORDS: &str = "[-+]?(inf|infinity|nan)";

/// The strings that look like no value of the [`types`](ValueType::bit).
pub(super) fn unlike(
    notation: &Notation,
    types: u8,
    allowance: Allowance<'_>,
) -> Result<Dfa, Diagnostic> {
    let has = |kind: ValueType| types & kind.bit() != 0;
    let has_containers = has(ValueType::Array) || has(ValueType::Object);
    let syntax = &notation.syntax;
    let mut whole_texts = Vec::new();
    let mut starts = Vec::new();
    if has(ValueType::Null) || has_containers {
        whole_texts.push("null".to_owned());
        whole_texts.extend(syntax.null_words.iter().map(|word| escape(word)));
    }
    if has(ValueType::Number) || has_containers {
        whole_texts.extend([NUMERAL, NUMBER_WORDS].map(String::from));
    }
    if has(ValueType::Boolean) || has_containers {
        whole_texts.push("true|false|1|0".into());
        whole_texts
            .extend(syntax.true_words.iter().chain(&syntax.false_words).map(|it| escape(it)));
    }
    if has_containers {
        starts.push(r#"["\[{]"#.to_owned());
    }
    let containers = notation.nested.as_deref().unwrap_or(notation);
    for kind in Type::CONTAINERS.into_iter().filter(|&kind| has(value_type(kind))) {
        let punctuation = containers.punctuation(kind);
        starts.extend(punctuation.open.first_text().map(escape));
        match punctuation.empty.as_ref().map(Pattern::first_text) {
            Some(Some(text)) => starts.push(escape(text)),
            Some(None) => whole_texts.push(String::new()),
            None => {}
        }
    }
    let whole_texts = whole_texts.iter().map(|text| format!("^{SPACE}(?i:{text}){SPACE}$"));
    let starts = starts.iter().map(|start| format!("^{SPACE}{start}"));
    Dfa::without_matches(whole_texts.chain(starts), allowance)
}
