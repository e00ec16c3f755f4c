use super::*;
use crate::Format;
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
        for (name, _) in crate::options::OPTIONS {
            let mut options = Options::default();
            let values = ["true", "99999", "compact"];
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
    let text = r#"{"type": "array", "uniqueItems": true}"#;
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
    let request =
        Request { source: &source, options: &options, compiler: &compiler, interrupt: &interrupt };
    let flight = cache.join(&request.key().unwrap(), &interrupt).unwrap();
    interrupt.cancel();
    let error = cache.compile_until(&compiler, &source, &options, &interrupt).unwrap_err();
    assert_eq!(error.code(), "cancelled");
    drop(flight);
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
        // The first is a schema with an unknown keyword, and the second is vLLM's.
        assert!(!is_hit(cache, &schema(r#"{"description": "zip", "regex": "[0-9]{5}"}"#)));
        assert!(!is_hit(cache, &schema(r#"{"regex": "[0-9]{5}"}"#)));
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
