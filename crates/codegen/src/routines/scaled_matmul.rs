//! Products of 8-bit floats: the usual tiles, which decode what they load, and then the scales.

use rushlight_ir::{BinaryOp, DType, Instr, Kernel, Store, Ty};

use super::gemm::{self, Loader, Parts, Product};
use super::matmul::{batch_code, cuts};
use super::operand::{Operand, merge};
use super::partial_sums::Output;
use super::plan::{Plan, array, sizes};
use super::syntax::{Real, XYZW, lines};
use super::tiling::{Extents, Tile, Tiling};
use super::widening::{access, moving_dims};
use crate::kernel::{self, decode};

pub(super) fn lower(
    plan: &mut Plan,
    buffer_bytes: &[usize],
    operands: Vec<Operand>,
    formats: [DType; 2],
) -> Option<()> {
    let (out, inputs) = operands.split_last()?;
    let sums = if out.dtype == DType::F32 {
        out.clone()
    } else {
        plan.scratch(DType::F32, &out.layout.shape)
    };
    multiply(plan, vec![inputs[0].clone(), inputs[1].clone(), sums.clone()], formats)?;

    let dims = moving_dims(out);
    let used = [&sums].into_iter().chain(&operands[2..]);
    let accesses: Vec<_> = used.map(|x| access(x, &dims, buffer_bytes)).collect::<Option<_>>()?;
    let mut code = vec![(Instr::Load { access: 0 }, Ty::F32)];
    for (access, op) in (1..accesses.len() - 1).zip([BinaryOp::Mul, BinaryOp::Mul, BinaryOp::Add]) {
        let so_far = code.len() - 1;
        code.extend(
            [Instr::Load { access }, Instr::Binary(op, so_far, so_far + 1)]
                .map(|instr| (instr, Ty::F32)),
        );
    }
    let scaling = Kernel {
        shape: dims.iter().map(|&dim| out.size(dim)).collect(),
        outer_rank: dims.len(),
        stores: vec![Store { access: accesses.len() - 1, value: code.len() - 1 }],
        accesses,
        code,
        scalars: Vec::new(),
    };
    let so_far = std::mem::take(&mut plan.lowered);
    plan.lowered = kernel::lower(&scaling, buffer_bytes, plan.target, so_far)?;
    Some(())
}

fn multiply(plan: &mut Plan, mut operands: Vec<Operand>, formats: [DType; 2]) -> Option<()> {
    let batch_dims = 0..operands[0].rank() - 2;
    let rank = merge(&mut operands, batch_dims);
    operands[1].transpose(rank, rank + 1);
    cuts(rank, 3).each(plan, &operands, &mut |plan, piece, starts| {
        let (a, b, real) = (&piece[0], &piece[1], Real::F32);
        let out = Output { operand: piece[2].clone(), accumulate: starts[rank + 2] > 0 };
        let (batches, k) = (a.count(0..rank), 4 * a.size(rank + 1));
        let extents = Extents { batches, m: a.size(rank), n: b.size(rank), k };
        let tiling = Tiling::choose(extents, real, out.max_splits(plan), plan.unit(real));
        let (mut dispatch, groups) =
            gemm::dispatch(plan, Float8s { rank, formats }, real, extents, tiling)?;
        sizes(&mut dispatch, "batch", &a.layout.shape[..rank]);
        plan.bind(&mut dispatch, array!("a", "batch", "row", "k"), "u32", a, &[rank])?;
        plan.bind(&mut dispatch, array!("b", "batch", "row", "k"), "u32", b, &[rank])?;
        out.run(plan, dispatch, groups, tiling.splits, &|plan, dispatch, operand| {
            plan.bind(
                dispatch,
                array!(mut "out", "batch", "row", "column"),
                "f32",
                operand,
                &[rank],
            )
        })
    })
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Float8s {
    rank: usize,
    formats: [DType; 2],
}

/// A run is a word or half of one.
fn loader(s: &str, format: DType, run: usize) -> Loader {
    let numbers =
        Vec::from_iter((0..run).map(|j| decode(format, &format!("word >> {}u", 8 * j)))).join(", ");
    let fetch = lines(4, |i| {
        let word = format!("{s}[{s}_places.{} + k / 4u * p.{s}_k] >> (k % 4u * 8u)", XYZW[i]);
        format!("{{ let word = {word}; {s}{i} = vec{run}({numbers}); }}")
    });
    let setup = format!("let {s}_places = {s}_base + {s}_rows * p.{s}_row;");
    Loader { along_rows: false, spread: true, by_row: true, setup, fetch }
}

impl Product for Float8s {
    fn parts(&self, tile: Tile) -> Parts {
        let (functions, bases) = batch_code(self.rank, false);
        Parts {
            functions,
            setup: bases + "let width = p.n; let depth = p.k;",
            a: loader("a", self.formats[0], tile.run(tile.rows)),
            b: loader("b", self.formats[1], tile.run(tile.columns)),
            addend: None,
            places: "let places = columns;\n".into(),
            stores_quads: false,
        }
    }
}
