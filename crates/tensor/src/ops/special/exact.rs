//! Sums and products together with what their rounding loses, after Knuth and Dekker.

use super::formula::Term;

/// A rounded number, and the rest of it.
#[derive(Clone)]
pub struct Exact {
    pub high: Term,
    pub low: Term,
}

impl Exact {
    #[cfg(feature = "science")]
    pub fn sum(a: &Term, b: &Term) -> Self {
        let high = a + b;
        let part = &high - a;
        Self { low: (a - (&high - &part)) + (b - part), high }
    }

    /// For factors that are far from overflow.
    pub fn product(a: &Term, b: &Term) -> Self {
        let halves = |x: &Term| {
            let spread = x * if x.is_double() { 134_217_729.0 } else { 4097.0 };
            let head = &spread - (&spread - x);
            (x - &head, head)
        };
        let (high, (a_tail, a_head), (b_tail, b_head)) = (a * b, halves(a), halves(b));
        let low = &a_head * &b_head - &high + a_head * &b_tail + &a_tail * b_head + a_tail * b_tail;
        Self { high, low }
    }
}
