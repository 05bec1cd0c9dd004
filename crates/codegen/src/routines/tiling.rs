//! Chooses the tile of a matrix product, and into how many parts to split its sum.

use super::syntax::Real;

/// How far along `k` a workgroup goes between barriers.
pub(super) const STEP: usize = 16;

/// The multiprocessors of a large GPU. A smaller one loses little by the extra splits.
pub(super) const PROCESSORS: usize = 132;

/// A rough model of such a GPU, in microseconds.
const MULTIPLY_ADDS_PER_PROCESSOR: f64 = 217_600.0;
const LATENCY_OF_A_STEP: f64 = 0.25;
const COST_OF_A_DISPATCH: f64 = 4.0;
const BYTES_MOVED: f64 = 2.5e6;

/// How many times as fast tensor cores get through a step, with its loads.
const GAIN_OF_TENSOR_CORES: f64 = 2.5;
/// Fewer multiply-adds than this take no longer than a launch, so they keep their precision.
const LEAST_FOR_TENSOR_CORES: usize = 1 << 26;

/// What multiplies a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unit {
    Threads,
    TensorCores,
    CooperativeMatrices,
}

/// The part of the result that one workgroup computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Tile {
    pub rows: usize,
    pub columns: usize,
    /// A multiple of 8.
    pub threads_down: usize,
    /// A multiple of 8.
    pub threads_across: usize,
}

/// Each tile, with the share of the peak rate that its ratio of loads to arithmetic allows.
const TILES: [(Tile, f64); 5] = [
    (Tile { rows: 128, columns: 128, threads_down: 16, threads_across: 16 }, 0.70),
    (Tile { rows: 64, columns: 128, threads_down: 8, threads_across: 16 }, 0.65),
    (Tile { rows: 128, columns: 64, threads_down: 16, threads_across: 8 }, 0.65),
    (Tile { rows: 64, columns: 64, threads_down: 8, threads_across: 16 }, 0.52),
    (Tile { rows: 32, columns: 32, threads_down: 8, threads_across: 8 }, 0.32),
];

impl Tile {
    pub fn threads(self) -> usize {
        self.threads_down * self.threads_across
    }

    /// The workgroup memory for one step of both operands.
    pub fn page_bytes(self, real: Real) -> usize {
        (self.rows + self.columns) * STEP * real.size()
    }

    /// How many values of `k` a thread loads in a step, for a side of `extent`: 2 or 4.
    pub fn run(self, extent: usize) -> usize {
        extent / 4 * STEP / self.threads()
    }
}

/// `batches` products of `[m, k]` by `[k, n]`.
#[derive(Clone, Copy)]
pub(super) struct Extents {
    pub batches: usize,
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub tile: Tile,
    pub splits: usize,
    /// The length of a split along `k`; a multiple of [`STEP`].
    pub chunk: usize,
    pub unit: Unit,
}

impl Tiling {
    pub fn choose(extents: Extents, real: Real, max_splits: usize, fastest: Unit) -> Self {
        let Extents { batches, m, n, k } = extents;
        let mut best =
            (f64::INFINITY, Self { tile: TILES[0].0, splits: 1, chunk: k, unit: Unit::Threads });
        let work = [m, n, k].into_iter().fold(batches, usize::saturating_mul);
        // Doubles take twice the registers and workgroup memory.
        for &(tile, efficiency) in &TILES[if real == Real::F64 { 3 } else { 0 }..] {
            let tiles = batches * m.div_ceil(tile.rows) * n.div_ceil(tile.columns);
            let unit = if work >= LEAST_FOR_TENSOR_CORES && tile.rows >= 64 {
                fastest
            } else {
                Unit::Threads
            };
            let gain = if unit == Unit::Threads { 1.0 } else { GAIN_OF_TENSOR_CORES };
            let step =
                (tile.rows * tile.columns * STEP) as f64 / MULTIPLY_ADDS_PER_PROCESSOR / gain;
            for filled_waves in [0, 1, 2, 3, 4, 6, 8] {
                let wanted = (filled_waves * PROCESSORS / tiles).clamp(1, max_splits);
                let chunk = k.div_ceil(wanted).next_multiple_of(STEP);
                let splits = k.div_ceil(chunk);
                let waves = (tiles * splits).div_ceil(PROCESSORS) as f64;
                // Starting up and storing the tile take about two steps.
                let steps = (chunk / STEP + 2) as f64;
                let mut cost = steps * (waves * step / efficiency + LATENCY_OF_A_STEP);
                if splits > 1 {
                    let bytes = (batches * m * n * real.size()) as f64 * splits as f64;
                    cost += COST_OF_A_DISPATCH + bytes / BYTES_MOVED;
                }
                if cost < best.0 {
                    best = (cost, Self { tile, splits, chunk, unit });
                }
            }
        }
        best.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tile's area, the splits, and the workgroups.
    fn chosen(m: usize, k: usize, n: usize) -> (usize, usize, usize) {
        let Tiling { tile, splits, chunk, .. } =
            Tiling::choose(Extents { batches: 1, m, n, k }, Real::F32, usize::MAX, Unit::Threads);
        assert!((splits - 1) * chunk < k && k <= splits * chunk);
        (
            tile.rows * tile.columns,
            splits,
            splits * m.div_ceil(tile.rows) * n.div_ceil(tile.columns),
        )
    }

    #[test]
    fn large_results_take_the_largest_tile_in_one_dispatch() {
        for (m, k, n) in [(4096, 4096, 4096), (16384, 384, 1536), (16384, 1536, 384)] {
            let (area, splits, _) = chosen(m, k, n);
            assert_eq!((area, splits), (128 * 128, 1));
        }
    }

    #[test]
    fn small_results_of_long_sums_fill_a_gpu() {
        for (m, k, n) in [(384, 16384, 1536), (64, 65536, 64), (128, 1024, 2048), (64, 262_144, 27)]
        {
            assert!(chosen(m, k, n).2 >= PROCESSORS * 9 / 10, "{m} x {k} x {n}");
        }
    }
}
