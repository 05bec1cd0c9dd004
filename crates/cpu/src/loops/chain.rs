//! Loops that do two or three float operations in one sweep. Each operation rounds as it would
//! alone: they save loads and stores, and change no result.

use rushlight_ir::{BinaryOp, CompareOp};

use super::Loop;
use super::binary::max;
use crate::isa::Isa;
use crate::math::float::Float;

/// An operation on the result so far and another value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Add,
    Sub,
    /// Subtracts the result so far from the other value.
    SubFrom,
    Mul,
    Div,
    Max,
}

impl Link {
    /// The link for `op`, where the result so far is its first operand or its second.
    pub fn of(op: BinaryOp, comes_first: bool) -> Option<Self> {
        Some(match (op, comes_first) {
            (BinaryOp::Add, _) => Self::Add,
            (BinaryOp::Mul, _) => Self::Mul,
            (BinaryOp::Sub, true) => Self::Sub,
            (BinaryOp::Sub, false) => Self::SubFrom,
            (BinaryOp::Div, true) => Self::Div,
            (BinaryOp::Max, true) => Self::Max,
            _ => return None,
        })
    }

    #[inline(always)]
    fn apply<T: Float>(self, so_far: T, other: T) -> T {
        match self {
            Self::Add => so_far + other,
            Self::Sub => so_far - other,
            Self::SubFrom => other - so_far,
            Self::Mul => so_far * other,
            Self::Div => so_far / other,
            Self::Max => max(so_far, other),
        }
    }
}

/// Evaluates `$body` with `$name` as a constant equal to `$link`, if that is one of those listed.
macro_rules! with_constant {
    ($name:ident = $link:ident in [$($choice:ident),+], $body:expr) => {
        match $link {
            $(Link::$choice => {
                const $name: Link = Link::$choice;
                $body
            })+
            #[allow(unreachable_patterns)]
            _ => None,
        }
    };
}

/// `(a first b) second c`.
pub fn two(isa: Isa, first: Link, second: Link) -> Option<Loop> {
    with_constant!(FIRST = first in [Add, Sub, Mul, Div], {
        with_constant!(SECOND = second in [Add, Sub, SubFrom, Mul, Div, Max], {
            Some(lanes!(isa, |a: f32, b: f32, c: f32| -> f32 { SECOND.apply(FIRST.apply(a, b), c) }))
        })
    })
}

/// `((a first b) second c) third d`.
pub fn three(isa: Isa, first: Link, second: Link, third: Link) -> Option<Loop> {
    with_constant!(FIRST = first in [Add, Sub, Mul], {
        with_constant!(SECOND = second in [Add, SubFrom, Mul], {
            with_constant!(THIRD = third in [Add, Sub, SubFrom, Mul], {
                Some(lanes!(isa, |a: f32, b: f32, c: f32, d: f32| -> f32 {
                    THIRD.apply(SECOND.apply(FIRST.apply(a, b), c), d)
                }))
            })
        })
    })
}

/// `(a * b) link (c * d)`.
pub fn products(isa: Isa, link: Link) -> Option<Loop> {
    with_constant!(LINK = link in [Add, Sub, Mul, Div], {
        Some(lanes!(isa, |a: f32, b: f32, c: f32, d: f32| -> f32 { LINK.apply(a * b, c * d) }))
    })
}

/// The chains that float64 has: those of series and continued fractions.
pub mod double {
    use super::{Isa, Link, Loop};

    pub fn two(isa: Isa, first: Link, second: Link) -> Option<Loop> {
        with_constant!(FIRST = first in [Add, Sub, Mul, Div], {
            with_constant!(SECOND = second in [Add, Sub, Mul, Div], {
                Some(lanes!(isa, |a: f64, b: f64, c: f64| -> f64 { SECOND.apply(FIRST.apply(a, b), c) }))
            })
        })
    }

    pub fn three(isa: Isa, first: Link, second: Link, third: Link) -> Option<Loop> {
        macro_rules! among {
            ($([$a:ident, $b:ident, $c:ident]),+) => {
                match [first, second, third] {
                    $([Link::$a, Link::$b, Link::$c] => Some(lanes!(isa, |a: f64, b: f64, c: f64, d: f64| -> f64 {
                        Link::$c.apply(Link::$b.apply(Link::$a.apply(a, b), c), d)
                    })),)+
                    _ => None,
                }
            };
        }
        among!(
            [Mul, Sub, Add],
            [Mul, Add, Mul],
            [Div, Mul, Add],
            [Add, Mul, Mul],
            [Sub, Mul, Mul],
            [Add, Add, Add]
        )
    }

    pub fn products(isa: Isa, link: Link) -> Option<Loop> {
        with_constant!(LINK = link in [Add, Sub], {
            Some(lanes!(isa, |a: f64, b: f64, c: f64, d: f64| -> f64 { LINK.apply(a * b, c * d) }))
        })
    }
}

/// `if a op b { c } else { d }`, where `c` and `d` are any values of four bytes.
pub fn choice(isa: Isa, op: CompareOp) -> Loop {
    macro_rules! when {
        ($op:tt) => {
            lanes!(isa, |a: f32, b: f32, c: i32, d: i32| -> i32 {
                d ^ ((c ^ d) & -i32::from(a $op b))
            })
        };
    }
    match op {
        CompareOp::Eq => when!(==),
        CompareOp::Ne => when!(!=),
        CompareOp::Lt => when!(<),
        CompareOp::Le => when!(<=),
    }
}
