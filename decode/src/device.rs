//! Opens the device that a model runs on, and readies it for the first step.

use candle_core::{DType, Device, Tensor, utils};

use crate::sampler::{Draw, draw_on_device};
use crate::{Bitmask, Error, Result};

/// Opens `cpu`, `cuda`, `cuda:N`, `metal` or `metal:N`. `auto` is the first GPU that this build can
/// open, or else the CPU. The device is [prepared](prepare_device).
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
    let device = opened.map_err(|error| failed(error.to_string()))?;
    prepare_device(&device).map_err(|error| failed(error.to_string()))?;
    Ok(device)
}

/// Compiles and loads the kernels that mask and sample on a GPU, so that no step has to.
///
/// [`open_device`] and [`Transformer::load`](crate::Transformer::load) call it. Call it yourself
/// if you use neither. Only the first call for a GPU takes long.
pub fn prepare_device(device: &Device) -> Result<()> {
    if device.is_cpu() {
        return Ok(());
    }
    // A driver may put off loading a kernel until it is launched.
    let masks = Bitmask::new(1, 64);
    for dtype in [DType::F32, DType::F16] {
        let logits = masks.apply(Tensor::zeros(masks.shape(), dtype, device)?)?;
        draw_on_device(&logits, &masks, &[Some(Draw::default())])?;
    }
    Ok(())
}

fn first_gpu() -> candle_core::Result<Device> {
    Device::new_cuda(0).or_else(|_| Device::new_metal(0))
}
