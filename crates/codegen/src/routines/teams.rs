//! Divides a workgroup into teams, each of which shares the work on one item.

use super::syntax::{Real, XYZW};
use crate::{Dispatch, entry_point};

pub(super) const THREADS: usize = 256;

/// About as many threads as the largest GPUs need to keep their memory busy.
pub(super) const BUSY_THREADS: usize = 1 << 17;

#[derive(Clone, Copy)]
pub(super) struct Teams {
    /// A power of two, at most [`THREADS`].
    pub size: usize,
    /// Whether neighbouring threads are in one team. If not, they work on neighbouring items.
    /// Loads coalesce when this follows the memory.
    pub adjacent: bool,
}

impl Teams {
    /// Teams of about `wanted` members. Interleaved ones leave room for whole cache sectors.
    pub fn new(wanted: usize, items: usize, adjacent: bool) -> Self {
        let side_by_side = if adjacent { 1 } else { items.next_power_of_two().min(16) };
        Self { size: wanted.next_power_of_two().min(THREADS / side_by_side), adjacent }
    }

    /// Adds the parameters of [`team_entry_point`], and returns the number of workgroups.
    pub fn assign(self, dispatch: &mut Dispatch, items: usize) -> usize {
        let teams = THREADS / self.size;
        dispatch.u32("items", items).u32("team", self.size);
        dispatch.u32("team_bits", self.size.ilog2() as usize);
        dispatch.u32("gap", if self.adjacent { 1 } else { teams });
        items.div_ceil(teams)
    }
}

/// The opening of `main`, which defines `item` and `member`. The members of a team are `p.gap`
/// lanes apart. Teams that are not `busy` repeat the last item, to reach every barrier.
pub(super) fn team_entry_point() -> String {
    let opening = entry_point(THREADS as u32);
    format!(
        "{opening}let member = (lane >> countTrailingZeros(p.gap)) & (p.team - 1u);
let team = select(lane & (p.gap - 1u), lane >> p.team_bits, p.gap == 1u);
let slot = group * ({THREADS}u >> p.team_bits) + team;
let busy = slot < p.items;
let item = min(slot, p.items - 1u);
"
    )
}

/// The opening of `main` for one thread to an `item`, for shaders without barriers.
pub(super) fn item_entry_point() -> String {
    let opening = entry_point(THREADS as u32);
    format!("{opening}let item = group * {THREADS}u + lane;\nif item >= p.items {{ return; }}\n")
}

/// Adds the parameter of [`item_entry_point`], and returns the number of workgroups.
pub(super) fn assign_items(dispatch: &mut Dispatch, items: usize) -> usize {
    dispatch.u32("items", items);
    items.div_ceil(THREADS)
}

/// `fn team_sum`, which all threads call, once. Member 0 gets the sum of its team's values, which
/// have so many `components`.
pub(super) fn team_sum(real: Real, components: usize) -> String {
    let (element, shuffle) = (real.vector(components), format!("shuffle_xor_{}", real.scalar()));
    let neighbour = match components {
        1 => format!("{shuffle}(total, apart)"),
        _ => XYZW.map(|c| format!("{shuffle}(total.{c}, apart)")).join(", "),
    };
    format!(
        "var<workgroup> terms: array<{element}, {THREADS}>;
fn team_sum(lane: u32, member: u32, term: {element}) -> {element} {{
    var total = term;
    var reach = p.team / 2u;
    for (; reach * p.gap >= SUBGROUP; reach /= 2u) {{
        if member >= reach && member < 2u * reach {{ terms[lane] = total; }}
        workgroupBarrier();
        if member < reach {{ total += terms[lane + reach * p.gap]; }}
    }}
    for (; SUBGROUP > 1u && reach > 0u; reach /= 2u) {{
        let apart = reach * p.gap;
        total += {element}({neighbour});
    }}
    return total;
}}
"
    )
}
