//! Fourier transforms along the last dimension: lines are made dense, and shared among the threads.

use bytemuck::Pod;
use rushlight_fft::{Complex, Precision};
use rushlight_ir::{Fft, FftKind, Result, View, error};

use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::real::Real;
use crate::scratch::Scratch;
use crate::simd::Kernels;
use crate::tasks;

/// The bytes that are moved at once from each point of lines that lie side by side in memory.
const ABREAST_BYTES: usize = 128;
/// The cost of one point in one of the `log2(length)` rounds of a transform.
const POINT_COST: usize = 12;

/// Maps a line, which it may overwrite, to another, given some working memory.
type Transform<'a, I, O, T> =
    dyn Fn(&mut [I], &mut [O], &mut [Complex<T>]) -> Result<()> + Sync + 'a;

/// # Safety
/// As for [`crate::run`]; `views` are the call's [`Fft::operands`].
pub unsafe fn fft<T: Real + Precision>(
    options: Fft,
    views: &[View; 2],
    buffers: &[*mut u8],
) -> Result<()> {
    let length = options.length(views);
    let scale = T::of(options.scale(length));
    let (half, inverse) = (length / 2 + 1, options.inverse);
    let failed = |cause| error!(Runtime, "fft: {cause}");
    let [x, y] = views;
    // SAFETY: the caller's promise.
    unsafe {
        match options.kind {
            FftKind::Complex => {
                let plan = T::plan_complex(length, inverse);
                let (x, y) = (Operand::new(x, buffers), Operand::new(y, buffers));
                each_line(x, y, plan.get_outofplace_scratch_len(), &|x, y, room| {
                    plan.process_outofplace_with_scratch(x, y, room);
                    rescale(bytemuck::cast_slice_mut(y), scale);
                    Ok(())
                })
            }
            FftKind::FromReal => {
                let plan = T::plan_from_real(length);
                let (x, y) = (Operand::new(x, buffers), Operand::new(y, buffers));
                each_line(x, y, plan.get_scratch_len(), &|x, y: &mut [Complex<T>], room| {
                    let (low, high) = y.split_at_mut(half);
                    plan.process_with_scratch(x, low, room).map_err(failed)?;
                    clear_real_ends(low, length);
                    rescale(bytemuck::cast_slice_mut(low), scale);
                    if inverse {
                        conjugate(low);
                    }
                    high.iter_mut().rev().zip(&low[1..]).for_each(|(to, from)| *to = from.conj());
                    Ok(())
                })
            }
            FftKind::ToReal => {
                let plan = T::plan_to_real(length);
                let (x, y) = (Operand::new(x, buffers), Operand::new(y, buffers));
                each_line(x, y, plan.get_scratch_len(), &|x, y, room| {
                    clear_real_ends(x, length);
                    if !inverse {
                        conjugate(x);
                    }
                    plan.process_with_scratch(x, y, room).map_err(failed)?;
                    rescale(y, scale);
                    Ok(())
                })
            }
        }
    }
}

fn rescale<T: Real>(line: &mut [T], scale: T) {
    if scale != T::ONE {
        line.iter_mut().for_each(|value| *value = *value * scale);
    }
}

fn conjugate<T: Precision>(line: &mut [Complex<T>]) {
    line.iter_mut().for_each(|value| *value = value.conj());
}

/// Clears the imaginary parts of the frequencies that are their own mirror images.
fn clear_real_ends<T: Real>(spectrum: &mut [Complex<T>], length: usize) {
    spectrum[0].im = T::ZERO;
    if length.is_multiple_of(2) {
        spectrum[length / 2].im = T::ZERO;
    }
}

fn each_line<I: Pod + Send, O: Pod + Send, T: Real>(
    x: Operand<I>,
    y: Operand<O>,
    room: usize,
    transform: &Transform<I, O, T>,
) -> Result<()> {
    let last = x.shape().len() - 1;
    let (x_length, y_length) = (x.shape()[last], y.shape()[last]);
    let y_is_dense = y.lines(None, 0).has_dense_rows();
    let strided = if y_is_dense { x.layout() } else { y.layout() };
    let distance = |dim: &usize| strided.strides[*dim].unsigned_abs();
    let across = (0..last).filter(|&dim| strided.shape[dim] > 1).min_by_key(distance);
    let lines = x.lines(across, 0).rows();
    let side_by_side = across.is_some_and(|dim| distance(&dim) < distance(&last));
    let wanted = if side_by_side { ABREAST_BYTES / size_of::<I>() } else { 1024 / x_length };
    let abreast = wanted.clamp(1, lines);
    let bundles = lines.div_ceil(abreast);
    let length = x_length.max(y_length);
    let cost = (abreast * length).saturating_mul((length.ilog2() as usize + 2) * POINT_COST);
    // Lines whose distance is a power of two would compete for the same places in the cache.
    let [x_pitch, y_pitch] = [x_length, y_length].map(|length| length.next_multiple_of(8) | 8);
    tasks::share(x.layout().numel() / (lines * x_length) * bundles, cost, &|items| {
        let mut inputs = Scratch::<I>::new(abreast * x_pitch)?;
        let mut outputs = Scratch::<O>::new(if y_is_dense { 0 } else { abreast * y_pitch })?;
        let mut room = Scratch::new(room)?;
        for item in items {
            let first = item % bundles * abreast;
            let rows = first..lines.min(first + abreast);
            let x = x.lines(across, item / bundles).row_block(rows.clone());
            let y = y.lines(across, item / bundles).row_block(rows);
            copy(inputs.flat().arrange(0, x.shape(), [x_pitch, 1]), x);
            for (line, input) in inputs.as_slice().chunks_mut(x_pitch).take(x.rows()).enumerate() {
                let output = if y_is_dense {
                    // SAFETY: this is a dense line of the output, which no other task touches.
                    unsafe { std::slice::from_raw_parts_mut(y.address(line, 0), y_length) }
                } else {
                    &mut outputs.as_slice()[line * y_pitch..][..y_length]
                };
                transform(&mut input[..x_length], output, room.as_slice())?;
            }
            if !y_is_dense {
                copy(y, outputs.flat().arrange(0, y.shape(), [y_pitch, 1]));
            }
        }
        Ok(())
    })
}

/// Copies between matrices of one shape, as real numbers of the elements' size if there are any.
fn copy<E: Pod>(to: Matrix<E>, from: Matrix<E>) {
    fn as_reals<'a, R: Copy, E: Pod>(matrix: Matrix<'a, E>) -> Option<Matrix<'a, R>> {
        let (start, strides) = (matrix.address(0, 0).cast::<R>(), [matrix.pitch(), matrix.step()]);
        // SAFETY: these are the same bytes, aligned, and copying keeps their bits.
        (size_of::<R>() == size_of::<E>() && start.is_aligned())
            .then(|| unsafe { Matrix::from_raw(start, matrix.shape(), strides) })
    }
    if let Some((to, from)) = as_reals::<f32, E>(to).zip(as_reals(from)) {
        return Kernels::fastest().copy(to, from);
    }
    if let Some((to, from)) = as_reals::<f64, E>(to).zip(as_reals(from)) {
        return Kernels::fastest().copy(to, from);
    }
    let by_rows = to.has_dense_rows() && from.has_dense_rows() || to.rows() == 1;
    let (to, from) = if by_rows { (to, from) } else { (to.transposed(), from.transposed()) };
    for row in 0..to.rows() {
        for col in 0..to.cols() {
            // SAFETY: the point lies within both matrices.
            unsafe { *to.address(row, col) = *from.address(row, col) }
        }
    }
}
