//! Turns a kernel's code into operations on blocks, and decides how often each one runs.

use rushlight_ir::{BinaryOp, Instr, Kernel, Result, Schedule, Ty, ValueId, ensure, error};
use smallvec::SmallVec;

use super::combine::{Form, combine};
use super::program::{
    Accumulator, Action, Lowered, NO_WALK, PROLOGUE, pass_section, register_bytes, row_section,
};
use super::registers::{self, Node, NodeId, PendingStore};
use super::tiling::{Axes, Tiling, Width};
use super::walk::Walk;
use crate::isa::Isa;
use crate::loops::{Loop, binary, convert, copy, fold, lane_size, random, unary};

/// A value that costs this many additions is kept for later passes, not worked out again...
const WORTH_KEEPING: usize = 4;
/// ...while all that is kept of a row fits the second cache.
const MAX_KEPT_BYTES: usize = 256 << 10;
/// Rows are cut into segments, of at least this cost, if there are fewer blocks of rows than this.
const MIN_SEGMENT_COST: usize = 200_000;
const ENOUGH_ROW_BLOCKS: usize = 8;
const MAX_SEGMENTS: usize = 64;

pub fn lower(kernel: &Kernel, isa: Isa) -> Result<Lowered> {
    let (tiling, schedule) = (Tiling::new(kernel), kernel.schedule());
    let passes = if tiling.blocks_in_row == 1 { 0 } else { schedule.passes };
    let cost = kernel.code.iter().map(|&(instr, _)| cost_of(instr)).sum::<usize>()
        + 2 * kernel.stores.len();
    let cost = cost.saturating_mul(kernel.shape.iter().product());
    let segments = if tiling.row_blocks < ENOUGH_ROW_BLOCKS {
        let most = (MAX_SEGMENTS / tiling.row_blocks).min(tiling.blocks_in_row);
        1 << (cost / MIN_SEGMENT_COST).clamp(1, most).ilog2()
    } else {
        1
    };
    let mut lowering = Lowering {
        kernel,
        isa,
        tiling: &tiling,
        values: describe_values(kernel, &tiling, &schedule, passes),
        section: PROLOGUE,
        nodes: Vec::with_capacity(kernel.code.len() + 8),
        stores: Vec::with_capacity(kernel.stores.len()),
        walks: Vec::with_capacity(kernel.accesses.len()),
        room_to_keep: if segments == 1 { MAX_KEPT_BYTES } else { 0 },
    };
    let store_sections = store_sections(kernel, &schedule, passes);
    for section in PROLOGUE..=row_section(passes) {
        lowering.section = section;
        lowering.emit_section(&store_sections)?;
    }
    let Lowering { mut nodes, stores, walks, .. } = lowering;
    combine(&mut nodes, &stores, isa);
    let slots = nodes.len();
    let (ops, bounds, register_bytes) = registers::assign(nodes, stores, &walks, &tiling, passes);
    ensure!(u32::try_from(register_bytes).is_ok(), Runtime, "cpu: a kernel is too long");
    Ok(Lowered {
        tiling,
        passes,
        segments,
        cost,
        ops,
        bounds,
        walks,
        slots,
        register_bytes,
        buffer_bytes: buffer_bytes(kernel)?,
        scalars: kernel.scalars.iter().max().map_or(0, |last| last + 1),
    })
}

fn cost_of(instr: Instr) -> usize {
    match instr {
        Instr::Scalar { .. } => 0,
        Instr::Unary(op, _) => unary::cost(op),
        Instr::Binary(op, ..) => binary::cost(op),
        Instr::Gather { .. } | Instr::CheckIndex { .. } | Instr::Random { .. } => 12,
        Instr::Load { .. } | Instr::Narrow(..) | Instr::Position { .. } => 2,
        _ => 1,
    }
}

/// How many bytes of each buffer the kernel reaches. Gathers are checked as they run.
fn buffer_bytes(kernel: &Kernel) -> Result<Vec<usize>> {
    let loads = kernel.code.iter().filter_map(|&(instr, _)| match instr {
        Instr::Load { access } => Some((access, true)),
        Instr::Gather { access, .. } => Some((access, false)),
        _ => None,
    });
    let mut bytes = Vec::new();
    for (access, fixed) in loads.chain(kernel.stores.iter().map(|store| (store.access, true))) {
        let access = &kernel.accesses[access];
        let (mut first, mut last) = (access.offset as isize, access.offset as isize);
        for (&size, &stride) in kernel.shape.iter().zip(&access.strides) {
            *(if stride < 0 { &mut first } else { &mut last }) += (size as isize - 1) * stride;
        }
        ensure!(first >= 0 || !fixed, Runtime, "cpu: a kernel reaches before its buffer");
        bytes.resize(bytes.len().max(access.buffer + 1), 0);
        let elements = if fixed { last as usize + 1 } else { 1 };
        bytes[access.buffer] = bytes[access.buffer].max(elements * access.dtype.size());
    }
    Ok(bytes)
}

/// What lowering knows of a value of the kernel.
#[derive(Clone, Copy)]
struct Value {
    moves: Axes,
    /// The section that works it out, or `None` if each pass that needs it does.
    section: Option<usize>,
    /// What working it out again would cost.
    cost: usize,
    /// Its latest node.
    node: Option<NodeId>,
    /// That node, spread over the whole block.
    spread: Option<NodeId>,
}

fn moves_of(kernel: &Kernel, access: usize) -> Axes {
    let strides = kernel.accesses[access].strides.iter().enumerate();
    strides.fold(0, |axes, (axis, &stride)| axes | Axes::from(stride != 0) << axis)
}

fn describe_values(
    kernel: &Kernel,
    tiling: &Tiling,
    schedule: &Schedule,
    passes: usize,
) -> Vec<Value> {
    let several_blocks = tiling.row_blocks * tiling.blocks_in_row > 1;
    let mut values = Vec::<Value>::with_capacity(kernel.code.len());
    for (id, &(instr, _)) in kernel.code.iter().enumerate() {
        let mut moves = instr.access().map_or(0, |access| moves_of(kernel, access));
        let mut cost = if let Instr::Load { .. } = instr { 0 } else { cost_of(instr) };
        for input in instr.inputs() {
            moves |= values[input].moves;
            if values[input].section.is_none() {
                cost = cost.saturating_add(values[input].cost);
            }
        }
        if let Instr::Reduce(..) = instr {
            moves = tiling.outer_axes().fold(0, |axes, axis| axes | 1 << axis);
        }
        let ready = schedule.ready[id];
        let section = if several_blocks && ready == 0 && moves & !tiling.whole_axes == 0 {
            Some(PROLOGUE)
        } else {
            (passes == 0 || !schedule.varies[id]).then_some(row_section(ready.min(passes)))
        };
        values.push(Value { moves, section, cost, node: None, spread: None });
    }
    values
}

/// A store is made in the first pass that can, unless later ones might load what it overwrites.
fn store_sections(kernel: &Kernel, schedule: &Schedule, passes: usize) -> Vec<usize> {
    let is_loaded = |access: usize| {
        kernel.code.iter().any(|&(instr, _)| {
            matches!(instr, Instr::Load { access: a } if kernel.accesses[a] == kernel.accesses[access])
        })
    };
    let section = |store: &rushlight_ir::Store| {
        if passes == 0 || !kernel.moves_within_row(store.access) {
            row_section(passes)
        } else if is_loaded(store.access) {
            pass_section(passes - 1)
        } else {
            pass_section(schedule.ready[store.value])
        }
    };
    kernel.stores.iter().map(section).collect()
}

struct Lowering<'a> {
    kernel: &'a Kernel,
    isa: Isa,
    tiling: &'a Tiling,
    values: Vec<Value>,
    section: usize,
    nodes: Vec<Node>,
    stores: Vec<PendingStore>,
    walks: Vec<Walk>,
    room_to_keep: usize,
}

impl Lowering<'_> {
    fn in_pass(&self) -> bool {
        self.section != PROLOGUE && self.section.is_multiple_of(2)
    }

    fn emit_section(&mut self, store_sections: &[usize]) -> Result<()> {
        let (kernel, section) = (self.kernel, self.section);
        let stores = kernel.stores.iter().zip(store_sections).filter(|&(_, &s)| s == section);
        if self.in_pass() {
            self.emit_pass(stores.clone().map(|(store, _)| store.value))?;
        } else {
            for id in 0..kernel.code.len() {
                if self.values[id].section == Some(section) {
                    self.emit_value(id)?;
                }
            }
        }
        for (store, _) in stores {
            let width = self.tiling.width(moves_of(kernel, store.access));
            let access = &kernel.accesses[store.access];
            let mut node = self.expanded(store.value, width);
            if let Some(shrink) = convert::shrink(self.isa, access.dtype) {
                node = self.apply(shrink, width, access.dtype.size(), &[node]);
            }
            let walk = self.walk(store.access, width);
            self.stores.push(PendingStore { walk, node, section });
        }
        Ok(())
    }

    /// Emits the folds that end with this pass, and whatever they and the stored values need.
    fn emit_pass(&mut self, stored: impl Iterator<Item = ValueId>) -> Result<()> {
        let code = &self.kernel.code;
        let mut needed = vec![false; code.len()];
        stored.for_each(|id| needed[id] = true);
        for id in (0..code.len()).rev() {
            needed[id] &= self.values[id].section.is_none() && !self.recall(id, needed[id]);
            needed[id] |= matches!(code[id].0, Instr::Reduce(..))
                && self.values[id].section == Some(self.section + 1);
            if needed[id] {
                code[id].0.inputs().into_iter().for_each(|input| needed[input] = true);
            }
        }
        (0..code.len()).filter(|&id| needed[id]).try_for_each(|id| self.emit_value(id))
    }

    /// Takes a wanted value from the earlier pass that worked it out, if that is worth the room.
    fn recall(&mut self, id: ValueId, wanted: bool) -> bool {
        let Some(earlier) = self.values[id].node.filter(|_| wanted) else { return false };
        let Node { action, width, size, source, .. } = self.nodes[earlier];
        let source = source.unwrap_or(earlier);
        let worth_keeping = match action {
            // These may leave their elements in the buffer, where it costs nothing to find them.
            Action::Load { walk, .. } | Action::LoadShifted { walk } => {
                !self.walks[walk as usize].dense
            }
            Action::Recall => true,
            _ => self.values[id].cost >= WORTH_KEEPING,
        };
        if !worth_keeping {
            return false;
        }
        if !self.nodes[source].kept {
            let bytes = register_bytes(self.tiling, width, size) * self.tiling.blocks_in_row;
            let Some(room) = self.room_to_keep.checked_sub(bytes) else { return false };
            (self.room_to_keep, self.nodes[source].kept) = (room, true);
        }
        let node = self.push(Action::Recall, width, size, &[]);
        self.nodes[node].source = Some(source);
        self.values[id].node = Some(node);
        true
    }

    fn emit_value(&mut self, id: ValueId) -> Result<()> {
        let (kernel, isa) = (self.kernel, self.isa);
        let (instr, ty) = kernel.code[id];
        let (width, size) = (self.tiling.width(self.values[id].moves), lane_size(ty));
        let type_of = |value: ValueId| kernel.code[value].1;
        let undefined = || error!(Runtime, "cpu: {instr:?} is not defined on {ty:?}");
        let node = match instr {
            Instr::Load { access } => {
                let walk = self.walk(access, width);
                let element = kernel.accesses[access].dtype.size();
                let node = self.push(Action::Load { walk, copy: false }, width, element, &[]);
                self.loaded(node, access)
            }
            Instr::Gather { access, shift } => self.gather(access, shift, width),
            Instr::Position { access } => self.position(access, width),
            Instr::Random { access, seed, counter } => self.random(access, [seed, counter], width),
            Instr::Scalar { scalar } => self.scalar(scalar, size),
            Instr::Cast(x) => self.cast(self.node(x), type_of(x), ty),
            Instr::Narrow(dtype, x) => {
                let wide = Ty::of(dtype);
                let mut node = self.cast(self.node(x), ty, wide);
                if let Some((shrink, widen)) =
                    convert::shrink(isa, dtype).zip(convert::widen(isa, dtype))
                {
                    node = self.apply(shrink, width, dtype.size(), &[node]);
                    node = self.apply(widen, width, lane_size(wide), &[node]);
                }
                self.cast(node, wide, ty)
            }
            Instr::Unary(op, _) => self.map(unary::unary(isa, op, ty).ok_or_else(undefined)?, id),
            Instr::Binary(op, ..) => {
                self.map(binary::binary(isa, op, ty).ok_or_else(undefined)?, id)
            }
            Instr::Compare(op, x, _) => self.map(binary::compare(isa, op, type_of(x)), id),
            Instr::Select(..) => self.map(binary::select(isa, ty), id),
            Instr::CheckIndex { wrap, .. } => self.map(binary::check_index(isa, wrap), id),
            // The pass before this section folded it.
            Instr::Reduce(..) if self.values[id].node.is_some() => self.splatted(self.node(id)),
            Instr::Reduce(op, x) => {
                let folds = fold::folds(isa, op, ty);
                let fold = if self.tiling.rows_are_fastest { folds.across } else { folds.along };
                let block = self.expanded(x, self.tiling.width(!0));
                if self.in_pass() {
                    let bytes = register_bytes(self.tiling, width, size) as u32;
                    let accumulator = Accumulator { fold, merge: folds.across, bytes };
                    self.push(Action::Accumulate(accumulator), width, size, &[block])
                } else if self.tiling.outer_rank == kernel.shape.len() {
                    block
                } else {
                    let total = self.push(Action::Fold(fold), width, size, &[block]);
                    self.splatted(total)
                }
            }
        };
        (self.values[id].node, self.values[id].spread) = (Some(node), None);
        Ok(())
    }

    fn node(&self, id: ValueId) -> NodeId {
        self.values[id].node.expect("values are emitted before their uses")
    }

    fn push(&mut self, action: Action, width: Width, size: usize, inputs: &[NodeId]) -> NodeId {
        self.nodes.push(Node::new(action, width, size, inputs, self.section));
        self.nodes.len() - 1
    }

    fn walk(&mut self, access: usize, width: Width) -> u32 {
        self.walks.push(Walk::new(&self.kernel.accesses[access], self.tiling, width, self.isa));
        self.walks.len() as u32 - 1
    }

    fn apply(&mut self, run: Loop, width: Width, size: usize, inputs: &[NodeId]) -> NodeId {
        match run {
            Loop::Lanes(run) => {
                self.push(Action::Lanes { run, store: NO_WALK }, width, size, inputs)
            }
            Loop::Exact(run) => {
                let node = self.push(Action::Exact(run), width, size, inputs);
                self.splatted(node)
            }
        }
    }

    /// Gives a lone number the copies that a register of width `One` must hold.
    fn splatted(&mut self, node: NodeId) -> NodeId {
        match self.nodes[node] {
            Node { width: Width::One, size, .. } => {
                self.apply(copy::splat(self.isa, size), Width::One, size, &[node])
            }
            _ => node,
        }
    }

    /// A value with a number for each place of `width`.
    fn expanded(&mut self, id: ValueId, width: Width) -> NodeId {
        let node = self.node(id);
        let Node { width: own, size, .. } = self.nodes[node];
        if own == width {
            return node;
        }
        if own == Width::One {
            return self.apply(copy::splat(self.isa, size), width, size, &[node]);
        }
        let at_hand = self.values[id].spread.filter(|&n| self.nodes[n].section == self.section);
        let spread = at_hand.unwrap_or_else(|| {
            self.push(Action::Spread(copy::plane(self.isa, size)), width, size, &[node])
        });
        self.values[id].spread = Some(spread);
        spread
    }

    /// A value as the input of a loop over `width`.
    fn operand(&mut self, id: ValueId, width: Width) -> NodeId {
        let node = self.node(id);
        if self.nodes[node].width == Width::One { node } else { self.expanded(id, width) }
    }

    fn map(&mut self, run: Loop, id: ValueId) -> NodeId {
        let (instr, ty) = self.kernel.code[id];
        let width = self.tiling.width(self.values[id].moves);
        let inputs: SmallVec<[_; 3]> =
            instr.inputs().into_iter().map(|input| self.operand(input, width)).collect();
        let node = self.apply(run, width, lane_size(ty), &inputs);
        self.nodes[node].form = match (instr, run) {
            (Instr::Binary(op, ..), Loop::Lanes(_)) if ty.dtype().is_float() => Form::Binary(op),
            (Instr::Compare(op, x, _), _) if self.kernel.code[x].1 == Ty::F32 => Form::Compare(op),
            (Instr::Select(..), _) if lane_size(ty) == 4 => Form::Select,
            _ => Form::Other,
        };
        node
    }

    fn cast(&mut self, node: NodeId, from: Ty, to: Ty) -> NodeId {
        match convert::cast(self.isa, from, to) {
            Some(run) => self.apply(run, self.nodes[node].width, lane_size(to), &[node]),
            None => node,
        }
    }

    fn scalar(&mut self, scalar: usize, size: usize) -> NodeId {
        let action =
            Action::Scalar { index: self.kernel.scalars[scalar] as u32, size: size as u32 };
        self.push(action, Width::One, size, &[])
    }

    /// Turns the elements of an access into values.
    fn loaded(&mut self, elements: NodeId, access: usize) -> NodeId {
        let (node, dtype) = (self.splatted(elements), self.kernel.accesses[access].dtype);
        match convert::widen(self.isa, dtype) {
            Some(run) => self.apply(run, self.nodes[node].width, lane_size(Ty::of(dtype)), &[node]),
            None => node,
        }
    }

    fn position(&mut self, access: usize, width: Width) -> NodeId {
        let walk = self.walk(access, width);
        let node = self.push(Action::Position { walk }, width, 8, &[]);
        self.splatted(node)
    }

    fn gather(&mut self, access: usize, shift: ValueId, width: Width) -> NodeId {
        let (tiling, source) = (self.tiling, &self.kernel.accesses[access]);
        let (size, shift_width) = (source.dtype.size(), self.nodes[self.node(shift)].width);
        let runs_are_rows = !tiling.rows_are_fastest
            && tiling.column_axes.count_ones() == 1
            && tiling.tile[tiling.order[0]] >= 8;
        let elements = if shift_width == Width::One || (shift_width < width && runs_are_rows) {
            let walk = self.walk(access, width);
            self.push(Action::LoadShifted { walk }, width, size, &[self.node(shift)])
        } else {
            let mut places = self.expanded(shift, width);
            if let Some(add) = binary::binary(self.isa, BinaryOp::Add, Ty::I64) {
                let own_width = tiling.width(moves_of(self.kernel, access));
                let base =
                    self.position(access, if own_width == Width::One { own_width } else { width });
                places = self.apply(add, width, 8, &[base, places]);
            }
            let action = Action::Gather { buffer: source.buffer as u32, size: size as u32 };
            self.push(action, width, size, &[places])
        };
        self.loaded(elements, access)
    }

    fn random(&mut self, access: usize, stream: [usize; 2], width: Width) -> NodeId {
        let [seed, counter] = stream.map(|scalar| self.scalar(scalar, 8));
        let walk = self.walk(access, width);
        let node = if self.walks[walk as usize].dense {
            let action = Action::DenseRandom { run: random::consecutive(self.isa), walk };
            self.push(action, width, 4, &[seed, counter])
        } else {
            let places = self.push(Action::Position { walk }, width, 8, &[]);
            let action = Action::Random(random::scattered(self.isa));
            self.push(action, width, 4, &[seed, counter, places])
        };
        self.splatted(node)
    }
}
