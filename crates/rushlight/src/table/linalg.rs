//! `torch.linalg`, and its older spellings in `torch`.

// Parameters have PyTorch's names.
#![allow(non_snake_case)]

use super::prelude::*;
use super::reductions::any_matrix_norm;

ops! {
    /// The lower triangular `L` with `input = L @ L.mH`, or its adjoint.
    linalg_cholesky(input: &Tensor; upper: bool = false) [linalg(cholesky) out reads autocast(float32)] => input.cholesky(upper);
    /// `cholesky`, with the order of each first minor that is not positive instead of an error.
    linalg_cholesky_ex(input: &Tensor; upper: bool = false, check_errors: bool = false) -> (L, info) [linalg(cholesky_ex) out autocast(float32)]
        => checked_if(check_errors, || input.cholesky(upper)).and_then(|()| input.cholesky_ex(upper));
    /// Solves `A @ X = input`, given the Cholesky factor of `A`.
    cholesky_solve(input: &Tensor, input2: &Tensor, upper: bool = false) [torch method out autocast(float32)] => input2.cholesky_solve(input, upper);
    /// The inverse of the matrix whose Cholesky factor is given.
    cholesky_inverse(input: &Tensor, upper: bool = false) [torch method out reads autocast(float32)] => input.cholesky_inverse(upper);

    /// `P`, `L` and `U` with `input = P @ L @ U`.
    linalg_lu(input: &Tensor; pivot: bool = true) -> (P, L, U) [linalg(lu) out] => input.lu(pivot);
    /// The packed LU factors, and the pivots.
    linalg_lu_factor(input: &Tensor; pivot: bool = true) -> (LU, pivots) [linalg(lu_factor) out reads] => input.lu_factor(pivot);
    /// `lu_factor`, with the number of each first zero pivot instead of an error.
    linalg_lu_factor_ex(input: &Tensor; pivot: bool = true, check_errors: bool = false) -> (LU, pivots, info) [linalg(lu_factor_ex) out]
        => checked_if(check_errors, || input.lu_factor(pivot)).and_then(|()| input.lu_factor_ex(pivot));
    /// The older spelling of `linalg.lu_factor_ex`.
    lu(input: &Tensor, pivot: bool = true, get_infos: bool = false) -> (LU, pivots, info) [torch method out]
        => input.lu_factor_ex(pivot).map(|(lu, pivots, info)| [lu, pivots, info][..2 + usize::from(get_infos)].to_vec());
    /// `P`, `L` and `U` from packed LU factors.
    lu_unpack(LU_data: &Tensor, LU_pivots: &Tensor, unpack_data: bool = true, unpack_pivots: bool = true) -> (P, L, U) [torch out]
        => LU_data.lu_unpack(LU_pivots, unpack_data, unpack_pivots);
    /// Solves a square system, given the packed LU factors of its matrix.
    linalg_lu_solve(LU: &Tensor, pivots: &Tensor, B: &Tensor; left: bool = true, adjoint: bool = false) [linalg(lu_solve) out]
        => LU.lu_solve(pivots, B, left, adjoint);
    /// The older spelling of `linalg.lu_solve`.
    lu_solve(input: &Tensor, LU_data: &Tensor, LU_pivots: &Tensor) [torch method out autocast(float32)] => LU_data.lu_solve(LU_pivots, input, true, false);
    /// The packed `L D Lᵀ` factors of a symmetric or Hermitian matrix, and the pivots.
    linalg_ldl_factor(input: &Tensor; hermitian: bool = false) -> (LD, pivots) [linalg(ldl_factor) out reads] => input.ldl_factor(hermitian);
    /// `ldl_factor`, with the number of each first zero pivot instead of an error.
    linalg_ldl_factor_ex(input: &Tensor; hermitian: bool = false, check_errors: bool = false) -> (LD, pivots, info) [linalg(ldl_factor_ex) out]
        => checked_if(check_errors, || input.ldl_factor(hermitian)).and_then(|()| input.ldl_factor_ex(hermitian));
    /// Solves a square system, given the packed `L D Lᵀ` factors of its matrix.
    linalg_ldl_solve(LD: &Tensor, pivots: &Tensor, B: &Tensor; hermitian: bool = false) [linalg(ldl_solve) out] => LD.ldl_solve(pivots, B, hermitian);

    /// Solves `A @ X = B`, or `X @ A = B`.
    linalg_solve(A: &Tensor, B: &Tensor; left: bool = true) [linalg(solve) out reads autocast(float32)] => A.solve(B, left);
    /// `solve`, with the number of each first zero pivot instead of an error.
    linalg_solve_ex(A: &Tensor, B: &Tensor; left: bool = true, check_errors: bool = false) -> (result, info) [linalg(solve_ex) out autocast(float32)]
        => checked_if(check_errors, || A.solve(B, left)).and_then(|()| A.solve_ex(B, left));
    /// Solves a system with one triangle of a matrix.
    linalg_solve_triangular(input: &Tensor, B: &Tensor; upper: bool, left: bool = true, unitriangular: bool = false) [linalg(solve_triangular) out]
        => input.solve_triangular(B, upper, left, unitriangular);
    /// The older spelling of `linalg.solve_triangular`.
    triangular_solve(input: &Tensor, A: &Tensor, upper: bool = true, transpose: bool = false, unitriangular: bool = false)
        -> (solution, cloned_coefficient) [torch method out autocast(float32)] => triangular_solve(input, A, upper, transpose, unitriangular);
    /// The inverse of a square matrix.
    inverse(input: &Tensor) [torch method linalg(inv) out reads autocast(float32)] => input.inv();
    /// `inv`, with the number of each first zero pivot instead of an error.
    linalg_inv_ex(input: &Tensor; check_errors: bool = false) -> (inverse, info) [linalg(inv_ex) out autocast(float32)]
        => checked_if(check_errors, || input.inv()).and_then(|()| input.inv_ex());
    /// The inverse under `tensordot` over `ind` dimensions.
    tensorinv(input: &Tensor, ind: i64 = 2) [linalg out reads autocast(float32)] => input.tensorinv(ind);
    /// Solves `tensordot(input, X, X.ndim) = other`.
    tensorsolve(input: &Tensor, other: &Tensor, dims: Option<&[i64]> = None) [linalg out reads autocast(float32)]
        => input.tensorsolve(other, dims.unwrap_or(&[]));

    /// The determinant.
    det(input: &Tensor) [torch method linalg out] => input.det();
    /// The sign of the determinant, and the logarithm of its absolute value.
    slogdet(input: &Tensor) -> (sign, logabsdet) [torch method linalg out] => input.slogdet();
    /// The logarithm of the determinant.
    logdet(input: &Tensor) [torch method] => input.logdet();

    /// `Q` with orthonormal columns and an upper triangular `R`, with `input = Q @ R`.
    linalg_qr(input: &Tensor, mode: &str = "reduced") -> (Q, R) [linalg(qr) out autocast(float32)] => qr_mode(mode).and_then(|mode| input.qr(mode));
    /// The QR factorisation as Householder reflectors, packed as in LAPACK.
    geqrf(input: &Tensor) -> (a, tau) [torch method out autocast(float32)] => input.geqrf();
    /// The product of packed Householder reflectors.
    householder_product(input: &Tensor, tau: &Tensor) [linalg out autocast(float32)] => input.householder_product(tau);
    /// The older spelling of `linalg.householder_product`.
    orgqr(input: &Tensor, input2: &Tensor) [torch method out autocast(float32)] => input.householder_product(input2);
    /// Multiplies `input3` by the product of packed Householder reflectors.
    ormqr(input: &Tensor, input2: &Tensor, input3: &Tensor, left: bool = true, transpose: bool = false) [torch method out autocast(float32)]
        => input.ormqr(input2, input3, left, transpose);

    /// The singular value decomposition, `input = U @ diag(S) @ Vh`.
    linalg_svd(input: &Tensor, full_matrices: bool = true; driver: Option<&str> = None) -> (U, S, Vh) [linalg(svd) out reads autocast(float32)]
        => check_svd_driver(driver).and_then(|()| input.svd(full_matrices));
    /// The older spelling of `linalg.svd`, which gives `V` instead of its adjoint.
    svd(input: &Tensor, some: bool = true, compute_uv: bool = true) -> (U, S, V) [torch method out reads autocast(float32)] => svd(input, some, compute_uv);
    /// The singular values, falling.
    svdvals(input: &Tensor; driver: Option<&str> = None) [linalg out reads autocast(float32)] => check_svd_driver(driver).and_then(|()| input.svdvals());
    /// `U`, `S` and `V` of rank `q`, from a random sample of the range, with `A - M` near `U @ diag(S) @ V.mH`.
    svd_lowrank(A: &Tensor, q: Option<i64> = 6, niter: Option<i64> = 2, M: Option<&Tensor> = None) -> (Tensor, Tensor, Tensor) [torch reads]
        => M.map_or(Ok(A.clone()), |M| A.sub(M)).and_then(|A| A.svd_lowrank(q.unwrap_or(6), niter.unwrap_or(2)));
    /// As `svd_lowrank`, of samples in rows. The columns of `V` are the principal directions.
    pca_lowrank(A: &Tensor, q: Option<i64> = None, center: bool = true, niter: i64 = 2) -> (Tensor, Tensor, Tensor) [torch reads]
        => A.pca_lowrank(q, center, niter);
    /// The rising eigenvalues and the eigenvectors of a symmetric or Hermitian matrix.
    linalg_eigh(input: &Tensor, UPLO: &str = "L") -> (eigenvalues, eigenvectors) [linalg(eigh) out reads autocast(float32)]
        => is_upper(UPLO).and_then(|upper| input.eigh(upper));
    /// The rising eigenvalues of a symmetric or Hermitian matrix.
    eigvalsh(input: &Tensor, UPLO: &str = "L") [linalg out reads autocast(float32)] => is_upper(UPLO).and_then(|upper| input.eigvalsh(upper));
    /// The complex eigenvalues and right eigenvectors of a square matrix.
    linalg_eig(input: &Tensor) -> (eigenvalues, eigenvectors) [linalg(eig) out reads autocast(float32)] => input.eig();
    /// The complex eigenvalues of a square matrix.
    eigvals(input: &Tensor) [linalg out reads autocast(float32)] => input.eigvals();
    /// `U` with orthonormal columns and a positive `H`, with `input = U @ H`.
    linalg_polar(input: &Tensor) -> (U, H) [linalg(polar) out reads] => input.polar_factors();

    /// The Moore-Penrose pseudoinverse.
    pinv(input: &Tensor; atol: Option<Operand> = None, rtol: Option<Operand> = None, hermitian: bool = false) [linalg out reads]
        => input.pinv(Cutoff { atol, rtol }, hermitian);
    pinv(input: &Tensor, rcond: Operand, hermitian: bool = false) [linalg out reads] => input.pinv(Cutoff { atol: None, rtol: Some(rcond) }, hermitian);
    /// The older spelling of `linalg.pinv`.
    pinverse(input: &Tensor, rcond: f64 = 1e-15) [torch method reads autocast(float32)] => input.pinv(Cutoff { atol: None, rtol: Some(rcond.into()) }, false);
    /// The number of singular values above a tolerance.
    matrix_rank(input: &Tensor; atol: Option<Operand> = None, rtol: Option<Operand> = None, hermitian: bool = false) [linalg out reads autocast(float32)]
        => input.matrix_rank(Cutoff { atol, rtol }, hermitian);
    matrix_rank(input: &Tensor, tol: Operand, hermitian: bool = false) [linalg out reads autocast(float32)]
        => input.matrix_rank(Cutoff { atol: Some(tol), rtol: Some(0.0.into()) }, hermitian);
    /// The shortest `X` that makes `input @ X - b` shortest.
    linalg_lstsq(input: &Tensor, b: &Tensor, rcond: Option<f64> = None; driver: Option<&str> = None)
        -> (solution, residuals, rank, singular_values) [linalg(lstsq) out reads autocast(float32)]
        => lstsq_driver(driver).and_then(|driver| input.lstsq(b, rcond, driver)).map(|fit| (fit.solution, fit.residuals, fit.rank, fit.singular_values));
    /// The condition number in the norm `p`.
    cond(input: &Tensor, p: &Value = None) [linalg out reads autocast(float32)] => cond(input, p);

    /// The matrix exponential.
    matrix_exp(input: &Tensor) [torch method linalg reads] => input.matrix_exp();
    /// A square matrix to an integer power.
    matrix_power(input: &Tensor, n: i64) [torch method linalg out reads] => input.matrix_power(n);
    /// The positive square root of a positive-definite matrix.
    matrix_sqrth(input: &Tensor) [linalg reads] => input.matrix_sqrth();
    /// The product of two or more matrices, in the cheapest order.
    multi_dot(tensors: &[Tensor]) [linalg out autocast(lower)] => Tensor::multi_dot(tensors);
    /// The older spelling of `linalg.multi_dot`.
    chain_matmul(matrices: &[Tensor]) [torch variadic out autocast(lower)] => chain_matmul(matrices);
    /// The Kronecker product.
    kron(input: &Tensor, other: &Tensor) [torch method out] => input.kron(other);
    /// The cross product along `dim`.
    linalg_cross(input: &Tensor, other: &Tensor; dim: i64 = -1) [linalg(cross) out autocast(widest)] => input.cross(other, Some(dim));
    /// The cross product along `dim`, or along the first dimension of size 3.
    cross(input: &Tensor, other: &Tensor, dim: Option<i64> = None) [torch method out autocast(widest)] => input.cross(other, dim);
    /// The sums of `x.conj() * y` along `dim`.
    vecdot(x: &Tensor, y: &Tensor; dim: i64 = -1) [linalg out autocast(lower)] => x.vecdot(y, dim);
    /// The rising powers of each element, along a new last dimension.
    linalg_vander(x: &Tensor; N: Option<i64> = None) [linalg(vander)] => linalg_vander(x, N);
    /// The Vandermonde matrix of a vector.
    vander(x: &Tensor, N: Option<i64> = None, increasing: bool = false) [torch] => vander(x, N, increasing);
    /// A view of a diagonal of each matrix.
    linalg_diagonal(input: &Tensor; offset: i64 = 0, dim1: i64 = -2, dim2: i64 = -1) [linalg(diagonal)] => input.diagonal(offset, dim1, dim2);
}

/// For `check_errors=True`: raises what the operation's checking form does.
fn checked_if<T>(check_errors: bool, checking: impl FnOnce() -> Result<T>) -> Result<()> {
    if check_errors { autograd::no_grad(checking).map(drop) } else { Ok(()) }
}

fn qr_mode(mode: &str) -> Result<QrMode> {
    match mode {
        "reduced" => Ok(QrMode::Reduced),
        "complete" => Ok(QrMode::Complete),
        "r" => Ok(QrMode::R),
        _ => bail!(Runtime, "linalg.qr: mode must be \"reduced\", \"complete\" or \"r\", not {mode:?}"),
    }
}

fn is_upper(triangle: &str) -> Result<bool> {
    match triangle {
        "L" | "l" => Ok(false),
        "U" | "u" => Ok(true),
        _ => bail!(Runtime, "linalg.eigh: UPLO must be \"L\" or \"U\", not {triangle:?}"),
    }
}

/// cuSOLVER's drivers differ only in speed and rounding, so each names the one method here.
fn check_svd_driver(driver: Option<&str>) -> Result<()> {
    match driver {
        None | Some("gesvd" | "gesvdj" | "gesvda") => Ok(()),
        Some(other) => bail!(Runtime, "linalg.svd: there is no driver {other:?}"),
    }
}

fn lstsq_driver(driver: Option<&str>) -> Result<LstsqDriver> {
    match driver.unwrap_or("gelsy").to_lowercase().as_str() {
        "gels" => Ok(LstsqDriver::Gels),
        "gelsy" => Ok(LstsqDriver::Gelsy),
        "gelsd" | "gelss" => Ok(LstsqDriver::Gelsd),
        other => bail!(Runtime, "linalg.lstsq: driver must be gels, gelsy, gelsd or gelss, not {other:?}"),
    }
}

fn triangular_solve(b: &Tensor, a: &Tensor, upper: bool, transpose: bool, unit: bool) -> Result<(Tensor, Tensor)> {
    let matrix = if transpose && a.rank() >= 2 { a.mt()? } else { a.clone() };
    let x = matrix.solve_triangular(b, upper != transpose, true, unit)?;
    let shape = [&x.shape()[..x.rank() - 2], &a.shape()[a.rank() - 2..]].concat();
    Ok((x, a.expand(shape)?.copy()?))
}

fn svd(a: &Tensor, some: bool, compute_uv: bool) -> Result<(Tensor, Tensor, Tensor)> {
    if compute_uv {
        let (u, values, vh) = a.svd(!some)?;
        return Ok((u, values, vh.adjoint()?));
    }
    let (values, (batch, sides)) = (a.svdvals()?, a.shape().split_at(a.rank().saturating_sub(2)));
    let zeros = |side| Tensor::zeros([batch, &[side, side]].concat(), a.dtype(), a.device());
    Ok((zeros(sides[0])?, values, zeros(sides[1])?))
}

fn cond(a: &Tensor, order: &Value) -> Result<Tensor> {
    let ratio = match order {
        Value::None => Some((0, -1)),
        Value::Scalar(order) if order.to_f64() == 2.0 => Some((0, -1)),
        Value::Scalar(order) if order.to_f64() == -2.0 => Some((-1, 0)),
        _ => None,
    };
    if let Some((above, below)) = ratio {
        let values = a.svdvals()?;
        return match values.size(-1)? {
            0 => values.sum(-1, false),
            _ => values.select(-1, above)?.div(&values.select(-1, below)?),
        };
    }
    let (inverse, info) = a.inv_ex()?;
    if a.size(-1)? == 0 {
        return a.abs()?.sum([-2, -1], false);
    }
    let is_singular = info.ne(0)?.logical_or(&inverse.isfinite()?.all([-2, -1], false)?.logical_not()?)?;
    let inverse = inverse.masked_fill(&is_singular.unsqueeze(-1)?.unsqueeze(-1)?, 1)?;
    let norm = |x: &Tensor| any_matrix_norm("linalg.cond", x, order, &[-2, -1], false);
    norm(a)?.mul(&norm(&inverse)?)?.masked_fill(&is_singular, f64::INFINITY)
}

fn chain_matmul(matrices: &[Tensor]) -> Result<Tensor> {
    ensure!(matrices.iter().all(|x| x.rank() == 2), Runtime, "chain_matmul: expected only matrices");
    if let [only] = matrices { only.copy() } else { Tensor::multi_dot(matrices) }
}

fn linalg_vander(x: &Tensor, count: Option<i64>) -> Result<Tensor> {
    let count = count.unwrap_or(x.shape().last().map_or(1, |&size| size as i64));
    ensure!(count > 1, Runtime, "linalg.vander: N must be greater than 1, but is {count}");
    if x.rank() == 0 { x.unsqueeze(0)? } else { x.clone() }.vander(count as usize)
}

fn vander(x: &Tensor, count: Option<i64>, increasing: bool) -> Result<Tensor> {
    ensure!(x.rank() == 1, Runtime, "vander: expected a vector, but got {} dimensions", x.rank());
    let count = count.unwrap_or(x.numel() as i64);
    ensure!(count >= 0, Runtime, "vander: N must not be negative, but is {count}");
    let rising = x.vander(count as usize)?;
    if increasing { Ok(rising) } else { rising.flip(-1) }
}
