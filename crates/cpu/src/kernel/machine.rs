//! Runs a kernel's operations on one thread, a block at a time.

use std::cell::Cell;
use std::ops::Range;
use std::slice;

use rushlight_ir::{Binding, Fault, Result, ensure};

use super::program::{
    Accumulator, Action, FOLD_GROUP, Lowered, NO_WALK, Op, PROLOGUE, pass_section, row_section,
};
use super::tiling::{Block, Width};
use super::walk::Walk;
use crate::device::address;
use crate::loops::copy::{self, Plane};
use crate::loops::random::Stream;
use crate::loops::{LANES, Operands};

/// From this many values on, running a loop twice is cheaper than copying all its results.
const MIN_SPLIT_STORE: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct CacheLine(#[expect(dead_code)] [u8; 64]);

/// The memory that a thread reuses from launch to launch.
#[derive(Default)]
struct Workspace {
    registers: Vec<CacheLine>,
    slots: Vec<*mut u8>,
    /// The address and size of each buffer.
    buffers: Vec<(*mut u8, usize)>,
}

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

/// A thread's state in a launch. Its methods are sound because of what lowering guarantees: each
/// operation follows those that it reads, and its register has room for a block; and because `run`
/// checks the buffers against the accesses.
pub struct Machine<'a> {
    program: &'a Lowered,
    scalars: &'a [u64],
    buffers: &'a [(*mut u8, usize)],
    registers: *mut u8,
    slots: *mut *mut u8,
    block: Block,
    /// In a pass, how many blocks are done and how many there are.
    progress: (usize, usize),
    fault: Option<Fault>,
}

impl Machine<'_> {
    /// Sets up a machine, has `work` drive it, and reports the first fault.
    #[inline]
    pub fn run(
        program: &Lowered,
        bindings: &[Binding<'_>],
        scalars: &[u64],
        work: impl FnOnce(&mut Machine<'_>),
    ) -> Result<()> {
        let mut space = WORKSPACE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let complete =
            bindings.len() >= program.buffer_bytes.len() && scalars.len() >= program.scalars;
        ensure!(complete, Runtime, "cpu: a kernel was launched without all its arguments");
        space.buffers.clear();
        for (binding, &needed) in bindings.iter().zip(&program.buffer_bytes) {
            let bytes = binding.bytes;
            ensure!(
                bytes >= needed,
                Runtime,
                "cpu: a kernel needs {needed} bytes of a buffer of {bytes}"
            );
            space.buffers.push((address(binding.buffer)?, bytes));
        }
        let lines = program.register_bytes / size_of::<CacheLine>();
        if space.registers.len() < lines {
            space.registers.resize(lines, CacheLine([0; 64]));
        }
        if space.slots.len() < program.slots {
            space.slots.resize(program.slots, std::ptr::null_mut());
        }
        let mut machine = Machine {
            program,
            scalars,
            buffers: &space.buffers,
            registers: space.registers.as_mut_ptr().cast(),
            slots: space.slots.as_mut_ptr(),
            block: Block::first(&program.tiling),
            progress: (0, 1),
            fault: None,
        };
        machine.execute(PROLOGUE);
        work(&mut machine);
        let fault = machine.fault;
        // On a thread that is ending, the workspace is just dropped.
        let _ = WORKSPACE.try_with(|cell| cell.set(Some(space)));
        fault.map_or(Ok(()), |fault| Err(fault.into()))
    }

    /// Runs the whole kernel on these blocks of rows.
    pub fn whole_rows(&mut self, row_blocks: Range<usize>) {
        let tiling = &self.program.tiling;
        self.seek_rows(row_blocks.start);
        for index in row_blocks.clone() {
            if index > row_blocks.start {
                self.block.advance(tiling, tiling.outer_axes());
            }
            self.execute(row_section(0));
            for pass in 0..self.program.passes {
                self.sweep(pass, 0..tiling.blocks_in_row);
                self.execute(row_section(pass + 1));
            }
        }
    }

    /// Moves a new machine to a block of rows.
    pub fn seek_rows(&mut self, index: usize) {
        if index > 0 {
            self.block.seek(&self.program.tiling, self.program.tiling.outer_axes(), index);
        }
    }

    /// Makes a pass over some blocks of the current rows: all of them, or the machine's last.
    pub fn sweep(&mut self, pass: usize, blocks: Range<usize>) {
        let tiling = &self.program.tiling;
        if blocks.start > 0 {
            self.block.seek(tiling, tiling.inner_axes(), blocks.start);
        }
        for done in 0..blocks.len() {
            self.progress = (done, blocks.len());
            self.execute(pass_section(pass));
            self.block.advance(tiling, tiling.inner_axes());
        }
    }

    /// Where an `Accumulate` has its total, which later sections will read.
    pub fn total(&mut self, op: &Op) -> *mut u8 {
        // SAFETY: the workspace has this register and this slot.
        unsafe {
            let register = self.registers.add(op.register as usize);
            *self.slots.add(op.slot as usize) = register;
            register
        }
    }

    pub fn execute(&mut self, section: usize) {
        let Block { rows, columns, .. } = self.block;
        let (counts, slots) = ([1, rows, rows * columns], self.slots);
        for op in self.program.section(section) {
            let count = counts[op.width as usize];
            let operands = Operands { list: op.inputs.as_ptr(), slots };
            // SAFETY: see `Machine`.
            unsafe {
                let offset = op.register as usize + op.register_step as usize * self.progress.0;
                let register = self.registers.add(offset);
                *slots.add(op.slot as usize) = match op.action {
                    Action::Lanes { run, store: NO_WALK } => {
                        run(register, 0, lanes_of(op, count), operands);
                        register
                    }
                    Action::Lanes { run, store } => {
                        let (walk, whole) = (self.walk(store), count / LANES * LANES);
                        let place = self.place(walk);
                        if walk.dense && whole == count {
                            run(place, 0, count, operands);
                            place
                        } else if count >= MIN_SPLIT_STORE
                            && self.serves_as_register(walk, place, count)
                        {
                            run(place, 0, whole, operands);
                            let (done, left) = (whole * walk.size, (count - whole) * walk.size);
                            run(register.add(done), whole, LANES, operands);
                            place.add(done).copy_from_nonoverlapping(register.add(done), left);
                            place
                        } else {
                            run(register, 0, lanes_of(op, count), operands);
                            self.store(store, register, count);
                            register
                        }
                    }
                    Action::Load { walk, copy } => {
                        let walk = self.walk(walk);
                        let place = self.place(walk);
                        // A lone number is read by nothing but the loop that copies it.
                        if !copy
                            && (op.width == Width::One
                                || self.serves_as_register(walk, place, count))
                        {
                            place
                        } else if walk.dense {
                            register.copy_from_nonoverlapping(place, count * walk.size);
                            register
                        } else {
                            walk.load(&self.block, self.buffers[walk.buffer].0, register);
                            register
                        }
                    }
                    _ => self.execute_other(op, register, count),
                };
            }
        }
    }

    /// The rarer operations, kept out of the main loop. Gives the place of the result.
    #[inline(never)]
    unsafe fn execute_other(&mut self, op: &Op, register: *mut u8, count: usize) -> *mut u8 {
        let (rows, columns, slots) = (self.block.rows, self.block.columns, self.slots);
        // SAFETY: see `Machine`.
        unsafe {
            let input = |index: usize| *slots.add(op.inputs[index].slot as usize);
            let stream = || Stream { seed: *input(0).cast(), counter: *input(1).cast() };
            match op.action {
                Action::Lanes { .. } | Action::Load { .. } | Action::Recall => {}
                Action::Exact(run) => {
                    run(
                        register,
                        count,
                        Operands { list: op.inputs.as_ptr(), slots },
                        &mut self.fault,
                    );
                }
                Action::Scalar { index, size: 4 } => {
                    *register.cast() = [self.scalars[index as usize] as u32; LANES];
                }
                Action::Scalar { index, .. } => {
                    *register.cast() = [self.scalars[index as usize]; LANES]
                }
                Action::Store { walk } => {
                    self.store(walk, input(0), count);
                    return input(0);
                }
                Action::LoadShifted { walk } => {
                    let (walk, shifts) = (self.walk(walk), input(0).cast::<i64>());
                    let ((buffer, bytes), step) =
                        (self.buffers[walk.buffer], op.inputs[0].step as usize);
                    let shift = |run: usize| *shifts.add(run * step) as isize;
                    let first = walk.origin(&self.block).wrapping_add(shift(0)) as usize;
                    let end = first.saturating_add(count.next_multiple_of(LANES));
                    if walk.dense && step == 0 && end.saturating_mul(walk.size) <= bytes {
                        return buffer.add(first * walk.size);
                    }
                    walk.load_shifted_runs(&self.block, (buffer, bytes), register, shift);
                }
                Action::Gather { buffer, size } => {
                    let (buffer, bytes) = self.buffers[buffer as usize];
                    let places = slice::from_raw_parts(input(0).cast(), count);
                    copy::gather(register, buffer, bytes, size as usize, places);
                }
                Action::Position { walk } => {
                    self.walk(walk)
                        .places(&self.block, slice::from_raw_parts_mut(register.cast(), count));
                }
                Action::Random(run) => run(register.cast(), count, input(2).cast(), stream()),
                Action::DenseRandom { run, walk } => {
                    let first = self.walk(walk).origin(&self.block) as u64;
                    run(register.cast(), count, &first, stream());
                }
                Action::Spread(copy) => {
                    let plane = if self.program.tiling.rows_are_fastest {
                        Plane { counts: [rows, columns], to: [1, rows as isize], from: [1, 0] }
                    } else {
                        Plane { counts: [columns, rows], to: [1, columns as isize], from: [0, 1] }
                    };
                    copy(register, input(0), &plane);
                }
                Action::Fold(fold) => fold(register, input(0), rows, columns, false),
                Action::Accumulate(accumulator) => self.accumulate(accumulator, register, input(0)),
            }
        }
        register
    }

    /// Partial results are merged as a binary counter carries, which makes a sum a tree.
    unsafe fn accumulate(&self, accumulator: Accumulator, stack: *mut u8, block: *const u8) {
        let Accumulator { fold, merge, bytes } = accumulator;
        let (rows, columns, (done, blocks)) = (self.block.rows, self.block.columns, self.progress);
        let (group, within) = (done / FOLD_GROUP, done % FOLD_GROUP);
        let top = group.count_ones();
        let merges = match within + 1 {
            _ if done + 1 == blocks => top,
            FOLD_GROUP => group.trailing_ones(),
            _ => 0,
        };
        // SAFETY: the stack has a level for each bit of the number of groups.
        unsafe {
            let level = |level: u32| stack.add((level * bytes) as usize);
            fold(level(top), block, rows, columns, within > 0);
            for below in (top - merges..top).rev() {
                merge(level(below), level(below + 1), rows, 1, true);
            }
        }
    }

    #[inline]
    fn walk(&self, index: u32) -> &Walk {
        &self.program.walks[index as usize]
    }

    /// The address of the block's first element.
    #[inline]
    fn place(&self, walk: &Walk) -> *mut u8 {
        self.buffers[walk.buffer].0.wrapping_offset(walk.origin(&self.block) * walk.size as isize)
    }

    /// Whether loops can read the block where it lies. Their last vector must not leave the buffer.
    #[inline]
    fn serves_as_register(&self, walk: &Walk, place: *mut u8, count: usize) -> bool {
        let (buffer, bytes) = self.buffers[walk.buffer];
        walk.dense
            && place.addr() + count.next_multiple_of(LANES) * walk.size <= buffer.addr() + bytes
    }

    unsafe fn store(&self, walk: u32, values: *const u8, count: usize) {
        let walk = self.walk(walk);
        // SAFETY: see `Machine`; blocks do not overlap, and each belongs to one thread.
        unsafe {
            if walk.dense {
                self.place(walk).copy_from_nonoverlapping(values, count * walk.size);
            } else {
                walk.store(&self.block, self.buffers[walk.buffer].0, values);
            }
        }
    }
}

/// How many lanes a loop works out: for a lone number, all its copies.
#[inline]
fn lanes_of(op: &Op, count: usize) -> usize {
    if op.width == Width::One { LANES } else { count }
}
