//! Factorisations and solves that are too large for our own kernels, by NVIDIA's libraries.
//!
//! Those promise nothing about infinities, NaN or extreme scales. So the input is measured first,
//! and such a call, like any that they fail, is declined and borrows the CPU.

mod library;

use std::sync::{Arc, Mutex, OnceLock};

use rushlight_ir::{
    Access, Binding, CompareOp, DType, Instr, Kernel, Linalg, Program, ReduceOp, Result,
    RoutineCall, Step, Store, Ty, UnaryOp, View, bail, ensure,
};
use rushlight_kernel_cache::lock;

pub(crate) use self::library::version;
use self::library::{Matrix, Session};
use crate::backend::Card;
use crate::driver::call;
use crate::memory::address_of;

/// Within this range, squares and sums of the elements neither overflow nor vanish in float32.
const SAFE_MAGNITUDES: std::ops::RangeInclusive<f64> = 1e-12..=1e12;

#[derive(Default)]
pub(crate) struct Solver(OnceLock<Option<Mutex<Session>>>);

pub(crate) fn prepare(
    card: &Arc<Card>,
    call: &RoutineCall,
    method: Linalg,
    buffer_bytes: &[usize],
) -> Option<Arc<dyn Program>> {
    use Linalg::{Cholesky, Eigh, Lu, Qr, Substitute, Svd};
    matches!(method, Svd | Eigh | Cholesky | Qr | Lu { pivoting: true } | Substitute { .. })
        .then_some(())?;
    let is_countable =
        |view: &View| view.layout.shape.iter().all(|&size| size <= i32::MAX as usize);
    call.inputs.iter().all(is_countable).then_some(())?;
    let _entered = card.context.enter().ok()?;
    let stream = lock(&card.stream).raw.0;
    card.solver.0.get_or_init(|| Session::new(stream).map(Mutex::new)).as_ref()?;
    let with_peak = [buffer_bytes, &[8]].concat();
    let measure =
        card.own_kernels(&largest_magnitude(&call.inputs[0], buffer_bytes.len()), &with_peak)?;
    let tidy = match method {
        Cholesky => Some(card.own_kernels(&clear_upper_triangle(&call.outputs[0]), buffer_bytes)?),
        _ => None,
    };
    Some(Arc::new(Factorisation { card: card.clone(), call: call.clone(), method, measure, tidy }))
}

/// Stores it as a float64 in the buffer `peak`.
fn largest_magnitude(view: &View, peak: usize) -> Step {
    let View { buffer, dtype, ref layout } = *view;
    let ty = Ty::of(dtype);
    Step::Kernel(Kernel {
        shape: [layout.numel()].into_iter().collect(),
        outer_rank: 0,
        accesses: vec![
            Access { buffer, dtype, offset: layout.offset, strides: [1][..].into() },
            Access { buffer: peak, dtype: DType::F64, offset: 0, strides: [0][..].into() },
        ],
        code: vec![
            (Instr::Load { access: 0 }, ty),
            (Instr::Unary(UnaryOp::Abs, 0), ty),
            (Instr::Reduce(ReduceOp::Max, 1), ty),
            (Instr::Cast(2), Ty::F64),
        ],
        stores: vec![Store { access: 1, value: 3 }],
        scalars: Vec::new(),
    })
}

/// Its one scalar is zero.
fn clear_upper_triangle(view: &View) -> Step {
    let View { buffer, dtype, ref layout } = *view;
    let index = |strides: [isize; 4]| Access {
        buffer: 0,
        dtype: DType::I64,
        offset: 0,
        strides: strides[..].into(),
    };
    let element = Access { buffer, dtype, offset: layout.offset, strides: layout.strides.clone() };
    let ty = Ty::of(dtype);
    Step::Kernel(Kernel {
        shape: layout.shape.clone(),
        outer_rank: 4,
        accesses: vec![element.clone(), index([0, 1, 0, 0]), index([0, 0, 1, 0]), element],
        code: vec![
            (Instr::Load { access: 0 }, ty),
            (Instr::Position { access: 1 }, Ty::I64),
            (Instr::Position { access: 2 }, Ty::I64),
            (Instr::Compare(CompareOp::Le, 1, 2), Ty::Bool),
            (Instr::Scalar { scalar: 0 }, ty),
            (Instr::Select(3, 0, 4), ty),
        ],
        stores: vec![Store { access: 3, value: 5 }],
        scalars: vec![0],
    })
}

struct Factorisation {
    card: Arc<Card>,
    call: RoutineCall,
    method: Linalg,
    measure: Arc<dyn Program>,
    tidy: Option<Arc<dyn Program>>,
}

fn matrix_bytes(matrix: Matrix) -> usize {
    (matrix.rows * matrix.columns) as usize
        * matrix.dtype.size()
        * (1 + usize::from(matrix.is_complex))
}

impl Factorisation {
    /// Waits for the card. A pending fault stays for the next read of a tensor.
    fn fetch<T: bytemuck::Pod>(&self, address: u64, count: usize) -> Result<Vec<T>> {
        lock(&self.card.stream).synchronize()?;
        let mut values = vec![T::zeroed(); count];
        // SAFETY: both places hold `count` values.
        unsafe {
            call!(cuMemcpyDtoH_v2(values.as_mut_ptr().cast(), address, size_of_val(&values[..])))
        }
        .map(|()| values)
    }

    fn copy(&self, from: Matrix, to: u64) -> Result<Matrix> {
        // SAFETY: `to` has room for the matrix, and is another buffer or another part of one.
        unsafe {
            call!(cuMemcpyDtoDAsync_v2(
                to,
                from.at,
                matrix_bytes(from),
                lock(&self.card.stream).raw.0
            ))
        }?;
        Ok(Matrix { at: to, ..from })
    }

    /// Solves one problem of the batch, whose largest element is at most `peak`.
    fn solve(
        &self,
        session: &Session,
        inputs: &[Matrix],
        outputs: &[Matrix],
        peak: f64,
    ) -> Result<()> {
        let (card, a) = (&self.card, inputs[0]);
        let spare = card.allocate(matrix_bytes(a).max(8 * a.rows as usize))?;
        let converged = |info: Matrix| {
            ensure!(
                self.fetch::<i32>(info.at, 1)? == [0],
                NotImplemented,
                "cuSOLVER did not converge"
            );
            Ok(())
        };
        // SAFETY: `launch` has entered the context and submitted all work, the session is locked,
        // and the operands have the shapes that `Linalg` states.
        unsafe {
            match (self.method, outputs) {
                (Linalg::Svd, &[info, values, ref vectors @ ..]) => {
                    let moved = session.svd(
                        card,
                        self.copy(a, spare.address())?,
                        values.at,
                        vectors.try_into().ok(),
                        info.at,
                    )?;
                    let epsilon =
                        if a.dtype == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
                    ensure!(
                        moved <= epsilon * peak * a.rows as f64,
                        NotImplemented,
                        "cuSOLVER perturbed the matrix"
                    );
                    converged(info)
                }
                (Linalg::Eigh, &[info, values, ref vectors @ ..]) => {
                    let work = self
                        .copy(a, vectors.first().map_or(spare.address(), |vectors| vectors.at))?;
                    session.eigh(card, work, values.at, !vectors.is_empty(), info.at)?;
                    converged(info)
                }
                (Linalg::Cholesky, &[l, info]) => {
                    session.cholesky(card, self.copy(a, l.at)?, info.at)
                }
                (Linalg::Qr, &[packed, tau]) => {
                    session.qr(card, self.copy(a, packed.at)?, tau.at, spare.address())
                }
                (Linalg::Lu { .. }, &[lu, pivots, info]) => {
                    session.lu(card, self.copy(a, lu.at)?, spare.address(), info.at)?;
                    let wide = self.fetch::<i64>(spare.address(), pivots.rows as usize)?;
                    let narrow = Vec::from_iter(wide.into_iter().map(|row| row as i32));
                    card.upload(pivots.at, bytemuck::cast_slice(&narrow))
                }
                (Linalg::Substitute { upper, unit }, &[x]) => {
                    session.substitute(a, self.copy(inputs[1], x.at)?, upper, unit)
                }
                _ => bail!(NotImplemented, "cuSOLVER has no {:?}", self.method),
            }
        }
    }
}

impl Program for Factorisation {
    fn launch(&self, bindings: &[Binding<'_>], _: &[u64]) -> Result<()> {
        let Some(Some(session)) = self.card.solver.0.get() else {
            bail!(NotImplemented, "cuSOLVER is missing")
        };
        let (session, _entered, peak) =
            (lock(session), self.card.context.enter()?, self.card.allocate(8)?);
        self.measure.launch(&[bindings, &[Binding { buffer: &peak, bytes: 8 }]].concat(), &[])?;
        let peak = self.fetch::<f64>(peak.address(), 1)?[0];
        ensure!(SAFE_MAGNITUDES.contains(&peak), NotImplemented, "the largest element is {peak}");
        for item in 0..self.call.inputs[0].layout.shape[0] {
            let matrix = |&View { buffer, dtype, ref layout }: &View| {
                let first = layout.offset + item * layout.numel() / layout.shape[0];
                let at = address_of(bindings[buffer].buffer)? + (first * dtype.size()) as u64;
                let (columns, rows, is_complex) =
                    (layout.shape[1] as i64, layout.shape[2] as i64, layout.shape[3] == 2);
                Ok(Matrix { at, rows, columns, dtype, is_complex })
            };
            let [inputs, outputs] = [&self.call.inputs, &self.call.outputs]
                .map(|views| views.iter().map(matrix).collect::<Result<Vec<_>>>());
            self.solve(&session, &inputs?, &outputs?, peak)?;
        }
        self.tidy.as_ref().map_or(Ok(()), |tidy| tidy.launch(bindings, &[0]))
    }
}
