//! The two products from which tiled attention and its gradients are built.
//!
//! A workgroup owns 64 rows, of queries or of keys, and meets the other kind 32 at a time. A thread
//! holds 4 of its own rows against 4 of the others, as a quad over its own rows for each other one.
//! Both products pass through the same 16 KiB, a slice of columns at a time, for any head size.

use super::arrays::{Heads, Matrix};
use crate::entry_point;
use crate::routines::plan::Plan;
use crate::routines::syntax::{XYZW, lines, repeat};

pub(super) const OWN_ROWS: usize = 64;
pub(super) const OTHER_ROWS: usize = 32;
const THREADS: usize = 128;

/// The columns that eight threads cover with a quad each.
pub(super) const SLICE: usize = 32;

/// Rows of a slice are padded to nine quads, which puts eight of them in distinct banks.
const PITCH: usize = SLICE / 4 + 1;

/// The first quad of `tile` that [`Blocks::products`] leaves alone.
pub(super) const SPARE: usize = (OWN_ROWS + OTHER_ROWS) * PITCH;

/// Where [`Blocks::accumulate`] puts the other rows, after the weights.
const VALUES: usize = OWN_ROWS * OTHER_ROWS / 4;

pub(super) const TILE: &str = "var<workgroup> tile: array<Quad, 1024>;\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Blocks {
    /// How many slices of its result a workgroup computes: 1, 2 or 4.
    pub slices: usize,
    pub unrolled: bool,
}

impl Blocks {
    pub fn new(width: usize, plan: &Plan) -> Self {
        // NVRTC takes seconds over the unrolled form.
        let unrolled = plan.unrolls() && !plan.target.is_cuda();
        Self { slices: width.div_ceil(SLICE).next_power_of_two().min(4), unrolled }
    }

    /// At most how often a thread goes round loops while it meets `other_rows`.
    pub fn turns(self, other_rows: usize, heads: &Heads) -> usize {
        let slices = heads.k.size(3).div_ceil(SLICE) + heads.v.size(3).div_ceil(SLICE);
        other_rows.div_ceil(OTHER_ROWS) * (10 * slices + 68 * self.slices.div_ceil(2))
    }

    /// Adds the parameters of [`Self::entry_point`], and returns the workgroups for each head.
    pub fn assign(self, dispatch: &mut crate::Dispatch, own_rows: usize, width: usize) -> usize {
        let (blocks, bands) = (own_rows.div_ceil(OWN_ROWS), width.div_ceil(self.slices * SLICE));
        dispatch.u32("blocks", blocks).u32("bands", bands);
        blocks * bands
    }

    /// The opening of `main`. Under a causal mask the last queries and the first keys have the most
    /// work, so those start first.
    pub fn entry_point(self, owns_queries: bool) -> String {
        let opening = entry_point(THREADS as u32);
        let block =
            if owns_queries { "p.blocks - 1u - group % p.blocks" } else { "group % p.blocks" };
        format!(
            "{opening}let own_first = ({block}) * {OWN_ROWS}u;
let first_column = group / p.blocks % p.bands * {}u;
let head = group / (p.blocks * p.bands);
let down = lane / 16u * 2u + lane % 2u;
let across = lane / 2u % 8u;
let own = own_first + down + vec4(0u, 16u, 32u, 48u);
",
            self.slices * SLICE
        )
    }

    /// Opens a loop over the keys that the workgroup's queries see.
    pub fn each_key_block(self) -> String {
        format!(
            "let end = select(p.keys, min(p.keys, own_first + {OWN_ROWS}u), p.causal != 0u);
for (var other_first = 0u; other_first < end; other_first += {OTHER_ROWS}u) {{"
        )
    }

    /// The other row that a thread holds as number `j`.
    pub fn other(j: usize) -> String {
        format!("other_first + across + {}u", 8 * j)
    }

    /// Declares `NAME0..4`: the dot products of the rows of `own` with those of `other`.
    pub fn products(self, name: &str, own: Matrix, other: Matrix) -> String {
        let (own_rows, other_rows) = (
            Stage { matrix: own, first_row: "own_first", rows: OWN_ROWS, quads: 8, pitch: PITCH },
            Stage {
                matrix: other,
                first_row: "other_first",
                rows: OTHER_ROWS,
                quads: 8,
                pitch: PITCH,
            },
        );
        let mut body =
            lines(4, |i| format!("let x{i} = tile[own_at + (c + {}u)];", 16 * i * PITCH));
        body += &lines(4, |j| format!("let y{j} = tile[other_at + (c + {}u)];", 8 * j * PITCH));
        body += &lines(16, |n| {
            let (c, j) = (XYZW[n / 4], n % 4);
            format!(
                "{name}{j} = fma(Quad(x0.{c}, x1.{c}, x2.{c}, x3.{c}), Quad(y{j}.{c}), {name}{j});"
            )
        });
        let declared = lines(4, |j| format!("var {name}{j} = Quad();"));
        let loads = own_rows.load("column") + &other_rows.load("column");
        let stashes = own_rows.stash(0) + &other_rows.stash(OWN_ROWS * PITCH);
        let (width, multiply) = (own.2, repeat("c", SLICE / 4, self.unrolled, &body));
        format!(
            "{declared}for (var column = 0u; column < {width}; column += {SLICE}u) {{
{loads}workgroupBarrier();
{stashes}workgroupBarrier();
let own_at = down * {PITCH}u;
let other_at = ({OWN_ROWS}u + across) * {PITCH}u;
{multiply}}}
"
        )
    }

    /// One line for each quad of a thread's result, given its own row and its slice.
    pub fn each_sum(self, line: impl Fn(usize, usize) -> String) -> String {
        lines(4 * self.slices, |n| line(n / self.slices, n % self.slices))
    }

    /// Declares the sums `NAME{row}_{slice}`.
    pub fn sums(self, name: &str) -> String {
        self.each_sum(|i, slice| format!("var {name}{i}_{slice} = Quad();"))
    }

    /// Adds to the sums `name` the rows of `other`, times `weights0..4`.
    pub fn accumulate(self, name: &str, weights: &str, other: Matrix) -> String {
        let together = self.slices.min(2);
        let quads = 8 * together;
        let rows = Stage {
            matrix: other,
            first_row: "other_first",
            rows: OTHER_ROWS,
            quads,
            pitch: quads,
        };
        // Each pair of threads down interleaves its weights, so that lanes write them in order.
        let weights_at = "let weights_at = down / 2u * 64u + down % 2u;";
        lines(self.slices / together, |round| {
            let first = round * together;
            let loads = rows.load(&format!("first_column + {}u", first * SLICE));
            let weights = lines(if round == 0 { 4 } else { 0 }, |j| {
                format!("tile[weights_at + across * 2u + {}u] = {weights}{j};", 16 * j)
            });
            let mut body = String::from("let weight = tile[weights_at + row * 2u];\n");
            body += &lines(together, |s| {
                format!("let value{s} = tile[across + (row * {quads}u + {}u)];", VALUES + 8 * s)
            });
            body += &lines(4 * together, |n| {
                let (i, s) = (n / together, n % together);
                let sum = format!("{name}{i}_{}", first + s);
                format!("{sum} = fma(Quad(weight.{}), value{s}, {sum});", XYZW[i])
            });
            let (stash, multiply) =
                (rows.stash(VALUES), repeat("row", OTHER_ROWS, self.unrolled, &body));
            format!(
                "{{ {weights_at}
{loads}workgroupBarrier();
{weights}{stash}workgroupBarrier();
{multiply}}}"
            )
        })
    }

    /// Stores the sums `name` in `matrix`, each row times its component of the quad `factors`.
    pub fn store(self, name: &str, Matrix(matrix, ..): Matrix, factors: &str) -> String {
        self.each_sum(|i, slice| {
            let (c, column) = (XYZW[i], format!("first_column + across * 4u + {}u", slice * SLICE));
            let quad = format!("{name}{i}_{slice} * {factors}.{c}");
            format!("store_{matrix}({matrix}_base, own.{c}, {column}, {quad});")
        })
    }
}

/// A copy of part of a matrix to `tile`, by all threads. Loading comes before the barrier that
/// frees the tile, so that the two waits overlap.
struct Stage {
    matrix: Matrix,
    first_row: &'static str,
    rows: usize,
    quads: usize,
    pitch: usize,
}

impl Stage {
    fn each(&self, line: impl Fn(usize, String) -> String) -> String {
        let at_once = THREADS / self.quads;
        lines(self.rows / at_once, |n| {
            line(n, format!("(lane / {}u + {}u)", self.quads, n * at_once))
        })
    }

    fn load(&self, first_column: &str) -> String {
        let Self { matrix: Matrix(name, ..), first_row, quads, .. } = self;
        let column = format!("{first_column} + lane % {quads}u * 4u");
        self.each(|n, row| {
            format!(
                "let staged_{name}{n} = load_{name}({name}_base, {first_row} + {row}, {column});"
            )
        })
    }

    fn stash(&self, start: usize) -> String {
        let Self { matrix: Matrix(name, ..), quads, pitch, .. } = self;
        self.each(|n, row| {
            format!("tile[{start}u + {row} * {pitch}u + lane % {quads}u] = staged_{name}{n};")
        })
    }
}
