//! Attention on CUDA's tensor cores. The kernels are CUDA C++, and share the plan of
//! the portable ones: a block owns some rows and meets the other kind a tile at a time.

use rushlight_ir::{DType, Routine};

use super::arrays::Heads;
use crate::routines::operand::Operand;
use crate::routines::plan::{Array, Plan, array};
use crate::{Dispatch, Target, Template};

const OWN_ROWS: usize = 64;
const THREADS: u32 = 128;
/// A thread keeps its share of several rows in registers.
const MAX_ROW_BYTES: usize = 256;

/// Whether these kernels can take a call: rows must be short runs of 16 aligned bytes.
pub(in crate::routines) fn runs_on_tensor_cores(
    routine: Routine,
    operands: &[Operand],
    target: &Target,
) -> bool {
    // The mask is the last input, and `lse` has three dimensions.
    let mask = match (routine, operands.len()) {
        (Routine::Attention(_), count) => (count == 6).then_some(3),
        (Routine::AttentionGrad(_), count) => (count == 10).then_some(6),
        _ => return false,
    };
    let (dtype, run) = (operands[0].dtype, 16 / operands[0].dtype.size());
    let suits = |(place, x): (usize, &Operand)| {
        let is_aligned = || (0..3).all(|dim| x.size(dim) == 1 || x.stride(dim) % run as isize == 0);
        let is_short_runs = || {
            (x.layout.offset | x.size(3)).is_multiple_of(run)
                && x.size(3) * dtype.size() <= MAX_ROW_BYTES
        };
        Some(place) == mask || x.rank() == 3 || (is_aligned() && is_short_runs())
    };
    // In float32, the portable kernels are more exact, and as fast where one tile is not filled.
    let pays = dtype != DType::F32 || operands[0].size(2).max(operands[1].size(2)) > 32;
    pays && target.has_tensor_cores()
        && dtype != DType::F64
        && operands.iter().enumerate().all(suits)
}

pub(super) fn forward(plan: &mut Plan, heads: &Heads, out: &Operand, lse: &Operand) -> Option<()> {
    let matrices = [(array!(mut "out", "head", "row"), out)];
    let mut dispatch = dispatch(plan, heads, Pass::Forward, &matrices)?;
    plan.bind(&mut dispatch, array!(mut "lse", "head"), "float", lse, &[2])?;
    run(plan, dispatch, heads, heads.queries())
}

pub(super) fn backward(plan: &mut Plan, heads: &Heads, operands: &[Operand]) -> Option<()> {
    let [out, lse, grad_out, grad_q, grad_k, grad_v] = operands else { return None };
    let means = plan.scratch(DType::F32, &[heads.count() * heads.queries()]);
    let grad_out = (array!("grad_out", "head", "row"), grad_out);
    let of_queries = [
        grad_out,
        (array!("out", "head", "row"), out),
        (array!(mut "grad_q", "head", "row"), grad_q),
    ];
    let of_keys = [
        grad_out,
        (array!(mut "grad_k", "head", "row"), grad_k),
        (array!(mut "grad_v", "head", "row"), grad_v),
    ];
    for (pass, matrices, means_name, rows) in [
        (Pass::QueryGrad, of_queries, array!(mut "means"), heads.queries()),
        (Pass::KeyValueGrad, of_keys, array!("means"), heads.k.size(2)),
    ] {
        let mut dispatch = dispatch(plan, heads, pass, &matrices)?;
        plan.bind(&mut dispatch, array!("lse", "head"), "float", lse, &[2])?;
        plan.bind(&mut dispatch, means_name, "float", &means, &[])?;
        run(plan, dispatch, heads, rows)?;
    }
    Some(())
}

fn dispatch(
    plan: &Plan,
    heads: &Heads,
    pass: Pass,
    matrices: &[(Array, &Operand)],
) -> Option<Dispatch> {
    let width = heads.k.size(3).max(heads.v.size(3)).next_multiple_of(32);
    let masked = heads.mask.is_some();
    let mut dispatch = heads.scored(Flash { pass, dtype: heads.q.dtype, width, masked });
    for (names, matrix) in heads.inputs().iter().chain(matrices) {
        plan.bind(&mut dispatch, *names, "Element", matrix, &[2])?;
    }
    heads.bind_mask(plan, &mut dispatch, "float")?;
    Some(dispatch)
}

fn run(plan: &mut Plan, mut dispatch: Dispatch, heads: &Heads, own_rows: usize) -> Option<()> {
    let blocks = own_rows.div_ceil(OWN_ROWS);
    dispatch.u32("blocks", blocks);
    plan.run(dispatch, heads.count() * blocks)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Pass {
    Forward,
    QueryGrad,
    KeyValueGrad,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Flash {
    pass: Pass,
    dtype: DType,
    /// The longer of the rows, padded.
    width: usize,
    masked: bool,
}

impl Template for Flash {
    #[cfg(feature = "cuda")]
    fn print(&self) -> String {
        let Self { pass, dtype, width, masked } = *self;
        let kernel = match pass {
            Pass::Forward => include_str!("forward.cu"),
            Pass::QueryGrad => include_str!("query_grad.cu"),
            Pass::KeyValueGrad => include_str!("key_value_grad.cu"),
        };
        let (element, products) = match dtype {
            DType::F32 => ("float", include_str!("singles.cu")),
            _ => ("unsigned short", include_str!("halves.cu")),
        };
        // The others hold more in registers, so they meet fewer rows at a time.
        let other_rows = if pass == Pass::Forward && dtype != DType::F32 { 64 } else { 32 };
        format!(
            "#define HALF \"{}\"
#define MASKED {}
typedef {element} Element;
constexpr int THREADS = {THREADS}, OWN_ROWS = {OWN_ROWS}, OTHER_ROWS = {other_rows}, WIDTH = {width};
{}{products}{kernel}",
            if dtype == DType::BF16 { "bf16" } else { "f16" },
            u8::from(masked),
            include_str!("tiles.cu"),
        )
    }

    #[cfg(not(feature = "cuda"))]
    fn print(&self) -> String {
        String::new()
    }

    fn cuda_threads(&self) -> Option<u32> {
        Some(THREADS)
    }
}
