//! Takes the part of a kernel that some stores need.

use rushlight_ir::{Access, Instr, Kernel, Store, ValueId};

/// Where the result of a `Reduce` comes from instead.
pub(super) enum Source {
    /// It is loaded.
    Total(Access),
    /// It is folded from loaded partial results.
    Partials(Access),
}

/// A kernel over the same grid that makes only `stores`.
pub(super) fn slice(
    kernel: &Kernel,
    stores: &[(Access, ValueId)],
    sources: &[(ValueId, Source)],
) -> Kernel {
    let source = |id| sources.iter().find(|(value, _)| *value == id).map(|(_, source)| source);
    let mut needed = vec![false; kernel.code.len()];
    stores.iter().for_each(|&(_, value)| needed[value] = true);
    for (id, (instr, _)) in kernel.code.iter().enumerate().rev() {
        if needed[id] && source(id).is_none() {
            instr.inputs().into_iter().for_each(|input| needed[input] = true);
        }
    }

    let (mut accesses, mut code) = (Vec::new(), Vec::new());
    let mut add = |access: &Access| {
        accesses.push(access.clone());
        accesses.len() - 1
    };
    let mut new = vec![0; kernel.code.len()];
    for (id, &(instr, ty)) in kernel.code.iter().enumerate().filter(|&(id, _)| needed[id]) {
        let instr = match (instr, source(id)) {
            (_, Some(Source::Total(access))) => Instr::Load { access: add(access) },
            (Instr::Reduce(op, _), Some(Source::Partials(access))) => {
                code.push((Instr::Load { access: add(access) }, ty));
                Instr::Reduce(op, code.len() - 1)
            }
            _ => renumber(instr, &new, |access| add(&kernel.accesses[access])),
        };
        new[id] = code.len();
        code.push((instr, ty));
    }
    let stores =
        stores.iter().map(|(access, value)| Store { access: add(access), value: new[*value] });
    let stores = stores.collect();
    let (shape, scalars) = (kernel.shape.clone(), kernel.scalars.clone());
    Kernel { shape, outer_rank: kernel.outer_rank, accesses, code, stores, scalars }
}

fn renumber(instr: Instr, new: &[ValueId], add: impl FnOnce(usize) -> usize) -> Instr {
    use Instr::*;
    match instr {
        Load { access } => Load { access: add(access) },
        Gather { access, shift } => Gather { access: add(access), shift: new[shift] },
        Position { access } => Position { access: add(access) },
        Random { access, seed, counter } => Random { access: add(access), seed, counter },
        Scalar { .. } => instr,
        Cast(a) => Cast(new[a]),
        Narrow(dtype, a) => Narrow(dtype, new[a]),
        Unary(op, a) => Unary(op, new[a]),
        Binary(op, a, b) => Binary(op, new[a], new[b]),
        Compare(op, a, b) => Compare(op, new[a], new[b]),
        Select(a, b, c) => Select(new[a], new[b], new[c]),
        CheckIndex { index, size, wrap } => CheckIndex { index: new[index], size: new[size], wrap },
        Reduce(op, a) => Reduce(op, new[a]),
    }
}
