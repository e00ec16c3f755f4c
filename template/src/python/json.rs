//! JSON in and out of a template. The filter `tojson` is Python's `json.dumps`, as in transformers.

use super::{check_size, members, print};
use crate::error::raise;
use minijinja::value::{Kwargs, Rest, ValueKind, ValueOrKwargs, from_args};
use minijinja::{Error, Value};
use serde_json::Value as Json;

/// The parameters of `tojson`, in their order.
const PARAMETERS: [&str; 4] = ["ensure_ascii", "indent", "separators", "sort_keys"];
/// No template means a wider indent than this.
const MAX_INDENT: i64 = 1000;

/// A JSON value as a template sees it.
pub(crate) fn to_value(json: &Json) -> Value {
    match json {
        Json::Null => Value::from(()),
        Json::Bool(flag) => Value::from(*flag),
        Json::Number(number) => match number.as_i128() {
            Some(integer) => i64::try_from(integer).map_or(Value::from(integer), Value::from),
            None => Value::from(number.as_f64()),
        },
        Json::String(text) => Value::from(text.as_str()),
        Json::Array(items) => items.iter().map(to_value).collect(),
        Json::Object(members) => {
            Value::from_pairs(members.iter().map(|(key, member)| (key.as_str(), to_value(member))))
        }
    }
}

/// A JSON value as `tojson` writes it, with a space after each comma and colon.
pub fn to_json(json: &Json) -> String {
    // Only a huge value fails, and that can do without the spaces.
    tojson(&to_value(json), Rest(Vec::new())).unwrap_or_else(|_| json.to_string())
}

pub(crate) fn from_json(text: &str) -> Result<Value, Error> {
    match serde_json::from_str(text) {
        Ok(json) => Ok(to_value(&json)),
        Err(error) => Err(raise(format!("from_json was given no JSON: {error}"))),
    }
}

pub(crate) fn tojson(value: &Value, arguments: Rest<ValueOrKwargs>) -> Result<String, Error> {
    let mut writer = Writer::new(&arguments.into_values())?;
    writer.value(value, 0)?;
    Ok(writer.text)
}

struct Writer {
    text: String,
    ensure_ascii: bool,
    sort_keys: bool,
    /// With an indent, each item and member has a line of its own.
    indent: Option<String>,
    comma: String,
    colon: String,
}

impl Writer {
    fn new(arguments: &[Value]) -> Result<Self, Error> {
        let (positional, named): (&[Value], Kwargs) = from_args(arguments)?;
        let mut values = PARAMETERS.map(|_| Value::from(()));
        for (index, name) in PARAMETERS.into_iter().enumerate() {
            if let Some(value) =
                named.get::<Option<Value>>(name)?.or(positional.get(index).cloned())
            {
                values[index] = value;
            }
        }
        named.assert_all_used()?;
        let [ensure_ascii, indent, separators, sort_keys] = values;

        let indent = match (indent.as_str(), indent.as_i64()) {
            _ if indent.is_none() => None,
            (Some(text), _) => Some(text.to_owned()),
            (_, Some(width @ ..=MAX_INDENT)) => Some(" ".repeat(width.max(0) as usize)),
            _ => return Err(raise("the indent of tojson must be a string or a small integer")),
        };
        let mut comma = if indent.is_some() { "," } else { ", " }.to_owned();
        let mut colon = ": ".to_owned();
        if !separators.is_none() {
            if separators.len() != Some(2) {
                return Err(raise("tojson takes two separators"));
            }
            comma = print::to_text(&separators.get_item_by_index(0)?)?;
            colon = print::to_text(&separators.get_item_by_index(1)?)?;
        }
        let ensure_ascii = ensure_ascii.is_true();
        let sort_keys = sort_keys.is_true();
        Ok(Self { text: String::new(), ensure_ascii, sort_keys, indent, comma, colon })
    }

    fn value(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        check_size(&self.text, depth)?;
        match value.kind() {
            ValueKind::String => self.string(value.as_str().unwrap_or_default()),
            ValueKind::Seq | ValueKind::Iterable => self.array(value, depth)?,
            ValueKind::Map => self.object(value, depth)?,
            _ => self.text += &scalar(value)?,
        }
        Ok(())
    }

    fn array(&mut self, array: &Value, depth: usize) -> Result<(), Error> {
        self.text.push('[');
        let mut is_empty = true;
        for item in array.try_iter()? {
            if !is_empty {
                self.text += &self.comma;
            }
            is_empty = false;
            self.new_line(depth + 1)?;
            self.value(&item, depth + 1)?;
        }
        if !is_empty {
            self.new_line(depth)?;
        }
        self.text.push(']');
        Ok(())
    }

    fn object(&mut self, object: &Value, depth: usize) -> Result<(), Error> {
        let mut members = members(object);
        if self.sort_keys {
            members.sort_by(|(first, _), (second, _)| first.cmp(second));
        }
        self.text.push('{');
        for (index, (key, member)) in members.iter().enumerate() {
            if index > 0 {
                self.text += &self.comma;
            }
            self.new_line(depth + 1)?;
            match key.as_str() {
                Some(key) => self.string(key),
                None => self.string(&scalar(key)?),
            }
            self.text += &self.colon;
            self.value(member, depth + 1)?;
        }
        if !members.is_empty() {
            self.new_line(depth)?;
        }
        self.text.push('}');
        Ok(())
    }

    fn new_line(&mut self, depth: usize) -> Result<(), Error> {
        let Some(indent) = &self.indent else { return Ok(()) };
        self.text.push('\n');
        for _ in 0..depth {
            check_size(&self.text, depth)?;
            self.text += indent;
        }
        Ok(())
    }

    fn string(&mut self, string: &str) {
        // Python's short escapes are serde_json's.
        let quoted = Json::from(string).to_string();
        if !self.ensure_ascii {
            self.text += &quoted;
            return;
        }
        for unit in quoted.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ ..=b'~') => self.text.push(byte.into()),
                _ => self.text += &format!("\\u{unit:04x}"),
            }
        }
    }
}

/// The text of null, a boolean or a number.
fn scalar(value: &Value) -> Result<String, Error> {
    match value.kind() {
        ValueKind::None => Ok("null".into()),
        ValueKind::Bool => Ok(value.is_true().to_string()),
        ValueKind::Number => {
            let numeral = print::to_text(value)?;
            Ok(numeral.replace("inf", "Infinity").replace("nan", "NaN"))
        }
        kind => Err(raise(format!("tojson cannot write a value of the type {kind}"))),
    }
}
