//! `sgc init`: writes an `sgc.toml` that lists the sources found in a folder.

mod discover;
mod names;

use crate::build::manifest;
use crate::error::{Code, Error, Result, Status};
use crate::files;
use crate::output::{Output, count};
use discover::{Discovered, discover, glob_of_sources_in};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A model that is small, and that anyone can download.
const DEFAULT_TOKENIZER: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
/// Where a project with no sources gets [`EXAMPLE`] as its first.
const EXAMPLE_PATH: &str = "grammars/review.schema.json";
const EXAMPLE: &str = r#"{
  "description": "What a customer thinks of a product.",
  "type": "object",
  "properties": {
    "sentiment": { "enum": ["positive", "negative"] },
    "summary": { "type": "string", "maxLength": 200 }
  },
  "required": ["sentiment", "summary"],
  "additionalProperties": false
}
"#;

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder [default: this one]
    folder: Option<PathBuf>,
    /// A Hugging Face id (with optional @revision), a folder or a file; repeat it for several
    #[arg(short, long = "tokenizer", value_name = "TOKENIZER", default_value = DEFAULT_TOKENIZER)]
    tokenizers: Vec<String>,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let folder = args.folder.unwrap_or_default();
    let path = folder.join(manifest::FILE);
    if path.exists() {
        return Err(Error::new(Code::Manifest, format!("{} already exists", path.display())));
    }
    let Discovered { mut patterns, sources } = discover(&Path::new(".").join(&folder));
    if !sources.is_empty() {
        out.status("Found", count(sources.len(), "source"));
    } else {
        let example = folder.join(EXAMPLE_PATH);
        if !example.exists() {
            files::replace(&example, EXAMPLE.as_bytes())?;
            out.status("Created", example.display());
        }
        patterns.push(glob_of_sources_in("grammars"));
    }
    let mut text = manifest_text(&patterns, &args.tokenizers, &folder);
    for (source, name) in names::renamed(&sources) {
        text += "\n# Another source has the same name.\n[[overrides]]\n";
        text += &format!("sources = [{}]\nname = {}\n", quoted(&source.pattern), quoted(&name));
    }
    files::replace(&path, text.as_bytes())?;
    out.status("Created", format!("{}; now run `sgc build`", path.display()));
    Ok(Status::Success)
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn manifest_text(patterns: &[String], ids_or_paths: &[String], folder: &Path) -> String {
    let mut sources = String::new();
    for pattern in patterns {
        sources += &format!("    {},\n", quoted(pattern));
    }
    let mut names = BTreeSet::new();
    let mut tokenizers = String::new();
    for id_or_path in ids_or_paths {
        let mut name = short_name(id_or_path);
        while !names.insert(name.clone()) {
            name += "-2";
        }
        tokenizers += &format!("{name} = {}\n", quoted(&seen_from(folder, id_or_path)));
    }
    format!(
        r#"version = 1

# Schemas and grammars, as globs. Each grammar is named after its file.
sources = [
{sources}]

# Commit the snapshots and sgc.lock. The artifacts need not be committed.
snapshot-dir = "snapshots"
out-dir = "{}"

# One artifact, NAME.sgc, for each: a Hugging Face id (with optional @revision), a folder or a file.
[tokenizers]
{tokenizers}
[options]
whitespace = "flexible"  # or "compact", "spaced", "any"
closed-objects = true    # no key that a schema does not declare
openapi = true           # enforce `discriminator`, and formats such as int32
"#,
        manifest::DEFAULT_OUT_DIR
    )
}

/// A path on the command line starts from the current folder, and one in a manifest from `folder`.
/// A hub id stays as it is.
fn seen_from(folder: &Path, id_or_path: &str) -> String {
    if folder != Path::new("")
        && let Ok(to) = Path::new(id_or_path).canonicalize()
        && let Ok(from) = folder.canonicalize()
    {
        return relative(&to, &from);
    }
    id_or_path.into()
}

/// The `/`-separated way to `to` from the folder `from`.
fn relative(to: &Path, from: &Path) -> String {
    let shared_parts = to.iter().zip(from).take_while(|(a, b)| a == b).count();
    let mut parts = vec!["..".into(); from.iter().count() - shared_parts];
    parts.extend(to.iter().skip(shared_parts).map(|part| part.to_string_lossy()));
    parts.join("/")
}

/// A bare TOML key for a tokenizer: the last part of its hub id or path that can tell it apart.
fn short_name(id_or_path: &str) -> String {
    let without_revision = id_or_path.split('@').next().unwrap_or(id_or_path);
    let is_distinctive =
        |part: &&str| !part.is_empty() && !part.starts_with('.') && !part.starts_with("tokenizer.");
    let part = without_revision.rsplit(['/', '\\']).find(is_distinctive).unwrap_or("model");
    part.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
