//! Collects a routine's dispatches, and binds operands with the parameters that locate them.
//!
//! `array!("x", "row", "step")` binds `x`, with `p.x_start` and the strides `p.x_row` and
//! `p.x_step`. Leading dimensions may be compound, standing for several of the layout's; a shader
//! then calls `x_row(index)` from [`offsets`] instead of multiplying by a stride.

use rushlight_ir::{DType, Layout, Precision};

use super::operand::Operand;
use super::syntax::Real;
use super::tiling::Unit;
use crate::{Dispatch, Lowered, Target};

/// The names under which a shader sees an operand.
#[derive(Clone, Copy)]
pub(super) struct Array {
    pub name: &'static str,
    pub start: &'static str,
    pub strides: &'static [&'static str],
    pub writable: bool,
}

macro_rules! array {
    (mut $($names:literal),+) => {
        $crate::routines::plan::Array { writable: true, ..array!($($names),+) }
    };
    ($name:literal $(, $dim:literal)*) => {
        $crate::routines::plan::Array {
            name: $name,
            start: concat!($name, "_start"),
            strides: &[$(concat!($name, "_", $dim)),*],
            writable: false,
        }
    };
}
pub(super) use array;

pub(super) struct Plan<'a> {
    pub target: &'a Target,
    pub precision: Precision,
    pub lowered: Lowered,
}

impl Plan<'_> {
    /// The type for arithmetic on `dtype`, if the target has it.
    pub fn real(&self, dtype: DType) -> Option<Real> {
        match dtype {
            DType::F32 => Some(Real::F32),
            DType::F64 if self.target.float64 => Some(Real::F64),
            _ => None,
        }
    }

    /// The fastest unit that may multiply this call's factors.
    pub fn unit(&self, real: Real) -> Unit {
        match (real, self.precision) {
            (Real::F64, _) | (_, Precision::Full) => Unit::Threads,
            _ if self.target.has_tensor_cores() => Unit::TensorCores,
            (_, Precision::Float16)
                if self.target.cooperative_matrices && cfg!(not(target_arch = "wasm32")) =>
            {
                Unit::CooperativeMatrices
            }
            _ => Unit::Threads,
        }
    }

    /// Whether to print inner loops out in full, which takes a CPU's shader compiler seconds.
    pub fn unrolls(&self) -> bool {
        !self.target.is_software
    }

    /// Whether a thread may go round its loops this often in all. Mesa's software adapter silently
    /// leaves them after 65,535 turns.
    pub fn allows_loops(&self, turns: usize) -> bool {
        !self.target.is_software || turns < 60_000
    }

    /// A contiguous operand that lives for one launch.
    pub fn scratch(&mut self, dtype: DType, shape: &[usize]) -> Operand {
        let layout = Layout::contiguous(shape);
        let bytes = layout.numel() * dtype.size();
        Operand { memory: self.lowered.add_scratch(bytes), bytes, dtype, layout }
    }

    /// Binds `operand` as an array of `element`, whose first dimensions are compound and have the
    /// given `ranks`. Places are counted in the operand's dtype, whatever `element` is.
    pub fn bind(
        &self,
        dispatch: &mut Dispatch,
        array: Array,
        element: &'static str,
        operand: &Operand,
        ranks: &[usize],
    ) -> Option<()> {
        let window = operand.window(self.target)?;
        if array.writable {
            dispatch.write(array.name, element, window);
        } else {
            dispatch.read(array.name, element, window);
        }
        dispatch.u32(array.start, operand.layout.offset - window.start / operand.dtype.size());
        strides(dispatch, array, operand, ranks);
        Some(())
    }

    pub fn run(&mut self, mut dispatch: Dispatch, groups: usize) -> Option<()> {
        dispatch.over(groups);
        self.lowered.push(dispatch, self.target)
    }
}

/// The stride parameters of [`Plan::bind`].
pub(super) fn strides(dispatch: &mut Dispatch, array: Array, operand: &Operand, ranks: &[usize]) {
    let mut strides = operand.layout.strides.iter().copied();
    for (&name, &rank) in array.strides.iter().zip(ranks) {
        for (part, stride) in strides.by_ref().take(rank).enumerate() {
            dispatch.stride((name, part), stride);
        }
    }
    for (&name, stride) in array.strides.iter().skip(ranks.len()).zip(strides) {
        dispatch.stride(name, stride);
    }
}

/// The sizes of the parts of the compound dimension `dim`, for [`offsets`].
pub(super) fn sizes(dispatch: &mut Dispatch, dim: &'static str, sizes: &[usize]) {
    for (part, &size) in sizes.iter().enumerate() {
        dispatch.u32((dim, part), size);
    }
}

/// For each array, `fn ARRAY_DIM(index)`: the offset of an index along a compound dimension.
pub(super) fn offsets(arrays: &[&str], dim: &str, rank: usize) -> String {
    let mut code = String::new();
    for array in arrays {
        code += &format!("fn {array}_{dim}(index: u32) -> u32 {{\n");
        code += "var rest = index; var offset = 0u;\n";
        for part in (1..rank).rev() {
            let (size, stride) = (format!("p.{dim}{part}"), format!("p.{array}_{dim}{part}"));
            code += &format!("if {size} > 1u {{ offset += rest % {size} * {stride}; ");
            code += &format!("rest /= {size}; }}\n");
        }
        code += &format!("return offset + rest * p.{array}_{dim}0;\n}}\n");
    }
    code
}
