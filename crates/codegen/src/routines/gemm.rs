//! The tiled matrix product under matmul and convolution, which say how to load and store.
//!
//! A workgroup walks along `k`. At each step it fetches the next slices of both operands into
//! registers, multiplies the previous ones out of workgroup memory, and then stashes the new ones.
//! Both operands are seen as rows by `k`, and four rows make a quad, which moves as one vector.

use std::fmt::Debug;
use std::hash::Hash;

use super::partial_sums::store_function;
use super::plan::Plan;
use super::syntax::{Real, XYZW, components, lines, repeat};
use super::tiling::{Extents, STEP, Tile, Tiling, Unit};
use super::{cooperative, tensor_cores};
use crate::{Dispatch, Template, entry_point};

/// How one operand gets into registers. A thread of side `s` (`a` or `b`) always loads the quad of
/// rows `s_rows`, which are clamped into range, for a run of values of `k`.
pub(super) struct Loader {
    /// Whether neighbouring threads take neighbouring rows, rather than neighbouring runs.
    pub along_rows: bool,
    /// Whether a quad's rows are a quarter of a tile apart, which makes scalar accesses coalesce.
    pub spread: bool,
    /// Whether `fetch` fills a vector for each row, rather than a quad for each value of `k`.
    pub by_row: bool,
    /// Runs once. The thread's first run starts at `k_begin + s_k`.
    pub setup: String,
    /// Runs for each step in turn, if `k < k_end`, and fills `s0`, `s1`, ..., which start as zeros.
    pub fetch: String,
}

/// The code that makes the template a particular product.
pub(super) struct Parts {
    pub functions: String,
    /// From `batch`, defines `out_base` and, uniformly, this product's `width` and `depth`.
    pub setup: String,
    pub a: Loader,
    pub b: Loader,
    /// An expression of `row` and the quad `columns`, which is added to the result.
    pub addend: Option<String>,
    /// From the quad `columns`, defines their offsets `places` within a row of `out`.
    pub places: String,
    /// Whether `out` is an array of quads; `b` is then not spread.
    pub stores_quads: bool,
}

/// A thread's part of the tile: `height` rows of `quads` quads, in the sums `c{row}_{quad}`.
pub(super) struct Share {
    pub height: usize,
    pub quads: usize,
    /// How many quads apart its quads of rows are, and its quads of columns.
    pub gaps: [usize; 2],
    pub declarations: String,
    /// Defines its first quads, `down` and `across`.
    pub position: String,
    /// Adds the products of the step in `page` to the sums.
    pub multiply: String,
    /// Brings the sums to their threads, if they were kept elsewhere.
    pub finish: String,
}

pub(super) trait Product: Debug + Eq + Hash + Send + Sync + 'static {
    fn parts(&self, tile: Tile) -> Parts;
}

/// A dispatch with its number of workgroups. It lacks its bindings, with the stride `p.out_row`.
pub(super) fn dispatch(
    plan: &Plan,
    product: impl Product,
    real: Real,
    Extents { batches, m, n, k }: Extents,
    Tiling { tile, splits, chunk, unit }: Tiling,
) -> Option<(Dispatch, usize)> {
    plan.allows_loops(chunk + 2 * chunk / STEP).then_some(())?;
    let two_pages = 2 * tile.page_bytes(real) <= plan.target.max_workgroup_bytes;
    let skeleton = Skeleton { tile, real, two_pages, unrolled: plan.unrolls(), unit };
    let mut dispatch = Dispatch::new(Gemm(skeleton, product));
    let (down, across) = (m.div_ceil(tile.rows), n.div_ceil(tile.columns));
    dispatch.u32("m", m).u32("n", n).u32("k", k).u32("chunk", chunk);
    dispatch.u32("tiles_down", down).u32("tiles_across", across);
    Some((dispatch, batches * splits * down * across))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Gemm<P>(Skeleton, P);

impl<P: Product> Template for Gemm<P> {
    fn print(&self) -> String {
        self.0.print(&self.1.parts(self.0.tile))
    }

    fn extensions(&self) -> &'static str {
        if self.0.unit == Unit::CooperativeMatrices { cooperative::EXTENSIONS } else { "" }
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Skeleton {
    tile: Tile,
    real: Real,
    /// With two pages of workgroup memory, one is filled while the other is read, which saves one
    /// of the two barriers of a step.
    two_pages: bool,
    unrolled: bool,
    unit: Unit,
}

impl Skeleton {
    fn print(&self, parts: &Parts) -> String {
        let Self { tile, real, unit, .. } = *self;
        let Tile { rows, columns, .. } = tile;
        let Parts { functions, setup, .. } = parts;
        let a = Side { name: "a", extent: rows, run: tile.run(rows), loader: &parts.a, unit };
        let b = Side { name: "b", extent: columns, run: tile.run(columns), loader: &parts.b, unit };
        let pages = 1 + usize::from(self.two_pages);
        let memory = a.memory(pages) + &b.memory(pages);
        let store = store_function(if parts.stores_quads { "Quad" } else { "Real" });
        let opening = entry_point(tile.threads() as u32);
        let loaders = a.setup("p.m") + &b.setup("width");
        let share = match unit {
            Unit::Threads => self.share([&a, &b]),
            Unit::TensorCores => tensor_cores::share(tile),
            Unit::CooperativeMatrices => cooperative::share(tile),
        };
        let Share { height, quads, declarations, position, multiply, finish, .. } = &share;
        let sums = lines(height * quads, |n| format!("var c{}_{} = Quad();", n / quads, n % quads));
        let (fetch, stash) = (a.fetch() + &b.fetch(), a.stash() + &b.stash());
        let turn = if self.two_pages { format!("page ^= {STEP}u") } else { BARRIER.into() };
        let epilogue = Self::epilogue(parts, [&a, &b], &share);
        format!(
            "{real}{memory}{declarations}{store}{functions}{opening}\
let a_first = group / p.tiles_across % p.tiles_down * {rows}u;
let b_first = group % p.tiles_across * {columns}u;
let split = group / (p.tiles_across * p.tiles_down) % p.splits;
let batch = group / (p.tiles_across * p.tiles_down * p.splits);
{setup}
if b_first >= width {{ return; }}
let k_begin = split * p.chunk;
let k_end = min(k_begin + p.chunk, depth);
{position}{loaders}{sums}var page = 0u;
for (var k_step = k_begin; ; k_step += {STEP}u) {{
{fetch}if k_step > k_begin {{
{multiply}}}
if k_step >= k_end {{ break; }}
{turn};
{stash}{BARRIER};
}}
{finish}{epilogue}}}
"
        )
    }

    /// A warp is 4 threads down by 8 across, interleaved so that each pair of lanes shares a quad
    /// of `b` and each other pair one of `a`: such loads take half the cycles.
    fn share(&self, [a, b]: [&Side; 2]) -> Share {
        let Tile { rows, columns, threads_down, threads_across } = self.tile;
        let (height, quads) = (rows / threads_down, columns / 4 / threads_across);
        let (a_quads, b_quads) = (rows / 4, columns / 4);
        let mut body =
            lines(height / 4, |i| format!("let left{i} = {};", a.read(i * threads_down)));
        body += &lines(quads, |j| format!("let right{j} = {};", b.read(j * threads_across)));
        body += &lines(height * quads, |n| {
            let (i, j) = (n / quads, n % quads);
            format!("c{i}_{j} = fma(Quad(left{}.{}), right{j}, c{i}_{j});", i / 4, XYZW[i % 4])
        });
        let steps = repeat("kk", STEP, self.unrolled, &body);
        let multiply = format!(
            "let a_read = page * {a_quads}u + down;
let b_read = page * {b_quads}u + across;
{steps}"
        );
        let warps_across = threads_across / 8;
        let position = format!(
            "let down = lane / {}u * 4u + (lane & 1u) + ((lane >> 3u) & 2u);
let across = lane / 32u % {warps_across}u * 8u + ((lane >> 1u) & 7u);
",
            32 * warps_across
        );
        let (gaps, declarations, finish) =
            ([threads_down, threads_across], String::new(), String::new());
        Share { height, quads, gaps, declarations, position, multiply, finish }
    }

    fn epilogue(parts: &Parts, [a, b]: [&Side; 2], share: &Share) -> String {
        let Share { height, quads, gaps, .. } = *share;
        let rows = lines(height / 4, |i| {
            let quad = format!("(down + {}u)", i * gaps[0]);
            format!("let rows{i} = {};", a.rows_of(&quad))
        });
        let row_of = |i: usize| format!("rows{}.{}", i / 4, XYZW[i % 4]);
        let each_quad = |body: &dyn Fn(usize) -> String| {
            lines(quads, |j| {
                let quad = format!("(across + {}u)", j * gaps[1]);
                let columns = "let columns = min(wanted, vec4(width - 1u));";
                format!("{{ let wanted = {};\n{columns}\n{}}}", b.rows_of(&quad), body(j))
            })
        };
        // All of the addend is loaded before the first store, behind which loads would wait.
        let addend = parts.addend.as_ref().map_or(String::new(), |addend| {
            let add = |i: usize, j: usize| {
                format!("{{ let row = min({}, p.m - 1u); c{i}_{j} += {addend}; }}", row_of(i))
            };
            format!("if split == 0u {{\n{}}}\n", each_quad(&|j| lines(height, |i| add(i, j))))
        });
        let store = |i: usize, j: usize| {
            let stores = if parts.stores_quads {
                format!("if wanted.x < width {{ store((at + places.x) / 4u, c{i}_{j}); }}\n")
            } else {
                components(|c| {
                    format!("if wanted.{c} < width {{ store(at + places.{c}, c{i}_{j}.{c}); }}")
                })
            };
            let row = row_of(i);
            format!("if {row} < p.m {{ let at = out_at + {row} * p.out_row;\n{stores}}}")
        };
        let stores = each_quad(&|j| parts.places.clone() + &lines(height, |i| store(i, j)));
        format!("{rows}{addend}let out_at = out_base + split * p.out_split;\n{stores}")
    }
}

const BARRIER: &str = "workgroupBarrier()";

/// One operand's share of the template. Its page holds `extent / 4` quads for each `k` of a step.
struct Side<'a> {
    name: &'static str,
    extent: usize,
    run: usize,
    loader: &'a Loader,
    unit: Unit,
}

impl Side<'_> {
    fn memory(&self, pages: usize) -> String {
        if self.unit == Unit::CooperativeMatrices {
            return cooperative::memory(self.name, self.extent, pages);
        }
        let quads = pages * STEP * self.extent / 4;
        format!("var<workgroup> {}_tile: array<Quad, {quads}>;\n", self.name)
    }

    fn rows_of(&self, quad: &str) -> String {
        let (s, quads) = (self.name, self.extent / 4);
        let (scale, gap) = if self.loader.spread { (1, quads) } else { (4, 1) };
        format!("{s}_first + {quad} * {scale}u + vec4(0u, 1u, 2u, 3u) * {gap}u")
    }

    /// Where a quad is kept for some `k`. If eight lanes stash four quads each of two runs, odd
    /// runs swap those four with the next four, so that all eight land in distinct banks.
    fn swizzled(&self, quad: &str, k: &str) -> String {
        if self.unit == Unit::TensorCores {
            tensor_cores::swizzled(quad, k)
        } else if self.quads_together() == 4 {
            format!("({quad} ^ (({k} & 2u) * 2u))")
        } else {
            quad.into()
        }
    }

    /// How many neighbouring lanes take neighbouring quads. Along `k`, a warp covers whole steps.
    fn quads_together(&self) -> usize {
        if self.loader.along_rows { self.extent / 4 } else { 32 * self.run / STEP }
    }

    /// The thread's quad at `kk`, or one that is a multiple of 8 `further` on.
    fn read(&self, further: usize) -> String {
        let (s, quads) = (self.name, self.extent / 4);
        let quad = self.swizzled(&format!("{s}_read"), "kk");
        format!("{s}_tile[{quad} + (kk * {quads}u + {further}u)]")
    }

    fn registers(&self) -> (usize, String) {
        let (count, width) = if self.loader.by_row { (4, self.run) } else { (self.run, 4) };
        (count, format!("vec{width}<Real>()"))
    }

    fn setup(&self, row_count: &str) -> String {
        let (s, run, together) = (self.name, self.run, self.quads_together());
        let runs = STEP / run;
        let (count, zero) = self.registers();
        let registers = lines(count, |index| format!("var {s}{index} = {zero};"));
        let (rows, setup) = (self.rows_of(&format!("{s}_quad")), &self.loader.setup);
        format!(
            "let {s}_quad = lane / ({together}u * {runs}u) * {together}u + lane % {together}u;
let {s}_k = lane / {together}u % {runs}u * {run}u;
let {s}_rows = min({rows}, vec4({row_count} - 1u));
{registers}{setup}
"
        )
    }

    fn fetch(&self) -> String {
        let (s, fetch, (count, zero)) = (self.name, &self.loader.fetch, self.registers());
        let clear = lines(count, |index| format!("{s}{index} = {zero};"));
        format!("{clear}if k_step + {s}_k < k_end {{ let k = k_step + {s}_k;\n{fetch}}}\n")
    }

    /// Nothing touches the fetched values before this, so that no thread waits for them earlier.
    fn stash(&self) -> String {
        let (s, quads) = (self.name, self.extent / 4);
        lines(self.run, |j| {
            let place = self.swizzled(&format!("{s}_quad"), &format!("({s}_k + {j}u)"));
            let c = XYZW[j];
            let quad = if self.loader.by_row {
                format!("Quad({s}0.{c}, {s}1.{c}, {s}2.{c}, {s}3.{c})")
            } else {
                format!("{s}{j}")
            };
            if self.unit == Unit::CooperativeMatrices {
                return cooperative::stash(s, self.extent, &format!("{s}_k + {j}u"), &quad);
            }
            let quad = if self.unit == Unit::TensorCores {
                format!("round_to_tf32({quad})")
            } else {
                quad
            };
            format!("{s}_tile[(page + {s}_k + {j}u) * {quads}u + {place}] = {quad};")
        })
    }
}
