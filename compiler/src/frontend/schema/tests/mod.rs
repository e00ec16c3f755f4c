//! Tests of the front end, through the whole compiler and against the jsonschema crate.

mod comparisons;
mod conditions;
mod distinct;
mod extremes;
mod faults;
mod key_order;
mod keywords;
mod random;

use crate::{Compiled, Compiler, Diagnostic, Format, KeyOrder, Options, Source};
use sgc_runtime::Grammar;
use std::sync::LazyLock;

fn source(schema: &str) -> Source {
    Source::new("test", Format::JsonSchema, schema)
}

fn compile_source(source: &Source, options: &Options) -> Result<Compiled, Diagnostic> {
    static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::without_tokenizer);
    COMPILER.compile(source, options)
}

fn compile(schema: &str) -> Result<Compiled, Diagnostic> {
    compile_source(&source(schema), &Options::default())
}

fn accepts(grammar: &Grammar, text: &str) -> bool {
    let mut matcher = grammar.matcher();
    matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.is_accepting()
}

/// Checks texts that are separated by ` ; `.
#[track_caller]
fn check_source(source: &Source, options: &Options, accept: &str, reject: &str) {
    let schema = source.text();
    let compiled = compile_source(source, options).unwrap_or_else(|e| panic!("{schema}: {e}"));
    for (texts, expected) in [(accept, true), (reject, false)] {
        for text in texts.split(" ; ").filter(|text| !text.is_empty()) {
            assert_eq!(accepts(compiled.grammar(), text), expected, "{text} under {schema}");
        }
    }
}

#[track_caller]
fn check(schema: &str, accept: &str, reject: &str) {
    check_source(&source(schema), &Options::default(), accept, reject);
}

fn with_order(key_order: KeyOrder) -> Options {
    Options { key_order: Some(key_order), ..Options::default() }
}

#[track_caller]
fn check_in_any_order(schema: &str, accept: &str, reject: &str) {
    check_source(&source(schema), &with_order(KeyOrder::Any), accept, reject);
}

#[track_caller]
fn check_in_both_orders(schema: &str, accept: &str, reject: &str) {
    check(schema, accept, reject);
    check_in_any_order(schema, accept, reject);
}

/// `count` items with commas between them.
fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(",")
}
