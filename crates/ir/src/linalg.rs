//! The routines of dense linear algebra.

/// A factorisation or a solve, with `inputs -> outputs`.
///
/// Every operand is a contiguous `[batch, columns, rows, parts]`, so its matrices are column-major.
/// A vector is one column, and `parts` is 2 for complex numbers and otherwise 1. `pivots` and `info`
/// are int32, and count from 1 as LAPACK's do. An `info` of 0 means success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linalg {
    /// `a -> lu, pivots, info`, with partial pivoting or none. `info` names the first zero pivot.
    Lu { pivoting: bool },
    /// `pivots, b -> x`: exchanges row `i` with row `pivots[i]`, for each `i` in turn, or backwards
    /// to `undo` that. If a pivot names no row, `x` is NaN.
    SwapRows { undo: bool },
    /// `a, b -> x` with `a x = b`. It reads one triangle of `a`, without the diagonal if `unit`.
    Substitute { upper: bool, unit: bool },
    /// `a -> l, info`, from the lower triangle. `info` names the first minor that is not positive.
    Cholesky,
    /// `a -> packed, tau`: `r` and the Householder reflectors, as LAPACK's `geqrf` leaves them.
    Qr,
    /// `a -> info, rising real values, vectors (optional)`, from the lower triangle.
    Eigh,
    /// `a -> info, falling real values, u and v (optional)`, for at least as many rows as columns.
    /// `u` is square or has the shape of `a`.
    Svd,
    /// `a -> info, complex values, complex vectors (optional)`. Each vector has length 1, and its
    /// largest element is real.
    Eig,
    /// `a -> ld, pivots, info`, from the lower triangle, as LAPACK's `sytrf` or `hetrf` gives them.
    Ldl { hermitian: bool },
    /// `ld, pivots, b -> x`. If the pivots cannot have come from `Ldl`, `x` is NaN.
    LdlSolve { hermitian: bool },
    /// `bands, b -> x, info`. `bands[above + i - j, j]` is element `[i, j]` of a square matrix.
    SolveBanded { above: usize },
    /// `a, b (optional) -> info, s, q, then t and z if there is a b`: `a = q s zᴴ` and `b = q t zᴴ`,
    /// with unitary `q` and `z`, which are the same without `b`. `s` and `t` are upper triangular,
    /// except that a real `s` has a 2 by 2 block for each pair of complex eigenvalues.
    Schur,
    /// `s, q, chosen -> info, count, s, q`: the same Schur form, with the `count` eigenvalues whose
    /// element of `chosen` is not zero first. Choosing one of a real block's pair chooses both.
    ReorderSchur,
    /// `a -> order`: the columns, from 0, in the order in which QR with column pivoting takes them.
    ColumnOrder,
    /// `t -> r`: the principal square root of an upper triangular matrix.
    TriangularRoot,
    /// `s, t, c -> x` with `s x + x t = c`, for upper triangular `s` and `t`.
    TriangularSylvester,
    /// `t, values -> f`: the function of an upper triangular matrix that has these values at its
    /// diagonal, by Parlett's recurrence.
    TriangularFunction,
    /// `s, t -> x`: the right eigenvectors of a pair of upper triangular matrices.
    TriangularEigenvectors,
}
