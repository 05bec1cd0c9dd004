//! The threads that work on one matrix, and the memory that they work in.
//!
//! Shaders are written once for every team. A member, `me` of `TEAM`, takes every `TEAM`-th turn of
//! a loop, and reaches the work array with `at` and `put`. `sync()` must stand between one member's
//! write and another's read or write, and between a read and another's write; it and
//! `any_member(flag)` may be called only where the parameters alone decide the control flow.

use crate::dispatch::entry_point;

/// The threads of a workgroup whose threads each work alone.
const LONE_THREADS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Team {
    /// One thread, in its private memory.
    Alone,
    /// A workgroup, in a little of its memory or in all that WebGPU promises.
    Small,
    Large,
    /// A workgroup, in a scratch buffer.
    Spilled,
}

impl Team {
    /// The first team whose work array holds as many numbers as it `needs`.
    pub fn smallest(number_bytes: usize, needs: impl Fn(Self) -> usize) -> Self {
        let mut teams = [Self::Alone, Self::Small, Self::Large].into_iter();
        teams.find(|&team| needs(team) <= team.capacity(number_bytes)).unwrap_or(Self::Spilled)
    }

    pub fn capacity(self, number_bytes: usize) -> usize {
        match self {
            Self::Alone => 48,
            Self::Small => 4096 / number_bytes,
            Self::Large => 16_320 / number_bytes,
            Self::Spilled => usize::MAX,
        }
    }

    pub fn threads(self) -> usize {
        match self {
            Self::Alone => 1,
            Self::Small => 64,
            Self::Large | Self::Spilled => 256,
        }
    }

    /// Among how many members the sum down a pair of columns is shared.
    pub fn chunks(self) -> usize {
        self.threads().div_ceil(32)
    }

    pub fn groups(self, items: usize) -> usize {
        if self == Self::Alone { items.div_ceil(LONE_THREADS) } else { items }
    }

    /// The work array, the team's functions, and an entry point that calls `solve(item)`.
    pub fn code(self, number_bytes: usize) -> String {
        let (threads, chunks, capacity) =
            (self.threads(), self.chunks(), self.capacity(number_bytes));
        let common = format!(
            "const TEAM = {threads}u;
const CHUNKS = {chunks}u;
var<private> me: u32;
var<private> base: u32;
fn at(index: u32) -> Num {{ return work[base + index]; }}
fn put(index: u32, value: Num) {{ work[base + index] = value; }}
"
        );
        if self == Self::Alone {
            let opening = entry_point(LONE_THREADS as u32);
            return format!(
                "{common}var<private> work: array<Num, {capacity}>;
fn sync() {{}}
fn any_member(flag: bool) -> bool {{ return flag; }}
{opening}let item = group * {LONE_THREADS}u + lane;
if item < p.items {{ solve(item); }}
}}
"
            );
        }
        let (work, barrier, base) = match self {
            Self::Spilled => (String::new(), "storageBarrier(); ", "group * p.work_size"),
            _ => (format!("var<workgroup> work: array<Num, {capacity}>;\n"), "", "0u"),
        };
        let opening = entry_point(threads as u32);
        format!(
            "{common}{work}var<workgroup> votes: atomic<u32>;
var<workgroup> verdict: u32;
fn sync() {{ {barrier}workgroupBarrier(); }}
fn any_member(flag: bool) -> bool {{
    if me == 0u {{ atomicStore(&votes, 0u); }}
    workgroupBarrier();
    if flag {{ atomicStore(&votes, 1u); }}
    workgroupBarrier();
    if me == 0u {{ verdict = atomicLoad(&votes); }}
    return workgroupUniformLoad(&verdict) != 0u;
}}
{opening}me = lane;
base = {base};
solve(group);
}}
"
        )
    }
}
