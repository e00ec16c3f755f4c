use std::io::{Seek, Write};
use std::process::Command;

use half::{bf16, f16};

use super::*;

const DTYPES: [DType; 3] = [DType::F32, DType::F16, DType::BF16];
const SHAPES: [(usize, usize); 6] = [(1, 1), (2, 31), (3, 32), (2, 33), (5, 1000), (2, 4099)];

/// Masks with full, empty and mixed words, and logits with NaN and infinities among them.
fn random(rows: usize, vocab: usize, dtype: DType) -> (Bitmask, Tensor) {
    let mut rng = fastrand::Rng::with_seed((rows * vocab) as u64);
    let mut masks = Bitmask::new(rows, vocab);
    masks.words.fill_with(|| [0, u32::MAX, rng.u32(..), rng.u32(..)][rng.usize(..4)]);
    let logits = (0..rows * vocab).map(|_| match rng.u8(..20) {
        0 => f32::NAN,
        1 => f32::INFINITY,
        _ => rng.f32() * 20.0 - 10.0,
    });
    let logits = Tensor::from_iter(logits, &Device::Cpu).unwrap().reshape((rows, vocab)).unwrap();
    (masks, logits.to_dtype(dtype).unwrap())
}

fn bits(logits: &Tensor) -> Vec<u32> {
    let logits = logits.to_dtype(DType::F32).unwrap().flatten_all().unwrap();
    logits.to_vec1::<f32>().unwrap().into_iter().map(f32::to_bits).collect()
}

fn masked_naively(masks: &Bitmask, logits: &Tensor) -> Vec<u32> {
    let mut logits = bits(logits);
    for (index, logit) in logits.iter_mut().enumerate() {
        let (row, token) = (index / masks.vocab, index % masks.vocab);
        if masks.words[row * masks.words_per_row() + token / 32] & (1 << (token % 32)) == 0 {
            *logit = f32::NEG_INFINITY.to_bits();
        }
    }
    logits
}

#[test]
fn both_paths_agree_with_a_naive_loop() {
    for (dtype, (rows, vocab)) in DTYPES.into_iter().flat_map(|d| SHAPES.map(|s| (d, s))) {
        let (masks, logits) = random(rows, vocab, dtype);
        let expected = masked_naively(&masks, &logits);
        assert_eq!(bits(&masks.apply_portably(&logits).unwrap()), expected);
        assert_eq!(bits(&masks.apply(logits.clone()).unwrap()), expected);
        assert_eq!(bits(&logits), expected, "it works in place");
    }
}

#[test]
fn views_are_masked_without_harm_to_their_neighbours() {
    let (masks, _) = random(2, 50, DType::F32);
    let (_, whole) = random(4, 50, DType::F32);
    let before = bits(&whole);
    let broadcast = whole.narrow(0, 0, 1).unwrap().broadcast_as((2, 50)).unwrap();
    for view in [broadcast, whole.narrow(0, 1, 2).unwrap()] {
        let expected = masked_naively(&masks, &view);
        assert_eq!(bits(&masks.apply(view).unwrap()), expected);
    }
    let after = bits(&whole);
    assert_eq!((&before[..50], &before[150..]), (&after[..50], &after[150..]));
}

#[test]
fn the_wrong_shape_or_type_is_an_error() {
    let error = |shape: &[usize], dtype| {
        let logits = Tensor::zeros(shape, dtype, &Device::Cpu).unwrap();
        Bitmask::new(2, 40).apply(logits).unwrap_err().to_string()
    };
    assert_eq!(error(&[40], DType::F32), "the logits have shape [40], not [batch, vocab]");
    assert_eq!(error(&[3, 40], DType::F32), "the logits have shape (3, 40), but the masks (2, 40)");
    assert_eq!(error(&[2, 40], DType::F64), "the logits are F64, not F32, F16 or BF16");
}

#[test]
fn tokens_round_trip_through_a_mask() {
    let tokens = [0, 1, 31, 32, 95, 200];
    let mask = mask_of(&tokens);
    assert!(allowed_tokens(&mask).eq(tokens));
    assert!((0..300).filter(|&token| allows(&mask, token)).eq(tokens));
}

fn raw_bytes(logits: &Tensor) -> Vec<u8> {
    let mut bytes = Vec::new();
    logits.write_bytes(&mut bytes).unwrap();
    bytes
}

#[test]
#[ignore = "needs a C++ compiler; decode/cuda/check runs it"]
fn the_kernel_as_plain_cpp_agrees_with_the_cpu() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("emulate");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src/mask/emulate.cpp");
    let flags = ["-std=c++17", "-Wall", "-Werror", "-fsanitize=address,undefined", source, "-o"];
    assert!(Command::new("c++").args(flags).arg(&program).status().unwrap().success());

    let nevers = [
        f32::NEG_INFINITY.to_bits(),
        f16::NEG_INFINITY.to_bits().into(),
        bf16::NEG_INFINITY.to_bits().into(),
    ];
    for (dtype, never) in DTYPES.into_iter().zip(nevers) {
        // The launch that is really used, and one so small that the kernel has to loop.
        let grids = |(rows, vocab): (usize, usize)| {
            [[vocab.div_ceil(256), rows, 256], [2, 2, 32]].map(|grid| (rows, vocab, grid))
        };
        for (rows, vocab, grid) in SHAPES.into_iter().flat_map(grids) {
            let (masks, logits) = random(rows, vocab, dtype);
            let mut input = tempfile::tempfile().unwrap();
            let words = masks.words.iter().flat_map(|word| word.to_le_bytes());
            input.write_all(&words.chain(raw_bytes(&logits)).collect::<Vec<_>>()).unwrap();
            input.rewind().unwrap();
            let args = [dtype.size_in_bytes(), rows, vocab, never as usize].into_iter().chain(grid);
            let mut emulate = Command::new(&program);
            let output = emulate.args(args.map(|n| n.to_string())).stdin(input).output().unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
            assert_eq!(output.stdout, raw_bytes(&masks.apply(logits).unwrap()));
        }
    }
}
