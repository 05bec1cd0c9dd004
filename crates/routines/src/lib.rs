//! Matmul, convolution, attention and the other routines, on the CPU. Internal: use the
//! `rushlight` crate.
//!
//! No result depends on the number of threads: they share out whole sums, and where a sum is cut
//! into parts, the shapes alone decide how.

mod attention;
mod combine;
mod conv;
#[cfg(feature = "fft")]
mod fft;
mod matmul;
mod matrix;
mod operand;
mod pool;
mod real;
mod scan;
mod scatter;
mod scratch;
mod simd;
mod sort;
#[cfg(feature = "sparse")]
mod sparse;
#[cfg(feature = "special-products")]
mod special_products;
mod tasks;
#[cfg(test)]
mod tests;

use rushlight_ir::{Combine, DType, Result, Routine, RoutineCall, View, bail};
#[cfg(target_arch = "x86_64")]
pub use simd::uses_avx512;
use smallvec::SmallVec;

use operand::Operand;
use real::Real;
use scatter::Scatter;
use simd::Kernels;

/// Runs a routine. `buffers` holds the base address of each binding.
///
/// # Safety
/// The call must keep the contract of its routine, each view must lie within its buffer, and
/// nothing else may write those buffers, or read the outputs, meanwhile.
pub unsafe fn run(call: &RoutineCall, buffers: &[*mut u8]) -> Result<()> {
    Call { call, buffers }.run(Kernels::fastest(), Kernels::fastest())
}

/// A call for which the conditions of [`run`] hold.
struct Call<'a> {
    call: &'a RoutineCall,
    buffers: &'a [*mut u8],
}

impl<'a> Call<'a> {
    fn run(&self, single: &Kernels<f32>, double: &Kernels<f64>) -> Result<()> {
        use DType::{F32, F64, I32, I64};
        match (self.call.routine, self.call.inputs[0].dtype) {
            (Routine::Scatter(Combine::Replace), dtype) if !dtype.is_complex() => {
                match dtype.size() {
                    1 => self.scatter::<u8>().replace(),
                    2 => self.scatter::<u16>().replace(),
                    4 => self.scatter::<i32>().replace(),
                    _ => self.scatter::<i64>().replace(),
                }
            }
            (Routine::Scatter(combine), F32) => self.scatter::<f32>().combine(combine),
            (Routine::Scatter(combine), F64) => self.scatter::<f64>().combine(combine),
            (Routine::Scatter(combine), I32) => self.scatter::<i32>().combine(combine),
            (Routine::Scatter(combine), I64) => self.scatter::<i64>().combine(combine),
            (Routine::Scan(combine), F32) => {
                scan::scan::<f32>(combine, self.input(0), self.output(0))
            }
            (Routine::Scan(combine), F64) => {
                scan::scan::<f64>(combine, self.input(0), self.output(0))
            }
            (Routine::Scan(combine), I64) => {
                scan::scan::<i64>(combine, self.input(0), self.output(0))
            }
            (Routine::Sort { descending }, F32) => self.sort::<f32>(descending),
            (Routine::Sort { descending }, F64) => self.sort::<f64>(descending),
            (Routine::Sort { descending }, I32) => self.sort::<i32>(descending),
            (Routine::Sort { descending }, I64) => self.sort::<i64>(descending),
            #[cfg(feature = "fft")]
            (Routine::Fft(options), dtype @ (F32 | F64)) => {
                let fft = if dtype == F32 { fft::fft::<f32> } else { fft::fft::<f64> };
                // SAFETY: these are the conditions of `run`.
                unsafe { fft(options, &options.operands(self.call), self.buffers) }
            }
            #[cfg(feature = "special-products")]
            (
                Routine::SemiringMatmul(_)
                | Routine::IntMatmul
                | Routine::ScaledMatmul { .. }
                | Routine::SemiStructuredMatmul { .. },
                _,
            ) => self.special_product(single, double),
            #[cfg(feature = "sparse")]
            (Routine::Sparse(routine), _) => sparse::run(self, routine),
            (_, F32) => self.run_real(single),
            (_, F64) => self.run_real(double),
            _ => self.refuse(),
        }
    }

    fn run_real<T: Real>(&self, kernels: &Kernels<T>) -> Result<()> {
        let all = |views: &'a [View]| -> SmallVec<[_; 8]> {
            views.iter().map(|view| self.operand(view)).collect()
        };
        let (inputs, outputs) = (|| all(&self.call.inputs), || all(&self.call.outputs));
        match self.call.routine {
            Routine::Linalg(_) => self.refuse(),
            Routine::Matmul(_) => matmul::matmul(kernels, &inputs(), self.output(0)),
            Routine::SemiringMatmul(_)
            | Routine::IntMatmul
            | Routine::ScaledMatmul { .. }
            | Routine::SemiStructuredMatmul { .. } => self.refuse(),
            Routine::Conv { pass, window, groups, .. } => {
                conv::conv(kernels, (pass, &window, groups), &inputs(), self.output(0))
            }
            Routine::MaxPool(window) => {
                pool::max_pool(kernels, &window, self.input(0), self.output(0), self.output(1))
            }
            Routine::MaxPoolGrad(_) => {
                pool::max_pool_grad::<T>(self.input(0), self.input(1), self.output(0))
            }
            Routine::Attention(options) => {
                attention::attention(kernels, options, &inputs(), &outputs())
            }
            Routine::AttentionGrad(options) => {
                attention::attention_grad(kernels, options, &inputs(), &outputs())
            }
            Routine::Fft(_) | Routine::Sparse(_) => self.refuse(),
            Routine::Scan(_) | Routine::Sort { .. } | Routine::Scatter(_) => self.refuse(),
        }
    }

    fn refuse(&self) -> Result<()> {
        let (routine, dtype) = (self.call.routine, self.call.inputs[0].dtype);
        bail!(NotImplemented, "cpu: {routine:?} is not implemented for {dtype}")
    }

    fn sort<T: sort::Ranked>(&self, descending: bool) -> Result<()> {
        sort::sort::<T>(descending, self.input(0), self.output(0), self.output(1))
    }

    fn scatter<T: Copy + Send + Sync>(&self) -> Scatter<'a, T> {
        // SAFETY: this is the routine's contract.
        unsafe { Scatter::new(self.input(0), self.input(1), self.output(0)) }
    }

    fn input<T: Copy>(&self, index: usize) -> Operand<'a, T> {
        self.operand(&self.call.inputs[index])
    }

    fn output<T: Copy>(&self, index: usize) -> Operand<'a, T> {
        self.operand(&self.call.outputs[index])
    }

    fn operand<T: Copy>(&self, view: &'a View) -> Operand<'a, T> {
        // SAFETY: these are the conditions of `run`.
        unsafe { Operand::new(view, self.buffers) }
    }
}
