//! Checks each routine against naive loops: on every instruction set of this machine, in both
//! precisions, and bit for bit between one thread and three.

mod attention;
mod conv;
mod lines;
mod matmul;
mod pool;
#[cfg(feature = "special-products")]
mod special_products;

use std::sync::{Mutex, PoisonError};

use rushlight_ir::{DType, ErrorKind, Layout, Routine, RoutineCall, View};

use crate::Call;
use crate::scratch::Scratch;
use crate::simd::Kernels;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// In -1..1, and exact in float32.
    fn number(&mut self) -> f64 {
        self.below(1 << 20) as f64 / f64::from(1 << 19) - 1.0
    }

    fn dense(&mut self, shape: &[usize]) -> Array {
        self.fill(Layout::contiguous(shape))
    }

    /// With the dimensions in `order`, outermost first, and perhaps gaps between them.
    fn ordered(&mut self, shape: &[usize], order: &[usize]) -> Array {
        let (mut layout, mut step) = (Layout::contiguous(shape), 1);
        for &dim in order.iter().rev() {
            layout.strides[dim] = step as isize;
            step = step * shape[dim] + self.pick(&[0, 0, 3]);
        }
        layout.offset = self.below(3);
        self.fill(layout)
    }

    /// In any order, with steps and reversals; and with broadcasts if it is only read.
    fn strided(&mut self, shape: &[usize], only_read: bool) -> Array {
        let mut order: Vec<_> = (0..shape.len()).collect();
        (1..order.len()).for_each(|dim| order.swap(dim, self.below(dim + 1)));
        let mut layout = self.ordered(shape, &order).layout;
        let step = self.pick(&[1, 1, 1, 2]);
        for stride in &mut layout.strides {
            *stride *= step * self.pick(&[1, 1, 1, 1, 1, -1, isize::from(!only_read)]);
        }
        layout.offset += layout.span().0.min(0).unsigned_abs();
        self.fill(layout)
    }

    fn fill(&mut self, layout: Layout) -> Array {
        let storage = (0..=layout.span().1).map(|_| self.number()).collect();
        Array { storage, layout, dtype: None }
    }
}

#[derive(Clone)]
struct Array {
    storage: Vec<f64>,
    layout: Layout,
    /// Unless it has the dtype under test.
    dtype: Option<DType>,
}

impl Array {
    fn place(&self, index: &[usize]) -> usize {
        let steps =
            index.iter().zip(&self.layout.strides).map(|(&at, stride)| at as isize * stride);
        (self.layout.offset as isize + steps.sum::<isize>()) as usize
    }

    fn at(&self, index: &[usize]) -> f64 {
        self.storage[self.place(index)]
    }

    fn at_mut(&mut self, index: &[usize]) -> &mut f64 {
        let place = self.place(index);
        &mut self.storage[place]
    }

    fn map(mut self, mut change: impl FnMut(f64) -> f64) -> Self {
        let Self { storage, layout, .. } = &mut self;
        layout.for_each_place(|place| storage[place] = change(storage[place]));
        self
    }

    fn int64(self) -> Self {
        Self { dtype: Some(DType::I64), ..self }
    }
}

/// Visits the indices of a shape in row-major order.
fn for_each_index<const N: usize>(shape: [usize; N], mut visit: impl FnMut([usize; N])) {
    for mut flat in 0..shape.iter().product() {
        let mut index = [0; N];
        for dim in (0..N).rev() {
            (index[dim], flat) = (flat % shape[dim], flat / shape[dim]);
        }
        visit(index);
    }
}

fn encode(values: &[f64], dtype: DType) -> Vec<u64> {
    let mut words = vec![0u64; (values.len() * dtype.size()).div_ceil(8)];
    for (at, &value) in values.iter().enumerate() {
        match dtype {
            DType::U8 => bytemuck::cast_slice_mut(&mut words)[at] = value as u8,
            DType::I32 => bytemuck::cast_slice_mut(&mut words)[at] = value as i32,
            DType::F32 => bytemuck::cast_slice_mut(&mut words)[at] = value as f32,
            DType::I64 => words[at] = value as i64 as u64,
            _ => words[at] = value.to_bits(),
        }
    }
    words
}

fn decode(words: &[u64], at: usize, dtype: DType) -> f64 {
    match dtype {
        DType::U8 => bytemuck::cast_slice::<_, u8>(words)[at].into(),
        DType::I32 => bytemuck::cast_slice::<_, i32>(words)[at].into(),
        DType::F32 => bytemuck::cast_slice::<_, f32>(words)[at].into(),
        DType::I64 => words[at] as i64 as f64,
        _ => f64::from_bits(words[at]),
    }
}

/// Checks a routine in both precisions. Errors of up to `roundings` times the precision's epsilon
/// are allowed, relative to 1 or to a greater result.
fn check(routine: Routine, inputs: &[&Array], expected: &[&Array], roundings: f64) {
    let blank: Vec<_> = expected.iter().map(|&array| array.clone().map(|_| f64::NAN)).collect();
    for dtype in [DType::F32, DType::F64] {
        check_from(routine, dtype, inputs, &blank, expected, roundings);
    }
}

/// Compares whole storages, so that a write between or around the results is caught too.
fn check_from(
    routine: Routine,
    dtype: DType,
    inputs: &[&Array],
    before: &[Array],
    expected: &[&Array],
    roundings: f64,
) {
    static THREAD_COUNT: Mutex<()> = Mutex::new(());
    let _alone = THREAD_COUNT.lock().unwrap_or_else(PoisonError::into_inner);
    let arrays: Vec<_> = inputs.iter().copied().chain(before).collect();
    let view = |buffer: usize| View {
        buffer,
        dtype: arrays[buffer].dtype.unwrap_or(dtype),
        layout: arrays[buffer].layout.clone(),
    };
    let call = RoutineCall {
        routine,
        inputs: (0..inputs.len()).map(view).collect(),
        outputs: (inputs.len()..arrays.len()).map(view).collect(),
    };
    let initial: Vec<_> =
        (0..arrays.len()).map(|at| encode(&arrays[at].storage, view(at).dtype)).collect();
    let epsilon = if dtype == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON };

    for (single, double) in Kernels::<f32>::available().zip(Kernels::<f64>::available()) {
        let [alone, shared] = [1, 3].map(|threads| {
            rushlight_threads::set_count(threads);
            let mut buffers = initial.clone();
            let addresses: Vec<_> =
                buffers.iter_mut().map(|words| words.as_mut_ptr().cast()).collect();
            Call { call: &call, buffers: &addresses }.run(single, double).unwrap();
            buffers
        });
        assert!(alone == shared, "threads change the result of {call:?}");
        assert!(alone[..inputs.len()] == initial[..inputs.len()], "an input changed in {call:?}");
        for (output, expected) in call.outputs.iter().zip(expected) {
            let rounded = encode(&expected.storage, output.dtype);
            for at in 0..expected.storage.len() {
                let [got, want] =
                    [&alone[output.buffer], &rounded].map(|words| decode(words, at, output.dtype));
                let close = want.is_finite()
                    && (got - want).abs() <= roundings * epsilon * want.abs().max(1.0);
                assert!(
                    close || got == want || (got.is_nan() && want.is_nan()),
                    "{got} is not {want} at {at} of buffer {}, with {} lanes, in {call:?}",
                    output.buffer,
                    single.lanes,
                );
            }
        }
    }
}

#[test]
fn working_memory_that_cannot_be_had_is_an_error() {
    let failure = Scratch::<f32>::new(usize::MAX / 16).err().unwrap();
    assert_eq!(failure.kind(), ErrorKind::OutOfMemory);
}
