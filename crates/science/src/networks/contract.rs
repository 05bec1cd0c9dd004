//! Contraction over the indices that tensors share, and the Kronecker product.

use std::collections::BTreeMap;

use rushlight_tensor::{ContractionOrder, Label, Network, OrderSearch, Term, promote_types};

use super::itensor::check_distinct;
use super::prelude::*;

/// How [`contract`] orders its work, and what it refuses.
#[derive(Clone, Copy, Debug)]
pub struct ContractOptions {
    /// How to look for an order.
    pub search: OrderSearch,
    /// The most elements that the result of a step may have.
    pub max_size: f64,
    /// Whether tensors that share no index at all give their outer product, or an error.
    pub allows_outer: bool,
}

impl Default for ContractOptions {
    fn default() -> Self {
        Self { search: OrderSearch::Auto, max_size: (1u64 << 31) as f64, allows_outer: false }
    }
}

/// A network's indices as numbers.
struct Wiring<'a> {
    labels: Vec<Vec<Label>>,
    /// The indices that one tensor alone has, in the order in which they appear.
    free: Vec<&'a Index>,
    output: Vec<Label>,
    network: Network,
}

impl<'a> Wiring<'a> {
    fn new(tensors: &[&'a [Index]], options: &ContractOptions) -> Result<Self> {
        ensure!(!tensors.is_empty(), Value, "contract: needs at least one tensor");
        ensure!(options.max_size >= 1.0, Value, "contract: max_size must be at least 1");
        let (mut numbers, mut seen) = (BTreeMap::new(), Vec::<(&Index, usize)>::new());
        let mut labels = Vec::new();
        for &inds in tensors {
            let mut number = |index: &'a Index| {
                let label = *numbers.entry(index.key()).or_insert_with(|| {
                    seen.push((index, 0));
                    seen.len() - 1
                });
                let (first, uses) = &mut seen[label];
                *uses += 1;
                ensure!(*uses <= 2, Value, "contract: index {index} is in more than two tensors");
                let (a, b) = (first.dim(), index.dim());
                ensure!(a == b, Value, "contract: index {index} has the sizes {a} and {b}");
                Ok(label as Label)
            };
            labels.push(inds.iter().map(&mut number).collect::<Result<Vec<_>>>()?);
        }
        let once = seen.iter().zip(0..).filter(|((_, uses), _)| *uses == 1);
        let (free, output): (Vec<_>, Vec<_>) = once.map(|((index, _), n)| (*index, n)).unzip();
        ensure!(
            options.allows_outer || tensors.len() == 1 || free.len() < seen.len(),
            Value,
            "contract: {} and {} have no shared index; multiply them for an outer product",
            ShapeText(tensors[0]),
            ShapeText(tensors[1])
        );
        let sized = |&label: &Label| (label, seen[label as usize].0.dim());
        let network = Network::new(labels.iter().map(|labels| labels.iter().map(sized)), &output);
        Ok(Self { labels, free, output, network })
    }
}

/// The order in which [`contract`] takes tensors that have these indices.
pub fn contraction_sequence(
    tensors: &[&[Index]],
    options: &ContractOptions,
) -> Result<ContractionOrder> {
    for inds in tensors {
        let size = inds.iter().try_fold(1u64, |size, index| size.checked_mul(index.dim() as u64));
        ensure!(
            size.is_some(),
            Value,
            "contract: no tensor can be as large as {}",
            ShapeText(inds)
        );
        check_distinct("contract", inds)?;
    }
    Wiring::new(tensors, options)?.network.order(options.search, options.max_size)
}

/// Sums over every index that two of the tensors share. The others stay, in order of appearance.
pub fn contract(tensors: &[ITensor], options: &ContractOptions) -> Result<ITensor> {
    let inds = Vec::from_iter(tensors.iter().map(ITensor::inds));
    let Wiring { labels, free, output, network } = Wiring::new(&inds, options)?;
    let order = network.remembered_order(options.search, options.max_size)?;
    let mut dtypes = tensors.iter().map(|x| x.tensor().dtype());
    let dtype = dtypes.try_fold(tensors[0].tensor().dtype(), promote_types)?;
    let term =
        |(x, labels): (&ITensor, _)| Ok(Term { tensor: x.tensor().to_dtype(dtype)?, labels });
    let terms = tensors.iter().zip(labels).map(term).collect::<Result<_>>()?;
    let result = Term::contract_all("contract", terms, &output, Some(&order.steps))?;
    ITensor::new(result.to_dtype(dtype)?, free.into_iter().cloned().collect())
}

/// The Kronecker product of tensors of one rank. Each pair of dimensions gets a new index.
pub fn kron(a: &ITensor, b: &ITensor) -> Result<ITensor> {
    let (left, right) = (ShapeText(a.inds()), ShapeText(b.inds()));
    ensure!(a.inds().len() == b.inds().len(), Value, "kron: {left} and {right} differ in rank");
    let product = a.tensor().kron(b.tensor())?;
    let pairs = a.inds().iter().zip(b.inds()).zip(product.shape());
    let inds = pairs.map(|((a, b), &size)| Index::new(size as i64, &format!("{a}*{b}")));
    let inds = inds.collect::<Result<_>>()?;
    ITensor::new(product, inds)
}
