use candle_core::{DType, Device, Tensor};
use half::f16;
use pulp::Arch;

use super::kernel::{Processor, Tiles};
use super::math::exp;
use super::matrix::floats_of;
use super::panels::Panels;

/// Every set of vector instructions that this machine can run.
fn processors() -> Vec<Processor> {
    let mut all = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    all.extend(pulp::x86::V3::try_new().map(Arch::V3));
    all.into_iter().map(Processor::new).collect()
}

fn product(processor: Processor, matrix: &Tensor, rows: &[f32]) -> Vec<f32> {
    let tiles = Tiles::new(processor, rows, matrix.dims()[1]);
    Panels::new(processor, matrix).unwrap().apply(&tiles, &|_, _| true)
}

#[test]
fn products_agree_with_a_plain_loop_and_do_not_depend_on_the_other_rows() {
    let mut rng = fastrand::Rng::with_seed(1);
    for processor in processors() {
        for dtype in [DType::F32, DType::F16, DType::BF16] {
            for row_count in (1..=13).chain([25, 40]) {
                let (outputs, inputs) = (rng.usize(1..100), rng.usize(1..70));
                let mut random = |count| (0..count).map(|_| rng.f32() - 0.5).collect::<Vec<_>>();
                let matrix =
                    Tensor::from_vec(random(outputs * inputs), (outputs, inputs), &Device::Cpu);
                let matrix = matrix.unwrap().to_dtype(dtype).unwrap();
                let (weights, rows) = (floats_of(&matrix).unwrap(), random(row_count * inputs));

                let found = product(processor, &matrix, &rows);
                assert_eq!(found.len(), row_count * outputs);
                for (row, found) in rows.chunks(inputs).zip(found.chunks(outputs)) {
                    assert_eq!(found, product(processor, &matrix, row));
                    for (weights, found) in weights.chunks(inputs).zip(found) {
                        let expected: f32 = weights.iter().zip(row).map(|(a, b)| a * b).sum();
                        assert!((found - expected).abs() < 1e-5, "{found} is not {expected}");
                    }
                }
                let panels = Panels::new(processor, &matrix).unwrap();
                assert!((0..outputs).flat_map(|output| panels.row(output)).eq(weights));
            }
        }
    }
}

#[test]
fn every_f16_weight_is_read_exactly() {
    let all: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).collect();
    let finite = all.iter().copied().filter(|weight| weight.is_finite()).collect();
    for weights in [finite, all] {
        let matrix = Tensor::from_slice(&weights, (weights.len(), 1), &Device::Cpu).unwrap();
        for processor in processors() {
            for (found, weight) in product(processor, &matrix, &[1.0]).into_iter().zip(&weights) {
                assert!(
                    found == weight.to_f32() || (found.is_nan() && weight.is_nan()),
                    "{weight}"
                );
            }
        }
    }
}

#[test]
fn the_exponential_is_close_and_keeps_nan() {
    for step in -6000..=6000 {
        let x = step as f32 / 100.0;
        assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 2e-7, "{x}");
    }
    assert!(exp(f32::NAN).is_nan());
    assert!(exp(f32::NEG_INFINITY) < 1e-26);
}
