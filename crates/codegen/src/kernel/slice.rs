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
            _ => instr.renumbered(|value| new[value], |access| add(&kernel.accesses[access]), 0),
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
