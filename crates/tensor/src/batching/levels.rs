//! The calls of `vmap` that are running on this thread.

use std::cell::RefCell;
use std::str::FromStr;

use rushlight_engine::Level;

use crate::prelude::*;

/// A set of levels, outermost first.
pub(crate) type Levels = SmallVec<[Level; 2]>;

/// What a random operation does inside [`vmap`](super::vmap).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Randomness {
    /// It fails.
    #[default]
    Error,
    /// Every sample gets the same draw.
    Same,
    /// Each sample gets a draw of its own.
    Different,
}

impl FromStr for Randomness {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "error" => Self::Error,
            "same" => Self::Same,
            "different" => Self::Different,
            _ => bail!(
                Runtime,
                "vmap: randomness must be \"error\", \"same\" or \"different\", not {name:?}"
            ),
        })
    }
}

thread_local! {
    static OPEN: RefCell<Vec<(Level, Randomness)>> = const { RefCell::new(Vec::new()) };
}

/// Opens a level of `size` samples inside those that are open.
pub fn enter_level(size: usize, randomness: Randomness) -> Level {
    let level = Level::begin(size);
    OPEN.with_borrow_mut(|open| open.push((level, randomness)));
    level
}

/// Closes the level with this epoch. Its tensors keep working, as a backward pass needs.
pub fn exit_level(epoch: u64) {
    OPEN.with_borrow_mut(|open| open.retain(|(level, _)| level.epoch != epoch));
}

/// The open levels, outermost first.
pub fn open_levels() -> SmallVec<[Level; 2]> {
    OPEN.with_borrow(|open| open.iter().map(|&(level, _)| level).collect())
}

/// The open levels whose samples each get random numbers of their own.
pub(crate) fn levels_that_draw() -> Result<Levels> {
    OPEN.with_borrow(|open| {
        ensure!(
            open.iter().all(|&(_, randomness)| randomness != Randomness::Error),
            Runtime,
            "vmap: called random operation while in randomness error mode; pass \
             randomness=\"same\" or \"different\", or draw the numbers outside"
        );
        let drawing = open.iter().filter(|&&(_, randomness)| randomness == Randomness::Different);
        Ok(drawing.map(|&(level, _)| level).collect())
    })
}

/// The levels at which any of these tensors is batched.
pub(crate) fn levels_of<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Levels {
    let mut levels = Levels::new();
    for tensor in tensors.into_iter().filter(|tensor| tensor.is_batched()) {
        levels.extend(tensor.samples().steps.iter().map(|&(level, _)| level));
    }
    levels.sort_unstable();
    levels.dedup();
    levels
}
