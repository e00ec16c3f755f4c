//! `Bitmask::apply` on one device: first right, then how fast.

use std::time::Instant;

use sgc_decode::Bitmask;
use sgc_decode::candle::{DType, Device, Tensor};

use crate::{Result, median};

/// The width of Llama 3's logits.
const VOCAB: usize = 128_256;
const ROUNDS: usize = 101;

pub fn run(device: &Device) -> Result<()> {
    println!("{device:?}, {VOCAB} logits a row; median microseconds a call\n");
    println!("| dtype | rows | 0.1% allowed | 50% allowed | 99% allowed |\n|---|---|---|---|---|");
    for dtype in [DType::F32, DType::F16, DType::BF16] {
        for (rows, vocab) in [(1, 1), (3, 31), (2, 1001), (70_000, 33)] {
            check(device, dtype, rows, vocab, 0.5)?;
        }
        for rows in [1, 32] {
            print!("| {dtype:?} | {rows} |");
            for share in [0.001, 0.5, 0.99] {
                let (masks, logits) = check(device, dtype, rows, VOCAB, share)?;
                let time = |_| {
                    let start = Instant::now();
                    masks.apply(logits.clone())?;
                    device.synchronize()?;
                    Ok(start.elapsed().as_secs_f64() * 1e6)
                };
                print!(" {:.1} |", median((0..ROUNDS).map(time).collect::<Result<_>>()?));
            }
            println!();
        }
    }
    println!("\nEvery result agreed with a plain loop.");
    Ok(())
}

/// Masks that allow a random `share` of the tokens, and logits on which they gave the right result.
fn check(
    device: &Device,
    dtype: DType,
    rows: usize,
    vocab: usize,
    share: f32,
) -> Result<(Bitmask, Tensor)> {
    let mut rng = fastrand::Rng::with_seed(0);
    // Small whole numbers are exact in every dtype.
    let mut expected: Vec<f32> = (0..(rows + 1) * vocab).map(|_| rng.i8(..).into()).collect();
    let all = Tensor::from_slice(&expected, (rows + 1, vocab), &Device::Cpu)?;
    let all = all.to_dtype(dtype)?.to_device(device)?;
    // The first row is left out, so the logits start at an offset.
    let logits = all.narrow(0, 1, rows)?;
    let mut masks = Bitmask::new(rows, vocab);
    for (index, logit) in expected[vocab..].iter_mut().enumerate() {
        if rng.f32() >= share {
            let token = index % vocab;
            masks.row_mut(index / vocab)[token / 32] &= !(1 << (token % 32));
            *logit = f32::NEG_INFINITY;
        }
    }
    let masked = masks.apply(logits)?;
    let first = all.to_device(&Device::Cpu)?.narrow(0, 0, 1)?;
    let found = Tensor::cat(&[first, masked.to_device(&Device::Cpu)?], 0)?.to_dtype(DType::F32)?;
    if found.flatten_all()?.to_vec1::<f32>()? != expected {
        return Err(format!("wrong result for {rows} rows of {vocab} {dtype:?} logits").into());
    }
    Ok((masks, masked))
}
