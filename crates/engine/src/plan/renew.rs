//! Joins the two halves of a large stencil again. The fuser splits its reads from its write, which
//! would overtake them. Here the write goes to a fresh buffer instead, which gets a copy of the few
//! elements that stay, and which the storage then adopts.

use std::cmp::Reverse;

use rushlight_ir::{Access, Footprint, Instr, Kernel, Layout, Limits, Step, Store, Ty};

use super::{BufferUse, Launch};
use crate::batch::Slot;

/// With fewer points, the launches that copy what stays cost more than a pass saves.
const LEAST_POINTS: usize = 1 << 18;
/// At most one element in so many may stay.
const STAYING_SHARE: usize = 8;

/// Adds a slot for each fresh buffer.
pub(super) fn renew(launches: Vec<Launch>, slots: &mut Vec<Slot>, limits: &Limits) -> Vec<Launch> {
    let mut users = vec![0; slots.len()];
    launches.iter().flat_map(|launch| &launch.buffers).for_each(|buffer| users[buffer.slot] += 1);
    let (mut rest, mut result) = (launches.into_iter().peekable(), Vec::new());
    while let Some(first) = rest.next() {
        let is_private = |slot: usize| users[slot] == 2 && !slots[slot].is_held;
        match rest.peek().and_then(|second| join(&first, second, slots, is_private, limits)) {
            Some((joined, bytes)) => {
                rest.next();
                result.extend(joined);
                slots.push(Slot { bytes, is_held: true, is_resident: false, is_pinned: false });
            }
            None => result.push(first),
        }
    }
    result
}

/// A pointwise kernel with slots in place of its buffers.
fn on_slots(launch: &Launch) -> Option<Kernel> {
    let Step::Kernel(kernel) = &launch.step else { return None };
    (kernel.outer_rank == kernel.shape.len() && kernel.rows() >= LEAST_POINTS).then_some(())?;
    let mut kernel = kernel.clone();
    for access in kernel.accesses_in_memory().collect::<Vec<_>>() {
        kernel.accesses[access].buffer = launch.buffers[kernel.accesses[access].buffer].slot;
    }
    Some(kernel)
}

/// The launches that replace both, and the size of the fresh buffer, whose slot is the next one.
fn join(
    first: &Launch,
    second: &Launch,
    slots: &[Slot],
    is_private: impl Fn(usize) -> bool,
    limits: &Limits,
) -> Option<(Vec<Launch>, usize)> {
    let (mut joined, later) = (on_slots(first)?, on_slots(second)?);
    let use_by_first = |slot: usize| first.buffers.iter().find(|buffer| buffer.slot == slot);
    let mut clashes = later
        .stores
        .iter()
        .filter(|store| use_by_first(later.accesses[store.access].buffer).is_some());
    let (clash, None) = (clashes.next()?, clashes.next()) else { return None };
    let (written, fresh) = (&later.accesses[clash.access], slots.len());
    let Slot { bytes, is_pinned, .. } = slots[written.buffer];
    let is_joinable = joined.shape == later.shape
        && joined.code.len() + later.code.len() <= limits.max_primitives
        && !is_pinned
        && !use_by_first(written.buffer)?.is_written
        && bytes - joined.rows() * written.dtype.size() <= bytes / STAYING_SHARE;
    is_joinable.then_some(())?;
    let copies = staying(&later.shape, written, bytes)?;

    let (earlier_stores, first_access) = (joined.stores.len(), joined.accesses.len());
    append(&mut joined, &later, |slot| use_by_first(slot).is_some_and(|buffer| buffer.is_written))?;
    joined.accesses[first_access + clash.access].buffer = fresh;
    let is_passed_on = |store: &Store| {
        let slot = joined.accesses[store.access].buffer;
        is_private(slot) && second.buffers.iter().any(|buffer| buffer.slot == slot)
    };
    let (earlier, own) = joined.stores.split_at(earlier_stores);
    joined.stores =
        earlier.iter().filter(|store| !is_passed_on(store)).chain(own).copied().collect();

    let copies = copies.into_iter().map(|layout| copy(layout, written, fresh));
    let mut launches = Vec::from_iter(
        [joined]
            .into_iter()
            .chain(copies)
            .map(|kernel| launch_of(kernel, second.calls.clone(), slots)),
    );
    (launches[0].buffers.len() <= limits.max_buffers).then_some(())?;
    launches[0].calls = [&first.calls[..], &second.calls].concat();
    launches[0].fresh_like = Some(written.buffer);
    launches.last_mut()?.adoption = Some((fresh, written.buffer));
    Some((launches, bytes))
}

/// Adds `later`, which takes as values what `joined` stores. `None` if it reads other elements.
fn append(joined: &mut Kernel, later: &Kernel, is_stored: impl Fn(usize) -> bool) -> Option<()> {
    let (first_access, first_scalar) = (joined.accesses.len(), joined.scalars.len());
    let mut new = Vec::new();
    for &(instr, ty) in &later.code {
        let instr = match instr {
            Instr::Gather { access, .. } if is_stored(later.accesses[access].buffer) => {
                return None;
            }
            Instr::Load { access } if is_stored(later.accesses[access].buffer) => {
                let access = &later.accesses[access];
                let store =
                    joined.stores.iter().find(|store| joined.accesses[store.access] == *access)?;
                if ty.dtype() == access.dtype {
                    new.push(store.value);
                    continue;
                }
                Instr::Narrow(access.dtype, store.value)
            }
            _ => instr.renumbered(|value| new[value], |access| first_access + access, first_scalar),
        };
        new.push(joined.code.len());
        joined.code.push((instr, ty));
    }
    joined.accesses.extend_from_slice(&later.accesses);
    joined.scalars.extend_from_slice(&later.scalars);
    let stores = later
        .stores
        .iter()
        .map(|store| Store { access: first_access + store.access, value: new[store.value] });
    joined.stores.extend(stores);
    Some(())
}

/// The elements of a storage outside a box with rising strides: those before it, those after it,
/// and the gaps along each of its axes.
fn staying(shape: &[usize], written: &Access, bytes: usize) -> Option<Vec<Layout>> {
    bytes.is_multiple_of(written.dtype.size()).then_some(())?;
    let mut axes = Vec::from_iter(shape.iter().copied().zip(written.strides.iter().copied()));
    axes.sort_by_key(|&(_, stride)| Reverse(stride));
    let mut parts = vec![(0, vec![(written.offset, 1)])];
    let mut extent = 1;
    for (place, &(size, stride)) in axes.iter().enumerate().rev() {
        let gap = usize::try_from(stride).ok()?.checked_sub(extent)?;
        parts.push((
            written.offset + extent,
            [&axes[..place], &[(size - 1, stride), (gap, 1)]].concat(),
        ));
        extent += (size - 1) * stride as usize;
    }
    let end = written.offset + extent;
    parts.push((end, vec![(bytes / written.dtype.size() - end, 1)]));
    let layouts = parts.into_iter().map(|(offset, axes)| {
        let (shape, strides) = axes.into_iter().filter(|&(size, _)| size != 1).unzip();
        Layout { shape, strides, offset }
    });
    Some(layouts.filter(|layout| layout.numel() > 0).collect())
}

/// As integers, so that every bit stays.
fn copy(Layout { shape, strides, offset }: Layout, written: &Access, fresh: usize) -> Kernel {
    use rushlight_ir::DType::{I32, I64, U8, U16};
    let dtype = [U8, U16, I32, I64][written.dtype.size().ilog2() as usize];
    let access = |buffer| Access { buffer, dtype, offset, strides: strides.clone() };
    Kernel {
        outer_rank: shape.len(),
        shape,
        accesses: vec![access(written.buffer), access(fresh)],
        code: vec![(Instr::Load { access: 0 }, Ty::of(dtype))],
        stores: vec![Store { access: 1, value: 0 }],
        scalars: Vec::new(),
    }
}

/// Numbers the slots of a kernel as its buffers, and drops the accesses that it no longer uses.
fn launch_of(mut kernel: Kernel, calls: Vec<usize>, slots: &[Slot]) -> Launch {
    let (mut accesses, mut buffers) = (Vec::new(), Vec::<BufferUse>::new());
    let mut keep = |access: usize, writes: Option<bool>| {
        let mut access: Access = kernel.accesses[access].clone();
        if let Some(writes) = writes {
            let slot = access.buffer;
            access.buffer = buffers.iter().take_while(|known| known.slot != slot).count();
            if access.buffer == buffers.len() {
                buffers.push(BufferUse {
                    slot,
                    is_read: false,
                    is_written: false,
                    is_replaced: false,
                });
            }
            let (known, layout) = (
                &mut buffers[access.buffer],
                Layout::new(&kernel.shape, &access.strides, access.offset),
            );
            let covers = |slot: &Slot| {
                Footprint::of(&layout, access.dtype).covers(&Footprint::whole(slot.bytes))
            };
            (known.is_read, known.is_written) =
                (known.is_read || !writes, known.is_written || writes);
            known.is_replaced = !known.is_read && slots.get(slot).is_some_and(covers);
        }
        accesses.push(access);
        accesses.len() - 1
    };
    for (instr, _) in &mut kernel.code {
        let loads = matches!(instr, Instr::Load { .. } | Instr::Gather { .. });
        *instr = instr.renumbered(|value| value, |access| keep(access, loads.then_some(false)), 0);
    }
    kernel.stores.iter_mut().for_each(|store| store.access = keep(store.access, Some(true)));
    kernel.accesses = accesses;
    Launch::new(Step::Kernel(kernel), calls, buffers)
}
