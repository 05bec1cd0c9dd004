//! Matrix products of strided, batched operands.

use super::gemm::{self, Loader, Parts, Product};
use super::matvec;
use super::operand::{Operand, merge};
use super::partial_sums::Output;
use super::pieces::Cuts;
use super::plan::{Plan, array, offsets, sizes};
use super::syntax::{Real, XYZW, lines};
use super::tiling::{Extents, Tile, Tiling};
use crate::Dispatch;

/// With no more rows or columns than this, even the smallest tile would be mostly empty.
const FEW: usize = 8;

/// A product whose operands can be bound. Each starts with `rank` batch dimensions.
pub(super) struct Matmul {
    pub real: Real,
    pub rank: usize,
    /// `[.., m, k]`.
    pub a: Operand,
    /// `[.., n, k]`.
    pub b: Operand,
    pub addend: Option<Operand>,
    pub out: Output,
}

pub(super) fn lower(plan: &mut Plan, mut operands: Vec<Operand>) -> Option<()> {
    let real = plan.real(operands[0].dtype)?;
    let batch_dims = 0..operands[0].rank() - 2;
    let rank = merge(&mut operands, batch_dims);
    operands[1].transpose(rank, rank + 1);
    let count = operands.len();
    cuts(rank, count).each(plan, &operands, &mut |plan, piece, starts| {
        let accumulate = starts[rank + 2] > 0;
        let product = Matmul {
            real,
            rank,
            a: piece[0].clone(),
            b: piece[1].clone(),
            addend: (count == 4 && !accumulate).then(|| piece[2].clone()),
            out: Output { operand: piece[count - 1].clone(), accumulate },
        };
        match product.extents() {
            Extents { m, n, .. } if m.min(n) > FEW => product.tiled(plan),
            Extents { m, n, .. } if m <= n => matvec::lower(plan, &product),
            _ => matvec::lower(plan, &product.transposed()),
        }
    })
}

/// Along the batch dimensions, `m`, `n` and `k`, for `count` operands in the order of a [`Matmul`].
pub(super) fn cuts(rank: usize, count: usize) -> Cuts {
    let (row, column, mut cuts) = (Some(rank), Some(rank + 1), Cuts::leading(rank, count));
    for [a, b, out] in [[row, None, row], [None, row, column], [column, column, None]] {
        cuts.axes.push([a, b, out, out][..count].to_vec());
    }
    cuts
}

impl Matmul {
    pub fn extents(&self) -> Extents {
        let Self { a, b, rank, .. } = self;
        Extents {
            batches: a.count(0..*rank),
            m: a.size(*rank),
            n: b.size(*rank),
            k: a.size(rank + 1),
        }
    }

    fn transposed(mut self) -> Self {
        std::mem::swap(&mut self.a, &mut self.b);
        for operand in self.addend.iter_mut().chain([&mut self.out.operand]) {
            operand.transpose(self.rank, self.rank + 1);
        }
        self
    }

    /// Binds the operands as vectors of the `widths` of `a`, `b` and `out`, and runs the product.
    pub fn run(
        &self,
        plan: &mut Plan,
        mut dispatch: Dispatch,
        widths: [usize; 3],
        groups: usize,
        splits: usize,
    ) -> Option<()> {
        let ([a, b, out], ranks) = (widths.map(|width| self.real.vector(width)), [self.rank]);
        sizes(&mut dispatch, "batch", &self.a.layout.shape[..self.rank]);
        plan.bind(&mut dispatch, array!("a", "batch", "row", "k"), a, &self.a, &ranks)?;
        plan.bind(&mut dispatch, array!("b", "batch", "row", "k"), b, &self.b, &ranks)?;
        if let Some(addend) = &self.addend {
            let names = array!("addend", "batch", "row", "column");
            plan.bind(&mut dispatch, names, self.real.scalar(), addend, &ranks)?;
        }
        self.out.run(plan, dispatch, groups, splits, &|plan, dispatch, operand| {
            plan.bind(dispatch, array!(mut "out", "batch", "row", "column"), out, operand, &ranks)
        })
    }

    fn tiled(&self, plan: &mut Plan) -> Option<()> {
        let extents = self.extents();
        let tiling =
            Tiling::choose(extents, self.real, self.out.max_splits(plan), plan.unit(self.real));
        let (a, b) = (Access::of(&self.a, self.rank), Access::of(&self.b, self.rank));
        let stores_quads = self.out.operand.has_quads_along(self.rank + 1);
        let product =
            Strided { rank: self.rank, a, b, addend: self.addend.is_some(), stores_quads };
        let (dispatch, groups) = gemm::dispatch(plan, product, self.real, extents, tiling)?;
        let tile = tiling.tile;
        let out = if stores_quads { 4 } else { 1 };
        let widths = [a.width(tile.run(tile.rows)), b.width(tile.run(tile.columns)), out];
        self.run(plan, dispatch, widths, groups, tiling.splits)
    }
}

/// The offset functions of a product's arrays, and the statements that find `batch` in each.
pub(super) fn batch_code(rank: usize, addend: bool) -> (String, String) {
    let arrays = &["a", "b", "out", "addend"][..3 + usize::from(addend)];
    let base = |array: &str| format!("let {array}_base = p.{array}_start + {array}_batch(batch);");
    (offsets(arrays, "batch", rank), lines(arrays.len(), |index| base(arrays[index])))
}

/// The direction in which a matrix is best read, and whether as vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub along_rows: bool,
    pub vectors: bool,
}

impl Access {
    /// For a matrix whose rows are dimension `row`, followed by `k`.
    pub fn of(matrix: &Operand, row: usize) -> Self {
        let distance = |dim| match matrix.stride(dim).unsigned_abs() {
            stride if stride == 0 || matrix.size(dim) == 1 => usize::MAX,
            stride => stride,
        };
        let along_rows = distance(row) < distance(row + 1);
        Self { along_rows, vectors: matrix.has_quads_along(if along_rows { row } else { row + 1 }) }
    }

    fn width(self, run: usize) -> usize {
        match (self.vectors, self.along_rows) {
            (false, _) => 1,
            (true, true) => 4,
            (true, false) => run,
        }
    }

    /// Reads the array `s` from `s_base`, with the strides `p.s_row` and `p.s_k`.
    pub fn loader(self, s: &str, run: usize, may_spread: bool) -> Loader {
        let Self { along_rows, vectors } = self;
        let width = self.width(run);
        let setup = format!("let {s}_places = ({s}_base + {s}_rows * p.{s}_row) / {width}u;");
        let fetch = if !vectors {
            lines(run, |j| {
                let quad = XYZW.map(|c| format!("{s}[at.{c}]")).join(", ");
                let at = format!("{s}_places + (k + {j}u) * p.{s}_k");
                format!("if k + {j}u < k_end {{ let at = {at}; {s}{j} = Quad({quad}); }}")
            })
        } else if along_rows {
            lines(run, |j| {
                let at = format!("{s}_places.x + (k + {j}u) * u32(i32(p.{s}_k) >> 2u)");
                format!("if k + {j}u < k_end {{ {s}{j} = {s}[{at}]; }}")
            })
        } else {
            lines(4, |i| format!("{s}{i} = {s}[{s}_places.{} + k / {run}u];", XYZW[i]))
        };
        let by_row = vectors && !along_rows;
        Loader { along_rows, spread: may_spread && !(vectors && along_rows), by_row, setup, fetch }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Strided {
    rank: usize,
    a: Access,
    b: Access,
    addend: bool,
    stores_quads: bool,
}

impl Product for Strided {
    fn parts(&self, tile: Tile) -> Parts {
        let (mut functions, bases) = batch_code(self.rank, self.addend);
        if self.addend {
            functions += "fn addend_quad(at: vec4<u32>) -> Quad {
    return Quad(addend[at.x], addend[at.y], addend[at.z], addend[at.w]);
}
";
        }
        let addend = "addend_quad(addend_base + row * p.addend_row + columns * p.addend_column)";
        Parts {
            functions,
            setup: bases + "let width = p.n; let depth = p.k;",
            a: self.a.loader("a", tile.run(tile.rows), true),
            b: self.b.loader("b", tile.run(tile.columns), !self.stores_quads),
            addend: self.addend.then(|| addend.into()),
            places: "let places = columns;\n".into(),
            stores_quads: self.stores_quads,
        }
    }
}
