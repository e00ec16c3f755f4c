use crate::{END, allowed, compile, token, vocabulary};
use sgc_compiler::{Compiler, Format, KeyOrder, Options, Source};
use sgc_runtime::internal::{Listing, recompute_checksums};
use sgc_runtime::{Artifact, ArtifactWriter, Error, Token, Vocabulary};
use std::ops::Range;

const LIST: &str = r#"root ::= "(" (item ("," item){0,40})? ")"
item ::= "\"" [^"]{1,50} "\"" | root | <[300]>"#;
const HEADER: usize = 32;
const DIRECTORY_ENTRY: usize = 40;

fn writer(thin: bool) -> ArtifactWriter {
    let mut writer = ArtifactWriter::new(&vocabulary()).thin(thin);
    writer.add(&compile("list", LIST)).unwrap();
    writer.add(&compile("answer", r#"root ::= "yes" | "no""#)).unwrap();
    writer
}

/// A file whose grammar has a collection with a diagram, one without, and distinct members.
fn with_collections() -> Vec<u8> {
    let schema = r#"{"type": "object", "dependentRequired": {"a": ["b"]}, "maxProperties": 3,
        "additionalProperties": {"type": "array", "items": {"enum": [1, 2]}, "uniqueItems": true}}"#;
    let mut options = Options::default();
    options.key_order = Some(KeyOrder::Any);
    let source = Source::new("sets", Format::JsonSchema, schema);
    let compiled = Compiler::new(&vocabulary()).compile(&source, &options).unwrap();
    let mut writer = ArtifactWriter::new(&vocabulary());
    writer.add(compiled.grammar()).unwrap();
    writer.to_bytes()
}

/// Opens every grammar, as a user would.
fn open(bytes: &[u8]) -> Result<Vec<sgc_runtime::Grammar>, Error> {
    let artifact = Artifact::from_bytes(bytes)?;
    artifact.names().map(|name| artifact.grammar(name)).collect()
}

/// The offset of the first directory entry with this tag.
fn entry(bytes: &[u8], tag: &[u8]) -> usize {
    (HEADER..).step_by(DIRECTORY_ENTRY).find(|at| &bytes[at + 4..at + 8] == tag).unwrap()
}

/// Where the first section with this tag lies.
fn section(bytes: &[u8], tag: &[u8]) -> Range<usize> {
    let field = |offset: usize| {
        let at = entry(bytes, tag) + offset;
        u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize
    };
    field(16)..field(16) + field(24)
}

#[test]
fn compiling_twice_gives_the_same_bytes() {
    let mut reversed = ArtifactWriter::new(&vocabulary());
    open(&writer(false).to_bytes()).unwrap().iter().rev().for_each(|g| reversed.add(g).unwrap());
    assert!(writer(false).to_bytes() == reversed.to_bytes());
}

#[test]
fn grammars_are_found_by_name() {
    let artifact = Artifact::from_bytes(writer(false).to_bytes()).unwrap();
    assert!(artifact.names().eq(["answer", "list"]));
    assert_eq!(artifact.grammar("list").unwrap().info().unwrap().source, LIST);
    let error = artifact.grammar("lists").unwrap_err().to_string();
    assert_eq!(error, "the artifact has no grammar named `lists`; it has answer, list");
    let twice = writer(false).add(&compile("list", "root ::= [a]"));
    assert!(matches!(twice, Err(Error::DuplicateGrammar { .. })));
}

#[test]
fn a_thin_artifact_needs_its_own_vocabulary() {
    let thin = Artifact::from_bytes(writer(true).to_bytes()).unwrap();
    assert!(thin.is_thin() && thin.verify().is_ok());
    assert!(matches!(thin.grammar("answer"), Err(Error::MissingVocabulary { .. })));
    let known = vocabulary();
    let tokens = || {
        (0..known.len() as u32).map(|id| match known.token_bytes(id) {
            Some(bytes) => Token::Text(bytes.into()),
            None => Token::Special(known.special_name(id).unwrap().into()),
        })
    };
    let swapped =
        tokens().map(|t| if t == Token::Text("no".into()) { Token::Text("on".into()) } else { t });
    let error =
        thin.clone().with_vocabulary(&Vocabulary::new(swapped, &[END]).unwrap()).unwrap_err();
    assert!(error.to_string().starts_with("wrong tokenizer"), "{error}");

    let padded = tokens().chain(vec![Token::Special(String::new()); 70]);
    let artifact = thin.with_vocabulary(&Vocabulary::new(padded, &[END]).unwrap()).unwrap();
    let mut matcher = artifact.grammar("answer").unwrap().matcher();
    assert_eq!(allowed(&mut matcher), ["n", "y", "yes", "no"].map(token));
}

#[test]
fn every_cut_and_every_flipped_byte_is_an_error() {
    let mut bytes = writer(false).to_bytes();
    for at in 0..bytes.len() {
        assert!(matches!(open(&bytes[..at]), Err(Error::Truncated { .. })), "cut at {at}");
        bytes[at] ^= 1 << (at % 8);
        let error = open(&bytes).unwrap_err();
        assert!(matches!(error, Error::Damaged { .. } | Error::NotAnArtifact), "{at}: {error}");
        bytes[at] ^= 1 << (at % 8);
    }
    *bytes.last_mut().unwrap() ^= 1;
    let artifact = Artifact::from_bytes(bytes).unwrap();
    assert!(artifact.grammar("answer").is_ok());
    let expected = "the artifact is damaged: the source record of `list` fails its checksum";
    assert_eq!(artifact.verify().unwrap_err().to_string(), expected);
}

#[test]
fn nonsense_behind_good_checksums_never_panics() {
    let original = writer(false).to_bytes();
    assert!(drive_with_nonsense(&original, 8..original.len(), 8) > 0.1);
}

#[test]
fn nonsense_in_collections_never_panics() {
    let original = with_collections();
    for tag in [b"COLL", b"AUTO", b"MASK", b"SORT"] {
        let refused = drive_with_nonsense(&original, section(&original, tag), 24);
        // Any id may stand in `SORT`, so the loader has nothing to refuse there.
        assert!(refused > 0.0 || tag == b"SORT");
    }
}

/// Overwrites a few words within `damaged`, and takes up to `steps` tokens if the file still opens.
/// Gives the share of the files that did not.
fn drive_with_nonsense(original: &[u8], damaged: Range<usize>, steps: usize) -> f64 {
    let rng = &mut fastrand::Rng::with_seed(7);
    let (mut refused, mut driven) = (0, 0);
    let rounds = 40_000 / steps;
    for _ in 0..rounds {
        let mut bytes = original.to_vec();
        for _ in 0..rng.usize(1..4) {
            let value =
                rng.choice([0, 1, 2, 5, 300, 1 << 29, 1 << 31, u32::MAX - 1, u32::MAX]).unwrap();
            let at = rng.usize(damaged.start / 4..damaged.end / 4) * 4;
            bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
        }
        recompute_checksums(&mut bytes);
        let Ok(grammars) = open(&bytes) else {
            refused += 1;
            continue;
        };
        for grammar in grammars {
            assert_eq!(Listing::of_grammar(&grammar).pieces().count(), 1 + grammar.stats().states);
            let mut matcher = grammar.matcher();
            let _ = (grammar.info(), matcher.set_token_budget(rng.bool().then_some(9)));
            for _ in 0..steps {
                let Some(token) = rng.choice(allowed(&mut matcher)) else { break };
                driven += usize::from(matcher.accept_token(token).is_ok());
                matcher.next_bytes();
            }
        }
    }
    assert!(driven > rounds, "{driven} driven");
    f64::from(refused) / rounds as f64
}

#[test]
fn verifying_notices_other_tokens_under_the_same_fingerprint() {
    let mut bytes = writer(false).to_bytes();
    let at = bytes.windows(5).position(|window| window == b"yesno").unwrap();
    bytes[at] = b'Y';
    recompute_checksums(&mut bytes);
    let error = Artifact::from_bytes(bytes).unwrap().verify().unwrap_err().to_string();
    assert!(error.ends_with("the vocabulary does not match its fingerprint"), "{error}");
}

#[test]
fn later_optional_sections_are_skipped_and_required_ones_refused() {
    let original = writer(false).to_bytes();
    let with_version_2 = |tag| {
        let mut bytes = original.clone();
        bytes[entry(&original, tag) + 8] = 2;
        recompute_checksums(&mut bytes);
        open(&bytes)
    };
    let expected = allowed(&mut open(&original).unwrap()[0].matcher());
    for (tag, has_fallback) in [(b"MASK", true), (b"SETS", false), (b"INFO", false)] {
        let grammar = &with_version_2(tag).unwrap()[0];
        assert_eq!(allowed(&mut grammar.matcher()), expected);
        assert_eq!(grammar.stats().has_fallback, has_fallback);
    }
    assert!(matches!(with_version_2(b"AUTO"), Err(Error::TooNew { .. })));
    let mut bytes = original.clone();
    bytes[8] = 2;
    recompute_checksums(&mut bytes);
    assert!(open(&bytes).unwrap_err().to_string().contains("format version 2"));
}

#[test]
fn a_reader_that_does_not_know_collections_refuses_them() {
    let mut bytes = with_collections();
    let at = entry(&bytes, b"COLL");
    bytes[at + 4..at + 8].copy_from_slice(b"COLM");
    recompute_checksums(&mut bytes);
    assert!(matches!(open(&bytes), Err(Error::TooNew { .. })));
}

#[test]
fn a_file_with_no_collection_has_no_section_for_them() {
    let bytes = writer(false).to_bytes();
    assert!(!bytes.windows(4).any(|tag| tag == b"COLL" || tag == b"SORT"));
}

#[test]
fn unaligned_and_overwritten_files_still_work() {
    let bytes = writer(false).to_bytes();
    let unaligned = &[&[0], &bytes[..]].concat().leak()[1..];
    Artifact::from_static(unaligned).unwrap().verify().unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.sgc");
    writer(false).save(&path).unwrap();
    let artifact = Artifact::open(&path).unwrap();
    std::fs::write(&path, "gone").unwrap();
    artifact.verify().unwrap();
    assert!(matches!(Artifact::open(&path), Err(Error::NotAnArtifact)));
    let mut large = writer(false);
    large.add(&compile("large", &format!("{LIST}\n# {}", "x".repeat(1 << 20)))).unwrap();
    large.save(&path).unwrap();
    let artifact = Artifact::open(&path).unwrap();
    std::fs::write(&path, "gone").unwrap();
    assert!(artifact.verify().is_ok() && artifact.size() > 1 << 20);
    assert!(writer(false).save(folder.path().join("no/such.sgc")).is_err());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
