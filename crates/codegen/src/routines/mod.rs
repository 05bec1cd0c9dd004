//! The shaders of the routines, and the choice among them for a call's shapes.

mod attention;
mod conv;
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
mod scan;
mod scatter;
mod sort;
mod syntax;
mod teams;
mod tiling;

use rushlight_ir::{Routine, RoutineCall};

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
    let operands = views.map(|view| Operand::new(view, buffer_bytes)).collect::<Option<_>>()?;
    let mut plan = Plan { target, lowered: Lowered::default() };
    match call.routine {
        Routine::Matmul => matmul::lower(&mut plan, operands),
        Routine::Conv { pass, window, groups } => {
            conv::lower(&mut plan, operands, pass, &window, groups)
        }
        #[cfg(feature = "linalg")]
        Routine::Linalg(routine) => linalg::lower(&mut plan, operands, routine),
        #[cfg(not(feature = "linalg"))]
        Routine::Linalg(_) => None,
        Routine::MaxPool(window) => pool::forward(&mut plan, operands, &window),
        Routine::MaxPoolGrad(window) => pool::backward(&mut plan, operands, &window),
        Routine::Attention(options) => attention::forward(&mut plan, operands, options),
        Routine::AttentionGrad(options) => attention::backward(&mut plan, operands, options),
        #[cfg(feature = "fft")]
        Routine::Fft(options) => fft::lower(&mut plan, call, buffer_bytes, options),
        #[cfg(not(feature = "fft"))]
        Routine::Fft(_) => None,
        Routine::Scan(combine) => scan::lower(&mut plan, operands, combine),
        Routine::Sort { descending } => sort::lower(&mut plan, operands, descending),
        Routine::Scatter(combine) => scatter::lower(&mut plan, operands, combine),
    }?;
    Some(plan.lowered)
}
