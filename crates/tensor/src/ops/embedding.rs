//! Turning class numbers into vectors: table look-ups and one-hot codes.

use rushlight_ir::{Check, Combine, ErrorKind};

use super::gather::{require_indices, require_int64};
use super::selection::Selection;
use crate::prelude::*;

impl Tensor {
    /// The rows of this matrix that `tokens` name. Row `padding` gets no gradient; with
    /// `scale_by_frequency`, each row's is divided by the number of its uses.
    pub fn embedding(
        &self,
        tokens: &Tensor,
        padding: Option<i64>,
        scale_by_frequency: bool,
    ) -> Result<Tensor> {
        let selection = self.rows_of_table(tokens)?;
        let rows = self.shape()[0] as i64;
        let padding = padding.map(|row| if row < 0 { row + rows } else { row });
        if let Some(row) = padding {
            ensure!(
                (0..rows).contains(&row),
                Runtime,
                "embedding: padding_idx is not among {rows} rows"
            );
        }
        let tokens = tokens.to_device(self.device())?;
        Derivative::of("EmbeddingBackward0", [self])
            .save(&tokens)
            .linear(&|t| selection.read("EmbeddingBackward0", &t[0]))
            .each(selection.fetch(self)?, move |pass, _| {
                let (tokens, shape) = (pass.saved(0)?, pass.input_shape(0));
                let mut grad = pass.grad().clone();
                if let Some(row) = padding {
                    grad = grad.masked_fill(&tokens.eq(row)?.unsqueeze(-1)?, 0.0)?;
                }
                if scale_by_frequency {
                    let rows = Selection::slices(&shape[..1], 0, tokens);
                    let uses = rows.fetch(&rows.spread(&tokens.constant(1)?, &shape[..1])?)?;
                    grad = grad.div(&uses.unsqueeze(-1)?)?;
                }
                Selection::slices(shape, 0, tokens).spread(&grad, shape)
            })
    }

    /// Shrinks, in place, each row that `tokens` name to an `order`-norm of at most `max_norm`.
    pub fn embedding_renorm_(&self, tokens: &Tensor, max_norm: f64, order: f64) -> Result<()> {
        let table = self.detach();
        let selection = table.rows_of_table(tokens)?;
        let rows = selection.fetch(&table)?;
        let norms = rows.vector_norm(order, -1, true)?;
        let scale = norms.gt(max_norm)?.choose(&norms.add(1e-7)?.rdiv(max_norm)?, 1.0)?;
        let name = "EmbeddingRenormBackward0";
        selection.write("embedding_renorm_", name, &table, &rows.mul(&scale)?, Combine::Replace)
    }

    /// For each class number, `classes` int64 values that are 1 at that number and otherwise 0.
    /// Without `classes`, the greatest number is read to tell how many there are.
    pub fn one_hot(&self, classes: Option<usize>) -> Result<Tensor> {
        require_int64("one_hot", self)?;
        let classes = match classes {
            Some(classes) => classes,
            None if self.numel() == 0 => {
                bail!(Runtime, "one_hot: an empty tensor needs num_classes")
            }
            None => self.max()?.item()?.to_i64().max(0) as usize + 1,
        };
        ensure!(classes > 0, Runtime, "one_hot: num_classes must be positive");
        if let Some(stray) = self.value_outside(0, classes as i64 - 1)? {
            bail!(Runtime, "one_hot: class {stray} is not among {classes} classes");
        }
        let check = Check { op: "one_hot", kind: ErrorKind::Runtime, problem: None };
        let checked = self.checked_below(check, classes, false)?;
        let mut shape = Shape::from_slice(self.shape());
        shape.push(classes);
        checked
            .unsqueeze(-1)?
            .marks_position(&shape, DimSet::one(self.rank()))?
            .to_dtype(DType::I64)
    }

    fn rows_of_table(&self, tokens: &Tensor) -> Result<Selection> {
        let shape = ShapeText(self.shape());
        ensure!(self.rank() == 2, Runtime, "embedding: the weight must be a matrix, not {shape}");
        require_indices("embedding", tokens)?;
        Selection::slices(self.shape(), 0, tokens).checked("embedding", ErrorKind::Index, self)
    }
}
