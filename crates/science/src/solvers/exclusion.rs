//! Shows, from a run of plain Lanczos, that a Hermitian operator has no eigenvalue beyond a bound.
//!
//! If no Ritz value is beyond the bound, the squared part of the start that lies there is at most
//! one over the sum of the squared Lanczos polynomials at the bound (Christoffel's function). A
//! random start has about `1 / size` of each eigenvector, so a large sum leaves no room for one.

/// About the chance that a random start has too little of an eigenvector for this to notice.
const RISK: f64 = 1e-4;

pub struct Exclusion {
    bound: f64,
    /// 1 to rule out what is above the bound, and -1 for what is below.
    side: f64,
    /// The last polynomial at the bound.
    last: f64,
    /// The one before it, times their coupling.
    carried: f64,
    /// What the sum of squares still needs.
    lacking: f64,
}

impl Exclusion {
    pub fn new(bound: f64, side: f64, size: usize) -> Self {
        Self { bound, side, last: 1.0, carried: 0.0, lacking: size as f64 / (RISK * RISK) }
    }

    /// Takes in a step's coefficients. False if a Ritz value has passed the bound.
    pub fn survives(&mut self, alpha: f64, beta: f64) -> bool {
        if self.is_proven() {
            return true;
        }
        let next = (self.side * (self.bound - alpha) * self.last - self.carried) / beta;
        (self.last, self.carried) = (next, beta * self.last);
        self.lacking -= next * next;
        next > 0.0
    }

    pub fn is_proven(&self) -> bool {
        self.lacking <= 0.0
    }
}
