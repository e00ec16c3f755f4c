//! `sgc init`: writes an `sgc.toml` that lists the sources found in a folder.

mod discover;

use crate::build::manifest;
use crate::error::{Error, Result, Status};
use crate::files;
use crate::output::{Output, count};
use discover::{all_in, discover};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const DEFAULT_TOKENIZER: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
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
        return Err(Error::new("manifest", format!("{} already exists", path.display())));
    }
    let (mut patterns, found) = discover(&Path::new(".").join(&folder));
    if found > 0 {
        out.status("Found", count(found, "source"));
    } else {
        let example = folder.join(EXAMPLE_PATH);
        if !example.exists() {
            files::replace(&example, EXAMPLE.as_bytes())?;
            out.status("Created", example.display());
        }
        patterns.push(all_in("grammars"));
    }

    let quoted = |text: &str| toml::Value::from(text).to_string();
    let sources: String = patterns.iter().map(|glob| format!("    {},\n", quoted(glob))).collect();
    let (mut names, mut tokenizers) = (BTreeSet::new(), String::new());
    for spec in &args.tokenizers {
        let mut name = short_name(spec);
        while !names.insert(name.clone()) {
            name += "-2";
        }
        // A path was given from here, and the manifest's are from its own folder.
        let moved = Path::new(spec).canonicalize().ok().filter(|_| folder != Path::new(""));
        let moved = moved.zip(folder.canonicalize().ok()).map(|(to, from)| relative(&to, &from));
        tokenizers += &format!("{name} = {}\n", quoted(moved.as_deref().unwrap_or(spec)));
    }
    let text = format!(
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
closed-objects = false
"#,
        manifest::DEFAULT_OUT_DIR
    );
    files::replace(&path, text.as_bytes())?;
    out.status("Created", format!("{}; now run `sgc build`", path.display()));
    Ok(Status::Success)
}

/// The `/`-separated way to `to` from the folder `from`.
fn relative(to: &Path, from: &Path) -> String {
    let shared = to.iter().zip(from).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| "..".into());
    up.chain(to.iter().skip(shared).map(|part| part.to_string_lossy()))
        .collect::<Vec<_>>()
        .join("/")
}

/// A bare TOML key from the last telling part of a hub id or a path.
fn short_name(spec: &str) -> String {
    let parts = spec.split('@').next().unwrap_or(spec).rsplit(['/', '\\']);
    let mut parts = parts.filter(|part| !part.starts_with('.') && !part.starts_with("tokenizer."));
    let part = parts.find(|part| !part.is_empty()).unwrap_or("model");
    part.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
