//! Files written by released versions must keep opening, and keep their masks.

use sgc_runtime::{Artifact, ArtifactWriter, Matcher, Token, Vocabulary, include_artifact};

const MASKS: &str = include_str!("../../fixtures/golden/v1-masks.txt");

fn full() -> Artifact {
    Artifact::from_static(include_artifact!("../../fixtures/golden/v1-full.sgc")).unwrap()
}

fn replay(artifact: &Artifact, masks: &str) {
    artifact.verify().unwrap();
    let mut current: Option<Matcher> = None;
    for (number, line) in (1..).zip(masks.lines()) {
        let (first, second) = line.trim().split_once(' ').unwrap();
        if !line.starts_with(' ') {
            let grammar = artifact.grammar(first).unwrap();
            assert_eq!(grammar.min_tokens().to_string(), second);
            assert!(current.replace(grammar.matcher()).is_none_or(|last| last.is_finished()));
            continue;
        }
        let expected: Vec<_> =
            first.split(',').map(|w| u32::from_str_radix(w, 16).unwrap()).collect();
        let (matcher, mut mask) = (current.as_mut().unwrap(), vec![u32::MAX; expected.len()]);
        matcher.fill_bitmask(&mut mask).unwrap();
        assert_eq!(mask, expected, "line {number}");
        matcher.accept_token(second.parse().unwrap()).unwrap();
    }
    assert!(current.unwrap().is_finished());
}

#[test]
fn version_1_full() {
    let artifact = full();
    replay(&artifact, MASKS);
    let info = artifact.info("reasoning").unwrap();
    assert_eq!((&*info.format, &info.source[..16]), ("gbnf", "root ::= <think>"));
    assert!(artifact.grammar("partial-table").unwrap().stats().has_fallback);
}

/// A thin file is used with a vocabulary built by today's code, so this also pins the fingerprint
/// and the common sets.
#[test]
fn version_1_thin() {
    let stored = full().vocabulary().unwrap().clone();
    let tokens = (0..stored.len() as u32).map(|id| match stored.token_bytes(id) {
        Some(bytes) => Token::Text(bytes.into()),
        None => Token::Special(stored.special_name(id).unwrap_or_default().into()),
    });
    let vocabulary = Vocabulary::new(tokens, stored.end_tokens()).unwrap();
    let writes = |vocabulary| ArtifactWriter::new(vocabulary).to_bytes();
    assert!(writes(&vocabulary) == writes(&stored));
    let thin = Artifact::from_static(include_artifact!("../../fixtures/golden/v1-thin.sgc"));
    replay(&thin.unwrap().with_vocabulary(&vocabulary).unwrap(), MASKS);
}

#[cfg(feature = "mmap")]
#[test]
fn version_1_mapped() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/golden/v1-full.sgc");
    // SAFETY: golden files never change.
    replay(&unsafe { Artifact::map(path) }.unwrap(), MASKS);
}

#[test]
fn version_1_collections() {
    let bytes = include_artifact!("../../fixtures/golden/v1-collections.sgc");
    let masks = include_str!("../../fixtures/golden/v1-collections-masks.txt");
    replay(&Artifact::from_static(bytes).unwrap(), masks);
}

#[test]
fn version_1_turns() {
    let artifact =
        Artifact::from_static(include_artifact!("../../fixtures/golden/v1-turns.sgc")).unwrap();
    artifact.verify().unwrap();
    for line in include_str!("../../fixtures/golden/v1-turns.txt").lines() {
        let [name, text, message] = Vec::from_iter(line.split('\t'))[..] else { panic!("{line}") };
        let parsed = artifact.grammar(name).unwrap().parse(&text.replace("\\n", "\n"));
        assert_eq!(parsed.unwrap().to_json(), message);
    }
}
