//! Matrix factorisations on the CPU. Internal: use the `rushlight` crate.
//!
//! faer supplies the products, the triangular solve, the SVD and the eigensolvers. LU, Cholesky and
//! QR are recursions over its products, because callers need LAPACK's pivots, reflectors and
//! behaviour at zero pivots. They run in the operands' precision. Everything else runs in double
//! precision, which halves how much of faer is instantiated.

mod banded;
mod blocks;
mod cholesky;
mod eig;
mod ldl;
mod lu;
mod number;
mod operands;
mod probe;
mod qr;
mod rotation;
mod schur;
mod spectral;
mod triangular;
mod workspace;

pub use number::Number;

use std::ops::Range;
use std::sync::OnceLock;

use faer::{c32, c64};
use rushlight_ir::{DType, Linalg, Result, RoutineCall};

use number::Double;
use operands::{Item, Operands};
use workspace::Workspace;

/// The least work, in multiply-adds, that repays handing it to another thread.
const LEAST_TASK_COST: usize = 20_000;

/// Runs a routine. `buffers` holds the base address of each binding.
///
/// # Safety
/// The call must keep the contract of its routine, each view must lie within its buffer, and
/// nothing else may write those buffers, or read the outputs, meanwhile.
pub unsafe fn run(method: Linalg, call: &RoutineCall, buffers: &[*mut u8]) -> Result<()> {
    let operands = Operands::new(call, buffers);
    let main = &call.inputs[usize::from(matches!(method, Linalg::SwapRows { .. }))];
    let [batch, columns, rows, parts] = main.layout.shape[..] else {
        unreachable!("operands have four dimensions")
    };
    let run_one = match (main.dtype, parts) {
        (DType::F32, 1) => run_one::<f32>,
        (DType::F32, _) => run_one::<c32>,
        (_, 1) => run_one::<f64>,
        _ => run_one::<c64>,
    };
    let run_items = |mut items: Range<usize>| {
        let mut workspace = Workspace::default();
        // SAFETY: these are the conditions of this function, and each index is given out once.
        items.try_for_each(|index| run_one(method, unsafe { operands.item(index) }, &mut workspace))
    };
    let cost = (rows * columns).saturating_mul(rows.min(columns)).saturating_add(100);
    let most = batch.min(16 * rushlight_threads::count());
    let tasks = (batch.saturating_mul(cost) / LEAST_TASK_COST).clamp(1, most);
    let (per_task, failure) = (batch.div_ceil(tasks), OnceLock::new());
    rushlight_threads::for_each(tasks, &|task| {
        if let Err(error) = run_items(task * per_task..batch.min((task + 1) * per_task)) {
            let _ = failure.set(error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

fn run_one<T: Number>(method: Linalg, mut item: Item, workspace: &mut Workspace) -> Result<()> {
    match method {
        Linalg::Lu { pivoting } => {
            let (a, pivots) = (item.copy_of_input::<T>(0), item.integer_output());
            item.put_info(lu::factor(a, pivots, pivoting));
        }
        Linalg::SwapRows { undo } => {
            lu::swap_rows_checked(item.copy_of_input::<T>(1), item.integer_input(0), undo);
        }
        Linalg::Substitute { upper, unit } => {
            blocks::substitute(item.input::<T>(0), item.copy_of_input(1), upper, unit);
        }
        Linalg::Cholesky => {
            let info = cholesky::factor(item.copy_of_input::<T>(0));
            item.put_info(info);
        }
        Linalg::Qr => {
            let (a, tau) = (item.copy_of_input::<T>(0), item.output());
            qr::factor(a, blocks::column_mut(tau, 0));
        }
        _ => return run_in_double::<T::Double>(method, item, workspace),
    }
    Ok(())
}

#[inline(never)]
fn run_in_double<T: Double>(method: Linalg, item: Item, workspace: &mut Workspace) -> Result<()> {
    match method {
        Linalg::Eigh => return spectral::eigh::<T>(item, workspace),
        Linalg::Svd => return spectral::svd::<T>(item, workspace),
        Linalg::Eig => return eig::eig::<T>(item, workspace),
        Linalg::Ldl { hermitian } => ldl::factor::<T>(item, hermitian),
        Linalg::LdlSolve { hermitian } => ldl::solve::<T>(item, hermitian),
        Linalg::SolveBanded { above } => banded::solve::<T>(item, above),
        Linalg::Schur => schur::decompose::<T>(item),
        Linalg::ReorderSchur => schur::reorder::<T>(item),
        Linalg::ColumnOrder => qr::column_order::<T>(item),
        Linalg::TriangularRoot => triangular::root(item),
        Linalg::TriangularSylvester => triangular::sylvester(item),
        Linalg::TriangularFunction => triangular::function(item),
        Linalg::TriangularEigenvectors => triangular::eigenvectors(item),
        _ => unreachable!("{method:?} runs in the operands' precision"),
    }
    Ok(())
}
