//! Reads the fields of requests and structural tags, with an error that says what was expected.

use crate::json::{Value, ValueKind};
use crate::{Code, Fault};

/// The member called `key`, unless it is null, which is how client libraries write "unset".
pub fn field<'d>(object: Value<'d>, key: &str) -> Option<Value<'d>> {
    object.get(key).filter(|value| *value.kind() != ValueKind::Null)
}

/// The first of the fields called `keys` that is set.
pub fn any_field<'d>(object: Value<'d>, keys: &[&str]) -> Option<Value<'d>> {
    keys.iter().find_map(|key| field(object, key))
}

/// The field called `key`, if it is a string.
pub fn text_field<'d>(object: Value<'d>, key: &str) -> Option<&'d str> {
    object.get(key)?.as_str()
}

/// The field called `key`, which has to be set.
pub fn required<'d>(object: Value<'d>, key: &str) -> Result<Value<'d>, Fault> {
    if !object.is_object() {
        return Err(expected(object, &format!("an object with `{key}`")));
    }
    let missing = || object.fault(Code::InvalidRequest, format!("`{key}` is missing"));
    field(object, key).ok_or_else(missing)
}

/// The field called `key`, which has to be a boolean if it is set.
pub fn flag(object: Value<'_>, key: &str) -> Result<Option<bool>, Fault> {
    let Some(value) = field(object, key) else { return Ok(None) };
    match value.as_bool() {
        Some(flag) => Ok(Some(flag)),
        None => Err(expected(value, "true or false")),
    }
}

/// Whether the [`flag`] called `key` is true.
pub fn is_on(object: Value<'_>, key: &str) -> Result<bool, Fault> {
    Ok(flag(object, key)? == Some(true))
}

/// The text of a value that has to be a string.
pub fn string(value: Value<'_>) -> Result<&str, Fault> {
    value.as_str().ok_or_else(|| expected(value, "a string"))
}

/// A value that has to be a whole number, zero or more.
pub fn count(value: Value<'_>) -> Result<u64, Fault> {
    let count = value.as_number().and_then(|number| number.to_count());
    count.ok_or_else(|| expected(value, "a count"))
}

/// The field called `key`, which has to be a [`count`] if it is set.
pub fn optional_count(object: Value<'_>, key: &str) -> Result<Option<u64>, Fault> {
    field(object, key).map(count).transpose()
}

/// The items of a value that has to be an array.
pub fn list(value: Value<'_>) -> Result<Vec<Value<'_>>, Fault> {
    if !value.is_array() {
        return Err(expected(value, "a list"));
    }
    Ok(value.children().collect())
}

/// Fails on a field that is not `known`, because it might have been meant as a constraint.
pub fn refuse_unknown_fields(object: Value<'_>, known: &[&str]) -> Result<(), Fault> {
    for (key, value) in object.members() {
        if !known.contains(&key) && field(object, key).is_some() {
            let fault = value.fault(Code::InvalidRequest, format!("`{key}` is not a field here"));
            let help = format!("the fields are {}", known.join(", "));
            return Err(fault.at(value.key_span()).with_help(help));
        }
    }
    Ok(())
}

/// The error for a value that is not `what` it should be.
pub fn expected(found: Value<'_>, what: &str) -> Fault {
    found.fault(Code::InvalidRequest, format!("expected {what}, found {}", found.describe()))
}
