use super::*;
use crate::Format;
use serde_json::json;
use sgc_runtime::{ArtifactWriter, Token, Vocabulary};
use std::fs;
use std::path::Path;
use std::sync::Barrier;
use std::time::SystemTime;

const PAIR: &str =
    r#"{"properties": {"a": {"type": "null"}, "b": {"enum": [1]}}, "type": "object"}"#;

fn schema(text: &str) -> Source {
    Source::new("test", Format::JsonSchema, text)
}

fn constant(value: usize) -> Source {
    schema(&format!(r#"{{"const": {value}}}"#))
}

fn bytes(compiled: &Compiled) -> Vec<u8> {
    let mut writer = ArtifactWriter::new(compiled.grammar().vocabulary());
    writer.add(compiled.grammar()).unwrap();
    writer.to_bytes()
}

/// Whether the cache answered, after checking that it gave just what a compile gives.
fn is_hit_with(cache: &Cache, compiler: &Compiler, source: &Source, options: &Options) -> bool {
    let before = cache.stats().hits;
    let cached = cache.compile(compiler, source, options).unwrap();
    let fresh = compiler.compile(source, options).unwrap();
    assert!(bytes(&cached) == bytes(&fresh), "{}", source.text());
    assert_eq!(cached.warnings(), fresh.warnings());
    cache.stats().hits > before
}

fn is_hit(cache: &Cache, source: &Source) -> bool {
    is_hit_with(cache, &Compiler::without_tokenizer(), source, &Options::default())
}

fn on_disk(folder: &Path) -> Cache {
    Cache::new().with_memory_limit(0).with_directory(folder)
}

fn in_each_tier(test: impl Fn(&Cache)) {
    test(&Cache::new());
    test(&on_disk(tempfile::tempdir().unwrap().path()));
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|e| e == "sgc-entry")).collect()
}

fn grow_older(folder: &Path, hours: u64) {
    for path in entries(folder) {
        let file = fs::File::options().append(true).open(path).unwrap();
        let time = file.metadata().unwrap().modified().unwrap().min(SystemTime::now());
        file.set_modified(time - Duration::from_hours(hours)).unwrap();
    }
}

#[test]
fn wording_does_not_count_and_meaning_does() {
    let gbnf = |text| Source::new("test", Format::Gbnf, text);
    let reordered =
        r#"{"properties": {"b": {"enum": [1]}, "a": {"type": "null"}}, "type": "object"}"#;
    let cases = [
        (schema(PAIR), false),
        (schema(&PAIR.replace(' ', "\n ")).with_name("other"), true),
        (schema(&PAIR.replace(r#"{"type""#, r#"{"description": "x", "title": "y", "type""#)), true),
        (schema(reordered), false),
        (schema(r#"{"properties": {"title": {"const": {"title": "a"}}}}"#), false),
        (schema(r#"{"properties": {"title": {"const": {"title": "b"}}}}"#), false),
        (schema(r#"{"properties": {}}"#), false),
        (gbnf(r#"root ::= "a b" [x]"#), false),
        (gbnf("# Comment\nroot  ::=  \"a b\"  [x]\n"), true),
        (gbnf(r#"root ::= "a  b" [x]"#), false),
    ];
    in_each_tier(|cache| {
        for (source, expected) in &cases {
            assert_eq!(is_hit(cache, source), *expected, "{}", source.text());
        }
    });
}

#[test]
fn every_option_and_the_vocabulary_count() {
    let compiler = |extra: &str, end| {
        let bytes = (0..=255).map(|byte| Token::Text(vec![byte]));
        let ends = ["<a>", "<b>"].map(|name| Token::Special(name.into()));
        let tokens = bytes.chain(ends).chain([Token::Text(extra.into())]);
        Compiler::new(&Vocabulary::new(tokens, &[end]).unwrap())
    };
    in_each_tier(|cache| {
        for compiler in [compiler("ab", 256), compiler("ab", 257), compiler("cd", 256)] {
            assert!(!is_hit_with(cache, &compiler, &constant(1), &Options::default()));
        }
        for name in crate::base::options::OPTIONS.iter().map(|option| option.name) {
            let mut options = Options::default();
            let values = ["hermes", "true", "99999", "compact", "any", "off"];
            assert!(values.iter().any(|value| options.set(name, value).is_ok()));
            assert!(!is_hit_with(cache, &compiler("ab", 256), &constant(1), &options), "{name}");
        }
    });
}

#[test]
fn referenced_files_count_even_when_they_were_missing() {
    let options = Options { lenient: true, ..Options::default() };
    let files = [
        (Some(r#"{"const": 1}"#), false),
        (Some(r#"{"title": "One", "const": 1}"#), true),
        (Some(r#"{"const": 2}"#), false),
        (None, false),
        (Some(r#"{"const": 3}"#), false),
    ];
    in_each_tier(|cache| {
        for (text, expected) in files {
            let source = schema(r#"{"$ref": "b.json"}"#)
                .with_files(text.map(|t| ("b.json".into(), t.into())));
            let compiler = Compiler::without_tokenizer();
            match compiler.compile(&source, &options) {
                Ok(_) => assert_eq!(is_hit_with(cache, &compiler, &source, &options), expected),
                Err(error) => {
                    assert_eq!(cache.compile(&compiler, &source, &options).unwrap_err(), error)
                }
            }
        }
    });
}

#[test]
fn a_hit_has_its_warnings_in_the_right_places() {
    let text = r#"{"type": "array", "not": {"uniqueItems": true}}"#;
    let (compiler, options) =
        (Compiler::without_tokenizer(), Options { lenient: true, ..Options::default() });
    assert!(compiler.compile(&schema(text), &options).unwrap().warnings()[0].span().is_some());
    in_each_tier(|cache| {
        for (indent, expected) in [("", false), ("", true), ("\n\n  ", true)] {
            let source = schema(&format!("{indent}{text}"));
            assert_eq!(is_hit_with(cache, &compiler, &source, &options), expected);
        }
    });
}

#[test]
fn concurrent_requests_compile_once() {
    let (cache, compiler, barrier) = (Cache::new(), Compiler::without_tokenizer(), Barrier::new(8));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                barrier.wait();
                cache.compile(&compiler, &schema(PAIR), &Options::default()).unwrap();
            });
        }
    });
    assert_eq!((cache.stats().misses, cache.stats().hits), (1, 7));
}

#[test]
fn a_waiting_request_obeys_its_own_interrupt() {
    let (cache, compiler, options) =
        (Cache::new(), Compiler::without_tokenizer(), Options::default());
    let (source, interrupt) = (constant(1), Interrupt::default());
    let request = CompileJob {
        source: &source,
        options: &options,
        compiler: &compiler,
        interrupt: &interrupt,
    };
    let claim = cache.pending.join(&request.key().unwrap(), &interrupt).unwrap();
    interrupt.cancel();
    let error = cache.compile_until(&compiler, &source, &options, &interrupt).unwrap_err();
    assert_eq!(error.code(), "cancelled");
    drop(claim);
    assert!(!is_hit(&cache, &source));
}

#[test]
fn the_least_recently_used_leave_memory_first() {
    let probe = Cache::new();
    is_hit(&probe, &constant(0));
    let limit = probe.stats().memory_bytes * 5 / 2;
    let cache = Cache::new().with_memory_limit(limit);
    let hits = [1, 2, 1, 3, 1, 2].map(|value| is_hit(&cache, &constant(value)));
    assert_eq!(hits, [false, false, true, false, true, false]);
    assert!(cache.stats().memory_bytes <= limit);

    let cache = Cache::new().with_expiry(Duration::ZERO);
    assert!(!is_hit(&cache, &constant(1)) && !is_hit(&cache, &constant(1)));
}

#[test]
fn entries_expire_a_day_after_their_last_use() {
    let folder = tempfile::tempdir().unwrap();
    let cache = on_disk(folder.path());
    for (hours, expected) in [(0, false), (23, true), (23, true), (25, false)] {
        grow_older(folder.path(), hours);
        assert_eq!(is_hit(&cache, &constant(1)), expected);
    }
    grow_older(folder.path(), 25);
    cache.prune().unwrap();
    assert_eq!(entries(folder.path()).len(), 0);
}

#[test]
fn the_folder_stays_within_its_limit_and_other_files_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().join("notes.sgc");
    fs::write(&other, "mine").unwrap();
    is_hit(&on_disk(folder.path()), &constant(0));
    let limit = on_disk(folder.path()).disk_usage().unwrap().bytes * 7 / 2;
    let cache = on_disk(folder.path()).with_disk_limit(limit);
    for value in 1..9 {
        grow_older(folder.path(), 1);
        is_hit(&cache, &constant(value));
        assert!(cache.disk_usage().unwrap().bytes <= limit);
    }
    assert!(is_hit(&cache, &constant(7)) && !is_hit(&cache, &constant(1)));
    drop(cache);

    let cache = on_disk(folder.path());
    assert_eq!(cache.disk_usage().map(|usage| (usage.hits, usage.misses)).unwrap(), (1, 10));
    cache.clear().unwrap();
    assert_eq!(cache.disk_usage().unwrap(), DiskUsage::default());
    assert!(other.exists());
}

#[test]
fn each_cache_that_shares_a_folder_takes_it_over_its_limit_by_a_tenth_at_most() {
    let folder = tempfile::tempdir().unwrap();
    is_hit(&on_disk(folder.path()), &constant(100));
    let limit = on_disk(folder.path()).disk_usage().unwrap().bytes * 30;
    let replicas = [(); 3].map(|()| on_disk(folder.path()).with_disk_limit(limit));
    for (value, replica) in (101..190).zip(replicas.iter().cycle()) {
        is_hit(replica, &constant(value));
        assert!(replica.disk_usage().unwrap().bytes <= limit + 2 * limit / 10);
    }
}

#[test]
fn a_damaged_or_misplaced_entry_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let cache = on_disk(folder.path());
    is_hit(&cache, &constant(2));
    let foreign = fs::read(&entries(folder.path())[0]).unwrap();
    cache.clear().unwrap();
    is_hit(&cache, &constant(1));
    let path = entries(folder.path()).remove(0);
    let good = fs::read(&path).unwrap();
    let damaged = (0..good.len()).step_by(good.len() / 20).flat_map(|at| {
        let mut flipped = good.clone();
        flipped[at] ^= 4;
        [flipped, good[..at].to_vec()]
    });
    for contents in damaged.chain([foreign]) {
        fs::write(&path, contents).unwrap();
        assert!(!is_hit(&cache, &constant(1)));
        assert!(fs::read(&path).unwrap() == good);
    }
}

#[test]
fn an_unwritable_folder_is_one_warning() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (cache, compiler) = (on_disk(&file.path().join("cache")), Compiler::without_tokenizer());
    let codes = [1, 2].map(|value| {
        let compiled = cache.compile(&compiler, &constant(value), &Options::default()).unwrap();
        compiled.warnings().iter().map(Diagnostic::code).collect::<String>()
    });
    assert_eq!(codes, ["cache-unwritable", ""]);
}

#[test]
fn prebuilt_grammars_answer_reworded_requests() {
    let (compiler, options) = (Compiler::without_tokenizer(), Options::default());
    let artifact = Artifact::from_bytes(bytes(&compiler.compile(&schema(PAIR), &options).unwrap()));
    let cache = Cache::new().with_memory_limit(0);
    assert_eq!(cache.preload(&artifact.unwrap()), Ok(1));
    assert!(is_hit(&cache, &schema(&PAIR.replacen('{', r#"{"title": "Pair", "#, 1))));
    assert!(cache.get(&compiler, &constant(1), &options).is_none());
    assert_eq!(cache.stats().misses, 0);
}

#[test]
fn wording_counts_where_it_changes_how_a_source_is_read() {
    let (compiler, options) = (Compiler::without_tokenizer(), Options::default());
    in_each_tier(|cache| {
        // The first is vLLM's, and the second is a schema with an unknown keyword.
        assert!(!is_hit(cache, &schema(r#"{"regex": "[0-9]{5}"}"#)));
        let described = schema(r#"{"description": "zip", "regex": "[0-9]{5}"}"#);
        assert!(cache.compile(&compiler, &described, &options).is_err());
        assert!(!is_hit(cache, &schema(r#"{"structured_outputs": {"regex": "a"}}"#)));
        let titled = schema(r#"{"structured_outputs": {"regex": "a", "title": "A"}}"#);
        assert!(cache.compile(&compiler, &titled, &options).is_err());
        assert!(!is_hit(cache, &schema(r#"[{"name": "f", "description": "old"}]"#)));
        assert!(is_hit(cache, &schema(r#"[{"name": "f", "description": "new"}]"#)));
    });
}

#[test]
fn a_hit_records_the_files_that_its_own_source_reads() {
    let files = ["a.json", "b.json"].map(|path| (path.to_owned(), r#"{"const": 1}"#.to_owned()));
    in_each_tier(|cache| {
        for text in ["const: 1", "$ref: a.json", "$ref: b.json"] {
            assert!(!is_hit(cache, &schema(text).with_files(files.clone())));
        }
    });
}

#[test]
fn every_language_hits_when_reworded_and_moves_its_warnings() {
    let tag = |wording: &str| {
        let schema = format!(r#"{{{wording}"type": "string", "format": "colour"}}"#);
        format!(r#"{{"format": {{"type": "json_schema", "json_schema": {schema}}}}}"#)
    };
    let tools = |prompt: &str| {
        format!(r#"{{"prompt": "{prompt}", "tools": [{{"type": "search"}}, {{"name": "f"}}]}}"#)
    };
    let pattern = |space: &str| format!(r#"{{{space}"structured_outputs": {{"regex": "\t+ "}}}}"#);
    let lark = "start: %json {\"format\": \"colour\"}\nspare: \"b\"";
    let reworded_lark =
        "// A.\nstart : %json {\"title\": \"A\", \"format\": \"colour\"}\nspare:\"b\"";
    let cases: [(Format, &str, &str); 7] = [
        (Format::Gbnf, "root ::= [a]\nspare ::= [b]", "# A.\nroot  ::= ([a])\n\nspare ::= [b]"),
        (Format::Lark, lark, reworded_lark),
        (Format::JsonSchema, r#"{"format": "colour"}"#, "title: A\nformat: colour"),
        (Format::JsonSchema, &tools("Hello"), &tools("Good morning")),
        (Format::JsonSchema, &pattern(""), &pattern("\n  ")),
        (Format::StructuralTag, &tag(""), &tag(r#""description": "A", "#)),
        (Format::Json, "array", "any list"),
    ];
    in_each_tier(|cache| {
        for (format, text, reworded) in cases {
            let source = Source::new("test", format, text);
            let fresh = Compiler::without_tokenizer().compile(&source, &Options::default());
            assert!(fresh.unwrap().warnings()[0].span().is_some(), "{text}");
            assert!(!is_hit(cache, &source), "{text}");
            assert!(is_hit(cache, &Source::new("test", format, reworded)), "{reworded}");
        }
    });
}

#[test]
fn a_warning_inside_a_reworded_string_moves_with_it() {
    let vllm = |key: &str, text: &str| json!({"structured_outputs": {key: text}}).to_string();
    let colour = |title: &str| json!({"title": title, "format": "colour"}).to_string();
    let tag = |title: &str| {
        let format = json!({"type": "json_schema", "json_schema": colour(title)});
        vllm("structural_tag", &json!({"format": format}).to_string())
    };
    let rules = "root ::= \"a\"\nspare ::= [b]";
    let block = "structured_outputs:\n  grammar: |\n    root ::= \"a\"\n    spare ::= [b]\n";
    let wordings = [
        vec![vllm("grammar", rules), vllm("grammar", &format!("# \"é\"\n{rules}")), block.into()],
        vec![
            vllm("json", &colour("A")),
            vllm("json", &colour("\"é\"")).replace('é', "\\u00e9"),
            format!("structured_outputs:\n  json: '{}'", colour("Long")),
        ],
        vec![tag("A"), tag("A \"longer\" one")],
    ];
    in_each_tier(|cache| {
        for (index, text) in wordings.iter().flat_map(|texts| texts.iter().enumerate()) {
            let fresh = Compiler::without_tokenizer().compile(&schema(text), &Options::default());
            assert!(fresh.unwrap().warnings()[0].span().is_some(), "{text}");
            assert_eq!(is_hit(cache, &schema(text)), index > 0, "{text}");
        }
    });
}

#[test]
fn the_order_of_a_tags_fields_does_not_count_and_that_of_its_lists_does() {
    let source = |tag: &serde_json::Value| Source::new("", Format::StructuralTag, tag.to_string());
    let content = json!({"type": "json_schema", "json_schema": {"format": "colour"}});
    let first = json!({"type": "tag", "begin": "<a>", "content": content, "end": "</a>"});
    let second = json!({"type": "grammar", "grammar": "root ::= [a]\nspare ::= [b]"});
    let sequence = |elements| json!({"type": "structural_tag", "format": {"type": "sequence", "elements": elements}});
    let (cache, mut tag) = (Cache::new(), sequence([&first, &second]));
    let unsorted = source(&tag);
    tag.sort_all_objects();
    assert_ne!(unsorted.text(), source(&tag).text());
    assert!(!is_hit(&cache, &unsorted));
    assert!(is_hit(&cache, &source(&tag)));
    assert!(!is_hit(&cache, &source(&sequence([&second, &first]))));
}

#[test]
fn defaults_and_examples_count_only_where_a_reference_may_reach_them() {
    // Each is compiled with two numbers in place of `N`.
    let cases = [
        ("type: integer\ndefault: N", true),
        ("format: colour\nexamples: [{a: N}]", true),
        ("$defs: {a: {default: N, type: boolean}}\n$ref: '#/$defs/a'", true),
        ("structured_outputs: {json: {default: [N], type: array}}", true),
        ("type: structural_tag\nformat: {type: json_schema, json_schema: {default: N}}", true),
        ("properties: {default: {const: N}}", false),
        ("const: {default: N}", false),
        ("$ref: '#/default'\ndefault: {const: N}", false),
        ("$ref: '#/examples/0'\nexamples: [{const: N}]", false),
        ("$ref: '#/$defs/a%2Fdefault'\n$defs: {a: {default: {const: N}}}", false),
        ("$ref: '#/$defs'\n$defs: {properties: {default: {const: N}}}", false),
    ];
    for (text, expected) in cases {
        let cache = Cache::new();
        assert!(!is_hit(&cache, &schema(&text.replace('N', "1"))), "{text}");
        assert_eq!(is_hit(&cache, &schema(&text.replace('N', "200"))), expected, "{text}");
    }
}

#[test]
fn the_order_of_keywords_counts_because_it_can_set_the_order_of_keys() {
    let own = r#""properties": {"a": {"const": 1}}"#;
    let inherited = r#""allOf": [{"properties": {"b": {"const": 2}}}]"#;
    let (cache, compiler) = (Cache::new(), Compiler::without_tokenizer());
    let dumps =
        [format!("{{{own}, {inherited}}}"), format!("{{{inherited}, {own}}}")].map(|text| {
            assert!(!is_hit(&cache, &schema(&text)));
            compiler.dump(&schema(&text), &Options::default()).unwrap()
        });
    assert_ne!(dumps[0], dumps[1]);
}

#[test]
fn a_warning_in_a_reworded_file_moves_with_it() {
    let files =
        [(r#"{"format": "colour"}"#, false), (r#"{"title": "A", "format": "colour"}"#, true)];
    in_each_tier(|cache| {
        for (text, expected) in files {
            let source = schema(r#"{"$ref": "b.json"}"#);
            let source = source.with_files([("b.json".into(), text.into())]);
            assert_eq!(is_hit(cache, &source), expected);
        }
    });
}

#[test]
fn a_warning_whose_new_place_is_not_certain_is_a_miss() {
    let cache = Cache::new();
    assert!(!is_hit(&cache, &schema(r#"{"structured_outputs": {"regex": "a "}}"#)));
    assert!(!is_hit(&cache, &schema(r#"{"structured_outputs": {"regex": "\u0061 "}}"#)));
}

#[test]
fn each_part_of_a_request_counts() {
    let cache = Cache::new();
    for text in [
        r#"{"tools": [{"name": "f"}, {"name": "g"}]}"#,
        r#"{"tools": [{"name": "f"}, {"name": "g"}], "tool_choice": {"name": "g"}}"#,
        r#"{"tools": [{"name": "f"}, {"name": "g", "parameters": {}}]}"#,
        r#"{"tools": [{"name": "f"}, {"name": "g"}, {"type": "search"}]}"#,
        r#"{"tools": [{"name": "f"}, {"type": "search"}, {"name": "g"}]}"#,
        r#"{"tools": [{"name": "f"}, {"name": "g"}], "format": {"type": "json_object"}}"#,
        r#"{"structured_outputs": {"json": {"type": "array"}}}"#,
        r#"{"structured_outputs": {"json": {"type": "array"}, "disable_any_whitespace": true}}"#,
        r#"{"structured_outputs": {"json": "{\"type\": \"null\"}"}}"#,
        r#"{"structured_outputs": {"choice": ["a", "b"]}}"#,
        r#"{"structured_outputs": {"choice": ["ab"]}}"#,
        r#"{"structured_outputs": {"grammar": "root ::= [a]"}}"#,
        r#"{"structured_outputs": {"grammar": "root ::= [b]"}}"#,
        r#"{"type": "structural_tag", "format": {"type": "const_string", "value": "a"}}"#,
        r#"{"type": "structural_tag", "format": {"type": "const_string", "value": "b"}}"#,
    ] {
        assert!(!is_hit(&cache, &schema(text)), "{text}");
    }
}

#[test]
fn a_compiler_with_no_tokenizer_has_entries_of_its_own() {
    let (cache, plain) = (Cache::new(), Compiler::without_tokenizer());
    let source = Source::new("test", Format::Gbnf, "root ::= <think>");
    assert!(cache.compile(&plain, &source, &Options::default()).is_ok());
    let error = cache.compile(&Compiler::new(plain.vocabulary()), &source, &Options::default());
    assert_eq!(error.unwrap_err().code(), "unknown-token");
}
