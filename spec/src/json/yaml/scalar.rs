//! The value of a YAML scalar under the core schema, where `7` is a number and `'7'` a string.

use super::invalid;
use crate::Fault;
use crate::json::decimal::is_digits;
use crate::json::{Decimal, ValueKind};
use saphyr_parser::{ScalarStyle, Tag};
use std::ops::Range;

pub(super) fn scalar_value(
    text: &str,
    style: ScalarStyle,
    tag: Option<&Tag>,
    span: &Range<usize>,
) -> Result<ValueKind, Fault> {
    let is_string = match tag {
        None => style != ScalarStyle::Plain,
        Some(tag) if tag.is_yaml_core_schema() => tag.suffix == "str",
        Some(tag) => {
            return Err(invalid(format!("the tag `{tag}` has no meaning in JSON"), span.clone()));
        }
    };
    if is_string {
        return Ok(ValueKind::String(text.into()));
    }
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => ValueKind::Null,
        "true" | "True" | "TRUE" => ValueKind::Bool(true),
        "false" | "False" | "FALSE" => ValueKind::Bool(false),
        _ => match number(text) {
            Some(number) => ValueKind::Number(number),
            None => ValueKind::String(text.into()),
        },
    })
}

/// Reads a number. Unlike JSON, YAML allows `+1`, `01`, `.5`, `1.`, `0x1F` and `0o17`.
fn number(text: &str) -> Option<Decimal> {
    if let Some(digits) = text.strip_prefix("0x") {
        return integer_in_radix(digits, 16);
    }
    if let Some(digits) = text.strip_prefix("0o") {
        return integer_in_radix(digits, 8);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    if !is_digits(&digits) {
        return None;
    }
    let written_exponent: i32 = exponent.parse().ok()?;
    let exponent = i64::from(written_exponent) - fraction.len() as i64;
    Some(Decimal::new(text.starts_with('-'), &digits, exponent))
}

fn integer_in_radix(digits: &str, radix: u32) -> Option<Decimal> {
    // `from_str_radix` would take a sign.
    if digits.starts_with('+') {
        return None;
    }
    let value = u128::from_str_radix(digits, radix).ok()?;
    Some(Decimal::new(false, &value.to_string(), 0))
}
