//! Covariances, histograms, and the calculus of sampled values.

use super::prelude::*;

ops! {
    /// The covariance matrix of the variables in the rows.
    cov(input: &Tensor; correction: i64 = 1, fweights: Option<&Tensor> = None, aweights: Option<&Tensor> = None) [torch method]
        => input.cov(correction, fweights, aweights);
    /// The correlation coefficients of the variables in the rows.
    corrcoef(input: &Tensor) [torch method] => input.corrcoef();
    /// The counts in even bins from `min` to `max`, or if those are equal over all values.
    histc(input: &Tensor, bins: i64 = 100, min: f64 = 0.0, max: f64 = 0.0) [torch method out reads] => input.histc(bins, min, max);
    /// The counts in a number of even bins, or between given edges; and the edges.
    histogram(input: &Tensor, bins: &Value = 100; range: Option<&[f64]> = None, weight: Option<&Tensor> = None, density: bool = false) -> (hist, bin_edges)
        [torch method out reads] => {
            let weight = weight.map(|weight| weight.flatten(0, -1)).transpose()?;
            let (totals, edges) = histogram(&input.flatten(0, -1)?.unsqueeze(1)?, std::slice::from_ref(bins), range, weight.as_ref(), density)?;
            Ok((totals, edges[0].clone()))
        };
    /// The histogram of points whose coordinates are the last dimension, and its edges.
    histogramdd(input: &Tensor, bins: &Value, range: Option<&[f64]> = None, weight: Option<&Tensor> = None, density: bool = false) -> (hist, bin_edges)
        [torch reads] => {
            let same = || vec![bins.clone(); input.size(-1).unwrap_or(0).min(65)];
            histogram(input, &bins.items().unwrap_or_else(same), range, weight, density)
        };

    /// The integral along `dim` by the trapezoidal rule, at coordinates `x` or in steps of `dx`.
    trapezoid(y: &Tensor, x: &Tensor; dim: i64 = -1) [torch alias(trapz)] => y.trapezoid(Spacing::At(x), dim);
    trapezoid(y: &Tensor; dx: Scalar = 1, dim: i64 = -1) [torch alias(trapz)] => y.trapezoid(Spacing::Even(dx.into()), dim);
    /// The integrals from the first sample to each later one.
    cumulative_trapezoid(y: &Tensor, x: &Tensor; dim: i64 = -1) [torch] => y.cumulative_trapezoid(Spacing::At(x), dim);
    cumulative_trapezoid(y: &Tensor; dx: Scalar = 1, dim: i64 = -1) [torch] => y.cumulative_trapezoid(Spacing::Even(dx.into()), dim);
    /// The slopes along each of `dim`, given steps or coordinates.
    gradient(input: &Tensor; spacing: &Value = None, dim: Option<&[i64]> = None, edge_order: i64 = 1) -> [Tensor] [torch]
        => gradient(input, spacing, dim, edge_order);
}

fn histogram(
    points: &Tensor,
    bins: &[Value<'_>],
    range: Option<&[f64]>,
    weight: Option<&Tensor>,
    density: bool,
) -> Result<(Tensor, Vec<Tensor>)> {
    let (wanted, given) = (2 * bins.len(), range.map_or(2 * bins.len(), <[f64]>::len));
    ensure!(given == wanted, Runtime, "histogram: range must hold {wanted} numbers, not {given}");
    let along = |dim: usize| match &bins[dim] {
        Value::Scalar(Scalar::Int(count)) => {
            Ok(Bins::Even(*count, range.map(|range| (range[2 * dim], range[2 * dim + 1]))))
        }
        Value::Tensor(edges) if range.is_none() => Ok(Bins::Edges(edges)),
        other => bail!(
            Type,
            "histogram: bins must be a count, or without a range edges, not {}",
            other.type_name()
        ),
    };
    points.histogramdd(&(0..bins.len()).map(along).collect::<Result<Vec<_>>>()?, weight, density)
}

fn gradient(
    input: &Tensor,
    spacing: &Value<'_>,
    dims: Option<&[i64]>,
    edge_order: i64,
) -> Result<Vec<Tensor>> {
    let dims = dims.map_or_else(|| Vec::from_iter(0..input.rank() as i64), <[i64]>::to_vec);
    let spacings = spacing.items().unwrap_or_else(|| vec![spacing.clone(); dims.len()]);
    let (wanted, given) = (dims.len(), spacings.len());
    ensure!(wanted == given, Runtime, "gradient: {wanted} dimensions have {given} spacings");
    let mut seen = Vec::new();
    let slope = |(&dim, spacing): (&i64, &Value<'_>)| {
        let axis = wrap_dim("gradient", dim, input.rank())?;
        ensure!(!seen.contains(&axis), Runtime, "gradient: dimension {axis} appears twice");
        seen.push(axis);
        let spacing = match spacing {
            Value::None => Spacing::Even(1.into()),
            Value::Scalar(step) => Spacing::Even((*step).into()),
            Value::Tensor(step) if step.rank() == 0 => Spacing::Even((&**step).into()),
            Value::Tensor(coordinates) => Spacing::At(coordinates),
            other => bail!(Type, "gradient: a spacing cannot be {}", other.type_name()),
        };
        input.gradient(spacing, dim, edge_order)
    };
    dims.iter().zip(&spacings).map(slope).collect()
}
