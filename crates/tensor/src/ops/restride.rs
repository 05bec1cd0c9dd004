//! Moving values between two layouts of one imagined storage: the derivative of every view that
//! picks elements, and of writes through views.

use super::view::{advance, remove_dim};
use crate::body::Form;
use crate::prelude::*;
use crate::strides::overlapping_dim;

/// New memory that spans two forms of one storage.
struct Canvas {
    memory: Tensor,
    /// Where in the imagined storage the memory starts, in bytes.
    start: usize,
}

/// The first byte of a form that is not empty, and the one after its last.
fn byte_span(form: &Form) -> (usize, usize) {
    let (low, high) = form.layout.span();
    (low as usize * form.dtype.size(), (high as usize + 1) * form.dtype.size())
}

/// Whether the dense form `outer` holds every byte of `inner`.
fn covers(outer: &Form, inner: &Form) -> bool {
    let ((start, end), (first, last)) = (byte_span(outer), byte_span(inner));
    start <= first && last <= end && outer.layout.is_dense()
}

impl Canvas {
    fn new(a: &Form, b: &Form, device: Device) -> Result<Self> {
        let ((a_start, a_end), (b_start, b_end)) = (byte_span(a), byte_span(b));
        let (real, widest) = (a.dtype.real(), a.dtype.size().max(b.dtype.size()));
        let start = a_start.min(b_start) / widest * widest;
        let count = (a_end.max(b_end) - start) / real.size();
        Ok(Self { memory: Tensor::allocate(&[count], real, device)?, start })
    }

    fn at(&self, form: &Form) -> Tensor {
        let mut form = Form { device: self.memory.device(), ..form.clone() };
        form.layout.offset -= self.start / form.dtype.size();
        self.memory.with_form(form)
    }
}

/// Adds `values` to `target`, which may name a place more than once, in pieces that do not.
fn add_overlapping(target: &Tensor, values: &Tensor) -> Result<()> {
    let Some((dim, spacing)) = overlapping_dim(target.layout()) else {
        return target.write_copy(&target.add(values)?);
    };
    if target.strides()[dim] == 0 {
        let mut layout = target.layout().clone();
        remove_dim(&mut layout, dim);
        let sum =
            values.fold(ReduceOp::Sum, DimSet::one(dim), false, values.dtype(), values.dtype());
        return add_overlapping(&target.with_layout(layout), &sum?);
    }
    for first in 0..spacing {
        let every_nth = |tensor: &Tensor| {
            let mut layout = tensor.layout().clone();
            advance(&mut layout, dim, first);
            layout.shape[dim] = (layout.shape[dim] - first).div_ceil(spacing);
            layout.strides[dim] *= spacing as isize;
            tensor.with_layout(layout)
        };
        add_overlapping(&every_nth(target), &every_nth(values))?;
    }
    Ok(())
}

impl Tensor {
    /// Adds this tensor to a storage of zeros at the places of `from`, and reads those of `to`.
    /// Swapping the two gives the transpose.
    pub(super) fn restride(&self, from: &Form, to: &Form) -> Result<Tensor> {
        let out = untracked(|| self.restrided(from, to))?;
        if !self.is_tracked() {
            return Ok(out);
        }
        let forms = (from.clone(), to.clone());
        Derivative::of("AsStridedScatterBackward0", [self])
            .linear(&|t| t[0].restride(from, to))
            .each(out, move |pass, _| pass.grad().restride(&forms.1, &forms.0))
    }

    fn restrided(&self, from: &Form, to: &Form) -> Result<Tensor> {
        if from.layout.numel() == 0 || to.layout.numel() == 0 {
            return Tensor::filled(&to.layout.shape, 0, to.dtype, self.device());
        }
        let is_covered = covers(from, to);
        let reads_alike = |form: &Form| (form.dtype, form.conj) == (self.dtype(), self.is_conj());
        if is_covered && reads_alike(from) && reads_alike(to) && self.is_strided_as(&from.layout) {
            let offset = self.storage_offset() + to.layout.offset - from.layout.offset;
            return Ok(self.with_layout(Layout { offset, ..to.layout.clone() }));
        }
        let canvas = Canvas::new(from, to, self.device())?;
        if !is_covered {
            canvas.memory.write_copy(0)?;
        }
        match overlapping_dim(&from.layout) {
            None => canvas.at(from).write_copy(self)?,
            Some(_) => add_overlapping(&canvas.at(from), self)?,
        }
        Ok(canvas.at(to))
    }

    /// This tensor, laid out as `whole`, with zeros at the places of `part`. Its own transpose.
    fn erase(&self, whole: &Form, part: &Form) -> Result<Tensor> {
        if whole.layout.numel() == 0 || part.layout.numel() == 0 {
            return Ok(self.clone());
        }
        let canvas = Canvas::new(whole, part, self.device())?;
        canvas.at(whole).write_copy(self)?;
        canvas.at(part).without_repeats().write_copy(0)?;
        let forms = (whole.clone(), part.clone());
        Derivative::of("ZeroBackward0", [self])
            .linear(&|t| t[0].erase(whole, part))
            .each(canvas.at(whole), move |pass, _| pass.grad().erase(&forms.0, &forms.1))
    }

    /// An alias, with no history, in which expanded dimensions have size 1 again.
    pub(super) fn without_repeats(&self) -> Tensor {
        let mut layout = self.layout().clone();
        for (size, _) in layout.shape.iter_mut().zip(self.strides()).filter(|pair| *pair.1 == 0) {
            *size = (*size).min(1);
        }
        self.with_layout(layout)
    }

    /// Gives `window`, any view of this tensor's storage, its derivative with respect to it.
    pub(crate) fn as_window(&self, window: Tensor) -> Result<Tensor> {
        let (whole, part) = (self.form().clone(), window.form().clone());
        Derivative::of("AsStridedBackward0", [self]).on_views().each(window, move |pass, _| {
            let grad = pass.grad().restride(&part, &whole)?;
            if overlapping_dim(&whole.layout).is_none() {
                return Ok(grad);
            }
            // Elements that share a place share its gradient.
            grad.div(&grad.filled_like(1)?.restride(&whole, &whole)?)
        })
    }

    /// An alias of this tensor with the history it has once `value` is written to its view `window`.
    pub(crate) fn with_window_replaced(&self, window: &Tensor, value: &Tensor) -> Result<Tensor> {
        let (whole, part) = (self.form().clone(), window.form().clone());
        Derivative::of("CopySlices", [self, value]).each(self.detach(), move |pass, input| {
            if input == 0 {
                pass.grad().erase(&whole, &part)
            } else {
                pass.grad().restride(&whole, &part)
            }
        })
    }
}
