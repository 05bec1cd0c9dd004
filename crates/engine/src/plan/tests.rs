//! The planner on hand-made batches, without a device. Its results are checked against unfused
//! runs by the random programs in `tests/fuzz`.

use rushlight_ir::{BinaryOp, DType, Layout, Limits, ReduceOp, Step, UnaryOp};

use super::{Launch, plan};
use crate::Primitive;
use crate::batch::{Batch, Call, Operand, Slot, Work};

const ADD: Primitive = Primitive::Binary(BinaryOp::Add);
const EXP: Primitive = Primitive::Unary(UnaryOp::Exp);
const SUM: Primitive = Primitive::Reduce(ReduceOp::Sum);
const LIMITS: Limits = Limits {
    max_buffers: 7,
    max_primitives: 100,
    min_parallel_rows: 4,
    max_serial_row: 1000,
    max_tensor_bytes: usize::MAX,
    runs_beside_host: false,
};

#[derive(Clone)]
struct Value(u32, Layout);

impl Value {
    fn view(&self, shape: &[usize], strides: &[isize], offset: usize) -> Self {
        Self(self.0, Layout::new(shape, strides, offset))
    }
}

#[derive(Default)]
struct Script(Batch);

impl Script {
    fn slot(&mut self, shape: &[usize], is_input: bool) -> Value {
        let bytes = 4 * shape.iter().product::<usize>();
        self.0.slots.push(Slot {
            bytes,
            is_held: is_input,
            is_resident: is_input,
            is_pinned: false,
        });
        Value(self.0.slots.len() as u32 - 1, Layout::contiguous(shape))
    }

    fn write(&mut self, primitive: Primitive, inputs: &[&Value], output: &Value) {
        for Value(slot, layout) in inputs.iter().chain([&output]) {
            self.0.operands.push(Operand::Region { slot: *slot, dtype: DType::F32 });
            self.0.push_layout(layout);
        }
        let work = Work::Primitive { primitive, working: DType::F32 };
        self.0.calls.push(Call { work, inputs: inputs.len() as u8, outputs: 1 });
    }

    fn call(&mut self, primitive: Primitive, inputs: &[&Value], shape: &[usize]) -> Value {
        let output = self.slot(shape, false);
        self.write(primitive, inputs, &output);
        output
    }

    fn plan(mut self, held: &Value) -> Vec<Launch> {
        self.0.slots[held.0 as usize].is_held = true;
        self.0.fuse = true;
        plan(&self.0, &LIMITS)
    }
}

fn normalisation(rows: usize, length: usize) -> Vec<Launch> {
    let mut script = Script::default();
    let x = script.slot(&[rows, length], true);
    let e = script.call(EXP, &[&x], &[rows, length]);
    let total = script.call(SUM, &[&e], &[rows, 1]);
    let scale = script.call(EXP, &[&total], &[rows, 1]);
    let y = script.call(ADD, &[&e, &scale], &[rows, length]);
    script.plan(&y)
}

#[test]
fn reduce_then_broadcast_is_one_kernel_of_two_passes() {
    let launches = normalisation(8, 5000);
    let [Launch { step: Step::Kernel(kernel), buffers, .. }] = &launches[..] else { panic!() };
    assert_eq!((kernel.rows(), kernel.schedule().passes, buffers.len()), (8, 2, 2));
}

#[test]
fn few_long_rows_are_not_kept_on_one_worker() {
    assert_eq!(normalisation(2, 5000).len(), 2);
}

#[test]
fn fusion_sees_through_a_reshape_and_a_transpose() {
    let mut script = Script::default();
    let x = script.slot(&[24], true);
    let e = script.call(EXP, &[&x], &[24]);
    let y = script.call(EXP, &[&e.view(&[4, 6], &[1, 4], 0)], &[4, 6]);
    assert_eq!(script.plan(&y).len(), 1);
}

#[test]
fn a_stencil_is_split_from_its_update() {
    let mut script = Script::default();
    let u = script.slot(&[10], true);
    let [left, middle, right] = [0, 1, 2].map(|offset| u.view(&[8], &[1], offset));
    let around = script.call(ADD, &[&left, &right], &[8]);
    script.write(ADD, &[&middle, &around], &middle);
    assert_eq!(script.plan(&u).len(), 2);
}

#[test]
fn work_that_nobody_can_see_is_dropped() {
    let mut script = Script::default();
    let x = script.slot(&[4, 4], true);
    script.call(SUM, &[&x], &[1, 4]);
    assert!(script.plan(&x).is_empty());
}

#[test]
fn no_kernel_binds_more_buffers_than_the_device_allows() {
    let mut script = Script::default();
    let mut total = script.slot(&[3], true);
    for _ in 0..20 {
        let term = script.slot(&[3], true);
        total = script.call(ADD, &[&total, &term], &[3]);
    }
    let launches = script.plan(&total);
    assert!(launches.iter().all(|launch| launch.buffers.len() <= LIMITS.max_buffers));
    assert_eq!(launches.len(), 4);
}

#[test]
fn a_result_takes_the_memory_of_an_input_that_dies() {
    let mut script = Script::default();
    let x = script.slot(&[16], true);
    script.0.slots[0].is_held = false;
    let y = script.call(EXP, &[&x], &[16]);
    let launches = script.plan(&y);
    assert_eq!((&launches[0].donations[..], launches[0].buffers.len()), (&[(0, 1)][..], 1));
}
