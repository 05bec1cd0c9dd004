//! Complex arithmetic, roots of unity, and transforms of a few points, as straight-line WGSL.

use std::f64::consts::{FRAC_PI_2, TAU};

use crate::routines::syntax::Real;

/// The alias `Complex`, `times`, `conjugate`, and `root(a, m)`: `exp(-2πi a / m)` for `a < m`.
///
/// WGSL's own sine and cosine are too coarse. The nearest quarter turn is found in integers, so a
/// root's error does not grow with `m`, and a short Taylor series does the rest.
pub(super) fn complex_functions(real: Real) -> String {
    let terms = if real == Real::F32 { 5 } else { 9 };
    let series = |first: usize| {
        (0..terms).rev().fold(String::new(), |higher, term| {
            let factorial: f64 = (1..=2 * term + first).map(|factor| factor as f64).product();
            let coefficient = if term % 2 == 0 { 1.0 } else { -1.0 } / factorial;
            let rest = if higher.is_empty() { higher } else { format!(" + z * ({higher})") };
            format!("Real({coefficient:e}){rest}")
        })
    };
    let (cosine, sine) = (series(0), series(1));
    format!(
        "{real}alias Complex = vec2<Real>;
fn times(a: Complex, b: Complex) -> Complex {{
    return Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}}
fn conjugate(a: Complex) -> Complex {{ return Complex(a.x, -a.y); }}
fn root(a: u32, m: u32) -> Complex {{
    let quarters = (4u * a + m / 2u) / m;
    let angle = Real(bitcast<i32>(4u * a - quarters * m)) * (Real({FRAC_PI_2:e}) / Real(m));
    let z = angle * angle;
    let near = Complex({cosine}, -angle * ({sine}));
    let turned = select(near, Complex(near.y, -near.x), (quarters & 1u) != 0u);
    return select(turned, -turned, (quarters & 2u) != 0u);
}}
"
    )
}

/// Statements under construction, each of which names one complex value.
#[derive(Default)]
pub(super) struct Statements {
    pub code: String,
    count: usize,
}

impl Statements {
    pub fn name(&mut self, value: String) -> String {
        self.count += 1;
        self.code += &format!("let v{} = {value};\n", self.count);
        format!("v{}", self.count)
    }

    /// The transform of named values: an odd number of them, or a power of two.
    pub fn transform(&mut self, x: &[String]) -> Vec<String> {
        let size = x.len();
        if size % 2 == 1 {
            return self.transform_odd(x);
        }
        let [even, odd] = [0, 1]
            .map(|first| self.transform(&Vec::from_iter(x[first..].iter().step_by(2).cloned())));
        let mut y = vec![String::new(); size];
        for (k, (even, odd)) in even.iter().zip(&odd).enumerate() {
            let (sine, cosine) = (-TAU * k as f64 / size as f64).sin_cos();
            let turned = match k {
                0 => odd.clone(),
                _ if 4 * k == size => self.name(format!("Complex({odd}.y, -{odd}.x)")),
                _ => self.name(format!("times({odd}, Complex({cosine:e}, {sine:e}))")),
            };
            y[k] = self.name(format!("{even} + {turned}"));
            y[k + size / 2] = self.name(format!("{even} - {turned}"));
        }
        y
    }

    /// Points `j` and `size - j` share their cosines and sines, and so do the frequencies.
    fn transform_odd(&mut self, x: &[String]) -> Vec<String> {
        let size = x.len();
        let mut y = x.to_vec();
        let mut pairs = |sign: char| {
            let pair = |j: usize| self.name(format!("{} {sign} {}", x[j], x[size - j]));
            Vec::from_iter((1..=size / 2).map(pair))
        };
        let (sums, differences) = (pairs('+'), pairs('-'));
        for k in 1..=size / 2 {
            let weighted = |terms: &[String], weight: fn(f64) -> f64| {
                let angle = |j: usize| TAU * (j * k % size) as f64 / size as f64;
                let term = |(term, j)| format!("{term} * Real({:e})", weight(angle(j)));
                Vec::from_iter(terms.iter().zip(1..).map(term)).join(" + ")
            };
            let even = self.name(format!("{} + {}", x[0], weighted(&sums, f64::cos)));
            let odd = self.name(weighted(&differences, f64::sin));
            y[k] = self.name(format!("{even} + Complex({odd}.y, -{odd}.x)"));
            y[size - k] = self.name(format!("{even} - Complex({odd}.y, -{odd}.x)"));
        }
        if size > 1 {
            y[0] = self.name(format!("{} + {}", x[0], sums.join(" + ")));
        }
        y
    }
}
