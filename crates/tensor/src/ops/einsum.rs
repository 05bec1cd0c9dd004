//! Einstein's notation and `tensordot`, as contractions of labelled terms.
//!
//! A label is a letter's code, or a negative number for a dimension of the ellipsis, counted from
//! its end.

use super::contraction::{Label, Term};
use super::product::same_dtype;
use crate::prelude::*;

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

impl Tensor {
    /// Sums products of the operands' elements as an equation such as `"bij,bjk->bik"` says.
    /// Three or more operands are multiplied in a cheap order.
    pub fn einsum(equation: &str, operands: &[Tensor]) -> Result<Tensor> {
        let equation = equation.replace(' ', "");
        let (inputs, output) = match equation.split_once("->") {
            Some((inputs, output)) => (inputs, Some(output)),
            None => (&*equation, None),
        };
        let terms = parse_terms(inputs, operands)?;
        let output = parse_output(output, &terms)?;
        Term::contract_all("einsum", terms, &output, None)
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
        Term::contract_all(OP, terms, &output, None)?.to_dtype(self.dtype())
    }
}
