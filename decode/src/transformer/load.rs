//! Finds a model's files, and loads them.
//!
//! A file that the caller names is used as it is. In a folder or a hub model, safetensors with a
//! `config.json` come first, and otherwise there must be exactly one GGUF file.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device};
use serde_json::Value;
use sgc_tokenizer::Repository;

use super::Transformer;
use super::config::Config;
use super::weights::{Placement, Weights};
use crate::{Error, Result};

impl Transformer {
    /// Loads a GGUF file, a safetensors file that has `config.json` beside it, or a folder or hub
    /// model that holds either.
    ///
    /// Without a `dtype`, safetensors run as BF16 on a GPU, and everything else as F32. Quantized
    /// matrices stay quantized whatever the `dtype`.
    pub fn load(files: &Repository, device: &Device, dtype: Option<DType>) -> Result<Self> {
        load(files, device, dtype, device.is_cpu()).map_err(|error| match error {
            Error::Tensor(problem) => {
                Error::Load { model: files.to_string(), problem: problem.to_string() }
            }
            other => other,
        })
    }
}

pub(super) fn load(
    files: &Repository,
    device: &Device,
    dtype: Option<DType>,
    is_own_code: bool,
) -> Result<Transformer> {
    let placement = |default| Placement {
        device: device.clone(),
        dtype: dtype.unwrap_or(default),
        is_own_code,
    };
    if let Some(dtype) = dtype
        && !matches!(dtype, DType::F32 | DType::F16 | DType::BF16)
    {
        return Err(load_error(format!("{dtype:?} is not F32, F16 or BF16")));
    }
    if let Some(file) = files.file() {
        if is_gguf(file) {
            return load_gguf(file, placement(DType::F32));
        }
        if file.extension().is_none_or(|extension| extension != "safetensors") {
            return Err(load_error("it is neither a GGUF nor a safetensors file"));
        }
    }
    // The configuration is read first, so that no weights are downloaded for an unsupported model.
    if let Some(config_file) = files.get("config.json")? {
        let config = Config::from_json(&read_json(&config_file)?)?;
        if let Some(shards) = find_safetensors(files)? {
            let placement = placement(device.bf16_default_to_f32());
            let weights = Weights::from_safetensors(&shards, &placement)?;
            return Transformer::new(config, weights, placement);
        }
    }
    load_gguf(&find_only_gguf(files)?, placement(DType::F32))
}

fn load_gguf(path: &Path, placement: Placement) -> Result<Transformer> {
    let (config, weights) = Weights::from_gguf(path, &placement)?;
    Transformer::new(config, weights, placement)
}

/// The safetensors files that hold the weights: a single file, or the shards that an index lists.
fn find_safetensors(files: &Repository) -> Result<Option<Vec<PathBuf>>> {
    let named_file = files.file().and_then(|file| file.file_name()?.to_str());
    let single_file = match named_file {
        // A shard has a name such as `model-00001-of-00002.safetensors`.
        Some(name) if !name.contains("-of-0") => name,
        _ => "model.safetensors",
    };
    if let Some(file) = files.get(single_file)? {
        return Ok(Some(vec![file]));
    }

    let Some(index_file) = files.get("model.safetensors.index.json")? else { return Ok(None) };
    let index = read_json(&index_file)?;
    let mut shard_names = BTreeSet::new();
    if let Some(shard_of_tensor) = index["weight_map"].as_object() {
        shard_names.extend(shard_of_tensor.values().filter_map(Value::as_str));
    }
    let mut shards = Vec::new();
    for name in shard_names {
        shards.push(files.require(name)?);
    }
    Ok(Some(shards))
}

fn find_only_gguf(files: &Repository) -> Result<PathBuf> {
    let mut names = files.files()?;
    names.retain(|name| name.ends_with(".gguf"));
    match names.as_slice() {
        [] => Err(load_error("it has neither config.json with safetensors, nor a GGUF file")),
        [name] => Ok(files.require(name)?),
        _ => Err(load_error(format!("it has several GGUF files; name one: {}", names.join(", ")))),
    }
}

fn is_gguf(path: &Path) -> bool {
    let Ok(mut file) = File::open(path) else { return false };
    let mut magic = [0; 4];
    file.read_exact(&mut magic).is_ok() && magic == *b"GGUF"
}

fn read_json(path: &Path) -> Result<Value> {
    let failed = |error: &dyn Display| load_error(format!("{}: {error}", path.display()));
    let text = fs::read_to_string(path).map_err(|error| failed(&error))?;
    let without_byte_order_mark = text.trim_start_matches('\u{feff}');
    serde_json::from_str(without_byte_order_mark).map_err(|error| failed(&error))
}

/// An error in the form that candle gives, which [`Transformer::load`] adds the model's name to.
fn load_error(problem: impl Into<String>) -> Error {
    candle_core::Error::Msg(problem.into()).into()
}
