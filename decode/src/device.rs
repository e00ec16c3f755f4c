//! Opens the device that a model runs on, by name.

use candle_core::{Device, utils};

use crate::{Error, Result};

/// Opens `cpu`, `cuda`, `cuda:N`, `metal` or `metal:N`. `auto` is the first GPU that this build can
/// open, or else the CPU.
pub fn open_device(name: &str) -> Result<Device> {
    let failed = |problem: String| Error::Device { name: name.to_owned(), problem };
    let (kind, index) = name.split_once(':').unwrap_or((name, "0"));
    let opened = match (kind, index.parse()) {
        ("cpu", Ok(0)) => Ok(Device::Cpu),
        ("auto", Ok(0)) => Ok(first_gpu().unwrap_or(Device::Cpu)),
        ("cuda", Ok(index)) if utils::cuda_is_available() => Device::new_cuda(index),
        ("metal", Ok(index)) if utils::metal_is_available() => Device::new_metal(index),
        ("cuda" | "metal", Ok(_)) => {
            return Err(failed(format!("this program was built without `--features {kind}`")));
        }
        _ => return Err(failed("expected auto, cpu, cuda, cuda:N, metal or metal:N".into())),
    };
    opened.map_err(|error| failed(error.to_string()))
}

fn first_gpu() -> candle_core::Result<Device> {
    Device::new_cuda(0).or_else(|_| Device::new_metal(0))
}
