//! Building complex tensors and taking them apart.

use std::f64::consts::PI;

use crate::autograd::ViewKind;
use crate::body::Form;
use crate::prelude::*;
use crate::strides::{check_rank, interleaved, part_layout};

impl Tensor {
    fn retyped(&self, layout: Layout, dtype: DType) -> Tensor {
        self.new_view(Form { layout, dtype, device: self.device(), conj: false }, ViewKind::Single)
    }

    /// A view of the real parts; a real tensor itself.
    pub fn real(&self) -> Result<Tensor> {
        if !self.dtype().is_complex() {
            return Ok(self.clone());
        }
        let out = self.retyped(part_layout(self.layout(), 0), self.dtype().real());
        let mut derivative = Derivative::of("RealBackward0", [self]);
        derivative.on_views().linear(&|t| t[0].real()).each(out, |pass, _| Ok(pass.grad().clone()))
    }

    /// A view of the imaginary parts; a copy if this tensor is a conjugate view.
    pub fn imag(&self) -> Result<Tensor> {
        let dtype = self.dtype();
        ensure!(dtype.is_complex(), Runtime, "imag: not implemented for the real dtype {dtype}");
        if self.is_conj() {
            return self.conj()?.imag()?.neg();
        }
        let out = self.retyped(part_layout(self.layout(), 1), dtype.real());
        Derivative::of("ImagBackward0", [self])
            .on_views()
            .linear(&|t| t[0].imag())
            .each(out, |pass, _| Tensor::complex(&pass.grad().filled_like(0)?, pass.grad()))
    }

    /// The real and imaginary parts of a complex tensor.
    pub(crate) fn parts(&self) -> Result<(Tensor, Tensor)> {
        Ok((self.real()?, self.imag()?))
    }

    /// A view of the complex conjugates; a real tensor itself.
    pub fn conj(&self) -> Result<Tensor> {
        if !self.dtype().is_complex() {
            return Ok(self.clone());
        }
        let out =
            self.new_view(Form { conj: !self.is_conj(), ..self.form().clone() }, ViewKind::Single);
        let mut derivative = Derivative::of("ConjBackward0", [self]);
        derivative
            .on_views()
            .linear(&|t| t[0].conj())
            .each(out, |pass, _| pass.grad().conj_physical())
    }

    /// The complex conjugates in new memory; a real tensor itself.
    pub fn conj_physical(&self) -> Result<Tensor> {
        if self.dtype().is_complex() { self.conj()?.copy() } else { Ok(self.clone()) }
    }

    /// This tensor, or a plain copy if it is a conjugate view.
    pub fn resolve_conj(&self) -> Result<Tensor> {
        if self.is_conj() { self.copy() } else { Ok(self.clone()) }
    }

    /// A real view with a last dimension of size 2 for the parts.
    pub fn view_as_real(&self) -> Result<Tensor> {
        let dtype = self.dtype();
        ensure!(dtype.is_complex(), Runtime, "view_as_real: expects a complex tensor, not {dtype}");
        ensure!(
            !self.is_conj(),
            Runtime,
            "view_as_real: call resolve_conj on a conjugate view first"
        );
        check_rank(self.rank() + 1)?;
        let out = self.retyped(interleaved(self.layout()), dtype.real());
        Derivative::of("ViewAsRealBackward0", [self])
            .on_views()
            .linear(&|t| t[0].resolve_conj()?.view_as_real())
            .each(out, |pass, _| pass.grad().paired())
    }

    /// A complex view of a real tensor whose last dimension holds the two parts.
    pub fn view_as_complex(&self) -> Result<Tensor> {
        let dtype = self.dtype();
        check_parts("view_as_complex", dtype, dtype)?;
        let mut layout = self.layout().clone();
        let last = layout.shape.pop().zip(layout.strides.pop());
        let is_even = layout.dims().all(|(size, stride)| size == 1 || stride % 2 == 0);
        ensure!(
            last == Some((2, 1)) && is_even && layout.offset.is_multiple_of(2),
            Runtime,
            "view_as_complex: needs a last dimension of size 2 and stride 1, and otherwise even \
             strides and offset; got shape {}, strides {} and offset {}",
            ShapeText(self.shape()),
            ShapeText(self.strides()),
            layout.offset
        );
        layout.strides.iter_mut().for_each(|stride| *stride /= 2);
        layout.offset /= 2;
        Derivative::of("ViewAsComplexBackward0", [self])
            .on_views()
            .linear(&|t| t[0].paired())
            .each(self.retyped(layout, complex_dtype(dtype)), |pass, _| {
                pass.grad().resolve_conj()?.view_as_real()
            })
    }

    /// As [`Tensor::view_as_complex`], for any strides.
    fn paired(&self) -> Result<Tensor> {
        self.copy_in(MemoryFormat::Contiguous)?.view_as_complex()
    }

    /// `real + imag * i`.
    pub fn complex(real: &Tensor, imag: &Tensor) -> Result<Tensor> {
        check_parts("complex", real.dtype(), imag.dtype())?;
        let out = Tensor::allocate_result(
            "complex",
            &[real.into(), imag.into()],
            complex_dtype(real.dtype()),
        )?;
        out.stored_part(0).write_copy(real)?;
        out.stored_part(1).write_copy(imag)?;
        Derivative::of("ComplexBackward0", [real, imag])
            .linear(&|t| Tensor::complex(&t[0], &t[1]))
            .each(
                out,
                |pass, input| if input == 0 { pass.grad().real() } else { pass.grad().imag() },
            )
    }

    /// `abs * exp(angle * i)`.
    pub fn polar(abs: &Tensor, angle: &Tensor) -> Result<Tensor> {
        check_parts("polar", abs.dtype(), angle.dtype())?;
        Tensor::complex(&abs.mul(&angle.cos()?)?, &abs.mul(&angle.sin()?)?)
    }

    /// The argument, from -π to π.
    pub fn angle(&self) -> Result<Tensor> {
        if self.dtype().is_complex() {
            return self.imag()?.atan2(&self.real()?);
        }
        let out =
            self.formula(|x| x.isnan()?.choose(x, &x.lt(0)?.to_dtype(x.dtype())?.mul(PI)?))?;
        self.flat("AngleBackward0", out)
    }

    /// The absolute value of a complex tensor.
    pub(super) fn modulus(&self) -> Result<Tensor> {
        let out = self.stored_part(0).hypot(&self.stored_part(1))?;
        let mut derivative = Derivative::of("AbsBackward0", [self]);
        derivative.save(self).each(out, |pass, _| pass.grad().mul(&pass.saved(0)?.sgn()?))
    }
}

fn check_parts(op: &str, a: DType, b: DType) -> Result<()> {
    ensure!(
        a.is_float() && a == b,
        Runtime,
        "{op}: expected float32 or float64 alike, got {a} and {b}"
    );
    ensure!(a == a.widened(), NotImplemented, "{op}: complex numbers of {a} are not implemented");
    Ok(())
}
