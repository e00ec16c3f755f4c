//! An artifact is the same whatever was compiled before it, and on any number of threads.

use super::inputs::Size;
use crate::backend::{self, Lexicon, Thresholds};
use crate::base::Allowance;
use crate::base::grammar::GrammarForm;
use crate::frontend::modules::{ModuleCache, Modules};
use crate::frontend::translate;
use crate::{Compiled, Compiler, Format, Interrupt, Limits, Options, Source};
use fastrand::Rng;
use serde_json::{Value, json};
use sgc_runtime::{ArtifactWriter, Grammar, Info, Vocabulary};
use std::num::NonZeroUsize;

fn bytes_of(grammar: &Grammar) -> Vec<u8> {
    let mut writer = ArtifactWriter::new(grammar.vocabulary()).thin(true);
    writer.add(grammar).unwrap();
    writer.to_bytes()
}

fn built(
    grammar: &GrammarForm,
    lexicon: &Lexicon,
    table_steps: u64,
    threads: usize,
) -> Option<Vec<u8>> {
    let (limits, interrupt) = (Limits { table_steps, ..Limits::default() }, Interrupt::default());
    let threads = NonZeroUsize::new(threads);
    let allowance = Allowance { threads, ..Allowance::new(&limits, &interrupt) };
    let info = Info::default();
    let built = backend::compile("g", &info, grammar, lexicon, allowance, Thresholds::SMALL);
    Some(bytes_of(&built.ok()??.0))
}

#[test]
fn random_grammars_give_the_same_bytes_warm_and_on_threads() {
    let mut with_modules = 0;
    for seed in Size::Small.seeds() {
        let table_steps = [20_000, 5_000_000][seed as usize % 2];
        let input = || Size::Small.input(&mut Rng::with_seed(seed), true);
        let (vocabulary, grammar) = input();
        let lexicon = Lexicon::new(&vocabulary);
        let cold = built(&grammar, &lexicon, table_steps, 1);
        assert_eq!(built(&grammar, &lexicon, table_steps, 1), cold, "seed {seed}");
        assert_eq!(built(&input().1, &lexicon, table_steps, 3), cold, "seed {seed}");
        with_modules += u64::from(cold.is_some() && !grammar.imports().is_empty());
    }
    assert!(with_modules > Size::Small.seeds().end / 5, "{with_modules}");
}

pub(super) fn vocabulary() -> Vocabulary {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/tokenizers/byte-level");
    sgc_tokenizer::Tokenizer::from_path(folder).unwrap().vocabulary().clone()
}

fn tool(number: usize) -> Value {
    let kinds = [
        json!({"type": "string", "maxLength": 10 + number}),
        json!({"type": "string", "format": "date"}),
        json!({"type": "array", "items": {"type": "integer"}}),
        json!({"type": "object"}),
        json!({"type": "string", "format": "colour"}),
    ];
    let properties = json!({format!("p{number}"): kinds[number % 5], "note": {"type": "string"}});
    json!({"name": format!("tool_{number}_go"), "parameters": {"type": "object", "properties": properties}})
}

pub(super) fn tools(numbers: impl Iterator<Item = usize>) -> Source {
    let tools: Vec<_> =
        numbers.map(|it| json!({"type": "function", "function": tool(it)})).collect();
    Source::new("tools", Format::JsonSchema, json!({"tools": tools}).to_string())
}

fn outcome(compiled: Compiled) -> (Vec<u8>, Vec<crate::Diagnostic>) {
    (bytes_of(&compiled.grammar), compiled.warnings)
}

#[test]
fn a_list_of_tools_is_the_same_after_other_lists() {
    let vocabulary = vocabulary();
    let warm = Compiler::new(&vocabulary);
    for format in [None, Some("hermes"), Some("qwen3-coder")] {
        let options = Options { tool_format: format.map(Into::into), ..Options::default() };
        warm.compile(&tools((20..60).rev()), &options).unwrap();
        let cold = Compiler::new(&vocabulary).with_threads(NonZeroUsize::MIN);
        let [warm, cold] = [&warm, &cold].map(|it| it.compile(&tools(0..70), &options).unwrap());
        assert!(cold.warnings.iter().any(|warning| warning.code() == "unknown-format"));
        assert!(outcome(warm) == outcome(cold), "{format:?}");
    }
}

#[test]
fn a_changed_list_has_new_modules_only_for_its_new_tools() {
    let (cache, interrupt) = (ModuleCache::default(), Interrupt::default());
    let options = Options { tool_format: Some("hermes".into()), ..Options::default() };
    let imports = |source: &Source| {
        let read = translate::read_to_compile(source, &options, None, &interrupt, Some(&cache));
        read.unwrap().grammar.imports()
    };
    let before = imports(&tools(10..30));
    let after = imports(&tools(11..31));
    assert_eq!(after.iter().filter(|module| !before.contains(module)).count(), 1);
    assert!(Modules { cache: &cache, limits: &options.limits }.find("json-integer").is_some());
}

#[test]
fn a_module_that_cannot_be_used_so_is_done_without() {
    // JSON's numbers count on no digit coming after them.
    let number = json!({"type": "json_schema", "json_schema": {"type": "integer"}});
    let elements = json!([number, {"type": "const_string", "value": "00x"}]);
    let tag =
        json!({"type": "structural_tag", "format": {"type": "sequence", "elements": elements}});
    let source = Source::new("tag", Format::StructuralTag, tag.to_string());
    let texts = ["0", "1", "x", "100", "100x", "10x"];
    let vocabulary =
        Vocabulary::new(texts.map(|it| sgc_runtime::Token::Text(it.into())), &[]).unwrap();
    let compiled = Compiler::new(&vocabulary).compile(&source, &Options::default()).unwrap();
    let mut matcher = compiled.grammar.matcher();
    matcher.accept_token(1).unwrap();
    assert_eq!(super::allowed(&mut matcher, &vocabulary), [0, 1, 3, 4]);
}

#[test]
fn a_tool_that_has_looked_for_a_file_in_vain_is_read_again() {
    let dog = json!({"type": "object", "properties": {"kind": {"type": "string"}}});
    let pet = json!({
        "oneOf": [{"$ref": "#/$defs/dog"}],
        "discriminator": {"propertyName": "kind", "mapping": {"hound": "dog.json"}},
    });
    let parameters = json!({"type": "object", "properties": {"pet": pet}, "$defs": {"dog": dog}});
    let tools = json!([{"type": "function", "function": {"name": "go", "parameters": parameters}}]);
    let alone = Source::new("tools", Format::JsonSchema, tools.to_string());
    let with_file = alone.clone().with_files([("dog.json".to_owned(), dog.to_string())]);
    let options = Options { openapi: true, ..Options::default() };
    let files_of = |compiler: &Compiler| {
        let compiled = compiler.compile(&with_file, &options).unwrap();
        compiled.grammar.info().unwrap().files.len()
    };
    let warm = Compiler::without_tokenizer();
    warm.compile(&alone, &options).unwrap();
    assert_eq!([files_of(&warm), files_of(&Compiler::without_tokenizer())], [1, 1]);
}
