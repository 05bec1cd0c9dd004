//! Contractions over labelled dimensions, taken from left to right as matrix products.

use super::product::{Right, product, same_dtype};
use crate::prelude::*;

/// A letter's code, or a negative number for a dimension of the ellipsis, counted from its end.
type Label = i64;

/// A tensor with a label for each dimension.
struct Term {
    tensor: Tensor,
    labels: Vec<Label>,
}

impl Term {
    fn place(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn size(&self, label: Label) -> usize {
        self.place(label).map_or(1, |dim| self.tensor.shape()[dim])
    }

    /// Takes the diagonal of each label that repeats.
    fn without_repeats(mut self) -> Result<Self> {
        while let Some((first, second)) = (0..self.labels.len())
            .filter_map(|dim| Some((self.place(self.labels[dim])?, dim)))
            .find(|(first, second)| first != second)
        {
            let (a, b) = (self.tensor.shape()[first], self.tensor.shape()[second]);
            ensure!(a == b, Runtime, "einsum: a subscript is repeated for sizes {a} and {b}");
            self.tensor = self.tensor.diagonal(0, first as i64, second as i64)?;
            self.labels.remove(second);
            let label = self.labels.remove(first);
            self.labels.push(label);
        }
        Ok(self)
    }

    /// Sums over the labels that are not `wanted`.
    fn keeping(mut self, wanted: &dyn Fn(Label) -> bool) -> Result<Self> {
        let dims: DimSet = (0..self.labels.len()).filter(|&d| !wanted(self.labels[d])).collect();
        if !dims.is_empty() {
            self.tensor = self.tensor.sum(dims, false)?;
            self.labels.retain(|&label| wanted(label));
        }
        Ok(self)
    }

    /// The tensor with a dimension for each of `order`, of size 1 where it lacks the label.
    fn arranged(&self, order: &[Label]) -> Result<Tensor> {
        let dims: Vec<usize> = order.iter().filter_map(|&label| self.place(label)).collect();
        let sizes: Vec<usize> = order.iter().map(|&label| self.size(label)).collect();
        self.tensor.permute(dims)?.view(sizes)
    }

    /// Multiplies two terms, and sums over the labels that are not `wanted` later.
    fn contract(
        self,
        other: Self,
        op: &'static str,
        wanted: &dyn Fn(Label) -> bool,
    ) -> Result<Self> {
        // A label that one side lacks, or only broadcasts, can be summed before the product.
        let shared: Vec<Label> = (self.labels.iter().copied())
            .filter(|&label| self.size(label) != 1 && other.size(label) != 1)
            .collect();
        let needed = |label| wanted(label) || shared.contains(&label);
        let (a, b) = (self.keeping(&needed)?, other.keeping(&needed)?);
        let (mut batch, mut inner, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for &label in &a.labels {
            match b.place(label) {
                None => rows.push(label),
                Some(_) if wanted(label) => batch.push(label),
                Some(_) => inner.push(label),
            }
        }
        let columns: Vec<Label> =
            b.labels.iter().copied().filter(|&l| a.place(l).is_none()).collect();
        let labels = [&batch[..], &rows, &columns].concat();
        if inner.is_empty() {
            return Ok(Self { tensor: a.arranged(&labels)?.mul(&b.arranged(&labels)?)?, labels });
        }
        let matrices = |term: &Self, first: &[Label], second: &[Label]| {
            let merged = |group: &[Label]| group.iter().map(|&label| term.size(label)).product();
            let mut sizes: Vec<usize> = batch.iter().map(|&label| term.size(label)).collect();
            sizes.extend::<[usize; 2]>([merged(first), merged(second)]);
            term.arranged(&[&batch[..], first, second].concat())?.reshape(sizes)
        };
        let (left, right) = (matrices(&a, &rows, &inner)?, matrices(&b, &inner, &columns)?);
        let out = product(op, &left, &right, Right::Plain, None)?;
        let mut sizes = out.shape()[..batch.len()].to_vec();
        sizes.extend(rows.iter().map(|&l| a.size(l)).chain(columns.iter().map(|&l| b.size(l))));
        Ok(Self { tensor: out.view(sizes)?, labels })
    }
}

/// The labels of one part of an equation. `ellipsis` gives the rank of `...` from the letter count.
fn parse_labels(text: &str, ellipsis: &dyn Fn(usize) -> usize) -> Result<Vec<Label>> {
    let letters = |part: &str| -> Result<Vec<Label>> {
        let label = |c: char| {
            ensure!(
                c.is_ascii_alphabetic(),
                Runtime,
                "einsum: invalid subscript '{c}' in \"{text}\""
            );
            Ok(c as Label)
        };
        part.chars().map(label).collect()
    };
    let Some((before, after)) = text.split_once("...") else { return letters(text) };
    let (before, after) = (letters(before)?, letters(after)?);
    let covered = ellipsis(before.len() + after.len()) as Label;
    Ok(before.into_iter().chain(-covered..0).chain(after).collect())
}

fn parse_terms(inputs: &str, operands: &[Tensor]) -> Result<Vec<Term>> {
    let (named, given) = (inputs.split(',').count(), operands.len());
    ensure!(
        named == given,
        Runtime,
        "einsum: the equation has {named} operands, but {given} were given"
    );
    let term = |(text, tensor): (&str, &Tensor)| {
        let labels = parse_labels(text, &|letters| tensor.rank().saturating_sub(letters))?;
        let shape = ShapeText(tensor.shape());
        ensure!(
            labels.len() == tensor.rank(),
            Runtime,
            "einsum: the subscripts \"{text}\" do not fit an operand of shape {shape}"
        );
        Ok(Term { tensor: tensor.clone(), labels })
    };
    inputs.split(',').zip(operands).map(term).collect()
}

fn parse_output(text: Option<&str>, terms: &[Term]) -> Result<Vec<Label>> {
    let mut all: Vec<Label> = terms.iter().flat_map(|term| term.labels.iter().copied()).collect();
    all.sort_unstable();
    let Some(text) = text else {
        let kept = all.chunk_by(|a, b| a == b).filter(|run| run[0] < 0 || run.len() == 1);
        return Ok(kept.map(|run| run[0]).collect());
    };
    let ellipsis = all.first().map_or(0, |&lowest| (-lowest).max(0) as usize);
    let labels = parse_labels(text, &|_| ellipsis)?;
    for (place, label) in labels.iter().enumerate() {
        let letter = *label as u8 as char;
        ensure!(all.contains(label), Runtime, "einsum: output subscript {letter} is in no operand");
        ensure!(
            !labels[..place].contains(label),
            Runtime,
            "einsum: output subscript {letter} appears twice"
        );
    }
    Ok(labels)
}

fn evaluate(op: &'static str, terms: Vec<Term>, output: &[Label]) -> Result<Tensor> {
    let mut terms: Vec<Term> =
        terms.into_iter().map(Term::without_repeats).collect::<Result<_>>()?;
    for (term, other) in terms.iter().flat_map(|term| terms.iter().map(move |other| (term, other)))
    {
        for &label in &term.labels {
            let (a, b) = (term.size(label), other.size(label));
            ensure!(
                a == b || a == 1 || b == 1,
                Runtime,
                "{op}: cannot pair a size of {a} in {} with one of {b} in {}",
                ShapeText(term.tensor.shape()),
                ShapeText(other.tensor.shape())
            );
        }
    }
    let dtype = result_type(&terms.iter().map(|term| (&term.tensor).into()).collect::<Vec<_>>())?;
    let mut result = terms.remove(0);
    while !terms.is_empty() {
        let next = terms.remove(0);
        let wanted = |l| output.contains(&l) || terms.iter().any(|term| term.place(l).is_some());
        result = result.contract(next, op, &wanted)?;
    }
    let result = result.keeping(&|label| output.contains(&label))?.arranged(output)?;
    // A lone operand keeps the dtype of `sum`.
    if dtype.is_float() { result.to_dtype(dtype) } else { Ok(result) }
}

impl Tensor {
    /// Sums products of the operands' elements as an equation such as `"bij,bjk->bik"` says.
    pub fn einsum(equation: &str, operands: &[Tensor]) -> Result<Tensor> {
        let equation = equation.replace(' ', "");
        let (inputs, output) = match equation.split_once("->") {
            Some((inputs, output)) => (inputs, Some(output)),
            None => (&*equation, None),
        };
        let terms = parse_terms(inputs, operands)?;
        let output = parse_output(output, &terms)?;
        evaluate("einsum", terms, &output)
    }

    /// Contracts `dims` of this tensor with `other_dims` of the other, pair by pair.
    pub fn tensordot(&self, other: &Tensor, dims: &[i64], other_dims: &[i64]) -> Result<Tensor> {
        const OP: &str = "tensordot";
        let (left, right) = (ShapeText(dims), ShapeText(other_dims));
        ensure!(
            dims.len() == other_dims.len(),
            Runtime,
            "{OP}: cannot pair dimensions {left} with {right}"
        );
        same_dtype(OP, self, [other])?;
        let paired = |tensor: &Tensor, dims: &[i64], first_free: Label| -> Result<Term> {
            let mut labels: Vec<Label> = (first_free..).take(tensor.rank()).collect();
            for (pair, &dim) in dims.iter().enumerate() {
                tensor.size(dim)?;
                let label = &mut labels[wrap_dim(OP, dim, tensor.rank())?];
                ensure!(*label >= 0, Runtime, "{OP}: dimension {dim} is named twice");
                *label = -1 - pair as Label;
            }
            Ok(Term { tensor: tensor.clone(), labels })
        };
        let terms = vec![paired(self, dims, 0)?, paired(other, other_dims, self.rank() as Label)?];
        let free = terms.iter().flat_map(|term| &term.labels).copied().filter(|&label| label >= 0);
        let output: Vec<Label> = free.collect();
        evaluate(OP, terms, &output)?.to_dtype(self.dtype())
    }
}
