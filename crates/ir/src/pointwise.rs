//! The arithmetic of the kernel language. NaN, infinities and signed zeros follow C's `math.h`
//! unless a variant says otherwise, and integers wrap.

/// A function of one value, with a result of the same type. Floats only, unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// Integers too.
    Neg,
    /// Integers too.
    Abs,
    /// Logical on `Bool`, bitwise on integers; not for floats.
    Not,
    Sqrt,
    Rsqrt,
    Exp,
    Exp2,
    Expm1,
    Log,
    Log2,
    Log1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Tanh,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    Erf,
    Erfc,
    Floor,
    Ceil,
    /// Halves go to the even neighbour.
    Round,
    Trunc,
}

/// A function of two values of one type, with a result of that type. Floats and integers, unless
/// stated; on `Bool` a kernel holds only `And`, `Or` and `Xor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// Integers round towards zero; a zero divisor is [`crate::Fault::ZeroDivision`] and gives 0.
    Div,
    /// The remainder with the dividend's sign, exact like `fmod`. Integers fault as for `Div`.
    Rem,
    /// For integers, a negative exponent gives 0 unless the base is 1 or -1.
    Pow,
    /// NaN if either is NaN.
    Max,
    /// NaN if either is NaN.
    Min,
    /// Floats only.
    Atan2,
    /// Floats only.
    CopySign,
    /// `Bool` and integers.
    And,
    /// `Bool` and integers.
    Or,
    /// `Bool` and integers.
    Xor,
    /// Integers. A count that is negative, or at least the width, shifts every bit out.
    Shl,
    /// Integers; signed types keep their sign. Counts are as for `Shl`.
    Shr,
}

/// A comparison of two values of any one type, giving `Bool`. Only `Ne` is true of NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
}

/// A way to fold many values into one. On `Bool` a kernel holds only `Max` (any) and `Min` (all).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReduceOp {
    /// Tree-shaped, in an order that depends on the kernel alone.
    Sum,
    Prod,
    /// NaN if any value is NaN.
    Max,
    /// NaN if any value is NaN.
    Min,
}
