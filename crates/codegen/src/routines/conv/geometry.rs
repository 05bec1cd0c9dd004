//! Which points of a convolution's source each point of its result reads.
//!
//! Along each axis, point `i` and tap `t` read `(i * stride + shift + t * reach) / spacing`, if
//! that divides. Going forward, `spacing` is 1. For the input's gradient it is the window's stride,
//! and the points fall into that many phases, each a dense convolution with some of the taps.

use std::array::from_fn;

use rushlight_ir::Window;

use crate::Dispatch;
use crate::routines::operand::MAX_COUNT;
use crate::routines::syntax::{VOLUMES, lines, triple, triple_functions};

/// Shaders multiply two numbers that are below the spacing.
const MAX_SPACING: usize = 1 << 16;

/// Negative values wrap, as they do in the shaders.
pub(super) struct Geometry {
    pub source: [usize; 3],
    pub result: [usize; 3],
    kernel: [usize; 3],
    stride: [usize; 3],
    shift: [usize; 3],
    reach: [usize; 3],
    spacing: [usize; 3],
    /// The greatest common divisor of the spacing and the dilation.
    divisor: [usize; 3],
    /// The inverse of `dilation / divisor` modulo `spacing / divisor`.
    inverse: [usize; 3],
}

/// What of a [`Geometry`] the code depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    phased: bool,
    /// Whether anything happens along the depth.
    deep: bool,
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Geometry {
    /// From `x` to `y`, or `backward` from `y` to `x`.
    pub fn new(window: &Window, x: [usize; 3], y: [usize; 3], backward: bool) -> Option<Self> {
        let Window { size: kernel, stride, padding, dilation } = *window;
        let span = |d: usize| (y[d] - 1) * stride[d] + (kernel[d] - 1) * dilation[d];
        (0..3).all(|d| span(d).max(padding[d]) < MAX_COUNT).then_some(())?;
        let negated = |values: [usize; 3]| values.map(usize::wrapping_neg);
        let (source, result, stride, shift, reach, spacing) = match backward {
            false => (x, y, stride, negated(padding), dilation, [1; 3]),
            true => (y, x, [1; 3], padding, negated(dilation), stride),
        };
        spacing.iter().all(|&spacing| spacing <= MAX_SPACING).then_some(())?;
        let divisor: [usize; 3] = from_fn(|d| gcd(spacing[d], dilation[d]));
        let inverse = from_fn(|d| {
            let modulus = spacing[d] / divisor[d];
            let value = dilation[d] / divisor[d] % modulus;
            (0..modulus).find(|inverse| inverse * value % modulus == 1).unwrap_or(0)
        });
        Some(Self { source, result, kernel, stride, shift, reach, spacing, divisor, inverse })
    }

    pub fn form(&self) -> Form {
        let flat = [self.source[0], self.result[0], self.kernel[0]] == [1; 3] && self.shift[0] == 0;
        Form { phased: self.spacing != [1; 3], deep: !flat }
    }

    pub fn phases(&self) -> usize {
        (0..3).map(|d| self.spacing[d].min(self.result[d])).product()
    }

    /// The most points of the result in one phase.
    pub fn phase_points(&self) -> usize {
        (0..3).map(|d| self.result[d].div_ceil(self.spacing[d])).product()
    }

    /// The most taps of one phase.
    pub fn phase_taps(&self) -> usize {
        (0..3).map(|d| self.kernel[d].div_ceil(self.spacing[d] / self.divisor[d])).product()
    }

    pub fn pass_to(&self, dispatch: &mut Dispatch) {
        let Self { source, result, kernel, stride, shift, reach, spacing, divisor, inverse } =
            *self;
        let values = [source, result, kernel, stride, shift, reach, spacing, divisor, inverse];
        for (name, values) in NAMES.into_iter().zip(values) {
            triple(dispatch, name, values);
        }
    }
}

/// The last three matter only where there are phases.
const NAMES: [&str; 9] = [
    "source_extent",
    "result_extent",
    "kernel",
    "stride",
    "shift",
    "reach",
    "spacing",
    "divisor",
    "inverse",
];

const PHASES: &str = "
struct Phase {
    // Its points are `first + u * spacing()`, for `u` below `points`.
    first: vec3<u32>,
    points: vec3<u32>,
    // Its taps are `first_tap + j * tap_gap()`, for `j` below `taps`.
    first_tap: vec3<u32>,
    taps: vec3<u32>,
    // They read the source at `origin + u * stride() + j * tap_reach()`.
    origin: vec3<u32>,
}
fn divide_signed(a: vec3<u32>, b: vec3<u32>) -> vec3<u32> {
    return vec3<u32>(vec3<i32>(a) / vec3<i32>(b));
}
fn tap_gap() -> vec3<u32> { return spacing() / divisor(); }
fn tap_reach() -> vec3<u32> { return divide_signed(reach(), divisor()); }
fn phase_at(first: vec3<u32>) -> Phase {
    let shifted = first + shift();
    let first_tap = shifted / divisor() % tap_gap() * inverse() % tap_gap();
    let taps = (kernel() + tap_gap() - 1u - first_tap) / tap_gap();
    return Phase(
        first,
        (result_extent() + spacing() - 1u - first) / spacing(),
        first_tap,
        select(vec3(0u), taps, shifted % divisor() == vec3(0u)),
        divide_signed(shifted + first_tap * reach(), spacing()),
    );
}
fn phase_number(index: u32) -> Phase {
    return phase_at(unflatten(index, min(spacing(), result_extent())).xyz);
}
";

impl Form {
    /// The geometry as functions, among them `phase_at` and `phase_number`.
    pub fn functions(self) -> String {
        let (passed, fixed) = NAMES.split_at(if self.phased { 9 } else { 6 });
        let ones = lines(fixed.len(), |index| {
            format!("fn {}() -> vec3<u32> {{ return vec3(1u); }}", fixed[index])
        });
        [&triple_functions(passed), &ones, VOLUMES, PHASES].concat()
    }

    /// The components of a point that can leave the source, from the innermost.
    pub fn axes(self) -> &'static [&'static str] {
        &["x", "y", "z"][..2 + usize::from(self.deep)]
    }
}
