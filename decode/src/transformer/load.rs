//! Finds a model's files and its device.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, utils};
use serde_json::Value;
use sgc_tokenizer::Repository;

use super::Transformer;
use super::config::Config;
use super::weights::Weights;
use crate::{Error, Result};

/// Opens `cpu`, `cuda`, `cuda:N`, `metal` or `metal:N`. `auto` is the first GPU that this build can
/// open, or else the CPU.
pub fn open_device(name: &str) -> Result<Device> {
    let failed = |problem: String| Error::Device { name: name.to_owned(), problem };
    let (kind, index) = name.split_once(':').unwrap_or((name, "0"));
    let opened = match (kind, index.parse()) {
        ("cpu", Ok(0)) => Ok(Device::Cpu),
        ("auto", Ok(0)) => Ok(Device::new_cuda(0).or(Device::new_metal(0)).unwrap_or(Device::Cpu)),
        ("cuda", Ok(index)) if utils::cuda_is_available() => Device::new_cuda(index),
        ("metal", Ok(index)) if utils::metal_is_available() => Device::new_metal(index),
        ("cuda" | "metal", Ok(_)) => {
            return Err(failed(format!("this program was built without `--features {kind}`")));
        }
        _ => return Err(failed("expected auto, cpu, cuda, cuda:N, metal or metal:N".into())),
    };
    opened.map_err(|error| failed(error.to_string()))
}

impl Transformer {
    /// Loads a GGUF file, a safetensors file that has `config.json` beside it, or a folder or hub
    /// model that holds either.
    ///
    /// Without a `dtype`, safetensors run as BF16 on a GPU, and everything else as F32. Quantized
    /// matrices stay quantized whatever the `dtype`.
    pub fn load(files: &Repository, device: &Device, dtype: Option<DType>) -> Result<Self> {
        load(files, device, dtype).map_err(|error| match error {
            Error::Tensor(problem) => {
                Error::Load { model: files.to_string(), problem: problem.to_string() }
            }
            other => other,
        })
    }
}

fn load(files: &Repository, device: &Device, dtype: Option<DType>) -> Result<Transformer> {
    if let Some(dtype) = dtype.filter(|d| !matches!(d, DType::F32 | DType::F16 | DType::BF16)) {
        return Err(problem(format!("{dtype:?} is not F32, F16 or BF16")));
    }
    let gguf = |path: &Path| {
        let dtype = dtype.unwrap_or(DType::F32);
        let (config, weights) = Weights::from_gguf(path, device, dtype)?;
        Ok(Transformer::new(config, weights, device, dtype)?)
    };
    match files.file() {
        Some(file) if is_gguf(file) => return gguf(file),
        Some(file) if file.extension().is_none_or(|extension| extension != "safetensors") => {
            return Err(problem("it is neither a GGUF nor a safetensors file".into()));
        }
        _ => {}
    }
    // The configuration comes first: an unsupported model is refused before its weights download.
    if let Some(config) = files.get("config.json")? {
        let config = Config::from_json(&read_json(&config)?)?;
        if let Some(shards) = safetensors(files)? {
            let dtype = dtype.unwrap_or(device.bf16_default_to_f32());
            let weights = Weights::from_safetensors(&shards, device, dtype)?;
            return Ok(Transformer::new(config, weights, device, dtype)?);
        }
    }
    let mut names = files.files()?;
    names.retain(|name| name.ends_with(".gguf"));
    match names.as_slice() {
        [] => Err(problem("it has neither config.json with safetensors, nor a GGUF file".into())),
        [name] => gguf(&files.require(name)?),
        _ => Err(problem(format!("it has several GGUF files; name one: {}", names.join(", ")))),
    }
}

fn safetensors(files: &Repository) -> Result<Option<Vec<PathBuf>>> {
    // A named file is the weights, unless it is one shard of several.
    let named = files.file().and_then(|file| file.file_name()?.to_str());
    let whole = named.filter(|name| !name.contains("-of-0"));
    if let Some(file) = files.get(whole.unwrap_or("model.safetensors"))? {
        return Ok(Some(vec![file]));
    }
    let Some(index) = files.get("model.safetensors.index.json")? else { return Ok(None) };
    let index = read_json(&index)?;
    let map = index["weight_map"].as_object().into_iter().flatten();
    let shards: BTreeSet<_> = map.filter_map(|(_, shard)| shard.as_str()).collect();
    Ok(Some(shards.into_iter().map(|shard| files.require(shard)).collect::<Result<_, _>>()?))
}

fn is_gguf(path: &Path) -> bool {
    let mut magic = [0; 4];
    let read =
        std::fs::File::open(path).and_then(|mut f| std::io::Read::read_exact(&mut f, &mut magic));
    read.is_ok() && magic == *b"GGUF"
}

fn read_json(path: &Path) -> Result<Value> {
    let failed = |error: &dyn std::fmt::Display| problem(format!("{}: {error}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| failed(&error))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| failed(&error))
}

fn problem(message: String) -> Error {
    candle_core::Error::Msg(message).into()
}
