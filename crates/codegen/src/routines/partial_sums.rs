//! Splits a long sum among workgroups, and adds their partial results in a fixed order.

use rushlight_ir::Layout;

use super::operand::Operand;
use super::plan::{Plan, array};
use super::syntax::Real;
use super::teams::{BUSY_THREADS, Teams, team_entry_point, team_sum};
use crate::{Dispatch, Template};

/// Where a sum of products goes.
pub(super) struct Output {
    pub operand: Operand,
    /// Whether it is added to what an earlier piece of the call left there.
    pub accumulate: bool,
}

impl Output {
    /// The most parts into which the sum can be split.
    pub fn max_splits(&self, plan: &Plan) -> usize {
        let Operand { layout, dtype, .. } = &self.operand;
        let copies = plan.target.max_binding_bytes / (layout.numel() * dtype.size());
        if layout.is_dense() { copies.max(1) } else { 1 }
    }

    /// Runs a sum in `splits` parts. `bind` binds the operand that it is given as `out`. The shader
    /// writes part `split` at `split * p.out_split` further on, and obeys `p.accumulate`.
    pub fn run(
        &self,
        plan: &mut Plan,
        mut dispatch: Dispatch,
        groups: usize,
        splits: usize,
        bind: &dyn Fn(&Plan, &mut Dispatch, &Operand) -> Option<()>,
    ) -> Option<()> {
        let (out, count) = (&self.operand, self.operand.layout.numel());
        dispatch.u32("splits", splits).u32("out_split", count);
        dispatch.u32("accumulate", usize::from(self.accumulate && splits == 1));
        if splits == 1 {
            bind(plan, &mut dispatch, out)?;
            return plan.run(dispatch, groups);
        }
        // Scratch that can be bound is bound whole, so the first part's window covers them all.
        let mut parts = plan.scratch(out.dtype, &[splits, count]);
        parts.layout = Layout { offset: 0, ..out.layout.clone() };
        bind(plan, &mut dispatch, &parts)?;
        plan.run(dispatch, groups)?;

        let real = plan.real(out.dtype)?;
        let mut sum = Dispatch::new(AddParts(real));
        plan.bind(&mut sum, array!("parts"), real.scalar(), &parts, &[])?;
        plan.bind(&mut sum, array!(mut "out"), real.scalar(), out, &[])?;
        sum.u32("splits", splits).u32("accumulate", usize::from(self.accumulate));
        let teams = Teams::new(BUSY_THREADS.div_ceil(count).min(splits.div_ceil(4)), count, false);
        let groups = teams.assign(&mut sum, count);
        plan.run(sum, groups)
    }
}

/// `fn store(place, value)` for the `out` of [`Output::run`], as an array of `element`.
pub(super) fn store_function(element: &str) -> String {
    format!(
        "fn store(place: u32, value: {element}) {{
    if p.accumulate != 0u {{ out[place] += value; }} else {{ out[place] = value; }}
}}
"
    )
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct AddParts(Real);

impl Template for AddParts {
    fn print(&self) -> String {
        let (real, sum, store) = (self.0, team_sum(self.0, 1), store_function("Real"));
        let opening = team_entry_point();
        format!(
            "{real}{sum}{store}{opening}var total = Real();
for (var split = member; split < p.splits; split += p.team) {{
    total += parts[split * p.items + item];
}}
total = team_sum(lane, member, total);
if busy && member == 0u {{ store(p.out_start + item, total); }}
}}
"
        )
    }
}
