//! What `inspect` prints when no flag asks for more: an artifact's vocabulary, and each grammar's
//! options and sizes.

use crate::error::Result;
use crate::output::{Output, OutputFormat, count, printable, size};
use serde_json::{Map, Value, json};
use sgc_compiler::internal::recorded_options;
use sgc_runtime::{Artifact, Grammar, Info, Vocabulary};

struct GrammarSummary<'a> {
    name: &'a str,
    info: Info,
    /// Absent if the artifact is thin and was given no vocabulary.
    grammar: Option<Grammar>,
}

pub fn print(artifact: &Artifact, names: &[&str], out: &Output) -> Result<()> {
    let mut summaries = Vec::new();
    for &name in names {
        let grammar = match artifact.vocabulary() {
            Some(_) => Some(artifact.grammar(name)?),
            None => None,
        };
        summaries.push(GrammarSummary { name, info: artifact.info(name)?, grammar });
    }
    if out.format == OutputFormat::Json {
        return out.line(artifact_json(artifact, &summaries));
    }
    print_artifact(artifact, out)?;
    for summary in &summaries {
        print_grammar(summary, out)?;
    }
    Ok(())
}

fn artifact_json(artifact: &Artifact, summaries: &[GrammarSummary<'_>]) -> Value {
    let vocabulary = artifact.vocabulary();
    json!({
        "bytes": artifact.size(),
        "thin": artifact.is_thin(),
        "fingerprint": artifact.fingerprint().to_string(),
        "vocabulary_size": vocabulary.map(Vocabulary::len),
        "end_tokens": vocabulary.map(Vocabulary::end_tokens),
        "grammars": summaries.iter().map(grammar_json).collect::<Vec<_>>(),
    })
}

fn grammar_json(GrammarSummary { name, info, grammar }: &GrammarSummary<'_>) -> Value {
    let options = recorded_options(info).map(|(name, value)| (name.clone(), json!(value)));
    let stats = grammar.as_ref().map(Grammar::stats);
    json!({
        "name": name,
        "format": info.format,
        "options": options.collect::<Map<_, _>>(),
        "unenforced": info.unenforced,
        "files": info.files.iter().map(|(path, _)| path).collect::<Vec<_>>(),
        "compiler": info.compiler,
        "states": stats.map(|stats| stats.states),
        "edges": stats.map(|stats| stats.edges),
        "entries": stats.map(|stats| stats.entries),
        "bytes": stats.map(|stats| stats.bytes),
        "fallback": stats.map(|stats| stats.has_fallback),
        "min_tokens": grammar.as_ref().map(Grammar::min_tokens),
    })
}

fn print_artifact(artifact: &Artifact, out: &Output) -> Result<()> {
    let contents = count(artifact.names().len(), "grammar");
    let thin = if artifact.is_thin() { ", thin" } else { "" };
    print_field(out, "artifact", &format!("{contents}, {}{thin}", size(artifact.size())))?;
    print_field(out, "fingerprint", &artifact.fingerprint().to_string())?;
    match artifact.vocabulary() {
        Some(vocabulary) => print_field(out, "vocabulary", &describe(vocabulary)),
        None => print_field(out, "vocabulary", "left out; pass -t for sizes"),
    }
}

fn print_grammar(summary: &GrammarSummary<'_>, out: &Output) -> Result<()> {
    let GrammarSummary { name, info, grammar } = summary;
    out.line(format!("\n{}", printable(name)))?;
    print_field(out, "  format", &format!("{}, compiled by sgc {}", info.format, info.compiler))?;
    let options = recorded_options(info).map(|(name, value)| format!("{name}={value}"));
    print_field(out, "  options", &options.collect::<Vec<_>>().join(" "))?;
    if let Some(grammar) = grammar {
        let stats = grammar.stats();
        let fallback =
            if stats.has_fallback { "yes: some masks are computed while decoding" } else { "none" };
        print_field(out, "  size", &size(stats.bytes))?;
        print_field(
            out,
            "  automaton",
            &format!("{} states, {} edges", stats.states, stats.edges),
        )?;
        print_field(out, "  mask table", &format!("{} entries", stats.entries))?;
        print_field(out, "  fallback", fallback)?;
        print_field(out, "  least budget", &count(grammar.min_tokens(), "token"))?;
    }
    for (path, _) in &info.files {
        print_field(out, "  refers to", path)?;
    }
    for constraint in &info.unenforced {
        print_field(out, "  unenforced", constraint)?;
    }
    Ok(())
}

fn print_field(out: &Output, label: &str, value: &str) -> Result<()> {
    out.line(format!("{label:<15}{}", printable(value)))
}

/// The size of the vocabulary, and its end tokens.
fn describe(vocabulary: &Vocabulary) -> String {
    let mut end_tokens = Vec::new();
    for &token in vocabulary.end_tokens() {
        let shown = match vocabulary.special_name(token) {
            Some(name) => name.into(),
            None => String::from_utf8_lossy(vocabulary.token_bytes(token).unwrap_or_default()),
        };
        end_tokens.push(format!("{shown} ({token})"));
    }
    format!("{}; ends with {}", count(vocabulary.len(), "token"), end_tokens.join(", "))
}
