//! Jinja as transformers sets it up for chat templates.

use crate::error::raise;
use crate::python::{json, list, markup, methods, print};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, Value};

/// How deep a template's calls and loops may nest. A call of a macro counts as about six.
const RECURSION_LIMIT: usize = 250;

pub(crate) fn environment() -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_recursion_limit(RECURSION_LIMIT);
    environment.set_debug(false);

    environment.set_formatter(print::formatter);
    environment.set_unknown_method_callback(methods::call);
    environment.add_filter("string", print::string);
    environment.add_filter("format", print::format);
    environment.add_filter("tojson", json::tojson);
    environment.add_filter("escape", markup::escape);
    environment.add_filter("e", markup::escape);
    environment.add_function(markup::SUM, markup::sum);
    environment.add_test("iterable", is_iterable);
    environment.add_test("sequence", is_iterable);
    environment.add_function("raise_exception", raise_exception);

    // transformers lacks these, but the templates that were ported to other servers use them.
    environment.add_filter("from_json", json::from_json);
    environment.add_filter("fromjson", json::from_json);
    environment.add_function("namespace", list::namespace);
    Ok(environment)
}

/// In Python `None` is not iterable, and strings and dictionaries are sequences.
fn is_iterable(value: &Value) -> bool {
    use ValueKind::{Iterable, Map, Seq, String, Undefined};
    matches!(value.kind(), Undefined | String | Seq | Map | Iterable)
}

/// The function with which a template refuses a conversation.
fn raise_exception(message: &Value) -> Result<(), Error> {
    Err(raise(print::to_text(message)?))
}
