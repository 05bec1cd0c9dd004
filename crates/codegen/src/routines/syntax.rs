//! The types and repetitions of WGSL that the routines' templates are written with.

use std::fmt;

use rushlight_ir::{Combine, DType};

/// The components of a vector.
pub(super) const XYZW: [&str; 4] = ["x", "y", "z", "w"];

/// A floating-point type with native arithmetic. It prints as the aliases `Real` and `Quad`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Real {
    F32,
    F64,
}

impl Real {
    /// The WGSL type of `count` values: 1, 2 or 4.
    pub fn vector(self, count: usize) -> &'static str {
        match self {
            Self::F32 => ["f32", "vec2<f32>", "vec4<f32>"][count / 2],
            Self::F64 => ["f64", "vec2<f64>", "vec4<f64>"][count / 2],
        }
    }

    pub fn scalar(self) -> &'static str {
        self.vector(1)
    }

    pub fn size(self) -> usize {
        if self == Self::F32 { 4 } else { 8 }
    }
}

impl fmt::Display for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "alias Real = {};\nalias Quad = vec4<Real>;", self.scalar())
    }
}

/// The WGSL type that holds the bits of a 32- or 64-bit dtype.
pub(super) fn bits_type(dtype: DType) -> &'static str {
    if dtype.size() == 8 { "vec2<u32>" } else { "u32" }
}

/// The WGSL type in which the library's functions take a 32- or 64-bit dtype.
pub(super) fn value_type(dtype: DType) -> &'static str {
    match dtype {
        DType::F32 => "f32",
        DType::I32 => "i32",
        _ => bits_type(dtype),
    }
}

/// The alias `Value`, and `fn combine(earlier, later)`.
pub(super) fn combine_function(combine: Combine, dtype: DType) -> String {
    let operation = match combine {
        Combine::Replace => None,
        Combine::Add => Some("add"),
        Combine::Mul => Some("mul"),
        Combine::Max => Some("max"),
        Combine::Min => Some("min"),
    };
    let (kind, bits) = (if dtype.is_float() { 'f' } else { 'i' }, 8 * dtype.size());
    let result =
        operation.map_or("later".into(), |op| format!("{op}_{kind}{bits}(earlier, later)"));
    let value = value_type(dtype);
    format!(
        "alias Value = {value};
fn combine(earlier: Value, later: Value) -> Value {{ return {result}; }}\n"
    )
}

/// One line for each index. Values kept in numbered variables stay in registers; arrays may not.
pub(super) fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// One line for each component of a vector of four.
pub(super) fn components(line: impl Fn(&str) -> String) -> String {
    lines(4, |index| line(XYZW[index]))
}

/// Runs `body` with the variable `index` going through `0..count`.
pub(super) fn repeat(index: &str, count: usize, unrolled: bool, body: &str) -> String {
    if unrolled {
        lines(count, |value| format!("{{ let {index} = {value}u;\n{body}}}"))
    } else {
        // A bound that the compiler cannot see keeps it from unrolling the loop itself.
        let bound = format!("{count}u * min(p.groups, 1u)");
        format!("for (var {index} = 0u; {index} < {bound}; {index}++) {{\n{body}}}\n")
    }
}

/// For each name, `fn NAME()`: the parameters from [`triple`] as a vector of width, height, depth.
pub(super) fn triple_functions(names: &[&str]) -> String {
    lines(names.len(), |index| {
        let name = names[index];
        format!("fn {name}() -> vec3<u32> {{ return vec3(p.{name}2, p.{name}1, p.{name}0); }}")
    })
}

/// Passes one value for each of depth, height and width.
pub(super) fn triple(dispatch: &mut crate::Dispatch, name: &'static str, values: [usize; 3]) {
    super::plan::sizes(dispatch, name, &values);
}

/// Conversions between a point of a volume and its row-major index.
pub(super) const VOLUMES: &str = "
fn volume(extent: vec3<u32>) -> u32 { return extent.x * extent.y * extent.z; }
fn flatten(at: vec3<u32>, extent: vec3<u32>) -> u32 {
    return (at.z * extent.y + at.y) * extent.x + at.x;
}
// `w` counts whole volumes.
fn unflatten(index: u32, extent: vec3<u32>) -> vec4<u32> {
    let row = index / extent.x;
    let plane = row / extent.y;
    return vec4(index % extent.x, row % extent.y, plane % extent.z, plane / extent.z);
}
";
