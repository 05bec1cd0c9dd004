//! Writes a group as a step: a routine call, or a kernel in which temporaries are plain values.

use rushlight_ir::{
    Access, BinaryOp, DType, Footprint, Instr, Kernel, ReduceOp, RoutineCall, Step, Store, Strides,
    Ty, UnaryOp, ValueId, View,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::group::{Axes, Group, Touch, rearrange};
use super::node::{Action, Node, NodeId, Place, Source};
use super::{BufferUse, Launch};
use crate::Primitive;
use crate::batch::Slot;

/// `None` if nothing that the group computes is needed.
pub(super) fn lower(
    group: &Group,
    nodes: &[Node],
    slots: &[Slot],
    must_store: impl Fn(NodeId) -> bool,
) -> Option<Launch> {
    let mut buffers = Buffers { uses: Vec::new(), slots };
    let first = &nodes[group.nodes[0]];
    let step = if let Action::Routine(routine) = first.action {
        let mut view = |place: &Place, writes| View {
            buffer: buffers.bind(place, writes),
            ..place.view.clone()
        };
        let inputs =
            first.reads().take(first.inputs.len()).map(|(_, place)| view(place, false)).collect();
        let outputs = first.outputs.iter().map(|place| view(place, true)).collect();
        Step::Routine(RoutineCall { routine, inputs, outputs })
    } else {
        let mut builder = Builder { nodes, buffers: &mut buffers, state: State::default() };
        for touches in group.touches.chunk_by(|a, b| a.node == b.node) {
            builder.add_member(touches);
        }
        let mut kernel = builder.finish(must_store)?;
        lay_out_grid(&mut kernel, group.axes.clone());
        Step::Kernel(kernel)
    };
    Some(Launch::new(step, group.nodes.clone(), buffers.uses))
}

/// Numbers the buffers of a step in the order of first use.
struct Buffers<'a> {
    uses: Vec<BufferUse>,
    slots: &'a [Slot],
}

impl Buffers<'_> {
    fn bind(&mut self, place: &Place, writes: bool) -> usize {
        let slot = place.view.buffer;
        let index = self.uses.iter().take_while(|known| known.slot != slot).count();
        if index == self.uses.len() {
            self.uses.push(BufferUse {
                slot,
                is_read: false,
                is_written: false,
                is_replaced: false,
            });
        }
        let known = &mut self.uses[index];
        known.is_read |= !writes || place.is_indexed;
        known.is_written |= writes;
        known.is_replaced |=
            writes && place.footprint.covers(&Footprint::whole(self.slots[slot].bytes));
        known.is_replaced &= !known.is_read;
        index
    }
}

/// What identifies an operand's elements within a kernel.
type Location<'g> = (Option<usize>, DType, usize, &'g [isize]);

fn location<'g>(touch: &'g Touch) -> Location<'g> {
    let dtype = touch.place.map_or(DType::I64, |place| place.view.dtype);
    (touch.slot, dtype, touch.offset, &touch.strides)
}

#[derive(Default)]
struct State<'g> {
    kernel: Kernel,
    /// Each instruction once, so that equal expressions share a value.
    emitted: FxHashMap<(Instr, Ty), ValueId>,
    /// What is at each location by now, whether loaded or written.
    known: FxHashMap<Location<'g>, ValueId>,
    /// The last write to each location.
    writes: Vec<(&'g Touch<'g>, Rounded)>,
}

/// A value that still has to be rounded or wrapped to `dtype`, which a store does by itself.
#[derive(Clone, Copy)]
struct Rounded {
    value: ValueId,
    dtype: DType,
}

struct Builder<'g, 'b, 's> {
    nodes: &'g [Node],
    buffers: &'b mut Buffers<'s>,
    state: State<'g>,
}

impl<'g> Builder<'g, '_, '_> {
    fn emit(&mut self, instr: Instr, ty: Ty) -> ValueId {
        let code = &mut self.state.kernel.code;
        *self.state.emitted.entry((instr, ty)).or_insert_with(|| {
            code.push((instr, ty));
            code.len() - 1
        })
    }

    fn access(&mut self, touch: &Touch) -> usize {
        let buffer = touch.place.map_or(0, |place| self.buffers.bind(place, touch.is_write));
        let (_, dtype, offset, strides) = location(touch);
        let strides = Strides::from_slice(strides);
        self.state.kernel.accesses.push(Access { buffer, dtype, offset, strides });
        self.state.kernel.accesses.len() - 1
    }

    fn scalar(&mut self, launch_index: usize) -> usize {
        let scalars = &mut self.state.kernel.scalars;
        scalars.iter().rposition(|&known| known == launch_index).unwrap_or_else(|| {
            scalars.push(launch_index);
            scalars.len() - 1
        })
    }

    fn cast(&mut self, value: ValueId, ty: Ty) -> ValueId {
        if self.state.kernel.code[value].1 == ty {
            value
        } else {
            self.emit(Instr::Cast(value), ty)
        }
    }

    fn settle(&mut self, Rounded { value, dtype }: Rounded) -> ValueId {
        let ty = Ty::of(dtype);
        if ty.dtype() == dtype { value } else { self.emit(Instr::Narrow(dtype, value), ty) }
    }

    fn convert(&mut self, value: ValueId, from: DType, to: DType) -> ValueId {
        let value = self.cast(value, Ty::of(to));
        if from == to || from == DType::Bool {
            value
        } else {
            self.settle(Rounded { value, dtype: to })
        }
    }

    fn load(&mut self, touch: &'g Touch<'g>) -> ValueId {
        let at = location(touch);
        if let Some(&(_, written)) = self
            .state
            .writes
            .iter()
            .rev()
            .find(|(write, _)| write.slot == touch.slot && location(write) == at)
        {
            return self.settle(written);
        }
        if let Some(&value) = self.state.known.get(&at) {
            return value;
        }
        let access = self.access(touch);
        let instr =
            if touch.place.is_some() { Instr::Load { access } } else { Instr::Position { access } };
        let value = self.emit(instr, Ty::of(at.1));
        self.state.known.insert(at, value);
        value
    }

    /// Adds a node, given its touches; the last is its output.
    fn add_member(&mut self, touches: &'g [Touch<'g>]) {
        let Some(output) = touches.last() else { return };
        let result = self.compute(output.node, touches);
        let at = location(output);
        self.state
            .writes
            .retain(|(earlier, _)| earlier.slot != output.slot || location(earlier) != at);
        self.state.writes.push((output, result));
    }

    /// A node's result, in the type of its output.
    fn compute(&mut self, id: NodeId, touches: &'g [Touch<'g>]) -> Rounded {
        let node = &self.nodes[id];
        let Action::Primitive { primitive, working } = node.action else {
            unreachable!("a routine is never part of a kernel")
        };
        let mut inputs = SmallVec::<[ValueId; 3]>::new();
        let in_place = match primitive {
            Primitive::Random => node.inputs.len(),
            Primitive::Gather => 1,
            _ => 0,
        };
        for position in in_place..node.inputs.len() {
            inputs.push(self.input(node, position, touches, primitive, working));
        }

        let ty = Ty::of(working);
        let (value, dtype) = match (primitive, &inputs[..], &node.inputs[..]) {
            (Primitive::Copy, &[x], _) | (Primitive::Unary(UnaryOp::Abs), &[x], _)
                if primitive == Primitive::Copy || ty == Ty::Bool =>
            {
                (x, working)
            }
            (Primitive::Unary(op), &[x], _) => (self.emit(Instr::Unary(op, x), ty), working),
            (Primitive::Binary(op), &[a, b], _) => (self.binary(op, a, b, ty), working),
            (Primitive::Compare(op), &[a, b], _) => {
                (self.emit(Instr::Compare(op, a, b), Ty::Bool), DType::Bool)
            }
            (Primitive::Select, &[c, a, b], _) => (self.emit(Instr::Select(c, a, b), ty), working),
            (Primitive::CheckIndex { wrap }, &[index, size], _) => {
                (self.emit(Instr::CheckIndex { index, size, wrap }, Ty::I64), DType::I64)
            }
            (Primitive::Reduce(op), &[x], _) => {
                let op = match (ty, op) {
                    (Ty::Bool, ReduceOp::Sum) => ReduceOp::Max,
                    (Ty::Bool, ReduceOp::Prod) => ReduceOp::Min,
                    _ => op,
                };
                (self.emit(Instr::Reduce(op, x), ty), working)
            }
            (Primitive::Gather, &[shift], [Source::Memory(source), _]) => {
                let (access, from) = (self.access(&touches[0]), source.view.dtype);
                let value = self.emit(Instr::Gather { access, shift }, Ty::of(from));
                (self.cast(value, ty), working)
            }
            (
                Primitive::Random,
                _,
                &[Source::Positions(_), Source::Scalar(seed), Source::Scalar(counter)],
            ) => {
                let (access, seed, counter) =
                    (self.access(&touches[0]), self.scalar(seed), self.scalar(counter));
                (self.emit(Instr::Random { access, seed, counter }, Ty::I32), DType::I32)
            }
            _ => unreachable!("{primitive:?} was queued with the wrong operands"),
        };

        let (result, to) = (Rounded { value, dtype }, node.outputs[0].view.dtype);
        if dtype == to {
            return result;
        }
        let value = self.settle(result);
        Rounded { value: self.cast(value, Ty::of(to)), dtype: to }
    }

    fn input(
        &mut self,
        node: &Node,
        position: usize,
        touches: &'g [Touch<'g>],
        primitive: Primitive,
        working: DType,
    ) -> ValueId {
        let to = primitive.input_dtype(position, working);
        let touch = touches.iter().find(|touch| touch.position == position);
        let (value, from) = match (&node.inputs[position], touch) {
            (&Source::Scalar(index), _) => {
                let scalar = self.scalar(index);
                let value = self.emit(Instr::Scalar { scalar }, Ty::of(to));
                let keeps_precision = to.is_float() && !matches!(primitive, Primitive::Compare(_));
                (value, if keeps_precision { to } else { Ty::of(to).dtype() })
            }
            (&Source::Uniform(producer), _) => {
                let result = self.compute(producer, &[]);
                (self.settle(result), result.dtype)
            }
            (_, Some(touch)) => (self.load(touch), location(touch).1),
            (_, None) => unreachable!("every operand in memory has a touch"),
        };
        self.convert(value, from, to)
    }

    fn binary(&mut self, op: BinaryOp, a: ValueId, b: ValueId, ty: Ty) -> ValueId {
        use BinaryOp::{Add, And, Max, Min, Mul, Or, Xor};
        let op = match (ty, op) {
            (Ty::Bool, Add | Max | Or) => Or,
            (Ty::Bool, Mul | Min | And) => And,
            (Ty::Bool, _) if op != Xor => {
                let (a, b) = (self.cast(a, Ty::I32), self.cast(b, Ty::I32));
                let wide = self.emit(Instr::Binary(op, a, b), Ty::I32);
                return self.cast(wide, Ty::Bool);
            }
            _ => op,
        };
        self.emit(Instr::Binary(op, a, b), ty)
    }

    fn finish(mut self, must_store: impl Fn(NodeId) -> bool) -> Option<Kernel> {
        for (touch, result) in std::mem::take(&mut self.state.writes) {
            if must_store(touch.node) {
                let access = self.access(touch);
                self.state.kernel.stores.push(Store { access, value: result.value });
            }
        }
        Some(self.state.kernel).filter(|kernel| !kernel.stores.is_empty())
    }
}

/// Gives the kernel its grid: outer axes first, and in each part the fastest axis last.
fn lay_out_grid(kernel: &mut Kernel, mut axes: Axes) {
    let mut in_memory: Vec<usize> = kernel.stores.iter().map(|store| store.access).collect();
    // Stores count twice: writing across the grain costs more than reading across it.
    in_memory.extend_from_within(..);
    in_memory.extend(kernel.code.iter().filter_map(|&(instr, _)| match instr {
        Instr::Load { access } | Instr::Gather { access, .. } => Some(access),
        _ => None,
    }));
    let slowness = |axis: usize| -> u32 {
        let in_part = |other: &usize| axes[*other].is_folded == axes[axis].is_folded;
        let walks = in_memory.iter().map(|&access| &kernel.accesses[access].strides);
        let full = walks
            .filter(|strides| (0..axes.len()).filter(in_part).all(|other| strides[other] != 0));
        full.map(|strides| strides[axis].unsigned_abs().ilog2()).sum()
    };
    let mut order: SmallVec<[usize; 4]> = (0..axes.len()).collect();
    order.sort_by_cached_key(|&axis| (axes[axis].is_folded, std::cmp::Reverse(slowness(axis))));
    rearrange(
        &mut axes,
        &order,
        kernel.accesses.iter_mut().map(|access| &mut access.strides).collect(),
    );
    kernel.shape = axes.iter().map(|axis| axis.size).collect();
    kernel.outer_rank = axes.iter().filter(|axis| !axis.is_folded).count();
}
