//! Contracts tensors with labelled dimensions, pair by pair in a cheap order.

mod exact;
mod greedy;
mod order;
mod pair;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

pub use self::order::{ContractionOrder, Network, OrderSearch};
pub use self::pair::{Label, Term};
use crate::prelude::*;

/// A search among more tensors than this takes longer than small contractions do.
const MOST_EXACT: usize = 10;
const MOST_KEPT_ORDERS: usize = 256;

thread_local! {
    /// A loop contracts the same networks again and again.
    static ORDERS: RefCell<FxHashMap<(Network, OrderSearch, u64), ContractionOrder>> =
        RefCell::default();
}

impl Network {
    /// The network of these terms. A dimension of size 1 is broadcast, and so joins nothing.
    pub fn of(terms: &[Term], output: &[Label]) -> Self {
        let axes = terms.iter().map(|term| term.labels.iter().zip(term.tensor.shape()));
        Self::new(axes.map(|axes| axes.map(|(&label, &size)| (label, size))), output)
    }

    /// [`Network::order`], remembered from call to call.
    pub fn remembered_order(self, search: OrderSearch, max_size: f64) -> Result<ContractionOrder> {
        let key = (self, search, max_size.to_bits());
        if let Some(order) = ORDERS.with_borrow(|orders| orders.get(&key).cloned()) {
            return Ok(order);
        }
        let order = key.0.order(search, max_size)?;
        ORDERS.with_borrow_mut(|orders| {
            if orders.len() == MOST_KEPT_ORDERS {
                orders.clear();
            }
            orders.insert(key, order.clone());
        });
        Ok(order)
    }
}

impl Term {
    /// Sums the product of the terms over the labels that `output` lacks. There is at least one
    /// term. `steps` are those of a [`ContractionOrder`]; by default a cheap one is found.
    pub fn contract_all(
        op: &'static str,
        terms: Vec<Term>,
        output: &[Label],
        steps: Option<&[[usize; 2]]>,
    ) -> Result<Tensor> {
        let mut terms: Vec<Term> =
            terms.into_iter().map(Term::without_repeats).collect::<Result<_>>()?;
        let mut uses = count_uses(op, &terms)?;
        let operands = Vec::from_iter(terms.iter().map(|term| Operand::from(&term.tensor)));
        let (dtype, count) = (result_type(&operands)?, terms.len());
        if count > 2 {
            // Otherwise the order would decide which dtypes meet.
            for term in &mut terms {
                term.tensor = term.tensor.to_dtype(dtype)?;
            }
        }
        let found;
        let steps = match steps {
            Some(steps) => steps,
            None if count <= 2 => &[[0, 1]][..count - 1],
            None => {
                let search =
                    if count <= MOST_EXACT { OrderSearch::Exact } else { OrderSearch::Greedy };
                found = Network::of(&terms, output).remembered_order(search, f64::INFINITY)?;
                &found.steps
            }
        };

        let mut waiting = Vec::from_iter(terms.into_iter().map(Some));
        ensure!(steps.len() + 1 == count, Value, "{op}: {count} tensors need {} steps", count - 1);
        for (step, pair) in steps.iter().enumerate() {
            let [mut a, mut b] = match pair.map(|place| waiting.get_mut(place)?.take()) {
                [Some(a), Some(b)] => [a, b],
                _ => bail!(Value, "{op}: step {step} takes {pair:?}, which are not both there"),
            };
            for label in a.labels.iter().chain(&b.labels) {
                *uses.entry(*label).or_default() -= 1;
            }
            let is_last = step + 1 == steps.len();
            let first_own = output.iter().find(|&&label| a.has(label) != b.has(label));
            if is_last && count > 2 && first_own.is_some_and(|&label| b.has(label)) {
                (a, b) = (b, a);
            }
            let wanted = |label| uses[&label] > 0 || output.contains(&label);
            let result = a.contract(b, op, &wanted, is_last.then_some(output))?;
            result.labels.iter().for_each(|label| *uses.entry(*label).or_default() += 1);
            waiting.push(Some(result));
        }
        let result = waiting.pop().flatten().expect("the last result is never taken");
        let result = result.keeping(&|label| output.contains(&label))?.arranged(output)?;
        // A lone operand keeps the dtype of `sum`.
        if dtype.is_float() { result.to_dtype(dtype) } else { Ok(result) }
    }
}

/// How many terms have each label. Checks that its sizes broadcast.
fn count_uses(op: &str, terms: &[Term]) -> Result<FxHashMap<Label, usize>> {
    let (mut uses, mut setters) = (FxHashMap::default(), FxHashMap::default());
    for term in terms {
        for (&label, &size) in term.labels.iter().zip(term.tensor.shape()) {
            *uses.entry(label).or_default() += 1;
            if size != 1 {
                let (known, setter) = *setters.entry(label).or_insert((size, &term.tensor));
                ensure!(
                    known == size,
                    Runtime,
                    "{op}: cannot pair a size of {known} in {} with one of {size} in {}",
                    ShapeText(setter.shape()),
                    ShapeText(term.tensor.shape())
                );
            }
        }
    }
    Ok(uses)
}
