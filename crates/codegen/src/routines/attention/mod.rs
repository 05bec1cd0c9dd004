//! Attention and its gradients, in memory linear in the lengths: scores are never stored.

mod arrays;
mod blocks;
mod decode;
mod flash;
mod grad;
mod tiled;

use rushlight_ir::{Attention, DType, Routine};

use self::arrays::Heads;
pub(super) use self::flash::runs_on_tensor_cores;
use super::operand::{Operand, merge};
use super::pieces::Cuts;
use super::plan::Plan;

/// With no more queries than this, each gets workgroups of its own instead of a row of a block.
const FEW_QUERIES: usize = 4;

pub(super) fn forward(plan: &mut Plan, operands: Vec<Operand>, options: Attention) -> Option<()> {
    let is_flash = runs_on_tensor_cores(Routine::Attention(options), &operands, plan.target);
    let lower = match operands[0].size(2) <= FEW_QUERIES && operands[0].dtype == DType::F32 {
        true => decode::lower,
        false if is_flash => flash::forward,
        false => tiled::lower,
    };
    each_piece(plan, operands, options, (3, 2), &move |plan, heads, rest| {
        lower(plan, heads, &rest[0], &rest[1])
    })
}

pub(super) fn backward(plan: &mut Plan, operands: Vec<Operand>, options: Attention) -> Option<()> {
    let is_flash = runs_on_tensor_cores(Routine::AttentionGrad(options), &operands, plan.target);
    each_piece(
        plan,
        operands,
        options,
        (6, 3),
        if is_flash { &flash::backward } else { &grad::lower },
    )
}

/// Lowers some heads, given the operands other than `q`, `k`, `v` and the mask.
type LowerHeads = dyn Fn(&mut Plan, &Heads, &[Operand]) -> Option<()>;

/// `counts` are of the inputs that come before a mask, and of the outputs.
fn each_piece(
    plan: &mut Plan,
    mut operands: Vec<Operand>,
    options: Attention,
    (inputs, outputs): (usize, usize),
    lower: &LowerHeads,
) -> Option<()> {
    // WGSL's exponential has only single precision.
    (operands[0].dtype != DType::F64).then_some(())?;
    merge(&mut operands, 0..2);
    let mut cuts = Cuts::leading(2, operands.len());
    // Going forward, queries are independent, unless their positions matter.
    if inputs == 3 && !options.causal {
        let is_of_keys = |operand| operand == 1 || operand == 2;
        cuts.axes.push((0..operands.len()).map(|x| (!is_of_keys(x)).then_some(2)).collect());
    }
    cuts.each(plan, &operands, &mut |plan, piece, _| {
        let mut rest = piece.to_vec();
        let mask = (rest.len() > inputs + outputs).then(|| rest.remove(inputs));
        let quads = rest.iter().filter(|x| x.rank() == 4).all(|x| x.has_quads_along(3));
        let [q, k, v] = [(); 3].map(|()| rest.remove(0));
        lower(plan, &Heads { q, k, v, mask, options, quads }, &rest)
    })
}
