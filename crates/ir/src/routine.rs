//! The operations that are not fused from pieces. Each device implements them its own way.

use crate::{DType, Linalg, View};

/// A window that slides over three spatial dimensions; unused leading ones have size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub size: [usize; 3],
    pub stride: [usize; 3],
    /// Before the first element. How far windows reach past the last follows from the shapes.
    pub padding: [usize; 3],
    pub dilation: [usize; 3],
}

/// Which of a convolution's three tensors is computed from the other two. They are contiguous:
/// `x` is `[n, c_in, d, h, w]`, `w` is `[c_out, c_in / groups, kd, kh, kw]`, and `y` is
/// `[n, c_out, od, oh, ow]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConvPass {
    /// `x, w -> y`.
    Forward,
    /// `y, w -> x`; also a transposed convolution.
    InputGrad,
    /// `y, x -> w`.
    WeightGrad,
}

/// Attention over `q: [b, h, t, d]`, `k: [b, h, s, d]` and `v: [b, h, s, e]`, with scores
/// `scale * q kᵀ + mask`. `lse: [b, h, t]` is contiguous and holds their `logsumexp`. A row whose
/// scores are all `-inf` gives zeros, an `lse` of `-inf`, and no gradient. The last stride of the
/// other operands is 1, except the mask's, `[b, h, t, s]`, which has any strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attention {
    /// Query `i` sees only keys `0..=i`.
    pub causal: bool,
    /// The bits of an `f64`.
    pub scale_bits: u64,
}

/// How exactly float32 numbers must be multiplied. Sums are float32 either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Full,
    /// Factors may be rounded to ten bits of fraction, as tensor cores want them.
    Tf32,
    /// The factors were float16, so nothing is lost if they are multiplied as such.
    Float16,
}

/// How a scattered value meets the one in place. `Max` and `Min` keep NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    Replace,
    Add,
    Mul,
    Max,
    Min,
}

/// What takes the places of a matrix product's sum and multiplication, in that order. Extremes
/// keep NaN, and integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Semiring {
    MinPlus,
    MaxPlus,
    MaxMin,
    MinMax,
    PlusMax,
}

/// A routine, with `inputs -> outputs`. No operand is empty, and outputs overlap nothing. Outputs
/// are written whole and never read, except `Scatter`'s. Dtypes are float32 or float64, unless
/// stated. On CUDA, `Matmul`, `Conv` and attention also take halves, with a float32 `lse` and mask.
/// Results repeat bit for bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// `a: [.., m, k], b: [.., k, n], addend: [.., m, n] (optional) -> [.., m, n]`. All have the
    /// same leading sizes; inputs have any strides, zero included; the output is contiguous.
    Matmul(Precision),
    /// `a: [.., m, k], b: [.., k, n] -> [.., m, n]`, laid out as for `Matmul`; int32 and int64 too.
    SemiringMatmul(Semiring),
    /// As `SemiringMatmul`, on int32. Each element of `a` and `b` holds four int8 numbers, and the
    /// product of two elements is the dot product of those.
    IntMatmul,
    /// `a, b, scale_a, scale_b, bias (optional) -> a @ b * scale_a * scale_b + bias`. `a` and `b`
    /// are as for `IntMatmul`, but hold 8-bit floats. The others have the output's shape, and stand
    /// still along `n` (`scale_a`) or `m`. They are float32, but on CUDA the bias and the output
    /// may both be of one half.
    ScaledMatmul {
        formats: [DType; 2],
        /// Tensor cores may keep their own short sums throughout, which have fewer digits.
        rough_sums: bool,
    },
    /// `x: [.., m, k], values, metadata -> x @ w.T: [.., m, n]`, in float32, on the CPU only. `w`
    /// keeps two of every four elements of a row. `values` has them in order, and `metadata` has
    /// each one's place in its group, in two bits of a uint8. Both have dense rows.
    SemiStructuredMatmul {
        /// The result is `x @ w`.
        transposed: bool,
    },
    Conv {
        pass: ConvPass,
        window: Window,
        groups: usize,
        precision: Precision,
    },
    Linalg(Linalg),
    /// `x: [n, c, d, h, w] -> y, indices`, all contiguous. The int64 indices count within one
    /// `[d, h, w]` volume. The first maximum wins, and the last NaN beats it.
    MaxPool(Window),
    /// `grad_y, indices -> grad_x`, all contiguous, with indices from `MaxPool` on this window.
    MaxPoolGrad(Window),
    /// `q, k, v, mask (optional) -> out: [b, h, t, e], lse`.
    Attention(Attention),
    /// `q, k, v, out, lse, grad_out, mask (optional) -> grad_q, grad_k, grad_v`.
    AttentionGrad(Attention),
    /// `x -> y`, with any strides.
    Fft(crate::Fft),
    Sparse(crate::Sparse),
    /// `x -> y`: the inclusive running `Add`, `Mul`, `Max` or `Min` along the last dimension. Any
    /// strides; int64 too.
    Scan(Combine),
    /// `x -> values, int64 indices`: a stable sort along the last dimension, in which NaN is the
    /// greatest and the zeros are equal. Any strides; int32 and int64 too.
    Sort {
        descending: bool,
    },
    /// `source, shifts -> target`, all of one shape, with any strides: combines `source[i]` into
    /// the element `shifts[i]` (int64, in range) further on than `target[i]`, as if in row-major
    /// order. Two points can meet only if they differ just along dimensions where the target's
    /// stride is 0. `Replace` takes every real dtype; the others int32 and int64 too.
    Scatter(Combine),
}

/// A routine with its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RoutineCall {
    pub routine: Routine,
    pub inputs: Vec<View>,
    pub outputs: Vec<View>,
}
