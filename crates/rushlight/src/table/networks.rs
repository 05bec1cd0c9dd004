//! Tensor networks and decompositions, for the classes that each host language puts around them.
//!
//! An index crosses as `(id, size, prime level, name, tags)`, and a labelled tensor as
//! `(tensor, indices)`.

use rushlight_science::networks::{
    self, ContractOptions, Cp, Cutoff, Distribution, ITensor, Index, Iteration, Reduce, Truncation,
    Tucker,
};

use super::creation::or_default;
use super::prelude::*;

/// A body in which `?` can be used.
macro_rules! attempt {
    ($result:expr) => {
        (|| -> Result<_> { Ok($result) })()
    };
}

ops! {
    /// An index that matches no other.
    network_index(dim: i64, name: &str, tags: &Value, plev: i64) -> any [private]
        => with_tags(tags, |tags| Index::new(dim, name)?.addtags(tags).prime(plev));
    /// Checks that the indices fit the tensor.
    network_check(x: &Value) -> None [private] => labelled(x).map(drop);
    /// Raises the prime level of an index, or of a tensor's chosen indices.
    network_prime(x: &Value, levels: i64, chosen: &Value) -> any [private]
        => relabelled("prime", x, chosen, &|index| index.prime(levels));
    /// Resets the prime level.
    network_noprime(x: &Value, chosen: &Value) -> any [private] => relabelled("noprime", x, chosen, &|index| Ok(index.noprime()));
    /// Adds tags.
    network_addtags(x: &Value, tags: &Value, chosen: &Value) -> any [private]
        => with_tags(tags, |tags| relabelled("addtags", x, chosen, &|index| Ok(index.addtags(tags))));
    /// Removes tags.
    network_removetags(x: &Value, tags: &Value, chosen: &Value) -> any [private]
        => with_tags(tags, |tags| relabelled("removetags", x, chosen, &|index| Ok(index.removetags(tags))));
    /// Whether an index has all these tags.
    network_hastags(x: &Value, tags: &Value) -> bool [private] => with_tags(tags, |tags| Ok(index(x)?.hastags(tags)));
    /// The axis of an index.
    network_findind(x: &Value, wanted: &Value) -> (int?) [private] => attempt!(labelled(x)?.findind(&index(wanted)?));
    /// Swaps indices for others.
    network_replaceinds(x: &Value, old: &Value, new: &Value) -> any [private]
        => attempt!(labelled(x)?.replaceinds(&indices(old)?, &indices(new)?)?);
    /// Reorders the axes.
    network_permute(x: &Value, inds: &Value) -> any [private] => attempt!(labelled(x)?.permute(&indices(inds)?)?);
    /// The sum or difference of tensors with the same indices.
    network_add(a: &Value, b: &Value, subtract: bool) -> any [private] => attempt!(labelled(a)?.add(&labelled(b)?, subtract)?);
    /// A random labelled tensor.
    network_random(inds: &Value, distribution: &str, seed: Option<i64>, dtype: Option<DType>, device: Device) -> any [private]
        => attempt!(ITensor::random(indices(inds)?, distribution_named(distribution)?, or_default(dtype), device, seeded(seed).as_ref())?);

    /// Sums over the shared indices.
    network_contract(tensors: &Value, algorithm: &str, max_size: Option<f64>, allows_outer: bool) -> any [private]
        => attempt!(networks::contract(&each(tensors, labelled)?, &contract_options(algorithm, max_size, allows_outer)?)?);
    /// The steps, cost and sizes of a contraction of tensors that have these lists of indices.
    network_sequence(lists: &Value, algorithm: &str, max_size: Option<f64>) -> any [private] => sequence(lists, algorithm, max_size);
    /// The Kronecker product.
    network_kron(a: &Value, b: &Value) -> any [private] => attempt!(networks::kron(&labelled(a)?, &labelled(b)?)?);
    /// The `max`, `min` or `norm` over indices.
    network_reduce(x: &Value, how: &str, order: f64, inds: &Value) -> any [private]
        => attempt!(labelled(x)?.reduce(reduction(how, order)?, &indices(inds)?)?);
    /// The `max`, `min` or `norm` over dimensions.
    network_reduce_dims(x: &Tensor, how: &str, order: f64, dims: &[i64], keepdim: bool) [private]
        => attempt!(networks::reduce(x, reduction(how, order)?, dims, keepdim)?);

    /// `u`, `s`, `v` and the truncation error.
    network_svd(x: &Value, rows: &Value, maxdim: Option<i64>, cutoff: f64, cutoff_mode: &str, degeneracy_tol: f64) -> any [private reads]
        => attempt!(labelled(x)?.svd(&indices(rows)?, &truncation(maxdim, cutoff, cutoff_mode, degeneracy_tol)?)?)
            .map(|svd| (svd.u, svd.s, svd.v, svd.truncation_error));
    /// Eigenvalues and eigenvectors.
    network_eigen(x: &Value, rows: &Value, ishermitian: bool, degeneracy_tol: f64) -> any [private reads]
        => attempt!(labelled(x)?.eigen(&indices(rows)?, ishermitian, degeneracy_tol)?).map(|eigen| (eigen.values, eigen.vectors));
    /// `q` and `r`.
    network_qr(x: &Value, rows: &Value) -> any [private reads] => attempt!(Vec::from(labelled(x)?.qr(&indices(rows)?)?));
    /// `p`, `l` and `u`.
    network_lu(x: &Value, rows: &Value) -> any [private reads] => attempt!(Vec::from(labelled(x)?.lu(&indices(rows)?)?));
    /// The lower Cholesky factor.
    network_cholesky(x: &Value, rows: &Value) -> any [private reads] => attempt!(labelled(x)?.cholesky(&indices(rows)?)?);
    /// The pseudoinverse.
    network_pinv(x: &Value, rows: &Value, rcond: f64) -> any [private reads] => attempt!(labelled(x)?.pinv(&indices(rows)?, rcond)?);
    /// The tensor whose contraction with `a` is `b`.
    network_solve(a: &Value, b: &Value, rows: &Value) -> any [private reads]
        => attempt!(networks::solve(&labelled(a)?, &labelled(b)?, optional_indices(rows)?.as_deref())?);

    /// A tensor as a matrix along one mode.
    network_unfold(x: &Tensor, mode: i64) [private] => networks::unfold(x, mode);
    /// Undoes `network_unfold`.
    network_fold(matrix: &Tensor, mode: i64, shape: &[i64]) [private] => networks::fold(matrix, mode, shape);
    /// Multiplies along one mode.
    network_mode_dot(x: &Tensor, factor: &Tensor, mode: i64) [private] => networks::mode_dot(x, factor, mode);
    /// A core and factors; with no sweeps, the higher-order SVD.
    network_tucker(x: &Tensor, ranks: Option<&[i64]>, sweeps: i64, tol: f64) -> (Tensor, [Tensor]) [private reads]
        => attempt!(Tucker::fit(x, ranks.unwrap_or(&[i64::MAX]), &iteration(sweeps, tol)?)?).map(|fit| (fit.core, fit.factors));
    /// Weights and factors.
    network_parafac(x: &Tensor, rank: i64, sweeps: i64, tol: f64, seed: Option<i64>) -> (Tensor, [Tensor]) [private reads]
        => attempt!(Cp::fit(x, rank, &iteration(sweeps, tol)?, seeded(seed).as_ref())?).map(|fit| (fit.weights, fit.factors));
    /// The cores of a tensor train.
    network_tensor_train(x: &Tensor, ranks: Option<&[i64]>, tol: f64) -> [Tensor] [private reads]
        => networks::tensor_train(x, ranks.unwrap_or(&[i64::MAX]), tol);
    /// Undoes `network_tucker`.
    network_tucker_to_tensor(core: &Tensor, factors: &[Tensor]) [private] => Tucker { core: core.clone(), factors: factors.into() }.to_tensor();
    /// Undoes `network_parafac`.
    network_cp_to_tensor(weights: &Tensor, factors: &[Tensor]) [private] => Cp { weights: weights.clone(), factors: factors.into() }.to_tensor();
    /// Undoes `network_tensor_train`.
    network_tt_to_tensor(cores: &[Tensor]) [private] => networks::tt_to_tensor(cores);
}

impl From<&Index> for Output {
    fn from(index: &Index) -> Self {
        let (plev, tags) = (i64::from(index.plev()), index.tags().to_vec());
        (index.id(), index.dim(), plev, index.name(), tags).into()
    }
}

impl From<Index> for Output {
    fn from(index: Index) -> Self {
        (&index).into()
    }
}

impl From<ITensor> for Output {
    fn from(x: ITensor) -> Self {
        (x.tensor(), Vec::from_iter(x.inds())).into()
    }
}

fn unexpected(wanted: &str, value: &Value<'_>) -> rushlight_ir::Error {
    error!(Type, "networks: expected {wanted}, but got {}", value.type_name())
}

fn each<T>(list: &Value<'_>, read: impl Fn(&Value<'_>) -> Result<T>) -> Result<Vec<T>> {
    match list {
        Value::List(items) => items.iter().map(read).collect(),
        other => other.items().ok_or_else(|| unexpected("a list", other))?.iter().map(read).collect(),
    }
}

fn with_tags<T>(tags: &Value<'_>, work: impl FnOnce(&[&str]) -> Result<T>) -> Result<T> {
    fn text<'a>(tag: &'a Value<'_>) -> Result<&'a str> {
        if let Value::Text(text) = tag { Ok(text) } else { Err(unexpected("tags", tag)) }
    }
    match tags {
        Value::List(tags) => work(&tags.iter().map(text).collect::<Result<Vec<_>>>()?),
        Value::Ints(none) if none.is_empty() => work(&[]),
        one => work(&[text(one)?]),
    }
}

fn index(value: &Value<'_>) -> Result<Index> {
    use Value::{List, Scalar as Number, Text};
    if let List(parts) = value
        && let [Number(id), Number(dim), Number(plev), Text(name), tags] = &parts[..]
    {
        let index = Index::restore(id.to_i64(), dim.to_i64(), name)?.prime(plev.to_i64())?;
        return with_tags(tags, |tags| Ok(index.addtags(tags)));
    }
    Err(unexpected("an Index", value))
}

fn indices(list: &Value<'_>) -> Result<Vec<Index>> {
    each(list, index)
}

fn optional_indices(list: &Value<'_>) -> Result<Option<Vec<Index>>> {
    (!list.is_none()).then(|| indices(list)).transpose()
}

fn labelled(value: &Value<'_>) -> Result<ITensor> {
    match value {
        Value::List(parts) if let [tensor, inds] = &parts[..] => {
            let tensor = tensor.tensor().ok_or_else(|| unexpected("a Tensor", tensor))?;
            ITensor::new(tensor.clone(), indices(inds)?)
        }
        other => Err(unexpected("an ITensor", other)),
    }
}

/// Changes an index, or the chosen indices of a labelled tensor.
fn relabelled(
    op: &str,
    x: &Value<'_>,
    chosen: &Value<'_>,
    change: &dyn Fn(Index) -> Result<Index>,
) -> Result<Output> {
    if let Ok(index) = index(x) {
        ensure!(chosen.is_none(), Type, "{op}: indices can be chosen only from an ITensor");
        return Ok(change(index)?.into());
    }
    Ok(labelled(x)?.relabel(op, optional_indices(chosen)?.as_deref(), change)?.into())
}

fn contract_options(
    algorithm: &str,
    max_size: Option<f64>,
    allows_outer: bool,
) -> Result<ContractOptions> {
    let search = match algorithm {
        "auto" => OrderSearch::Auto,
        "exact" => OrderSearch::Exact,
        "greedy" => OrderSearch::Greedy,
        other => bail!(Value, "contract: algorithm must be auto, exact or greedy, not {other:?}"),
    };
    Ok(ContractOptions { search, max_size: max_size.unwrap_or(f64::INFINITY), allows_outer })
}

fn sequence(lists: &Value<'_>, algorithm: &str, max_size: Option<f64>) -> Result<Output> {
    let (lists, options) = (each(lists, indices)?, contract_options(algorithm, max_size, true)?);
    let lists = Vec::from_iter(lists.iter().map(Vec::as_slice));
    let order = networks::contraction_sequence(&lists, &options)?;
    let steps = Vec::from_iter(order.steps.into_iter().map(|[a, b]| (a, b)));
    Ok((steps, order.cost, order.sizes).into())
}

fn truncation(
    maxdim: Option<i64>,
    cutoff: f64,
    mode: &str,
    degeneracy_tol: f64,
) -> Result<Truncation> {
    let cutoff = match mode {
        "abs" => Cutoff::Absolute(cutoff),
        "rel" => Cutoff::Relative(cutoff),
        other => bail!(Value, "svd: cutoff_mode must be abs or rel, not {other:?}"),
    };
    let maxdim = maxdim.unwrap_or(i64::MAX);
    ensure!(maxdim > 0, Value, "svd: maxdim must be positive, but is {maxdim}");
    Ok(Truncation { cutoff, maxdim: maxdim.try_into().unwrap_or(usize::MAX), degeneracy_tol })
}

fn reduction(name: &str, order: f64) -> Result<Reduce> {
    Ok(match name {
        "max" => Reduce::Max,
        "min" => Reduce::Min,
        "norm" => Reduce::Norm(order),
        other => bail!(Value, "networks: there is no reduction {other:?}"),
    })
}

fn distribution_named(name: &str) -> Result<Distribution> {
    Ok(match name {
        "uniform" => Distribution::Uniform,
        "normal" => Distribution::Normal,
        "orthogonal" => Distribution::Orthogonal,
        other => bail!(Value, "random_itensor: {other:?} is not uniform, normal or orthogonal"),
    })
}

fn iteration(sweeps: i64, tolerance: f64) -> Result<Iteration> {
    ensure!(sweeps >= 0, Value, "networks: n_iter_max must not be negative, but is {sweeps}");
    Ok(Iteration { max_sweeps: sweeps.try_into().unwrap_or(usize::MAX), tolerance })
}

fn seeded(seed: Option<i64>) -> Option<Generator> {
    seed.map(|seed| Generator::new(seed as u64))
}
