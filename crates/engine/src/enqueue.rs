//! Takes calls in: settles overlap within a call, and decides which queue gets it and when it runs.

use std::sync::atomic::Ordering::Relaxed;

use rushlight_ir::{
    BinaryOp, DType, Device, Footprint, Layout, ReduceOp, Result, Routine, Scalar, bail,
};

use crate::mirror::{self, Direction};
use crate::queue::Queue;
use crate::{Input, Primitive, Region, Storage, devices, profile, recipes, state};

/// Queues `output = primitive(inputs)`. The caller has checked devices, bounds and shapes, and that
/// the output does not overlap itself. Inputs may overlap the output: they are read first.
pub fn push(primitive: Primitive, working: DType, inputs: &[Input], output: Region) -> Result<()> {
    let numel = output.layout.numel();
    if output.storage.device() == Device::Meta || numel == 0 {
        return Ok(());
    }
    if working == DType::F8E5M2
        && let (Primitive::Copy | Primitive::Gather, Input::Region(source)) = (primitive, inputs[0])
        && [source.dtype, output.dtype] == [working; 2]
    {
        // Moved as numbers, its several codes for NaN would become one.
        let (dtype, mut inputs) = (DType::U8, inputs.to_vec());
        inputs[0] = Input::Region(Region { dtype, ..source });
        return push(primitive, dtype, &inputs, Region { dtype, ..output });
    }
    if let (Primitive::Reduce(op), [Input::Region(source)]) = (primitive, inputs) {
        if source.layout.numel() == 0 {
            return push_empty_fold(op, working, output);
        }
        if source.layout.numel() == numel {
            return push(Primitive::Copy, working, inputs, output);
        }
    }
    let regions = inputs.iter().filter_map(|input| match input {
        Input::Region(region) => Some(*region),
        _ => None,
    });
    for input in regions.clone().filter(|input| may_share_memory(input.storage, output.storage)) {
        let is_in_place = is_same_region(input, output) && primitive != Primitive::Gather;
        if is_in_place && primitive == Primitive::Copy && working == output.dtype {
            return Ok(());
        }
        if !is_in_place && (primitive == Primitive::Gather || may_overlap(input, output)) {
            return push_through_temporary(primitive, working, inputs, output);
        }
    }
    if let (Primitive::Gather, &[Input::Region(source), shifts]) = (primitive, inputs) {
        mirror::synchronize_shifted(Direction::Fetch, source, shifts);
    }
    // Optimizers count their steps in one-element tensors, and read them between updates.
    let is_trivial = numel == 1
        && output.storage.device() == Device::Cpu
        && !matches!(primitive, Primitive::Reduce(_));
    submit(regions, &[output], is_trivial, |queue| queue.push(primitive, working, inputs, output))
}

/// Queues `a op b` into a new storage, where `a` is row-major with `numel` elements, and `b` is a
/// scalar or laid out likewise. Does nothing if the call needs anything of [`push`] but the queue.
#[inline(never)] // So that it is built for speed, where its caller is built for size.
pub fn push_alike(op: BinaryOp, a: Region, b: &Input, numel: usize) -> Option<Storage> {
    let device = a.storage.device();
    devices::opened(device).filter(|_| numel > 1 && !profile::is_on())?;
    let mut engine = state::lock();
    let own = state::own_queue(device);
    let queue = &mut engine.queues[own];
    if !queue.can_just_read(a.storage)
        || matches!(b, Input::Region(b) if !queue.can_just_read(b.storage))
    {
        return None;
    }
    let output = Storage::temporary(device, numel * a.dtype.size());
    output.usage().was_written.store(true, Relaxed);
    queue.push_alike(op, a, b, &output);
    engine.relieve(own, device);
    Some(output)
}

/// Queues a routine, with operands as [`Routine`] documents them.
pub fn push_routine(routine: Routine, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    if outputs.iter().all(|output| output.storage.device() == Device::Meta) {
        return Ok(());
    }
    let record = |queue: &mut Queue| queue.push_routine(routine, inputs, outputs);
    let synchronize_scattered = |direction| {
        if let (Routine::Scatter(_), &[_, shifts], &[target]) = (routine, inputs, outputs) {
            mirror::synchronize_shifted(direction, target, Input::Region(shifts));
        }
    };
    synchronize_scattered(Direction::Fetch);
    submit(inputs.iter().copied(), outputs, false, record)?;
    synchronize_scattered(Direction::Store);
    Ok(())
}

#[inline]
fn submit<'a>(
    inputs: impl Iterator<Item = Region<'a>> + Clone,
    outputs: &[Region<'a>],
    is_trivial: bool,
    record: impl FnOnce(&mut Queue),
) -> Result<()> {
    let device = outputs[0].storage.device();
    devices::backend(device)?;
    let mut engine = state::lock();
    // The lanes that must run before this call.
    let mut earlier = 0;
    let mut is_exported = false;
    let profiled = profile::inputs_to_note(&inputs);
    let operands = inputs.map(|input| (input, false)).chain(outputs.iter().map(|&out| (out, true)));
    for (region @ Region { storage, .. }, writes) in operands {
        if storage.device() != device {
            bail!(
                Runtime,
                "expected all tensors on one device, but found {device} and {}",
                storage.device()
            );
        }
        storage.check_unbatched()?;
        if writes {
            storage.usage().was_written.store(true, Relaxed);
        }
        if recipes::may_exist() {
            recipes::before_using(&mut engine, storage, writes);
        }
        if writes || storage.usage().has_pending_write.load(Relaxed) {
            earlier |= storage.usage().queues.load(Relaxed);
        }
        if storage.is_exported() {
            is_exported = true;
            mirror::synchronize(&mut engine, Direction::Fetch, region);
        }
    }
    let own = state::own_queue(device);
    engine.flush_queues_storing_all(device, earlier & !state::own_lane());
    let runs_alone = (is_exported || is_trivial) && earlier & state::own_lane() == 0;
    let index = if runs_alone { state::side_queue(device) } else { own };
    record(&mut engine.queues[index]);
    if let Some(inputs) = profiled {
        profile::note_call(index, &engine.queues[index].batch, &inputs, outputs);
    }
    if runs_alone || is_exported {
        engine.flush_queue(index);
        outputs.iter().for_each(|&out| mirror::synchronize(&mut engine, Direction::Store, out));
    } else {
        engine.relieve(index, device);
    }
    Ok(())
}

/// The host can hand the same memory to several storages.
#[inline]
fn may_share_memory(a: &Storage, b: &Storage) -> bool {
    a.is(b) || (b.is_exported() && a.is_exported())
}

fn is_same_region(a: Region, b: Region) -> bool {
    a.storage.is(b.storage) && a.dtype == b.dtype && a.layout == b.layout
}

fn may_overlap(a: Region, b: Region) -> bool {
    !a.storage.is(b.storage)
        || Footprint::of(a.layout, a.dtype).may_overlap(&Footprint::of(b.layout, b.dtype))
}

fn push_through_temporary(
    primitive: Primitive,
    working: DType,
    inputs: &[Input],
    output: Region,
) -> Result<()> {
    let (dtype, layout) = (output.dtype, &Layout::contiguous(&output.layout.shape));
    let storage = &Storage::new(output.storage.device(), layout.numel() * dtype.size())?;
    let temporary = Region { storage, dtype, layout };
    push(primitive, working, inputs, temporary)?;
    push(Primitive::Copy, dtype, &[Input::Region(temporary)], output)
}

fn push_empty_fold(op: ReduceOp, working: DType, output: Region) -> Result<()> {
    let identity = match op {
        ReduceOp::Sum => 0,
        ReduceOp::Prod => 1,
        ReduceOp::Max | ReduceOp::Min => bail!(Index, "cannot take the extreme of no elements"),
    };
    push(Primitive::Copy, working, &[Input::Scalar(Scalar::Int(identity))], output)
}
