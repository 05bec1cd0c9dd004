//! Factorisations and solves of small matrices. A team of threads copies one matrix into its work
//! array, computes there, and copies the results out. Larger matrices are left to the CPU.

mod team;

use rushlight_ir::{DType, Linalg};

use self::team::Team;
use super::operand::Operand;
use super::pieces::Cuts;
use super::plan::{Array, Plan, array};
use super::syntax::Real;
use crate::{Dispatch, Template};

/// The longest sides for LU and Cholesky, for a triangular solve, and for Jacobi's methods.
const MOST_ELIMINATED: usize = 128;
const MOST_SUBSTITUTED: usize = 512;
const MOST_ROTATED: usize = 64;
/// The most elements for QR and for the SVD, whose threads each walk down whole columns.
const MOST_REFLECTED: usize = 8192;
/// Jacobi's methods seldom need 15 sweeps. After this many they report a failure.
const MOST_SWEEPS: usize = 28;
/// The longest triangular system that one thread solves, and the most columns that a team does.
const MOST_SUBSTITUTED_ALONE: usize = 12;
const MOST_COLUMNS_TO_A_TEAM: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Method {
    Lu,
    SwapRows,
    Substitute,
    Cholesky,
    Qr,
    Eigh { vectors: bool },
    Svd { vectors: bool },
}

/// How the shader sees the elements of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    /// As `Num`, through `NAME_at(index)` and `put_NAME(index, value)`.
    Number,
    Real,
    Integer,
}

impl Method {
    fn operands(self) -> Vec<(Array, Element)> {
        use Element::{Integer, Number, Real};
        let (a, b) = ((array!("a"), Number), (array!("b"), Number));
        let (x, y) = ((array!(mut "x"), Number), (array!(mut "y"), Number));
        let (info, values) = ((array!(mut "info"), Integer), (array!(mut "values"), Real));
        match self {
            Self::Lu => vec![a, x, (array!(mut "pivots"), Integer), info],
            Self::SwapRows => vec![(array!("pivots"), Integer), b, x],
            Self::Substitute => vec![a, b, x],
            Self::Cholesky => vec![a, x, info],
            Self::Qr => vec![a, x, y],
            Self::Eigh { vectors: false } | Self::Svd { vectors: false } => vec![a, info, values],
            Self::Eigh { vectors: true } => vec![a, info, values, y],
            Self::Svd { vectors: true } => vec![a, info, values, x, y],
        }
    }

    /// WGSL that defines `fn solve(item: u32)`.
    fn code(self) -> String {
        let (reflectors, jacobi) = (include_str!("reflectors.wgsl"), include_str!("jacobi.wgsl"));
        let (eigh, svd) = (include_str!("eigh.wgsl"), include_str!("svd.wgsl"));
        let (right, left) = (include_str!("right_vectors.wgsl"), include_str!("left_vectors.wgsl"));
        let (no_right, no_left) =
            ("fn store_right(item: u32) {}\n", "fn store_left(item: u32) {}\n");
        match self {
            Self::Lu => include_str!("lu.wgsl").into(),
            Self::SwapRows => include_str!("swap_rows.wgsl").into(),
            Self::Substitute => include_str!("substitute.wgsl").into(),
            Self::Cholesky => include_str!("cholesky.wgsl").into(),
            Self::Qr => [reflectors, include_str!("qr.wgsl")].concat(),
            Self::Eigh { vectors } => {
                [jacobi, eigh, if vectors { right } else { no_right }].concat()
            }
            Self::Svd { vectors: true } => [jacobi, svd, right, reflectors, left].concat(),
            Self::Svd { vectors: false } => [jacobi, svd, no_right, no_left].concat(),
        }
    }
}

/// One call, with the sides of its matrix, or of the right-hand side of a solve.
struct Problem {
    method: Method,
    rows: usize,
    columns: usize,
    parameters: Vec<(&'static str, usize)>,
}

impl Problem {
    fn new(routine: Linalg, operands: &[Operand]) -> Option<Self> {
        let is_solve = matches!(routine, Linalg::SwapRows { .. } | Linalg::Substitute { .. });
        let main = &operands[usize::from(is_solve)];
        let (rows, columns, vectors) = (main.size(2), main.size(1), operands.len() > 3);
        let of_jacobi = || {
            let (vector_rows, width) =
                if vectors { (columns, operands[3].size(1)) } else { (0, 0) };
            vec![("sweeps", MOST_SWEEPS), ("vector_rows", vector_rows), ("width", width)]
        };
        let is_rotated = columns <= MOST_ROTATED && rows * columns <= MOST_REFLECTED;
        let (method, is_small, parameters) = match routine {
            Linalg::Lu { pivoting } => (
                Method::Lu,
                rows.max(columns) <= MOST_ELIMINATED,
                vec![("pivoting", pivoting.into())],
            ),
            Linalg::SwapRows { undo } => (
                Method::SwapRows,
                true,
                vec![("undo", undo.into()), ("count", operands[0].size(2))],
            ),
            Linalg::Substitute { upper, unit } => {
                let flags = vec![("upper", upper.into()), ("unit", unit.into())];
                (Method::Substitute, rows <= MOST_SUBSTITUTED, flags)
            }
            Linalg::Cholesky => (Method::Cholesky, rows <= MOST_ELIMINATED, Vec::new()),
            Linalg::Qr => (Method::Qr, rows * columns <= MOST_REFLECTED, Vec::new()),
            Linalg::Eigh => (Method::Eigh { vectors }, is_rotated, of_jacobi()),
            Linalg::Svd => (Method::Svd { vectors }, is_rotated, of_jacobi()),
            _ => return None,
        };
        is_small.then_some(Self { method, rows, columns, parameters })
    }

    /// The team, and how many columns of a matrix each one takes.
    fn team(&self, number_bytes: usize) -> (Team, usize) {
        let Self { rows, columns, .. } = *self;
        match self.method {
            Method::SwapRows => (Team::Alone, 1),
            Method::Substitute if rows <= MOST_SUBSTITUTED_ALONE => (Team::Alone, 1),
            Method::Substitute => {
                let fitting = Team::Large.capacity(number_bytes) / rows;
                let share = columns.min(MOST_COLUMNS_TO_A_TEAM).min(fitting);
                (
                    Team::smallest(number_bytes, |team| {
                        if team == Team::Alone { usize::MAX } else { rows * share }
                    }),
                    share,
                )
            }
            _ => (Team::smallest(number_bytes, |team| self.work_size(team)), columns),
        }
    }

    /// The numbers in the work array of a factorisation.
    fn work_size(&self, team: Team) -> usize {
        let Self { rows, columns, .. } = *self;
        let beside = match self.method {
            Method::Qr => rows.min(columns),
            Method::Eigh { vectors } | Method::Svd { vectors } => {
                usize::from(vectors) * columns * columns
                    + 3 * columns.div_ceil(2) * (1 + team.chunks())
            }
            _ => 0,
        };
        rows * columns + beside
    }

    /// At least as many turns as a thread's loops take together. Leaving a loop counts as one.
    fn turns(&self, team: Team, share: usize) -> usize {
        let Self { rows, columns, .. } = *self;
        let shared = |count: usize| count.div_ceil(team.threads()) + 1;
        let (steps, whole, pairs) = (rows.min(columns), shared(rows * share), columns.div_ceil(2));
        let reflections =
            steps * (2 * rows + shared(rows) + (shared(columns) - 1) * (2 * rows + 3) + 4);
        let rotations = |round: usize| {
            MOST_SWEEPS * 2 * pairs * (round + shared(pairs) + shared(pairs * columns) + 1)
        };
        let body = match self.method {
            Method::SwapRows => 2 * rows,
            Method::Substitute => rows * (whole + 1),
            Method::Lu | Method::Cholesky => {
                steps * (rows + shared(columns) + shared(rows) + whole + 2)
            }
            Method::Qr => reflections,
            Method::Eigh { .. } => rotations(shared(pairs * pairs)) + 8 * rows * shared(columns),
            Method::Svd { .. } => {
                let sums = shared(pairs * team.chunks()) * (rows / team.chunks() + 2)
                    + team.chunks() * shared(pairs);
                rotations(sums + shared(pairs * rows))
                    + 2 * reflections
                    + 8 * rows * shared(columns)
            }
        };
        body + 8 * whole
    }
}

pub(super) fn lower(plan: &mut Plan, mut operands: Vec<Operand>, routine: Linalg) -> Option<()> {
    let problem = Problem::new(routine, &operands)?;
    let numbers = operands.iter().find(|operand| operand.dtype != DType::I32)?;
    let (dtype, parts) = (numbers.dtype, numbers.size(3));
    let real = plan.real(dtype)?;
    let (team, share) = problem.team(real.size() * parts);
    plan.allows_loops(problem.turns(team, share)).then_some(())?;
    let template = Factorization { method: problem.method, real, parts, team };
    let work_size = problem.work_size(team);
    if team == Team::Spilled {
        operands.push(Operand::placeholder(dtype, &[operands[0].size(0), work_size, parts]));
    }
    Cuts::leading(1, operands.len()).each(plan, &operands, &mut |plan, piece, _| {
        let mut dispatch = Dispatch::new(template);
        for ((array, element), operand) in problem.method.operands().into_iter().zip(piece) {
            let element = if element == Element::Integer { "i32" } else { real.scalar() };
            plan.bind(&mut dispatch, array, element, operand, &[])?;
        }
        let (batch, blocks) = (piece[0].size(0), problem.columns.div_ceil(share));
        if team == Team::Spilled {
            let work = plan.scratch(dtype, &[batch, work_size, parts]);
            plan.bind(&mut dispatch, array!(mut "work"), real.vector(parts), &work, &[])?;
        }
        dispatch.u32("rows", problem.rows).u32("columns", problem.columns).u32("share", share);
        dispatch.u32("blocks", blocks).u32("items", batch * blocks).u32("work_size", work_size);
        for &(name, value) in &problem.parameters {
            dispatch.u32(name, value);
        }
        plan.run(dispatch, team.groups(batch * blocks))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Factorization {
    method: Method,
    real: Real,
    parts: usize,
    team: Team,
}

impl Factorization {
    /// The functions that read and write the numbers of an operand.
    fn accessors(&self, array: Array) -> String {
        let Array { name, start, writable, .. } = array;
        let place = format!("p.{start} + {}u * index", self.parts);
        let (read, write) = match self.parts {
            1 => (format!("{name}[{place}]"), format!("{name}[{place}] = value;")),
            _ => (
                format!("Num({name}[{place}], {name}[{place} + 1u])"),
                format!("{name}[{place}] = value.x; {name}[{place} + 1u] = value.y;"),
            ),
        };
        let reader = format!("fn {name}_at(index: u32) -> Num {{ return {read}; }}\n");
        if writable {
            reader + &format!("fn put_{name}(index: u32, value: Num) {{ {write} }}\n")
        } else {
            reader
        }
    }
}

impl Template for Factorization {
    fn print(&self) -> String {
        let precision = match self.real {
            Real::F32 => include_str!("single.wgsl"),
            Real::F64 => include_str!("double.wgsl"),
        };
        let field =
            if self.parts == 1 { include_str!("real.wgsl") } else { include_str!("complex.wgsl") };
        let numbers =
            self.method.operands().into_iter().filter(|operand| operand.1 == Element::Number);
        let accessors: String = numbers.map(|(array, _)| self.accessors(array)).collect();
        let team = self.team.code(self.real.size() * self.parts);
        [precision, field, include_str!("columns.wgsl"), &accessors, &team, &self.method.code()]
            .concat()
    }
}
