//! Joins neighbouring operations into the loops of [`crate::loops::chain`].

use rushlight_ir::{BinaryOp, CompareOp};
use smallvec::SmallVec;

use super::program::{Action, MAX_INPUTS, NO_WALK};
use super::registers::{Node, NodeId, PendingStore};
use crate::isa::Isa;
use crate::loops::Loop;
use crate::loops::chain::{self, Link};

/// What a node computes, where that lets it join another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Other,
    /// Of floats.
    Binary(BinaryOp),
    /// Of float32 values.
    Compare(CompareOp),
    /// Between values of four bytes.
    Select,
    Chain(Link, Link),
    /// Became part of a later node.
    Absorbed,
}

/// Lets each node absorb inputs that nothing else uses.
pub fn combine(nodes: &mut [Node], stores: &[PendingStore], isa: Isa) {
    let mut uses = vec![0u32; nodes.len()];
    let stored = stores.iter().map(|store| store.node);
    nodes.iter().flat_map(Node::inputs).chain(stored).for_each(|input| uses[input] += 1);
    for id in 0..nodes.len() {
        let node = &nodes[id];
        if node.form == Form::Other {
            continue;
        }
        let form_of = |input: NodeId| {
            let Node { form, section, width, kept, .. } = nodes[input];
            let alone = uses[input] == 1 && !kept && (section, width) == (node.section, node.width);
            if alone { form } else { Form::Other }
        };
        let Some((Loop::Lanes(run), form, absorbed)) = joined(node, form_of, isa) else { continue };
        let inner = absorbed.iter().flat_map(|&input| nodes[input].inputs());
        let inputs: SmallVec<[NodeId; MAX_INPUTS]> =
            inner.chain(node.inputs().filter(|input| !absorbed.contains(input))).collect();
        for input in absorbed {
            nodes[input].form = Form::Absorbed;
            nodes[input].set_inputs(&[]);
        }
        (nodes[id].action, nodes[id].form) = (Action::Lanes { run, store: NO_WALK }, form);
        nodes[id].set_inputs(&inputs);
    }
}

/// The loop that does a node together with some of its inputs, its form, and those inputs. It
/// takes their operands, and then the node's others.
fn joined(
    node: &Node,
    form_of: impl Fn(NodeId) -> Form,
    isa: Isa,
) -> Option<(Loop, Form, SmallVec<[NodeId; 2]>)> {
    let (left, right) = (node.inputs().next()?, node.inputs().nth(1)?);
    let op = match (node.form, form_of(left)) {
        (Form::Select, Form::Compare(op)) => {
            return Some((chain::choice(isa, op), Form::Other, [left][..].into()));
        }
        (Form::Binary(op), _) => op,
        _ => return None,
    };
    // The wasm modules have no room for the chains of float64.
    let is_double = node.size == 8;
    if is_double && cfg!(target_arch = "wasm32") {
        return None;
    }
    let two = if is_double { chain::double::two } else { chain::two };
    let three = if is_double { chain::double::three } else { chain::three };
    let products = if is_double { chain::double::products } else { chain::products };
    if [left, right].map(&form_of) == [Form::Binary(BinaryOp::Mul); 2]
        && let Some(run) = products(isa, Link::of(op, true)?)
    {
        return Some((run, Form::Other, [left, right].into()));
    }
    [(left, true), (right, false)].into_iter().find_map(|(input, comes_first)| {
        let last = Link::of(op, comes_first)?;
        let (run, form) = match form_of(input) {
            Form::Binary(op) => {
                let first = Link::of(op, true)?;
                (two(isa, first, last)?, Form::Chain(first, last))
            }
            Form::Chain(first, second) => (three(isa, first, second, last)?, Form::Other),
            _ => return None,
        };
        Some((run, form, [input][..].into()))
    })
}
