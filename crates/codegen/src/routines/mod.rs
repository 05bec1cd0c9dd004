//! The shaders of the routines, and the choice among them for a call's shapes.

mod attention;
mod conv;
mod cooperative;
#[cfg(feature = "fft")]
mod fft;
mod gemm;
#[cfg(feature = "linalg")]
mod linalg;
mod matmul;
mod matvec;
mod operand;
mod order;
mod partial_sums;
mod pieces;
mod plan;
mod pool;
mod radix;
#[cfg(feature = "special-products")]
mod scaled_matmul;
mod scan;
mod scatter;
#[cfg(feature = "special-products")]
mod semiring;
mod sort;
#[cfg(feature = "sparse")]
mod sparse;
#[cfg(feature = "sparse")]
mod sparse_tiles;
mod syntax;
mod teams;
mod tensor_cores;
mod tiling;
mod widening;

use rushlight_ir::{Precision, Routine, RoutineCall};

use self::operand::Operand;
use self::plan::Plan;
use crate::{Lowered, Target};

/// `None` if the target lacks the dtype, or if an operand cannot be cut to fit a binding.
pub(crate) fn lower(
    call: &RoutineCall,
    buffer_bytes: &[usize],
    target: &Target,
) -> Option<Lowered> {
    let views = call.inputs.iter().chain(&call.outputs);
    let operands: Vec<_> =
        views.map(|view| Operand::new(view, buffer_bytes)).collect::<Option<_>>()?;
    let has_halves = target.is_cuda()
        && operands[0].dtype.widened() != operands[0].dtype
        && !matches!(call.routine, Routine::Scatter(_));
    let precision = match call.routine {
        // TF32 holds every half exactly.
        _ if has_halves => Precision::Tf32,
        Routine::Matmul(precision) | Routine::Conv { precision, .. } => precision,
        // float16 holds every 8-bit float exactly.
        Routine::ScaledMatmul { .. } => Precision::Float16,
        _ => Precision::Full,
    };
    let mut plan = Plan { target, precision, lowered: Lowered::default() };
    let run = |plan: &mut Plan, operands| lower_routine(plan, call, buffer_bytes, operands);
    if has_halves && !attention::runs_on_tensor_cores(call.routine, &operands, target) {
        widening::lower(&mut plan, buffer_bytes, &operands, call.inputs.len(), run)?;
    } else {
        run(&mut plan, operands)?;
    }
    Some(plan.lowered)
}

#[cfg_attr(not(any(feature = "fft", feature = "special-products")), expect(unused_variables))]
fn lower_routine(
    plan: &mut Plan,
    call: &RoutineCall,
    buffer_bytes: &[usize],
    operands: Vec<Operand>,
) -> Option<()> {
    match call.routine {
        Routine::Matmul(_) => matmul::lower(plan, operands),
        #[cfg(feature = "special-products")]
        Routine::SemiringMatmul(ring) => semiring::lower(plan, operands, Some(ring)),
        #[cfg(feature = "special-products")]
        Routine::IntMatmul => semiring::lower(plan, operands, None),
        #[cfg(feature = "special-products")]
        Routine::ScaledMatmul { formats, .. } => {
            scaled_matmul::lower(plan, buffer_bytes, operands, formats)
        }
        #[cfg(not(feature = "special-products"))]
        Routine::SemiringMatmul(_) | Routine::IntMatmul | Routine::ScaledMatmul { .. } => None,
        Routine::SemiStructuredMatmul { .. } => None,
        Routine::Conv { pass, window, groups, .. } => {
            conv::lower(plan, operands, pass, &window, groups)
        }
        #[cfg(feature = "linalg")]
        Routine::Linalg(routine) => linalg::lower(plan, operands, routine),
        #[cfg(not(feature = "linalg"))]
        Routine::Linalg(_) => None,
        Routine::MaxPool(window) => pool::forward(plan, operands, &window),
        Routine::MaxPoolGrad(window) => pool::backward(plan, operands, &window),
        Routine::Attention(options) => attention::forward(plan, operands, options),
        Routine::AttentionGrad(options) => attention::backward(plan, operands, options),
        #[cfg(feature = "fft")]
        Routine::Fft(options) => fft::lower(plan, call, buffer_bytes, options),
        #[cfg(not(feature = "fft"))]
        Routine::Fft(_) => None,
        #[cfg(feature = "sparse")]
        Routine::Sparse(routine) => sparse::lower(plan, operands, routine),
        #[cfg(not(feature = "sparse"))]
        Routine::Sparse(_) => None,
        Routine::Scan(combine) => scan::lower(plan, operands, combine),
        Routine::Sort { descending } => sort::lower(plan, operands, descending),
        Routine::Scatter(combine) => scatter::lower(plan, operands, combine),
    }
}
