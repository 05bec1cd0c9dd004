//! The part of `scipy.linalg` that PyTorch lacks.

use super::prelude::*;

ops! {
    /// An upper (quasi-)triangular `T` and a unitary `Z`, with `a = Z @ T @ Z.mH`.
    schur(a: &Tensor, output: &str = "real") -> (Tensor, Tensor) [scipy_linalg reads] => is_complex(output).and_then(|complex| a.schur(complex));
    /// A Schur form with the eigenvalues at the `chosen` places of the diagonal first, and their number.
    reorder_schur(t: &Tensor, z: &Tensor, chosen: &Tensor) -> (Tensor, Tensor, Tensor) [scipy_linalg reads] => t.reorder_schur(z, chosen);
    /// A matrix with its columns in the order of a QR factorisation with pivoting, and that order.
    pivot_columns(a: &Tensor) -> (Tensor, Tensor) [scipy_linalg] => a.pivot_columns();
    /// The complex Schur form from the real one.
    rsf2csf(t: &Tensor, z: &Tensor) -> (Tensor, Tensor) [scipy_linalg] => t.rsf2csf(z);
    /// The Schur form `(S, T, Q, Z)` of a pair, with `a = Q @ S @ Z.mH` and `b = Q @ T @ Z.mH`.
    qz(a: &Tensor, b: &Tensor, output: &str = "real") -> (Tensor, Tensor, Tensor, Tensor) [scipy_linalg reads]
        => is_complex(output).and_then(|complex| a.qz(b, complex));
    /// The eigenvalues `alpha / beta` of a pair, and its left and right eigenvectors.
    generalized_eig(a: &Tensor, b: &Tensor) -> (alpha, beta, left, right) [scipy_linalg reads]
        => a.generalized_eig(b).map(|found| (found.alpha, found.beta, found.left, found.right));
    /// A (partial) isometry `u` and a positive `p`, with `a = u @ p` or `a = p @ u`.
    scipy_polar(a: &Tensor, side: &str = "right") -> (Tensor, Tensor) [scipy_linalg(polar) reads] => match side {
        "left" | "right" => a.polar_on_side(side == "left"),
        _ => Err(error!(Value, "polar: side must be \"left\" or \"right\", not {side:?}")),
    };
    /// Solves a system whose matrix is given by its diagonals.
    solve_banded(below: i64, above: i64, ab: &Tensor, b: &Tensor) [scipy_linalg reads] => ab.solve_banded(below, above, b);
    /// The Kronecker products of two matrices' columns.
    khatri_rao(a: &Tensor, b: &Tensor) [scipy_linalg] => a.khatri_rao(b);
    /// The matrix exponential.
    expm(a: &Tensor) [scipy_linalg reads] => a.matrix_exp();
    /// The principal matrix logarithm.
    logm(a: &Tensor) [scipy_linalg reads] => a.logm();
    /// The principal matrix square root.
    sqrtm(a: &Tensor) [scipy_linalg reads] => a.sqrtm();
    /// The matrix sign function.
    signm(a: &Tensor) [scipy_linalg reads] => a.signm();
    /// A matrix to a real power.
    fractional_matrix_power(a: &Tensor, t: f64) [scipy_linalg reads] => a.fractional_matrix_power(t);
    /// The complex Schur form on whose diagonal `funm` needs a function's values.
    funm_basis(a: &Tensor) -> (Tensor, Tensor) [scipy_linalg reads] => a.funm_basis();
    /// A function of a matrix from its values on the diagonal of `t`, and an estimate of its error.
    funm(a: &Tensor, t: &Tensor, z: &Tensor, values: &Tensor) -> (Tensor, Tensor) [scipy_linalg reads] => a.funm(t, z, values);
}

fn is_complex(output: &str) -> Result<bool> {
    match output {
        "real" | "r" => Ok(false),
        "complex" | "c" => Ok(true),
        _ => bail!(Value, "output must be \"real\" or \"complex\", not {output:?}"),
    }
}
