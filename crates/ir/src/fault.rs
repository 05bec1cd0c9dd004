//! Mistakes that show only in the data, and how a kernel says whose they were.

use std::sync::OnceLock;

use crate::{Error, ErrorKind, error};

/// A mistake that shows only in the data. The CPU fails the launch; a GPU fails its next read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A [`Check`] failed. `limit` is from [`Check::limit`].
    FailedCheck {
        index: i64,
        limit: i64,
    },
    ZeroDivision,
}

/// What it means if [`crate::Instr::CheckIndex`] fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Check {
    pub op: &'static str,
    pub kind: ErrorKind,
    /// The message, where the index only stands for a condition.
    pub problem: Option<&'static str>,
}

/// The checks that have been made, numbered from 1. They all come from Rushlight's source.
static NUMBERED: [OnceLock<Check>; 127] = [const { OnceLock::new() }; 127];

impl Check {
    /// For a check whose operation is not known.
    pub const ANY: Self = Self { op: "indexing", kind: ErrorKind::Index, problem: None };
    /// The bits of a limit that hold the size.
    pub const SIZE_MASK: i64 = (1 << 56) - 1;

    /// `size`, with this check's number in the top byte. Being a parameter, the number lets all
    /// operations share their kernels.
    pub fn limit(self, size: usize) -> i64 {
        let place = NUMBERED.iter().position(|known| *known.get_or_init(|| self) == self);
        let number = place.map_or(0, |place| place as i64 + 1);
        number << 56 | (size as u64).min(Self::SIZE_MASK as u64) as i64
    }

    fn of_limit(limit: i64) -> Self {
        let known = NUMBERED.get(((limit >> 56) as usize).wrapping_sub(1));
        known.and_then(OnceLock::get).copied().unwrap_or(Self::ANY)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let Fault::FailedCheck { index, limit } = fault else {
            return error!(Runtime, "ZeroDivisionError: integer division by zero");
        };
        let (Check { op, kind, problem }, size) =
            (Check::of_limit(limit), limit & Check::SIZE_MASK);
        let message = match problem {
            Some(problem) => format!("{op}: {problem}"),
            None => {
                format!("{op}: index {index} is out of bounds for a dimension with size {size}")
            }
        };
        Error::new(kind, message)
    }
}
