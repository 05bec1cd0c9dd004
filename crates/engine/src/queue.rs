//! The calls of one thread on one device that have not run yet, and the budgets that bound them.

use std::sync::atomic::Ordering::Relaxed;

use rushlight_ir::{BinaryOp, DType, Device, Layout, Routine};

use crate::batch::{Batch, Call, Operand, Slot, Work};
use crate::head_start::HeadStart;
use crate::{Input, Primitive, Region, Storage, counters, devices, recipes};

/// Calls since the last repeatable point after which a flush is due.
const CALL_BUDGET: usize = 4096;
/// Bytes that the queue alone may keep alive; more if they are a small share of the device's.
const BYTE_BUDGET: usize = 96 << 20;
/// Those bytes are counted again whenever the queue has taken hold of this many more.
const BYTES_BETWEEN_COUNTS: usize = 16 << 20;

/// How badly a queue needs a flush.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pressure {
    #[default]
    Low,
    /// At the end of the current public operation.
    Due,
    /// Now: nobody is asking between operations.
    Overdue,
}

impl Pressure {
    fn of(used: usize, budget: usize) -> Self {
        match used / budget {
            0 => Self::Low,
            1 => Self::Due,
            _ => Self::Overdue,
        }
    }
}

#[derive(Default)]
pub(crate) struct Queue {
    pub batch: Batch,
    /// By slot.
    pub storages: Vec<Storage>,
    pub scalars: Vec<u64>,
    /// This queue's bit in [`crate::storage::Usage::queues`].
    bit: u64,
    calls_before_mark: usize,
    uncounted_bytes: usize,
    pressure: Pressure,
    pub head_start: HeadStart,
}

impl Queue {
    pub fn new(lane: usize) -> Self {
        Self { bit: 1 << lane, ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, primitive: Primitive, working: DType, inputs: &[Input], output: Region) {
        for (position, input) in inputs.iter().enumerate() {
            match *input {
                Input::Region(region) => self.push_region(region),
                Input::Positions(layout) => {
                    self.batch.operands.push(Operand::Positions);
                    self.batch.push_layout(layout);
                }
                Input::Scalar(scalar) => {
                    let ty = rushlight_ir::Ty::of(primitive.input_dtype(position, working));
                    self.batch.operands.push(Operand::Scalar);
                    self.scalars.push(scalar.to_bits(ty));
                }
            }
        }
        self.finish_call(Work::Primitive { primitive, working }, inputs.len(), &[output]);
    }

    /// Whether a call here can read `storage` with nothing done first.
    #[inline(always)]
    pub fn can_just_read(&self, storage: &Storage) -> bool {
        let usage = storage.usage();
        let is_in_order =
            !usage.has_pending_write.load(Relaxed) || usage.queues.load(Relaxed) == self.bit;
        is_in_order
            && !storage.is_exported()
            && storage.stack().is_none()
            && !recipes::is_suspected(storage)
    }

    /// As [`Self::push`], for a new output with the dtype, shape and strides of `a`.
    #[inline(always)]
    pub fn push_alike(&mut self, op: BinaryOp, a: Region, b: &Input, output: &Storage) {
        let Region { dtype, layout, .. } = a;
        self.push_region_at(a.storage, dtype, layout, layout.offset);
        match b {
            Input::Region(b) => self.push_region_at(b.storage, dtype, layout, b.layout.offset),
            Input::Scalar(scalar) => {
                self.batch.operands.push(Operand::Scalar);
                self.scalars.push(scalar.to_bits(rushlight_ir::Ty::of(dtype)));
            }
            Input::Positions(_) => unreachable!("positions are integers"),
        }
        self.push_region_at(output, dtype, layout, 0);
        output.usage().has_pending_write.store(true, Relaxed);
        let work = Work::Primitive { primitive: Primitive::Binary(op), working: dtype };
        self.batch.calls.push(Call { work, inputs: 2, outputs: 1 });
    }

    pub fn push_routine(&mut self, routine: Routine, inputs: &[Region], outputs: &[Region]) {
        inputs.iter().for_each(|&input| self.push_region(input));
        self.batch.routines.push(routine);
        if devices::opened(outputs[0].storage.device())
            .is_some_and(|gpu| gpu.limits().runs_beside_host)
        {
            self.head_start.add(routine, inputs, outputs);
            if self.head_start.is_due() {
                self.pressure = self.pressure.max(Pressure::Due);
            }
        }
        self.finish_call(
            Work::Routine(self.batch.routines.len() as u32 - 1),
            inputs.len(),
            outputs,
        );
    }

    /// Queues a call that is encoded already, on other storages.
    pub fn push_encoded(
        &mut self,
        call: Call,
        operands: &[Operand],
        layouts: &[isize],
        scalars: &[u64],
        inputs: &[Storage],
        output: &Storage,
    ) {
        let mut storages = inputs.iter();
        for mut operand in operands.iter().copied() {
            if let Operand::Region { slot, .. } = &mut operand {
                *slot = self.slot_of(storages.next().unwrap_or(output));
            }
            self.batch.operands.push(operand);
        }
        self.batch.layouts.extend_from_slice(layouts);
        self.scalars.extend_from_slice(scalars);
        output.usage().has_pending_write.store(true, Relaxed);
        self.batch.calls.push(call);
    }

    /// Takes out a storage that this queue writes, leaving one that nothing else holds.
    pub fn replace_by_temporary(&mut self, slot: usize) -> Storage {
        let place = &mut self.storages[slot];
        let storage = std::mem::replace(place, Storage::temporary(place.device(), place.bytes()));
        storage.usage().queues.store(0, Relaxed);
        storage.usage().has_pending_write.store(false, Relaxed);
        storage
    }

    #[inline]
    fn finish_call(&mut self, work: Work, inputs: usize, outputs: &[Region]) {
        for &output in outputs {
            self.push_region(output);
            output.storage.usage().has_pending_write.store(true, Relaxed);
            output.storage.usage().has_value_range.store(false, Relaxed);
            output.storage.usage().is_as_uploaded.store(false, Relaxed);
        }
        self.batch.calls.push(Call { work, inputs: inputs as u8, outputs: outputs.len() as u8 });
    }

    #[inline]
    fn push_region(&mut self, region: Region) {
        self.push_region_at(region.storage, region.dtype, region.layout, region.layout.offset);
    }

    #[inline(always)]
    fn push_region_at(&mut self, storage: &Storage, dtype: DType, layout: &Layout, offset: usize) {
        let slot = self.slot_of(storage);
        self.batch.operands.push(Operand::Region { slot, dtype });
        self.batch.push_layout_at(layout, offset);
    }

    #[inline(always)]
    fn slot_of(&mut self, storage: &Storage) -> u32 {
        let usage = storage.usage();
        let queues = usage.queues.load(Relaxed);
        let mut slot = usage.slot.load(Relaxed) as usize;
        if queues & self.bit == 0 {
            slot = self.storages.len();
            self.storages.push(storage.clone());
            usage.queues.store(queues | self.bit, Relaxed);
            if usage.is_resident.load(Relaxed) {
                self.uncounted_bytes += storage.bytes();
            }
        } else if !self.storages.get(slot).is_some_and(|known| known.is(storage)) {
            // Another queue reads it too, and has left its own slot there.
            slot = self.storages.iter().take_while(|known| !known.is(storage)).count();
        }
        usage.slot.store(slot as u32, Relaxed);
        slot as u32
    }

    #[inline]
    pub fn pressure(&mut self, device: Device) -> Pressure {
        if self.uncounted_bytes >= BYTES_BETWEEN_COUNTS {
            self.uncounted_bytes = 0;
            let kept = self.storages.iter().filter(|storage| {
                storage.usage().is_resident.load(Relaxed) && !storage.is_held_elsewhere()
            });
            let budget = BYTE_BUDGET.max(counters::live_bytes(device) / 4);
            self.pressure = self.pressure.max(Pressure::of(kept.map(Storage::bytes).sum(), budget));
        }
        let calls = self.batch.calls.len() - self.calls_before_mark;
        self.pressure.max(Pressure::of(calls, CALL_BUDGET))
    }

    /// Counts calls from here, so that a loop is cut at the same places in every step.
    pub fn mark_repeatable_point(&mut self) {
        self.calls_before_mark = self.batch.calls.len();
        self.pressure = self.pressure.max(Pressure::of(self.calls_before_mark, CALL_BUDGET));
    }

    /// Completes the batch for planning, and lets other queues use its storages.
    pub fn seal(&mut self, fuse: bool) {
        self.batch.fuse = fuse;
        self.batch.slots.extend(self.storages.iter().map(|storage| {
            let usage = storage.usage();
            usage.queues.store(usage.queues.load(Relaxed) & !self.bit, Relaxed);
            usage.has_pending_write.store(false, Relaxed);
            let is_resident = usage.is_resident.load(Relaxed);
            let is_pinned = storage.is_exported() || usage.has_known_address.load(Relaxed);
            Slot {
                bytes: storage.bytes(),
                is_held: storage.is_held_elsewhere(),
                is_resident,
                is_pinned,
            }
        }));
    }

    /// Empties the queue, and hands over what its plan runs on.
    pub fn drain(&mut self) -> (Vec<Option<Storage>>, Vec<u64>) {
        self.batch.clear();
        self.head_start.note_flush();
        (self.calls_before_mark, self.uncounted_bytes, self.pressure) = Default::default();
        (self.storages.drain(..).map(Some).collect(), self.scalars.drain(..).collect())
    }
}
