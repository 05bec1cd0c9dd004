//! Picking each element from one of two sources.

use super::complex_math;
use crate::prelude::*;

/// `then` where `condition` holds and `otherwise` elsewhere, in `dtype`.
fn select(
    (op, name): (&str, &'static str),
    condition: &Tensor,
    [then, otherwise]: [Operand; 2],
    dtype: DType,
) -> Result<Tensor> {
    let out = if dtype.is_complex() {
        untracked(|| complex_math::select(op, dtype, condition, then, otherwise))?
    } else {
        Tensor::compute(op, Primitive::Select, dtype, &[condition.into(), then, otherwise], dtype)?
    };
    Derivative::of(name, [then, otherwise]).save(condition).pointwise().each(out, |pass, input| {
        let (grad, condition) = (pass.grad(), pass.saved(0)?);
        if input == 0 { condition.choose(grad, 0) } else { condition.choose(0, grad) }
    })
}

impl Tensor {
    /// `then` where this bool tensor is true and `otherwise` elsewhere: PyTorch's `where`.
    pub fn choose<'a>(
        &self,
        then: impl Into<Operand<'a>>,
        otherwise: impl Into<Operand<'a>>,
    ) -> Result<Tensor> {
        self.choose_between([then.into(), otherwise.into()])
    }

    fn choose_between(&self, branches: [Operand; 2]) -> Result<Tensor> {
        ensure!(
            matches!(self.dtype(), DType::Bool | DType::U8),
            Runtime,
            "where: expected condition to be a boolean tensor, but got a tensor with dtype {}",
            self.dtype()
        );
        let dtype = result_type(&branches)?;
        for branch in branches {
            if let Operand::Scalar(value) = branch
                && dtype.is_integer()
            {
                check_fits("where", value, dtype)?;
            }
        }
        select(("where", "WhereBackward0"), self, branches, dtype)
    }

    /// This tensor with `value`, a number or a 0-d tensor, where `mask` is true.
    pub fn masked_fill<'a>(&self, mask: &Tensor, value: impl Into<Operand<'a>>) -> Result<Tensor> {
        self.fill_where(mask, value.into())
    }

    fn fill_where(&self, mask: &Tensor, value: Operand) -> Result<Tensor> {
        let op = "masked_fill";
        ensure!(
            mask.dtype() == DType::Bool,
            Runtime,
            "{op}: only supports boolean masks, but got a mask with dtype {}",
            mask.dtype()
        );
        match value {
            Operand::Scalar(value) => check_fits(op, value, self.dtype())?,
            Operand::Tensor(value) => {
                ensure!(
                    value.rank() == 0 && (self.dtype().is_complex() || !value.dtype().is_complex()),
                    Runtime,
                    "{op}: the value must be a 0-dimensional tensor that {} can hold, not {} of shape {}",
                    self.dtype(),
                    value.dtype(),
                    ShapeText(value.shape())
                );
            }
        }
        select((op, "MaskedFillBackward0"), mask, [value, self.into()], self.dtype())
    }

    /// Replaces NaN and the infinities; by default with 0 and the dtype's largest and lowest values.
    pub fn nan_to_num(
        &self,
        nan: Option<f64>,
        posinf: Option<f64>,
        neginf: Option<f64>,
    ) -> Result<Tensor> {
        let largest = match self.dtype() {
            DType::F8E4M3 => 448.0,
            DType::F8E5M2 => 57344.0,
            DType::F16 => half::f16::MAX.to_f64(),
            DType::BF16 => half::bf16::MAX.to_f64(),
            DType::F32 => f32::MAX.into(),
            DType::F64 => f64::MAX,
            DType::C64 | DType::C128 => {
                let clean = |part: Tensor| part.nan_to_num(nan, posinf, neginf);
                return Tensor::complex(&clean(self.real()?)?, &clean(self.imag()?)?);
            }
            _ => return self.copy(),
        };
        let out = untracked(|| {
            let out = self.isnan()?.choose(nan.unwrap_or(0.0), self)?;
            let out = self.isposinf()?.choose(posinf.unwrap_or(largest), &out)?;
            self.isneginf()?.choose(neginf.unwrap_or(-largest), &out)
        })?;
        self.by_input("NanToNumBackward0", out, |grad, x| grad.mul(&x.isfinite()?))
    }

    /// 0 below zero, 1 above it, and `values` at zero.
    pub fn heaviside(&self, values: &Tensor) -> Result<Tensor> {
        let (dtype, other) = (self.dtype(), values.dtype());
        check_real("heaviside", dtype)?;
        ensure!(dtype == other, Runtime, "heaviside: the dtypes {dtype} and {other} must be equal");
        let step = self.gt(0)?;
        select(
            ("heaviside", "WhereBackward0"),
            &self.eq(0)?,
            [values.into(), (&step).into()],
            dtype,
        )
    }
}
