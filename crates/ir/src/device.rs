//! The names of the places where a tensor can live.

use std::fmt;

/// Where a tensor's data lives and its operations run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    #[default]
    Cpu,
    WebGpu,
    /// An NVIDIA card, by its number.
    Cuda(u8),
    /// Shapes and dtypes without data.
    Meta,
}

impl Device {
    pub const fn is_cuda(self) -> bool {
        matches!(self, Self::Cuda(_))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::WebGpu => f.write_str("webgpu"),
            Self::Cuda(card) => write!(f, "cuda:{card}"),
            Self::Meta => f.write_str("meta"),
        }
    }
}
