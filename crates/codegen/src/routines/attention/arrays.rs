//! How attention's shaders reach their operands, and turn products into masked scores.

use rushlight_ir::Attention;

use crate::routines::operand::Operand;
use crate::routines::plan::{Array, Plan, array, offsets, sizes};
use crate::routines::syntax::{Real, XYZW, components, lines};
use crate::{Dispatch, Template};

/// The inputs of heads that can be bound together. The first two dimensions make up `head`.
pub(super) struct Heads {
    pub q: Operand,
    pub k: Operand,
    pub v: Operand,
    pub mask: Option<Operand>,
    pub options: Attention,
    /// Whether the rows of all of the call's matrices are aligned quads.
    pub quads: bool,
}

/// What of [`Heads`] the code depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub quads: bool,
    pub masked: bool,
}

impl Heads {
    pub fn count(&self) -> usize {
        self.q.count(0..2)
    }

    pub fn queries(&self) -> usize {
        self.q.size(2)
    }

    pub fn form(&self) -> Form {
        Form { quads: self.quads, masked: self.mask.is_some() }
    }

    /// A dispatch that knows the sizes.
    pub fn sized(&self, template: impl Template) -> Dispatch {
        let mut dispatch = Dispatch::new(template);
        sizes(&mut dispatch, "head", &self.q.layout.shape[..2]);
        dispatch.u32("queries", self.queries()).u32("keys", self.k.size(2));
        dispatch.u32("key_width", self.k.size(3)).u32("value_width", self.v.size(3));
        dispatch
    }

    /// A dispatch that also knows how products become scores.
    pub fn scored(&self, template: impl Template) -> Dispatch {
        let mut dispatch = self.sized(template);
        dispatch.u32("causal", usize::from(self.options.causal));
        dispatch.f32("scale", f64::from_bits(self.options.scale_bits) as f32);
        dispatch
    }

    pub fn inputs(&self) -> [(Array, &Operand); 3] {
        [
            (array!("q", "head", "row"), &self.q),
            (array!("k", "head", "row"), &self.k),
            (array!("v", "head", "row"), &self.v),
        ]
    }

    pub fn bind_mask(&self, plan: &Plan, to: &mut Dispatch, element: &'static str) -> Option<()> {
        let Some(mask) = &self.mask else { return Some(()) };
        plan.bind(to, array!("mask", "head", "row", "column"), element, mask, &[2])
    }

    /// A dispatch with all that [`Form::inputs`] needs.
    pub fn dispatch(&self, plan: &Plan, template: impl Template) -> Option<Dispatch> {
        let mut dispatch = self.scored(template);
        for (names, matrix) in self.inputs() {
            self.bind(plan, &mut dispatch, names, matrix)?;
        }
        self.bind_mask(plan, &mut dispatch, "f32")?;
        Some(dispatch)
    }

    /// Binds a matrix for [`Form::load`] or [`Form::store`].
    pub fn bind(&self, plan: &Plan, to: &mut Dispatch, array: Array, x: &Operand) -> Option<()> {
        plan.bind(to, array, Real::F32.vector(if self.quads { 4 } else { 1 }), x, &[2])
    }
}

/// A matrix of each head: its array, and the parameters that hold its height and its width.
#[derive(Clone, Copy)]
pub(super) struct Matrix(pub &'static str, pub &'static str, pub &'static str);

pub(super) const Q: Matrix = Matrix("q", "p.queries", "p.key_width");
pub(super) const K: Matrix = Matrix("k", "p.keys", "p.key_width");
pub(super) const V: Matrix = Matrix("v", "p.keys", "p.value_width");
pub(super) const OUT: Matrix = Matrix("out", "p.queries", "p.value_width");

/// For each array, the statement that finds `head` in it.
pub(super) fn bases(arrays: &[&str]) -> String {
    let base = |array: &str| format!("let {array}_base = p.{array}_start + {array}_head(head);");
    lines(arrays.len(), |index| base(arrays[index]))
}

impl Form {
    /// `fn load_NAME(base, row, column)`: a quad of a row, with zeros outside the matrix.
    pub fn load(self, Matrix(name, height, width): Matrix) -> String {
        let loads = match self.quads {
            true => format!("if column < {width} {{ quad = {name}[at / 4u]; }}"),
            false => lines(4, |i| {
                format!("if column + {i}u < {width} {{ quad.{} = {name}[at + {i}u]; }}", XYZW[i])
            }),
        };
        let offsets = offsets(&[name], "head", 2);
        format!(
            "{offsets}fn load_{name}(base: u32, row: u32, column: u32) -> Quad {{
    var quad = Quad();
    if row < {height} {{ let at = base + row * p.{name}_row + column;\n{loads} }}
    return quad;
}}
"
        )
    }

    /// `fn store_NAME(base, row, column, quad)`, which drops what is outside the matrix.
    pub fn store(self, Matrix(name, height, width): Matrix) -> String {
        let stores = match self.quads {
            true => format!("if column < {width} {{ {name}[at / 4u] = quad; }}"),
            false => lines(4, |i| {
                format!("if column + {i}u < {width} {{ {name}[at + {i}u] = quad.{}; }}", XYZW[i])
            }),
        };
        let offsets = offsets(&[name], "head", 2);
        format!(
            "{offsets}fn store_{name}(base: u32, row: u32, column: u32, quad: Quad) {{
    if row < {height} {{ let at = base + row * p.{name}_row + column;\n{stores} }}
}}
"
        )
    }

    /// The loads of `q`, `k` and `v`, and `fn scores_of`, which gives `-inf` for pairs not seen.
    pub fn inputs(self) -> String {
        let mut code = format!("{}{}{}{}", Real::F32, self.load(Q), self.load(K), self.load(V));
        let mut bias = String::new();
        if self.masked {
            code += &offsets(&["mask"], "head", 2);
            bias += "let at = mask_base + queries * p.mask_row + keys * p.mask_column;\n";
            bias += &components(|c| format!("if seen.{c} {{ scores.{c} += mask[at.{c}]; }}"));
        }
        code + &format!(
            "
fn scores_of(products: Quad, mask_base: u32, queries: vec4<u32>, keys: vec4<u32>) -> Quad {{
    let ends = select(vec4(p.keys), min(queries + 1u, vec4(p.keys)), p.causal != 0u);
    let seen = (keys < ends) & (queries < vec4(p.queries));
    var scores = products * p.scale;
    {bias}return select(Quad(neg_inf()), scores, seen);
}}
{SOFTMAX}"
        )
    }

    /// The statements that find `head` in the inputs.
    pub fn input_bases(self) -> String {
        let mask = if self.masked { bases(&["mask"]) } else { "let mask_base = 0u;\n".into() };
        bases(&["q", "k", "v"]) + &mask
    }
}

/// What keeps a row of scores that are all `-inf` from giving NaN.
pub(super) const SOFTMAX: &str = "
fn shift_for(peak: f32) -> f32 { return select(peak, 0.0, bitcast<u32>(peak) == 0xff800000u); }
fn share_of(total: f32) -> f32 { return select(1.0 / total, 0.0, magnitude_bits(total) == 0u); }
fn log_of(peak: f32, total: f32) -> f32 {
    return select(peak + log(total), neg_inf(), magnitude_bits(total) == 0u);
}
";
