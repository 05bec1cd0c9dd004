//! Primitives that will run as one kernel, with every operand laid over one grid.

use std::cmp::Reverse;

use rushlight_ir::{Layout, Strides};
use smallvec::SmallVec;

use super::node::{Node, NodeId, Place, Source};
use crate::Primitive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    pub size: usize,
    /// The group's reductions fold this axis.
    pub is_folded: bool,
}

pub(super) type Axes = SmallVec<[Axis; 4]>;

/// An operand of a member, as the group's grid walks it.
pub(super) struct Touch<'a> {
    pub node: NodeId,
    /// The operand's position; the output follows the inputs.
    pub position: usize,
    /// The slot, kept here so that searches stay in cache; `None` for positions.
    pub slot: Option<usize>,
    pub place: Option<&'a Place>,
    pub is_write: bool,
    /// The member runs once a row, not at every point.
    pub is_per_row: bool,
    pub offset: usize,
    pub strides: Strides,
}

/// A routine alone, or primitives.
#[derive(Default)]
pub(super) struct Group<'a> {
    pub nodes: Vec<NodeId>,
    /// The slowest first.
    pub axes: Axes,
    /// Empty for a routine.
    pub touches: Vec<Touch<'a>>,
    /// No fewer than the buffers that its kernel binds.
    pub buffer_bound: usize,
}

impl<'a> Group<'a> {
    pub fn of(id: NodeId, node: &'a Node) -> Self {
        let mut group = Self { nodes: vec![id], ..Self::default() };
        let Some(primitive) = node.primitive() else { return group };
        let mut touch = |position, place: Option<&'a Place>, layout: &Layout| {
            group.touches.push(Touch {
                node: id,
                position,
                slot: place.map(|place| place.view.buffer),
                place,
                is_write: position == node.inputs.len(),
                is_per_row: false,
                offset: layout.offset,
                strides: Strides::from_slice(&layout.strides),
            });
        };
        for (position, input) in node.inputs.iter().enumerate() {
            match input {
                Source::Memory(place) => touch(position, Some(place), &place.view.layout),
                Source::Positions(layout) => touch(position, None, layout),
                Source::Scalar(_) | Source::Uniform(_) => {}
            }
        }
        let output = &node.outputs[0].view.layout;
        touch(node.inputs.len(), Some(&node.outputs[0]), output);

        let reduces = matches!(primitive, Primitive::Reduce(_));
        let axis = |(size, stride)| Axis { size, is_folded: reduces && stride == 0 };
        group.axes = output.dims().map(axis).collect();
        let lead = if reduces { &group.touches[0].strides } else { &output.strides };
        let mut order: SmallVec<[usize; 4]> = (0..output.rank()).collect();
        order.sort_by_key(|&axis| Reverse(lead[axis].unsigned_abs()));
        rearrange(
            &mut group.axes,
            &order,
            group.touches.iter_mut().map(|t| &mut t.strides).collect(),
        );
        group.buffer_bound = group.touches.len();
        group
    }

    pub fn is_routine(&self) -> bool {
        self.touches.is_empty()
    }

    pub fn folds(&self) -> bool {
        self.axes.iter().any(|axis| axis.is_folded)
    }
}

/// Puts axes in `order`, drops those of size 1, and merges neighbours that all walk as one.
pub(super) fn rearrange(axes: &mut Axes, order: &[usize], mut walks: SmallVec<[&mut Strides; 4]>) {
    let mut merged = Axes::new();
    // For each merged axis, the old axis whose strides it keeps.
    let mut fastest = SmallVec::<[usize; 4]>::new();
    for &old in order.iter().filter(|&&old| axes[old].size > 1) {
        let axis = axes[old];
        if let (Some(last), Some(slower)) = (merged.last_mut(), fastest.last_mut())
            && last.is_folded == axis.is_folded
            && walks.iter().all(|strides| strides[*slower] == strides[old] * axis.size as isize)
        {
            last.size *= axis.size;
            *slower = old;
        } else {
            merged.push(axis);
            fastest.push(old);
        }
    }
    if merged.len() == axes.len() && order.is_sorted() {
        return;
    }
    for strides in &mut walks {
        **strides = fastest.iter().map(|&old| strides[old]).collect();
    }
    *axes = merged;
}
