//! The shape of a network, and what it costs to contract it in some order.

use rustc_hash::FxHashMap;

use super::{Label, exact, greedy};
use crate::prelude::*;

/// Up to this many tensors, a greedy order is not worth finding as a bound for the exact search.
const FEW: usize = 5;

/// How to look for an order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OrderSearch {
    /// `Exact` for up to 16 tensors, and `Greedy` for more.
    #[default]
    Auto,
    /// The cheapest order, for up to 30 tensors. Above 16, outer products are not searched.
    Exact,
    /// The cheapest of a few orders that each take the most promising pair first.
    Greedy,
}

/// An order of pairwise contractions.
#[derive(Clone, Debug, PartialEq)]
pub struct ContractionOrder {
    /// The `n` inputs are numbered from 0, and the results of the steps from `n` on.
    pub steps: Vec<[usize; 2]>,
    /// The sum, over the steps, of the product of the sizes of all labels that take part.
    pub cost: f64,
    /// The number of elements in each step's result.
    pub sizes: Vec<f64>,
}

/// The labels of a tensor, as places in [`Network::sizes`].
pub(super) type Legs = SmallVec<[u32; 8]>;

/// Which tensors have which labels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Network {
    pub(super) tensors: Vec<Legs>,
    pub(super) sizes: Vec<usize>,
    /// Whether each label is in the output.
    pub(super) open: Vec<bool>,
}

impl Network {
    /// From each tensor's labels, none of which it repeats, with their sizes.
    pub fn new(
        tensors: impl IntoIterator<Item: IntoIterator<Item = (Label, usize)>>,
        output: &[Label],
    ) -> Self {
        let mut network = Self { tensors: Vec::new(), sizes: Vec::new(), open: Vec::new() };
        let (mut numbers, mut uses) = (FxHashMap::default(), Vec::new());
        for axes in tensors {
            let mut legs = Legs::new();
            for (label, size) in axes.into_iter().filter(|&(_, size)| size > 1) {
                let leg = *numbers.entry(label).or_insert_with(|| {
                    network.sizes.push(size);
                    uses.push(0);
                    uses.len() - 1
                });
                uses[leg] += 1;
                legs.push(leg as u32);
            }
            network.tensors.push(legs);
        }
        network.open = vec![false; uses.len()];
        output.iter().filter_map(|label| numbers.get(label)).for_each(|&l| network.open[l] = true);
        // A label that nothing else has is summed before any product.
        for legs in &mut network.tensors {
            legs.retain(|leg| uses[*leg as usize] > 1 || network.open[*leg as usize]);
        }
        network
    }

    /// A cheap order in which no result has more than `max_size` elements.
    pub fn order(&self, search: OrderSearch, max_size: f64) -> Result<ContractionOrder> {
        let count = self.tensors.len();
        let is_exact = match search {
            OrderSearch::Auto => count <= exact::MOST_IN_FULL,
            chosen => chosen == OrderSearch::Exact,
        };
        ensure!(
            !is_exact || count <= exact::MOST_TENSORS,
            Value,
            "contract: the exact search takes at most {} tensors, not {count}; use the greedy one",
            exact::MOST_TENSORS
        );
        let allowed = |order: &ContractionOrder| order.sizes.iter().all(|&size| size <= max_size);
        let mut best = None;
        if !is_exact || count > FEW {
            let orders = greedy::orders(self, max_size).filter(allowed);
            best = orders.min_by(|a, b| a.cost.total_cmp(&b.cost));
        }
        if is_exact {
            let bound = best.as_ref().map_or(f64::INFINITY, |order| order.cost);
            let found = exact::steps(self, max_size, bound)?.map(|steps| self.priced(&steps));
            best = found.filter(allowed).or(best);
        }
        best.ok_or_else(|| {
            error!(Value, "contract: found no order whose results keep within {max_size} elements")
        })
    }

    fn priced(&self, steps: &[[usize; 2]]) -> ContractionOrder {
        let mut progress = Progress::new(self);
        steps.iter().for_each(|&pair| progress.contract(pair));
        progress.order
    }
}

/// A network after some steps.
#[derive(Clone)]
pub(super) struct Progress<'a> {
    network: &'a Network,
    /// Of the inputs and the results.
    pub legs: Vec<Legs>,
    pub sizes: Vec<f64>,
    /// How many of the tensors that are left have each label, plus one if it is in the output.
    uses: Vec<u32>,
    pub order: ContractionOrder,
}

impl<'a> Progress<'a> {
    pub fn new(network: &'a Network) -> Self {
        let mut uses = Vec::from_iter(network.open.iter().map(|&open| u32::from(open)));
        network.tensors.iter().flatten().for_each(|&leg| uses[leg as usize] += 1);
        let size = |legs: &Legs| legs.iter().map(|&l| network.sizes[l as usize] as f64).product();
        let sizes = network.tensors.iter().map(size).collect();
        let order = ContractionOrder { steps: Vec::new(), cost: 0.0, sizes: Vec::new() };
        Self { network, legs: network.tensors.clone(), sizes, uses, order }
    }

    /// The cost of a step, and the size of its result.
    pub fn price(&self, [a, b]: [usize; 2]) -> (f64, f64) {
        let (mut cost, mut summed) = (self.sizes[a], 1.0);
        for leg in &self.legs[b] {
            let size = self.network.sizes[*leg as usize] as f64;
            if !self.legs[a].contains(leg) {
                cost *= size;
            } else if self.uses[*leg as usize] == 2 {
                summed *= size;
            }
        }
        (cost, cost / summed)
    }

    pub fn contract(&mut self, [a, b]: [usize; 2]) {
        let (cost, size) = self.price([a, b]);
        let mut legs = std::mem::take(&mut self.legs[a]);
        for leg in std::mem::take(&mut self.legs[b]) {
            match legs.iter().position(|&own| own == leg) {
                None => legs.push(leg),
                Some(place) => {
                    self.uses[leg as usize] -= 1;
                    if self.uses[leg as usize] == 1 {
                        legs.swap_remove(place);
                    }
                }
            }
        }
        self.legs.push(legs);
        self.sizes.push(size);
        self.order.steps.push([a, b]);
        self.order.cost += cost;
        self.order.sizes.push(size);
    }
}
