//! Python's `str` and `repr`.

use super::{check_size, members};
use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{Error, Output, State, Value};

/// Writes the value of a `{{ }}` tag.
pub(crate) fn formatter(out: &mut Output, _: &mut State, value: &Value) -> Result<(), Error> {
    match value.as_str() {
        Some(text) => out.write_str(text)?,
        None => out.write_str(&to_text(value)?)?,
    }
    Ok(())
}

/// The filter `string`.
pub(crate) fn string(value: &Value) -> Result<Value, Error> {
    match value.kind() {
        ValueKind::String => Ok(value.clone()),
        _ => to_text(value).map(Value::from),
    }
}

/// The filter `format`, in which `%s` writes a list or a dictionary as Python does.
pub(crate) fn format(
    state: &mut State,
    pattern: &Value,
    arguments: Rest<ValueOrKwargs>,
) -> Result<Value, Error> {
    // `%(key)s` looks into a dictionary instead.
    let has_keys = pattern.as_str().is_some_and(|pattern| pattern.contains("%("));
    let mut written = Vec::new();
    for argument in arguments.into_values() {
        let is_container = argument.as_object().is_some() && !has_keys;
        written.push(if is_container { string(&argument)? } else { argument }.into());
    }
    minijinja::filters::format(state, pattern, Rest(written))
}

/// Python's `str`.
pub(crate) fn to_text(value: &Value) -> Result<String, Error> {
    if matches!(value.kind(), ValueKind::String | ValueKind::Undefined) {
        return Ok(value.to_string());
    }
    let mut text = String::new();
    write_repr(&mut text, value, 0)?;
    Ok(text)
}

fn write_repr(text: &mut String, value: &Value, depth: usize) -> Result<(), Error> {
    check_size(text, depth)?;
    match value.kind() {
        ValueKind::Undefined => *text += "Undefined",
        ValueKind::String => write_quoted(text, value.as_str().unwrap_or_default()),
        ValueKind::Number if !value.is_integer() => *text += &float(value.clone().try_into()?),
        ValueKind::Seq | ValueKind::Iterable => {
            text.push(if value.is_tuple() { '(' } else { '[' });
            for (index, item) in value.try_iter()?.enumerate() {
                if index > 0 {
                    *text += ", ";
                }
                write_repr(text, &item, depth + 1)?;
            }
            *text += match (value.is_tuple(), value.len()) {
                (true, Some(1)) => ",)",
                (true, _) => ")",
                (false, _) => "]",
            };
        }
        ValueKind::Map => {
            text.push('{');
            for (index, (key, member)) in members(value).iter().enumerate() {
                if index > 0 {
                    *text += ", ";
                }
                write_repr(text, key, depth + 1)?;
                *text += ": ";
                write_repr(text, member, depth + 1)?;
            }
            text.push('}');
        }
        _ => *text += &value.to_string(),
    }
    Ok(())
}

fn write_quoted(text: &mut String, string: &str) {
    let quote = if string.contains('\'') && !string.contains('"') { '"' } else { '\'' };
    text.push(quote);
    for character in string.chars() {
        let code = u32::from(character);
        match character {
            '\n' => *text += "\\n",
            '\r' => *text += "\\r",
            '\t' => *text += "\\t",
            _ if character == quote || character == '\\' => text.extend(['\\', character]),
            _ if is_printable(character) => text.push(character),
            '\0'..='\u{ff}' => *text += &format!("\\x{code:02x}"),
            '\u{100}'..='\u{ffff}' => *text += &format!("\\u{code:04x}"),
            _ => *text += &format!("\\U{code:08x}"),
        }
    }
    text.push(quote);
}

fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    // Rust escapes the same characters as Python, except at the start of a string.
    format!(" {character}").escape_debug().count() == 2
}

/// The shortest numeral that reads back as `number`, with an exponent where Python has one.
fn float(number: f64) -> String {
    let scientific = format!("{number:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return scientific.to_lowercase();
    };
    match exponent.parse::<i32>().unwrap_or_default() {
        -4..16 if number.fract() == 0.0 => format!("{number}.0"),
        -4..16 => number.to_string(),
        exponent => format!("{digits}e{exponent:+03}"),
    }
}
