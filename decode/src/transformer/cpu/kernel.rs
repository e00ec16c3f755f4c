//! The inner loop of every product on the CPU: a few rows of inputs times one panel of weights.
//!
//! A panel holds the weights of two vectors' worth of outputs, input by input, so it is read from
//! front to back. Each weight is loaded once for all the rows of a tile, whose sums stay in
//! registers. That is why a pass over a few tokens costs little more than a pass over one.
//!
//! Every sum adds its terms in the order of the inputs, whatever else is in the tile. So a token's
//! result has the same bits in a pass of any length.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::LazyLock;

use pulp::bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

/// The widest vector instructions that this processor has.
pub(super) static PROCESSOR: LazyLock<Processor> = LazyLock::new(|| Processor::new(Arch::new()));

/// A set of vector instructions, and the shapes that suit it.
#[derive(Clone, Copy)]
pub(super) struct Processor {
    pub(super) arch: Arch,
    /// The outputs in a panel. It divides 32.
    pub(super) panel_width: usize,
    /// The most rows in a tile.
    pub(super) tile_rows: usize,
}

impl Processor {
    pub(super) fn new(arch: Arch) -> Self {
        struct Shapes;
        impl WithSimd for Shapes {
            type Output = (usize, usize);

            fn with_simd<S: Simd>(self, _: S) -> Self::Output {
                // A row takes two registers, and a few must be left for the operands.
                (2 * S::F32_LANES, if S::REGISTER_COUNT >= 32 { 12 } else { 6 })
            }
        }
        let (panel_width, tile_rows) = arch.dispatch(Shapes);
        Self { arch, panel_width, tile_rows }
    }

    /// Writes `tile` times `panel` to `sums`, with `panel_width` numbers for each row.
    pub(super) fn multiply(self, tile: Tile<'_>, panel: Panel<'_>, sums: &mut [f32]) {
        match panel.encoding {
            Encoding::F32 => self.multiply_as::<F32>(tile, panel.words, sums),
            Encoding::F16 => self.multiply_as::<F16>(tile, panel.words, sums),
            Encoding::Bf16 => self.multiply_as::<Bf16>(tile, panel.words, sums),
        }
    }

    fn multiply_as<E: Decode>(self, tile: Tile<'_>, words: &[u32], sums: &mut [f32]) {
        macro_rules! by_row_count {
            ($($rows:literal)*) => {
                match tile.rows {
                    $($rows => {
                        let inputs = tile.values.as_chunks::<$rows>().0;
                        self.arch.dispatch(Product { inputs, words, sums, encoding: PhantomData::<E> })
                    })*
                    _ => unreachable!("a tile has from 1 to 12 rows"),
                }
            };
        }
        by_row_count!(1 2 3 4 5 6 7 8 9 10 11 12)
    }
}

/// Rows of inputs, regrouped into tiles of nearly equal height.
pub(super) struct Tiles {
    values: Vec<f32>,
    rows: usize,
    /// The rows in each tile but the last.
    height: usize,
}

/// A few rows of inputs, stored input by input.
#[derive(Clone, Copy)]
pub(super) struct Tile<'a> {
    values: &'a [f32],
    rows: usize,
}

impl Tiles {
    /// Regroups one or more rows of `length` numbers each.
    pub(super) fn new(processor: Processor, rows: &[f32], length: usize) -> Self {
        let row_count = rows.len() / length;
        let height = row_count.div_ceil(row_count.div_ceil(processor.tile_rows));
        let mut values = vec![0.0; rows.len()];
        for (tile, rows) in values.chunks_mut(height * length).zip(rows.chunks(height * length)) {
            let height = rows.len() / length;
            for (index, row) in rows.chunks(length).enumerate() {
                for (column, &value) in tile.chunks_exact_mut(height).zip(row) {
                    column[index] = value;
                }
            }
        }
        Self { values, rows: row_count, height }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    /// Each tile, with the rows that it holds.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Range<usize>, Tile<'_>)> {
        let length = self.values.len() / self.rows;
        self.values.chunks(self.height * length).enumerate().map(move |(index, values)| {
            let (first, rows) = (index * self.height, values.len() / length);
            (first..first + rows, Tile { values, rows })
        })
    }
}

/// How a panel stores its weights. In the 16-bit encodings, word `i` of an input holds output `i`
/// in its low half and output `i + panel_width / 2` in its high half.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Encoding {
    F32,
    F16,
    Bf16,
}

/// The weights of `panel_width` outputs. It may hold more inputs than a tile has.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a> {
    pub(super) words: &'a [u32],
    pub(super) encoding: Encoding,
}

impl<'a> Panel<'a> {
    pub(super) fn of_floats(values: &'a [f32]) -> Self {
        Self { words: cast_slice(values), encoding: Encoding::F32 }
    }
}

/// Turns the stored weights of one input into two vectors of floats.
trait Decode {
    /// The vectors that those weights take up.
    const VECTORS: usize;

    fn decode<S: Simd>(simd: S, stored: &[S::u32s]) -> [S::f32s; 2];
}

struct F32;

impl Decode for F32 {
    const VECTORS: usize = 2;

    #[inline(always)]
    fn decode<S: Simd>(simd: S, stored: &[S::u32s]) -> [S::f32s; 2] {
        [simd.transmute_f32s_u32s(stored[0]), simd.transmute_f32s_u32s(stored[1])]
    }
}

struct Bf16;

impl Decode for Bf16 {
    const VECTORS: usize = 1;

    /// A BF16 number is the high half of an F32 one.
    #[inline(always)]
    fn decode<S: Simd>(simd: S, stored: &[S::u32s]) -> [S::f32s; 2] {
        let low = simd.wrapping_dyn_shl_u32s(stored[0], simd.splat_u32s(16));
        let high = simd.and_u32s(stored[0], simd.splat_u32s(0xffff_0000));
        [simd.transmute_f32s_u32s(low), simd.transmute_f32s_u32s(high)]
    }
}

struct F16;

impl F16 {
    /// Widens the finite F16 number in the high half of each word, exactly.
    #[inline(always)]
    fn widen<S: Simd>(simd: S, words: S::u32s) -> S::f32s {
        const EXPONENT_BIAS_GAP: u32 = (127 - 15) << 23;
        const SMALLEST_NORMAL: f32 = 1.0 / 16384.0;
        let sign = simd.and_u32s(words, simd.splat_u32s(0x8000_0000));
        let magnitude = simd.and_u32s(words, simd.splat_u32s(0x7fff_0000));
        let shifted = simd.wrapping_dyn_shr_u32s(magnitude, simd.splat_u32s(3));
        let rebiased = simd.add_u32s(shifted, simd.splat_u32s(EXPONENT_BIAS_GAP));
        let if_normal = simd.transmute_f32s_u32s(rebiased);
        // This takes off the implicit 1, and is the lesser of the two just for a subnormal number.
        let twice = simd.add_f32s(if_normal, if_normal);
        let if_subnormal = simd.sub_f32s(twice, simd.splat_f32s(SMALLEST_NORMAL));
        simd.or_f32s(simd.min_f32s(if_normal, if_subnormal), simd.transmute_f32s_u32s(sign))
    }
}

impl Decode for F16 {
    const VECTORS: usize = 1;

    #[inline(always)]
    fn decode<S: Simd>(simd: S, stored: &[S::u32s]) -> [S::f32s; 2] {
        let low = simd.wrapping_dyn_shl_u32s(stored[0], simd.splat_u32s(16));
        [Self::widen(simd, low), Self::widen(simd, stored[0])]
    }
}

struct Product<'a, E, const ROWS: usize> {
    inputs: &'a [[f32; ROWS]],
    words: &'a [u32],
    sums: &'a mut [f32],
    encoding: PhantomData<E>,
}

impl<E: Decode, const ROWS: usize> WithSimd for Product<'_, E, ROWS> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let weights = S::as_simd_u32s(self.words).0.chunks_exact(E::VECTORS);
        let mut sums = [[simd.splat_f32s(0.0); 2]; ROWS];
        for (stored, inputs) in weights.zip(self.inputs) {
            prefetch_after(stored);
            let [low, high] = E::decode(simd, stored);
            for row in 0..ROWS {
                let input = simd.splat_f32s(inputs[row]);
                sums[row][0] = simd.mul_add_e_f32s(low, input, sums[row][0]);
                sums[row][1] = simd.mul_add_e_f32s(high, input, sums[row][1]);
            }
        }
        let destination: &mut [[S::f32s; 2]] = cast_slice_mut(S::as_mut_simd_f32s(self.sums).0);
        destination.copy_from_slice(&sums);
    }
}

/// Asks for the weights some way past these, so that memory is read while the rows are computed.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch_after<T>(weights: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for vector in weights {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        const DISTANCE_IN_BYTES: usize = 4096;
        let ahead = std::ptr::from_ref(vector).cast::<i8>().wrapping_add(DISTANCE_IN_BYTES);
        // SAFETY: every x86-64 processor has this instruction, and it faults on no address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(ahead) };
    }
}
