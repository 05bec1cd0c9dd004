//! Matrix products in which other operations take the places of the sum and the multiplication.

use std::str::FromStr;

use rushlight_ir::{Routine, Semiring as Arithmetic};

use super::byte_products::{in_batches_of, int_product};
use crate::prelude::*;

/// The most terms that backward spells out at once. They are fused, and so never stored.
const MOST_TERMS: usize = 1 << 22;

/// The reduction, and then the operation that makes each term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Semiring {
    /// Shortest paths.
    MinPlus,
    /// Longest or likeliest paths.
    MaxPlus,
    /// Widest paths.
    MaxMin,
    /// Paths whose worst step is least.
    MinMax,
    /// Reachability. Anything but zero is true, and the result is bool.
    OrAnd,
    /// Sums of pairwise maxima. Integers add up as int64.
    PlusMax,
}

impl FromStr for Semiring {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "min_plus" => Self::MinPlus,
            "max_plus" => Self::MaxPlus,
            "max_min" => Self::MaxMin,
            "min_max" => Self::MinMax,
            "or_and" => Self::OrAnd,
            "plus_max" => Self::PlusMax,
            _ => bail!(
                Value,
                "semiring_matmul: there is no semiring \"{name}\"; there are min_plus, max_plus, \
                 max_min, min_max, or_and and plus_max"
            ),
        })
    }
}

impl Tensor {
    /// The matrix product over a semiring, with [`Tensor::matmul`]'s rules for vectors and batches.
    pub fn semiring_matmul(&self, other: &Tensor, semiring: Semiring) -> Result<Tensor> {
        let op = "semiring_matmul";
        let (left, right) = (ShapeText(self.shape()), ShapeText(other.shape()));
        let refuse = |why: &str| error!(Runtime, "{op}: cannot multiply {left} by {right}: {why}");
        if self.rank() == 0 || other.rank() == 0 {
            return Err(refuse("both need at least one dimension"));
        }
        same_device(op, [self, other])?;
        let a = if self.rank() == 1 { self.unsqueeze(0)? } else { self.clone() };
        let b = if other.rank() == 1 { other.unsqueeze(1)? } else { other.clone() };
        let (k, depth) = (a.size(-1)?, b.size(-2)?);
        if k != depth {
            return Err(refuse(&format!("{k} does not match {depth}")));
        }
        let mut shape = broadcast_shapes(&a.shape()[..a.rank() - 2], &b.shape()[..b.rank() - 2])
            .ok_or_else(|| refuse("the batch sizes do not broadcast"))?;
        shape.extend([a.size(-2)?, b.size(-1)?]);
        let mut out = match semiring {
            Semiring::MinPlus => product(Arithmetic::MinPlus, &a, &b, &shape),
            Semiring::MaxPlus => product(Arithmetic::MaxPlus, &a, &b, &shape),
            Semiring::MaxMin => product(Arithmetic::MaxMin, &a, &b, &shape),
            Semiring::MinMax => product(Arithmetic::MinMax, &a, &b, &shape),
            Semiring::PlusMax => product(Arithmetic::PlusMax, &a, &b, &shape),
            Semiring::OrAnd => {
                let truth = |x: &Tensor| x.ne(0)?.to_dtype(DType::I8);
                int_product(&truth(&a)?, &truth(&b)?, &shape)?.ne(0)
            }
        }?;
        if self.rank() == 1 {
            out = out.squeeze(-2)?;
        }
        if other.rank() == 1 { out.squeeze(-1) } else { Ok(out) }
    }
}

fn product(arithmetic: Arithmetic, a: &Tensor, b: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let dtype = promote_types(a.dtype(), b.dtype())?;
    let is_supported = !dtype.is_complex() && !dtype.is_float8() && dtype != DType::U64;
    ensure!(is_supported, NotImplemented, "semiring_matmul: not implemented for {dtype}");
    let multiply = |a: &Tensor, b: &Tensor, dtype| {
        multiply(arithmetic, &a.to_dtype(dtype)?, &b.to_dtype(dtype)?, shape)
    };
    if dtype.is_float() {
        return multiply(a, b, dtype.widened())?.to_dtype(dtype);
    }
    if arithmetic == Arithmetic::PlusMax {
        return multiply(a, b, DType::I64);
    }
    let wide = if dtype == DType::U32 || dtype == DType::I64 { DType::I64 } else { DType::I32 };
    if dtype == DType::Bool {
        return multiply(a, b, wide)?.gt(0);
    }
    if dtype == wide {
        return multiply(a, b, wide);
    }
    // At the top of a wider integer, sums wrap and identities are as in the narrow one.
    let shift = 8 * (wide.size() - dtype.size()) as i64;
    let middle = if dtype.is_signed() { 0 } else { 1i64 << (8 * dtype.size() - 1) };
    let raised = |x: &Tensor, origin: i64| x.to_dtype(wide)?.sub(origin)?.bitwise_left_shift(shift);
    let adds = matches!(arithmetic, Arithmetic::MinPlus | Arithmetic::MaxPlus);
    let out = multiply(&raised(a, middle)?, &raised(b, if adds { 0 } else { middle })?, wide)?;
    out.bitwise_right_shift(shift)?.add(middle)?.to_dtype(dtype)
}

/// For operands of one dtype that the routine takes.
fn multiply(arithmetic: Arithmetic, a: &Tensor, b: &Tensor, shape: &[usize]) -> Result<Tensor> {
    let (dtype, device) = (a.dtype(), a.device());
    let out = untracked(|| {
        if a.numel() == 0 || b.numel() == 0 {
            return Tensor::filled(shape, identity(arithmetic, dtype), dtype, device);
        }
        if shape[shape.len() - 2..].contains(&1) {
            // With a vector there is nothing to tile, and one fused kernel reads the matrix once.
            let terms = terms(arithmetic, &a.unsqueeze(-1)?, &b.unsqueeze(-3)?)?;
            return match arithmetic {
                Arithmetic::MinPlus | Arithmetic::MinMax => terms.amin(-2, false),
                Arithmetic::MaxPlus | Arithmetic::MaxMin => terms.amax(-2, false),
                Arithmetic::PlusMax => terms.sum(-2, false),
            }?
            .contiguous();
        }
        let out = Tensor::allocate(shape, dtype, device)?;
        let factors = [&in_batches_of(shape, a)?, &in_batches_of(shape, b)?];
        run_routine(Routine::SemiringMatmul(arithmetic), &factors, &[&out]).map(|()| out)
    })?;
    let mut derivative = Derivative::of("SemiringMatmulBackward0", [a, b]);
    derivative.save(a).save(b).save_output().jointly(out, move |pass| backward(arithmetic, pass))
}

fn identity(arithmetic: Arithmetic, dtype: DType) -> Scalar {
    let (lowest, highest) = match dtype {
        DType::I32 => (i32::MIN.into(), i32::MAX.into()),
        DType::I64 => (i64::MIN.into(), i64::MAX.into()),
        _ => (f64::NEG_INFINITY.into(), f64::INFINITY.into()),
    };
    match arithmetic {
        Arithmetic::MinPlus | Arithmetic::MinMax => highest,
        Arithmetic::MaxPlus | Arithmetic::MaxMin => lowest,
        Arithmetic::PlusMax => 0.into(),
    }
}

fn terms(arithmetic: Arithmetic, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    match arithmetic {
        Arithmetic::MinPlus | Arithmetic::MaxPlus => a.add(b),
        Arithmetic::MaxMin => a.minimum(b),
        Arithmetic::MinMax | Arithmetic::PlusMax => a.maximum(b),
    }
}

/// The gradients of the broadcast expression, in which ties share evenly. Each reduction makes its
/// terms anew, since terms that two kernels shared would be stored.
fn backward(arithmetic: Arithmetic, pass: &Pass) -> Result<Grads> {
    let [a, b, out] = [pass.saved(0)?.detach(), pass.saved(1)?.detach(), pass.saved(2)?.detach()];
    if a.numel() == 0 || b.numel() == 0 {
        return Ok(smallvec![Some(a.filled_like(0)?), Some(b.filled_like(0)?)]);
    }
    let rows = out.size(-2)?;
    let height = (MOST_TERMS / (out.numel() / rows).saturating_mul(a.size(-1)?)).max(1);
    let (b, mut of_a, mut of_b) = (b.unsqueeze(-3)?, Vec::new(), None::<Tensor>);
    for first in (0..rows).step_by(height) {
        let part = |x: &Tensor, dim| {
            x.narrow(-2, first as i64, height.min(rows - first) as i64)?.unsqueeze(dim)
        };
        let (a, out, mut grad) = (part(&a, -1)?, part(&out, -2)?, part(pass.grad(), -2)?);
        let wins = || terms(arithmetic, &a, &b)?.eq(&out)?.to_dtype(out.dtype());
        if arithmetic != Arithmetic::PlusMax {
            // Nothing equals NaN, so the gradient of that result becomes NaN.
            grad = grad.div(&wins()?.sum(-2, true)?)?;
        }
        let share = |own: &Tensor, other: &Tensor| {
            let unless = |loses: Tensor, whole: &Tensor| {
                loses.choose(0, &own.eq(other)?.choose(&whole.mul(0.5)?, whole)?)
            };
            // The gradient comes in last, or a part of this would fuse with the count of ties.
            match arithmetic {
                Arithmetic::MinPlus | Arithmetic::MaxPlus => wins()?.mul(&grad),
                Arithmetic::MaxMin => unless(own.gt(other)?, &wins()?)?.mul(&grad),
                Arithmetic::MinMax => unless(own.lt(other)?, &wins()?)?.mul(&grad),
                Arithmetic::PlusMax => unless(own.lt(other)?, &grad),
            }
        };
        if pass.needs(0) {
            of_a.push(share(&a, &b)?.sum(-1, false)?);
        }
        if pass.needs(1) {
            let sum = share(&b, &a)?.sum(-3, false)?;
            of_b = Some(of_b.map_or(Ok(sum.clone()), |earlier| earlier.add(&sum))?);
        }
    }
    Ok(smallvec![pass.needs(0).then(|| Tensor::cat(&of_a, -2)).transpose()?, of_b])
}
