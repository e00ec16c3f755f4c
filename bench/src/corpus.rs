//! Reads the public test data.

use crate::json;
use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

/// Where the data lies.
#[derive(clap::Args, Clone)]
pub struct Data {
    /// The folder that holds maskbench/, json-schema-test-suite/ and the reported cases
    #[arg(long = "data", default_value = "../shared/data")]
    pub folder: PathBuf,
}

/// A part of MaskBench.
#[derive(clap::Args, Clone)]
pub struct Selection {
    #[command(flatten)]
    pub data: Data,
    /// Stop after this many schemas; the file is shuffled, so any prefix is a fair sample
    #[arg(short = 'n', long)]
    pub limit: Option<usize>,
    /// Leave out this many schemas first
    #[arg(long, default_value_t = 0)]
    pub skip: usize,
    /// Only the schemas whose id contains one of these
    #[arg(long)]
    pub id: Vec<String>,
}

/// A text, and whether its source allows it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Instance {
    pub valid: bool,
    pub text: String,
}

/// A MaskBench schema.
#[derive(Deserialize)]
pub struct Schema {
    pub id: String,
    #[serde(skip)]
    pub text: String,
    #[serde(rename = "tests")]
    pub instances: Vec<Instance>,
}

impl Selection {
    /// The selected schemas, with or without those that have no instances.
    pub fn schemas(&self, need_instances: bool) -> Result<Vec<Schema>> {
        let path = self.data.folder.join("maskbench/maskbench.jsonl.gz");
        let file = File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
        let mut schemas = Vec::new();
        let mut skip = self.skip;
        for line in BufReader::new(GzDecoder::new(file)).lines() {
            if Some(schemas.len()) == self.limit {
                break;
            }
            let line = line?;
            let mut schema: Schema = serde_json::from_str(&line)?;
            let wanted = self.id.is_empty() || self.id.iter().any(|id| schema.id.contains(id));
            if !wanted || need_instances && schema.instances.is_empty() {
                continue;
            }
            if skip > 0 {
                skip -= 1;
                continue;
            }
            schema.text = json::get(&line, "schema").context("a line has no schema")?.to_owned();
            schemas.push(schema);
        }
        Ok(schemas)
    }
}

/// The text of a file.
pub fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
