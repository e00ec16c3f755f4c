//! The repository's `grammars/` folder, with the examples of each grammar.
//!
//! The examples of `grammars/NAME.gbnf` are the lists `accept` and `reject` in
//! `grammars/examples/NAME.json`.

use crate::frontend::source::Source;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

const GRAMMAR_EXTENSIONS: [&str; 4] = ["json", "gbnf", "ebnf", "lark"];

/// One ready-made grammar.
pub struct Entry {
    /// Named after its file.
    pub source: Source,
    /// Texts that it must accept.
    pub accept: Vec<String>,
    /// Texts that it must refuse.
    pub reject: Vec<String>,
}

/// Every grammar, in order of name. One with no examples is an error.
pub fn entries() -> Result<Vec<Entry>, Box<dyn Error>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../grammars");
    grammar_paths(&folder)?.iter().map(|path| read_entry(&folder, path)).collect()
}

fn grammar_paths(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        let extension = path.extension().unwrap_or_default();
        if GRAMMAR_EXTENSIONS.iter().any(|&known| extension == known) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

fn read_entry(folder: &Path, path: &Path) -> Result<Entry, Box<dyn Error>> {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = file_name.split('.').next().unwrap_or_default();
    let examples = fs::read(folder.join(format!("examples/{name}.json")))
        .map_err(|error| format!("the examples of {file_name}: {error}"))?;
    let mut examples: serde_json::Value = serde_json::from_slice(&examples)?;
    Ok(Entry {
        source: Source::from_bytes(&file_name, &fs::read(path)?, None)?,
        accept: serde_json::from_value(examples["accept"].take())?,
        reject: serde_json::from_value(examples["reject"].take())?,
    })
}

#[cfg(test)]
mod tests {
    use crate::reference::Reference;
    use crate::{Compiler, Options};
    use sgc_runtime::{Token, Vocabulary};
    use std::collections::BTreeSet;

    #[test]
    fn every_grammar_judges_its_examples_and_has_the_naive_masks() {
        let options = Options { deny_fallback: true, ..Options::default() };
        for super::Entry { source, accept, reject } in super::entries().unwrap() {
            let texts = || accept.iter().chain(&reject);
            // Every byte, and each run of three that the examples are cut into.
            let runs = texts().flat_map(|text| text.as_bytes().chunks(3)).map(<[u8]>::to_vec);
            let pieces: BTreeSet<_> = runs.chain((0..=255).map(|byte| vec![byte])).collect();
            let pieces = Vec::from_iter(pieces);
            let tokens =
                pieces.iter().cloned().map(Token::Text).chain([Token::Special("<end>".into())]);
            let vocabulary = Vocabulary::new(tokens, &[pieces.len() as u32]).unwrap();

            let compiled = Compiler::new(&vocabulary).compile(&source, &options).unwrap();
            assert_eq!(compiled.warnings(), [], "{}", source.name());
            let mut reference = Reference::new(&source, &options, Some(&vocabulary)).unwrap();
            for text in texts() {
                let mut matcher = compiled.grammar().matcher();
                let accepted =
                    matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.is_accepting();
                assert_eq!(accepted, accept.contains(text), "{}: {text}", source.name());
                let id = |run: &[u8]| pieces.partition_point(|piece| &piece[..] < run) as u32;
                let tokens: Vec<_> = text.as_bytes().chunks(3).map(id).collect();
                let compared = reference.compare_masks(compiled.grammar(), &tokens);
                assert_eq!(compared.err(), None, "{}: {text}", source.name());
            }
        }
    }
}
