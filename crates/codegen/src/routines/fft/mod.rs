//! Fourier transforms of any length.
//!
//! A length with small prime factors takes one pass if a line fits in workgroup memory, and
//! otherwise a few, ordered as Stockham did. Any other length becomes a convolution with a chirp,
//! whose length is a power of two (Bluestein's method).

mod butterfly;
mod pass;

use std::cmp::Reverse;

use rushlight_ir::{DType, Fft, FftKind, RoutineCall};

use self::pass::{Ending, Form, Pass, Source};
use super::operand::{Operand, merge};
use super::pieces::Cuts;
use super::plan::{Plan, array, sizes};
use super::syntax::Real;
use crate::Dispatch;

/// The primes that have a butterfly.
const PRIMES: [usize; 6] = [13, 11, 7, 5, 3, 2];
/// Shaders count quarter turns of twice the length in 32 bits.
const MAX_LENGTH: usize = 1 << 28;
/// The points that keep a workgroup's threads busy.
const USUAL_POINTS: usize = 2048;
/// How many neighbours a workgroup moves together when a transform's own points lie far apart.
const ABREAST: usize = 8;

pub(super) fn lower(
    plan: &mut Plan,
    call: &RoutineCall,
    buffer_bytes: &[usize],
    options: Fft,
) -> Option<()> {
    let real = plan.real(call.inputs[0].dtype)?;
    let views = options.operands(call);
    let length = options.length(&views);
    let is_smooth = factors(length).is_some();
    let padded = if is_smooth { length } else { (2 * length - 1).checked_next_power_of_two()? };
    (padded <= MAX_LENGTH).then_some(())?;

    let mut operands: Vec<_> =
        views.iter().map(|view| Operand::new(view, buffer_bytes)).collect::<Option<_>>()?;
    let last = operands[0].rank() - 1;
    let mut order = Vec::from_iter(0..=last);
    order[..last].sort_by_key(|&dim| Reverse(operands[0].stride(dim).unsigned_abs()));
    operands.iter_mut().for_each(|operand| operand.permute(&order));
    let rank = merge(&mut operands, 0..last);

    let x = &operands[0];
    let row_stride = (0..rank).rfind(|&dim| x.size(dim) > 1).map(|dim| x.stride(dim).abs());
    let interleaved = row_stride.is_some_and(|row| row != 0 && row < x.stride(rank).abs());
    let capacity = (plan.target.max_workgroup_bytes / (2 * real.size())).min(2 * USUAL_POINTS);
    let passes = passes(padded, 1 << capacity.ilog2(), interleaved);
    let job = Job { real, options, length, padded, interleaved, capacity, passes };
    if job.passes.len() > 1 || !is_smooth {
        operands.push(Operand::placeholder(job.dtype(), &job.padded_shape(&operands[0])));
    }
    Cuts::leading(rank, operands.len())
        .each(plan, &operands, &mut |plan, piece, _| job.lower(plan, &piece[0], &piece[1]))
}

/// The prime factors in falling order, if all have a butterfly.
fn factors(mut length: usize) -> Option<Vec<usize>> {
    let mut factors = Vec::new();
    for prime in PRIMES {
        while length.is_multiple_of(prime) {
            factors.push(prime);
            length /= prime;
        }
    }
    (length == 1).then_some(factors)
}

/// The fewest, and then most even, lengths of passes whose product is `length`.
fn passes(length: usize, capacity: usize, interleaved: bool) -> Vec<usize> {
    if length <= capacity / if interleaved { 2 } else { 1 } {
        return vec![length];
    }
    let factors = factors(length).unwrap_or_default();
    let dealt = |count: usize| {
        let mut passes = vec![1; count];
        for factor in &factors {
            passes[0] *= factor;
            passes.sort_unstable();
        }
        passes
    };
    let fits = |passes: &Vec<usize>| passes.iter().all(|&pass| pass <= capacity / ABREAST);
    (2..factors.len()).map(dealt).find(fits).unwrap_or_else(|| factors.clone())
}

/// What the pieces of one call share.
struct Job {
    real: Real,
    options: Fft,
    length: usize,
    /// The length of the transforms that run.
    padded: usize,
    /// Whether neighbouring lines lie closer than the points of one.
    interleaved: bool,
    capacity: usize,
    passes: Vec<usize>,
}

/// Where a whole transform of the padded length begins or ends.
#[derive(Clone, Copy)]
struct End<'a, T> {
    operand: &'a Operand,
    how: T,
    /// Whether this is the call's own operand rather than scratch memory.
    is_outer: bool,
}

impl<'a, T> End<'a, T> {
    fn inner(operand: &'a Operand, how: T) -> Self {
        Self { operand, how, is_outer: false }
    }
}

impl Job {
    fn dtype(&self) -> DType {
        if self.real == Real::F32 { DType::C64 } else { DType::C128 }
    }

    fn padded_shape(&self, like: &Operand) -> Vec<usize> {
        [&like.layout.shape[..like.rank() - 1], &[self.padded]].concat()
    }

    /// Lines of the padded length, one for each of `like`.
    fn scratch(&self, plan: &mut Plan, like: &Operand) -> Operand {
        let mut shape = self.padded_shape(like);
        let turns = usize::from(self.interleaved);
        shape.rotate_right(turns);
        let mut scratch = plan.scratch(self.dtype(), &shape);
        scratch.layout.shape.rotate_left(turns);
        scratch.layout.strides.rotate_left(turns);
        scratch
    }

    fn lower(&self, plan: &mut Plan, x: &Operand, y: &Operand) -> Option<()> {
        let (x_form, y_form) = match self.options.kind {
            FftKind::Complex => (Form::Complex, Form::Complex),
            FftKind::FromReal => (Form::Real, Form::Hermitian),
            FftKind::ToReal => (Form::Hermitian, Form::Real),
        };
        let input = |how| End { operand: x, how, is_outer: true };
        let output = |how| End { operand: y, how, is_outer: true };
        let spare = (self.passes.len() - 1).min(2);
        let spare = Vec::from_iter((0..spare).map(|_| self.scratch(plan, x)));
        if self.padded == self.length {
            let (from, to) = (input(Source::Plain(x_form)), output(Ending::Plain(y_form)));
            return self.transform(plan, from, to, &spare, None);
        }

        let mut one_line = x.clone();
        (0..x.rank() - 1).for_each(|dim| one_line.narrow(dim, 0..1));
        let filter = self.scratch(plan, &one_line);
        let spare_lines = Vec::from_iter(spare.iter().map(|_| self.scratch(plan, &one_line)));
        let to = End::inner(&filter, Ending::Plain(Form::Complex));
        self.transform(plan, End::inner(&filter, Source::Chirp), to, &spare_lines, None)?;

        let product = self.scratch(plan, x);
        let (from, to) = (input(Source::Chirped(x_form)), End::inner(&product, Ending::Filtered));
        self.transform(plan, from, to, &spare, Some(&filter))?;
        let from = End::inner(&product, Source::Plain(Form::Complex));
        self.transform(plan, from, output(Ending::Chirped(y_form)), &spare, None)
    }

    /// Every transform has a negative exponent: an inverse conjugates its input and its output.
    fn transform(
        &self,
        plan: &mut Plan,
        from: End<Source>,
        to: End<Ending>,
        spare: &[Operand],
        filter: Option<&Operand>,
    ) -> Option<()> {
        let rank = to.operand.rank() - 1;
        let rows = to.operand.count(0..rank);
        let interleaved = self.interleaved && rows > 1;
        let mut done = 1;
        for (number, &points) in self.passes.iter().enumerate() {
            let x = match number {
                0 => from,
                _ => End::inner(&spare[(number - 1) % 2], Source::Plain(Form::Complex)),
            };
            let y = match number + 1 == self.passes.len() {
                true => to,
                false => End::inner(&spare[number % 2], Ending::Plain(Form::Complex)),
            };
            let span = self.padded / points;
            let together = (USUAL_POINTS.min(self.capacity) / points).max(1);
            let (real, source, ending) = (self.real, x.how, y.how);
            let mut dispatch = Dispatch::new(Pass { real, rank, points, together, source, ending });

            let sign = |is_outer| if is_outer && self.options.inverse { -1.0 } else { 1.0 };
            let mut scale = if y.is_outer { self.options.scale(self.length) } else { 1.0 };
            if matches!(ending, Ending::Chirped(_)) {
                scale /= self.padded as f64;
            }
            real_parameter(&mut dispatch, real, "scale", scale);
            dispatch.f32("x_sign", sign(x.is_outer)).f32("y_sign", sign(y.is_outer));
            dispatch.u32("length", self.length).u32("y_length", y.operand.size(rank));
            dispatch.u32("rows", rows).u32("span", span).u32("done", done);
            dispatch.u32("items", rows * span).u32("interleaved", interleaved.into());
            dispatch.u32("x_abreast", (interleaved || span > 1).into());
            let y_is_dense = y.operand.stride(rank) == 1 && done == 1;
            dispatch.u32("y_abreast", (!y_is_dense).into());
            sizes(&mut dispatch, "row", &to.operand.layout.shape[..rank]);

            let element = |operand: &Operand| real.vector(1 + operand.dtype.is_complex() as usize);
            let mut bind = |array, operand: &Operand, ranks: &[usize]| {
                plan.bind(&mut dispatch, array, element(operand), operand, ranks)
            };
            if source != Source::Chirp {
                bind(array!("x", "row", "step"), x.operand, &[rank])?;
            }
            bind(array!(mut "y", "row", "step"), y.operand, &[rank])?;
            if ending == Ending::Filtered {
                bind(array!("gains"), filter?, &[])?;
            }
            plan.run(dispatch, (rows * span).div_ceil(together))?;
            done *= points;
        }
        Some(())
    }
}

/// Adds the words `{name}0` and `{name}1`: the bits of a number, low half first.
fn real_parameter(dispatch: &mut Dispatch, real: Real, name: &'static str, value: f64) {
    let bits = if real == Real::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
    dispatch.u32((name, 0), bits as u32 as usize).u32((name, 1), (bits >> 32) as usize);
}
