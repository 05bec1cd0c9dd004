//! Multiplies by a 2:4 matrix with float32's loops, expanding it a block at a time in the cache.

use std::ops::Range;

use rushlight_ir::Result;

use super::share_blocks;
use crate::matmul::{Method, Product};
use crate::operand::Operand;
use crate::scratch::Scratch;
use crate::simd::Kernels;
use crate::tasks::chunks;

/// The most terms that are expanded at once.
const DEPTH: usize = 512;

/// `input @ matrix.T`, or with `transposed`, `input @ matrix`.
pub fn multiply(
    kernels: &Kernels<f32>,
    [input, values]: [Operand<f32>; 2],
    metadata: Operand<u8>,
    transposed: bool,
    out: Operand<f32>,
) -> Result<()> {
    let ([height, _], depth) = (out.matrix(0).shape(), input.matrix(0).cols());
    // With few rows, memory sets the pace, and each row of the matrix is best read in long runs.
    let (most_terms, least_width) = match (height <= 8, transposed) {
        (true, false) => (8 * DEPTH, 16),
        (true, true) => (DEPTH / 32, 1024),
        (false, _) => (DEPTH, 64),
    };
    share_blocks(out, depth, least_width, &|index, rows, cols| {
        let (values, metadata) = (values.matrix(index), metadata.matrix(index));
        assert!(values.has_dense_rows() && metadata.has_dense_rows());
        let left = input.matrix(index).row_block(rows.clone());
        let out = out.matrix(index).block(rows, cols.clone());
        let sides = |terms: Range<usize>| {
            if transposed { [terms, cols.clone()] } else { [cols.clone(), terms] }
        };
        let [lines, longest] = sides(0..most_terms.min(depth)).map(|side| side.len());
        // The spare elements keep rows from lying a power of two apart.
        let pitch = longest.next_multiple_of(16) + 16;
        let mut dense = Scratch::new(lines * pitch)?;
        for terms in chunks(0..depth, most_terms) {
            let [lines, columns] = sides(terms.clone());
            let values = values.block(lines.clone(), columns.start / 2..columns.end / 2);
            let metadata =
                metadata.block(lines.clone(), columns.start / 8..columns.end.div_ceil(8));
            for (line, dense) in dense.as_slice().chunks_mut(pitch).take(lines.len()).enumerate() {
                // SAFETY: both are dense rows of inputs.
                unsafe {
                    let values = std::slice::from_raw_parts(values.address(line, 0), values.cols());
                    expand(
                        values,
                        std::slice::from_raw_parts(metadata.address(line, 0), metadata.cols()),
                        dense,
                    );
                }
            }
            let block = dense.flat().arrange(0, [lines.len(), columns.len()], [pitch, 1]);
            let right = if transposed { block } else { block.transposed() };
            let addend = (terms.start > 0).then_some(out);
            let product = Product { out, left: left.col_block(terms), right, addend };
            Method::choose(kernels, &product).run(kernels, product)?;
        }
        Ok(())
    })
}

/// For each byte of metadata, which of its four values goes to each of eight places; 4 for none.
/// The first value of a group wins a place that both claim.
#[cfg(target_arch = "x86_64")]
static SOURCES: [[u8; 8]; 256] = {
    let (mut table, mut entry) = ([[4; 8]; 256], 0);
    while entry < 4 * 256 {
        let (byte, value) = (entry / 4, 3 - entry % 4);
        table[byte][value / 2 * 4 + (byte >> (2 * value) & 3)] = value as u8;
        entry += 1;
    }
    table
};

/// Writes eight elements for each byte of metadata.
fn expand(values: &[f32], metadata: &[u8], dense: &mut [f32]) {
    #[cfg(not(target_arch = "x86_64"))]
    let done = 0;
    #[cfg(target_arch = "x86_64")]
    let done = if pulp::x86::V3::is_available() {
        // SAFETY: that includes AVX2.
        unsafe { expand_whole_bytes(values, metadata, dense) };
        values.len() / 4
    } else {
        0
    };
    let rest = values.chunks(4).zip(metadata).zip(dense.chunks_exact_mut(8)).skip(done);
    for ((values, &byte), dense) in rest {
        dense.fill(0.0);
        for (index, &value) in values.iter().enumerate().rev() {
            dense[index / 2 * 4 + usize::from(byte >> (2 * index) & 3)] = value;
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn expand_whole_bytes(values: &[f32], metadata: &[u8], dense: &mut [f32]) {
    use std::arch::x86_64::{
        _mm_cvtsi64_si128, _mm256_cvtepu8_epi32, _mm256_permutevar8x32_ps, _mm256_zextps128_ps256,
    };
    for ((&values, &byte), dense) in
        values.as_chunks::<4>().0.iter().zip(metadata).zip(dense.as_chunks_mut::<8>().0)
    {
        let sources =
            _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_ne_bytes(SOURCES[usize::from(byte)])));
        *dense = bytemuck::cast(_mm256_permutevar8x32_ps(
            _mm256_zextps128_ps256(bytemuck::cast(values)),
            sources,
        ));
    }
}
