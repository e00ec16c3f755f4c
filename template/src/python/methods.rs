//! The methods of Python's strings, lists and dictionaries. MiniJinja's `pycompat` has most.

use crate::error::raise;
use minijinja::value::{Kwargs, Tuple, ValueKind, from_args};
use minijinja::{Error, ErrorKind, State, Value};
use minijinja_contrib::pycompat::unknown_method_callback as common_method;

pub(crate) fn call(
    state: &mut State,
    value: &Value,
    method: &str,
    arguments: &[Value],
) -> Result<Value, Error> {
    match (value.kind(), method) {
        (ValueKind::String, _) => string_method(state, value, method, arguments),
        (ValueKind::Seq | ValueKind::Iterable, "index") => {
            let (wanted,): (&Value,) = from_args(arguments)?;
            for (index, item) in value.try_iter()?.enumerate() {
                state.consume_fuel(1)?;
                if item == *wanted {
                    return Ok(index.into());
                }
            }
            Err(raise("the item is not in the list"))
        }
        (ValueKind::Seq | ValueKind::Iterable | ValueKind::Map, "copy") => Ok(value.clone()),
        _ => common_method(state, value, method, arguments),
    }
}

fn string_method(
    state: &mut State,
    value: &Value,
    method: &str,
    arguments: &[Value],
) -> Result<Value, Error> {
    let text = value.as_str().ok_or(ErrorKind::UnknownMethod)?;
    match method {
        "removeprefix" => {
            let (prefix,): (&str,) = from_args(arguments)?;
            Ok(text.strip_prefix(prefix).unwrap_or(text).into())
        }
        "removesuffix" => {
            let (suffix,): (&str,) = from_args(arguments)?;
            Ok(text.strip_suffix(suffix).unwrap_or(text).into())
        }
        "partition" | "rpartition" => {
            let (separator,): (&str,) = from_args(arguments)?;
            let (halves, unsplit) = match method {
                "partition" => (text.split_once(separator), [text, "", ""]),
                _ => (text.rsplit_once(separator), ["", "", text]),
            };
            let parts = halves.map_or(unsplit, |(before, after)| [before, separator, after]);
            Ok(Tuple::from(parts.map(Value::from)).into())
        }
        "index" | "rindex" => {
            let search = if method == "index" { "find" } else { "rfind" };
            let position = common_method(state, value, search, arguments)?;
            if position.as_i64() == Some(-1) {
                return Err(raise("the substring is not in the string"));
            }
            Ok(position)
        }
        "split" | "rsplit" => {
            let (separator, limit, named): (Option<&str>, Option<i64>, Kwargs) =
                from_args(arguments)?;
            let separator = separator.or(named.get("sep")?);
            let limit = limit.or(named.get("maxsplit")?).unwrap_or(-1);
            named.assert_all_used()?;
            if let (Some(separator), Ok(limit), "rsplit") =
                (separator, usize::try_from(limit), method)
            {
                let parts: Vec<_> = text.rsplitn(limit.saturating_add(1), separator).collect();
                return Ok(parts.into_iter().rev().collect());
            }
            common_method(state, value, "split", &[separator.into(), limit.into()])
        }
        _ => common_method(state, value, method, arguments),
    }
}
