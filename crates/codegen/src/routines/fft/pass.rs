//! The shader of one pass, in which each workgroup transforms some items in its own memory.
//!
//! Item `j` of a line, for `j < p.span`, holds the points `j + r * p.span`. The earlier passes have
//! made transforms of length `p.done`, and this one joins `points` of them.

use super::butterfly::{Statements, complex_functions};
use super::factors;
use crate::routines::plan::offsets;
use crate::routines::syntax::Real;
use crate::routines::teams::THREADS;
use crate::{Template, entry_point};

/// What the elements of an operand are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Complex,
    Real,
    /// The spectrum of a real line, of which only the lower half is read.
    Hermitian,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Plain(Form),
    /// Multiplied by the chirp, and padded with zeros.
    Chirped(Form),
    /// No operand: the conjugate of the chirp, from both ends of the line.
    Chirp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Ending {
    Plain(Form),
    /// Multiplied by `gains`, and conjugated so that the next transform acts as an inverse.
    Filtered,
    /// Conjugated back, and multiplied by the chirp.
    Chirped(Form),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Pass {
    pub real: Real,
    /// How many dimensions number the lines.
    pub rank: usize,
    pub points: usize,
    /// The items of one workgroup.
    pub together: usize,
    pub source: Source,
    pub ending: Ending,
}

/// `slot` shuffles each run of 16 places, so that strides of a power of two reach different banks.
/// `chirp(k)` is `exp(-πi k² / p.length)`. `locate` gives an item's line, and its number there.
const FUNCTIONS: &str = "
fn slot(at: u32) -> u32 { return at ^ (((at >> 4u) ^ (at >> 8u)) & 15u); }
fn chirp(k: u32) -> Complex {
    let period = 2u * p.length;
    var square = k * k % period;
    if k > 65535u {
        square = 0u;
        for (var bit = 1u << firstLeadingBit(k); bit > 0u; bit >>= 1u) {
            square = 2u * square + select(0u, k, (k & bit) != 0u);
            square -= select(0u, period, square >= period);
            square -= select(0u, period, square >= period);
        }
    }
    return root(square, period);
}
fn locate(item: u32) -> vec2<u32> {
    if p.span == 1u { return vec2(item, 0u); }
    if p.interleaved != 0u { return vec2(item % p.rows, item / p.rows); }
    return vec2(item / p.span, item % p.span);
}
";

const REAL_ENDS: &str = "if at == 0u || 2u * at == p.length { v.y = Real(0); }";

impl Pass {
    /// The butterflies of each stage: twos go together as eights and fours.
    fn radices(&self) -> Vec<usize> {
        let mut twos = self.points.trailing_zeros();
        let mut radices = factors(self.points >> twos).unwrap_or_default();
        while twos > 0 {
            let taken = if twos == 4 { 2 } else { twos.min(3) };
            radices.push(1 << taken);
            twos -= taken;
        }
        radices
    }

    fn load_function(&self) -> String {
        let element = |at: &str| format!("x[p.x_start + x_row(row) + {at} * p.x_step]");
        let read = |form| {
            let value = match form {
                Form::Complex => format!("var v = {};", element("at")),
                Form::Real => format!("var v = Complex({}, 0);", element("at")),
                Form::Hermitian => format!(
                    "var v = {};\nif 2u * at > p.length {{ v.y = -v.y; }}\n{REAL_ENDS}",
                    element("min(at, p.length - at)")
                ),
            };
            value + "\nv.y *= Real(p.x_sign);"
        };
        let body = match self.source {
            Source::Plain(form) => read(form) + "\nreturn v;",
            Source::Chirped(form) => format!(
                "if at >= p.length {{ return Complex(); }}\n{}\nreturn times(v, chirp(at));",
                read(form)
            ),
            Source::Chirp => format!(
                "let k = min(at, p.span * {}u - at);
if k >= p.length {{ return Complex(); }}\nreturn conjugate(chirp(k));",
                self.points
            ),
        };
        format!("fn load(row: u32, at: u32) -> Complex {{\n{body}\n}}\n")
    }

    fn store_function(&self) -> String {
        let (value, form) = match self.ending {
            Ending::Plain(form) => ("value", form),
            Ending::Filtered => {
                ("conjugate(times(value, gains[p.gains_start + at]))", Form::Complex)
            }
            Ending::Chirped(form) => ("times(conjugate(value), chirp(at))", form),
        };
        let scale = match self.real {
            Real::F32 => "bitcast<f32>(p.scale0)",
            Real::F64 => "as_f64(vec2(p.scale0, p.scale1))",
        };
        let ends = if form == Form::Hermitian { REAL_ENDS } else { "" };
        let stored = if form == Form::Real { "v.x" } else { "v" };
        format!(
            "fn store(row: u32, at: u32, value: Complex) {{
if at >= p.y_length {{ return; }}
var v = {value} * {scale};
v.y *= Real(p.y_sign);
{ends}
y[p.y_start + y_row(row) + at * p.y_step] = {stored};
}}
"
        )
    }

    /// Splits each transform of `length` points into `radix` shorter ones, in place. A butterfly
    /// writes just the places that it read, so one barrier before the stage is enough.
    fn stage(&self, radix: usize, length: usize) -> String {
        let gap = length / radix;
        let place = |q: usize| format!("held[slot(base + {}u)]", q * gap);
        let mut values = Statements::default();
        let inputs = Vec::from_iter((0..radix).map(|q| values.name(place(q))));
        let outputs = values.transform(&inputs);
        let mut roots = vec![String::new()];
        for (q, output) in outputs.iter().enumerate() {
            let mut output = output.clone();
            if q > 0 && gap > 1 {
                let high = 1 << q.ilog2();
                roots.push(values.name(match q - high {
                    0 => format!("root({q}u * k, {length}u)"),
                    rest => format!("times({}, {})", roots[high], roots[rest]),
                }));
                output = format!("times({output}, {})", roots[q]);
            }
            values.code += &format!("{} = {output};\n", place(q));
        }
        let (butterflies, body) = (self.together * self.points / radix, values.code);
        format!(
            "workgroupBarrier();
for (var i = lane; i < {butterflies}u; i += {THREADS}u) {{
let k = i % {gap}u;
let base = i / {gap}u * {length}u + k;
{body}}}
"
        )
    }

    /// Opens a loop over the workgroup's points, which defines `member`, `r` and `item`.
    /// Neighbouring threads take neighbouring items if the parameter `abreast` is set.
    fn each_point(&self, abreast: &str) -> String {
        let Self { points, together, .. } = self;
        format!(
            "for (var i = lane; i < {}u; i += {THREADS}u) {{
let member = select(i / {points}u, i % {together}u, p.{abreast} != 0u);
let r = select(i % {points}u, i / {together}u, p.{abreast} != 0u);
let number = group * {together}u + member;
let item = locate(min(number, p.items - 1u));
var k = 0u;
if p.done > 1u {{ k = item.y % p.done; }}
",
            together * points
        )
    }
}

impl Template for Pass {
    fn print(&self) -> String {
        let points = self.points;
        let arrays: &[&str] = if self.source == Source::Chirp { &["y"] } else { &["x", "y"] };
        let functions = [
            complex_functions(self.real),
            FUNCTIONS.into(),
            offsets(arrays, "row", self.rank),
            self.load_function(),
            self.store_function(),
        ]
        .concat();
        // The stages leave frequency `r` at the place that has its digits in reverse.
        let (mut stages, mut reversed, mut length) = (String::new(), String::new(), points);
        for radix in self.radices() {
            stages += &self.stage(radix, length);
            reversed += &format!(" + r / {}u % {radix}u * {}u", points / length, length / radix);
            length /= radix;
        }
        let held = (self.together * points).next_multiple_of(16);
        let opening = entry_point(THREADS as u32);
        let (loading, storing) = (self.each_point("x_abreast"), self.each_point("y_abreast"));
        format!(
            "{functions}var<workgroup> held: array<Complex, {held}>;
{opening}{loading}var v = load(item.x, item.y + r * p.span);
if p.done > 1u {{ v = times(v, root(r * k, p.done * {points}u)); }}
held[slot(member * {points}u + r)] = v;
}}
{stages}workgroupBarrier();
{storing}let v = held[slot(member * {points}u{reversed})];
if number < p.items {{ store(item.x, (item.y - k) * {points}u + k + r * p.done, v); }}
}}
}}
"
        )
    }
}
