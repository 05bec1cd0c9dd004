//! Builds a routine's call on seeded operands, and compares devices on it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use pollster::block_on;
use rushlight_codegen::{Shader, Target, lower};
use rushlight_ir::{Backend, DType, Layout, Routine, RoutineCall, Step, View};
use rushlight_webgpu::WebGpu;

use crate::harness::{Rng, adapters, cpu, cuda, run};

/// The bytes of a binding on [`On::ShortBindings`].
pub const SHORT: usize = 16384;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum On {
    FullLimits,
    DefaultLimits,
    ShortBindings,
}

impl On {
    /// Only full limits have float64.
    pub fn for_dtype(dtype: DType) -> Self {
        if dtype == DType::F64 { Self::FullLimits } else { Self::DefaultLimits }
    }

    fn device(self) -> &'static WebGpu {
        static WINDOWED: LazyLock<WebGpu> = LazyLock::new(|| {
            block_on(rushlight_webgpu::open_with_binding_limit(SHORT as u64)).unwrap()
        });
        match self {
            Self::FullLimits => adapters()[0],
            Self::DefaultLimits => adapters()[1],
            Self::ShortBindings => &WINDOWED,
        }
    }
}

/// How an operand lies in its buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placing {
    Contiguous,
    /// Contiguous, from an odd offset.
    Shifted,
    /// With the last two dimensions swapped.
    Transposed,
    /// With the second last dimension reversed, and the ones before it swapped with it.
    Shuffled,
    /// In any order and direction, with gaps.
    Strided,
}

pub struct Case {
    pub rng: Rng,
    pub buffers: Vec<Vec<u8>>,
    /// Relative to the magnitude, or absolute below 1.
    pub tolerance: f64,
}

thread_local! {
    /// What this test's calls compile to on a GPU, where loops are unrolled.
    static SHADERS: RefCell<HashSet<Shader>> = RefCell::default();
}

impl Case {
    pub fn new(seed: usize) -> Self {
        Self { rng: Rng(seed as u64), buffers: Vec::new(), tolerance: 0.0 }
    }

    pub fn layout(&mut self, shape: &[usize], placing: Placing) -> Layout {
        let rank = shape.len();
        let mut order = Vec::from_iter(0..rank);
        match placing {
            Placing::Transposed => order.swap(rank - 2, rank - 1),
            Placing::Shuffled => order[..rank - 1].reverse(),
            Placing::Strided => (0..rank).for_each(|dim| order.swap(dim, self.rng.below(dim + 1))),
            _ => {}
        }
        let (mut layout, mut step) = (Layout::contiguous(shape), 1);
        for &dim in order.iter().rev() {
            let sign = match placing {
                Placing::Strided => self.rng.pick(&[1, 1, -1]),
                Placing::Shuffled if dim + 2 == rank => -1,
                _ => 1,
            };
            step += isize::from(placing == Placing::Strided && self.rng.one_in(3));
            layout.strides[dim] = sign * step;
            step *= shape[dim] as isize;
        }
        let odd = matches!(placing, Placing::Shifted | Placing::Strided);
        layout.offset = layout.span().0.unsigned_abs() + if odd { 3 } else { 4 };
        layout
    }

    /// A view of a new buffer that is filled from `value`, beyond the view as well.
    pub fn filled(
        &mut self,
        dtype: DType,
        layout: Layout,
        value: &dyn Fn(&mut Rng) -> f64,
    ) -> View {
        let mut bytes = Vec::new();
        for _ in 0..layout.span().1 + 6 {
            let value = value(&mut self.rng);
            match dtype {
                DType::F32 => bytes.extend((value as f32).to_le_bytes()),
                DType::F64 => bytes.extend(value.to_le_bytes()),
                _ => bytes.extend(&(value as i64).to_le_bytes()[..dtype.size()]),
            }
        }
        self.buffers.push(bytes);
        View { buffer: self.buffers.len() - 1, dtype, layout }
    }

    /// An operand of small integers, whose sums of products are exact in any order.
    pub fn operand(&mut self, dtype: DType, shape: &[usize], placing: Placing) -> View {
        let layout = self.layout(shape, placing);
        self.filled(dtype, layout, &|rng| rng.below(9) as f64 - 4.0)
    }

    /// Checks that `on` leaves every buffer as the CPU does, and keeps those contents.
    pub fn check(&mut self, on: On, routine: Routine, inputs: &[&View], outputs: &[&View]) {
        let [inputs, outputs] =
            [inputs, outputs].map(|all| all.iter().map(|&x| x.clone()).collect());
        let call = RoutineCall { routine, inputs, outputs };
        let step = Step::Routine(call.clone());
        let sizes = Vec::from_iter(self.buffers.iter().map(Vec::len));
        let lowered = lower(&step, &sizes, &Target::WEBGPU_DEFAULT).unwrap_or_default();
        SHADERS
            .with_borrow_mut(|seen| seen.extend(lowered.dispatches.into_iter().map(|d| d.shader)));

        let on_device = |device: &dyn Backend| {
            run(device, &step, &self.buffers, &[])
                .unwrap_or_else(|cause| panic!("{cause}\n{call:?}"))
        };
        let Some(actual) = on_device(on.device()) else {
            // An adapter need not have float64.
            assert_eq!(call.inputs[0].dtype, DType::F64, "{on:?} declined {call:?}");
            assert!(!block_on(rushlight_webgpu::describe()).unwrap().features.contains(&"float64"));
            return;
        };
        let expected = on_device(cpu()).unwrap();
        let of_card = cuda::card().map(|card| ("CUDA".into(), on_device(card).unwrap()));
        let results = Vec::from_iter([(format!("{on:?}"), actual)].into_iter().chain(of_card));
        let views = call.inputs.iter().chain(&call.outputs);
        for ((on, actual), View { buffer, dtype, .. }) in
            views.flat_map(|view| results.iter().map(move |result| (result, view)))
        {
            let (actual, expected) = (&actual[*buffer], &expected[*buffer]);
            let pairs = actual.chunks(dtype.size()).zip(expected.chunks(dtype.size()));
            for (place, (a, b)) in pairs.enumerate().filter(|(_, (a, b))| a != b) {
                let (x, y) = (number(*dtype, a), number(*dtype, b));
                let close = x == y
                    || (x.is_nan() && y.is_nan())
                    || (y.is_finite() && (x - y).abs() <= self.tolerance * y.abs().max(1.0));
                assert!(
                    close && dtype.is_float(),
                    "{on}: {x}, not {y}, at {place} of buffer {buffer}\n{call:?}"
                );
            }
        }
        self.buffers = expected;
    }
}

fn number(dtype: DType, bytes: &[u8]) -> f64 {
    let bits = bytes.iter().rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    match dtype {
        DType::F32 => f32::from_bits(bits as u32).into(),
        DType::F64 => f64::from_bits(bits),
        _ => bits as i64 as f64,
    }
}

/// Few distinct values, among them the ones that are hard to order.
pub fn awkward(rng: &mut Rng) -> f64 {
    match rng.one_in(8) {
        true => rng.pick(&[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.0]),
        false => (rng.below(41) as f64 - 20.0) * rng.pick(&[1.0, 1.0 + 1e-12, 3e9]),
    }
}

/// Checks that this test reached shaders described by each of `variants`, and that all of its
/// shaders are valid, and within the default workgroup memory, as a GPU would get them.
pub fn assert_reached(variants: &[&str]) {
    let shaders = SHADERS.take();
    let described = format!("{shaders:?}");
    for variant in variants {
        assert!(described.contains(variant), "no shader has `{variant}`");
    }
    for shader in shaders {
        let source = shader.source(&Target::WEBGPU_DEFAULT);
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|cause| panic!("{}", cause.emit_to_string(&source)));
        let (checks, features) = (naga::valid::ValidationFlags::all(), Default::default());
        naga::valid::Validator::new(checks, features).validate(&module).unwrap();
        let variables = module.global_variables.iter().map(|(_, variable)| variable);
        let shared = variables.filter(|variable| variable.space == naga::AddressSpace::WorkGroup);
        let bytes: u32 = shared.map(|x| module.types[x.ty].inner.size(module.to_ctx())).sum();
        assert!(bytes as usize <= Target::WEBGPU_DEFAULT.max_workgroup_bytes, "{shader:?}");
    }
}
