//! The innermost loops, compiled for each instruction set, behind a table with checked methods.
//! Everything above this module is compiled once for each dtype.

#[cfg(feature = "special-products")]
mod bytes;
mod copy;
mod dot;
mod gather;
mod maximum;
mod rows;
#[cfg(feature = "special-products")]
mod semiring;
mod softmax;
mod tile;
mod vector;
mod winograd;

#[cfg(feature = "special-products")]
pub use bytes::{Widen, widener};
pub use gather::Gather;
pub use maximum::{Challenge, EXACT_COUNT};
pub use rows::{ListedRows, RowList, Rows};
#[cfg(feature = "special-products")]
pub use semiring::{Element, STRIP_DEPTH, Strip, Tiler, int8_tilers, semiring_tilers};
pub use softmax::Scores;
pub use tile::{STREAMED_ROWS, Sweep, TILE_ROWS};
pub use vector::{F32s, F64s, Isa, Vector};
pub use winograd::{POINTS, TileRun};

use crate::real::Real;

/// Whether the processor has AVX-512, unless `RUSHLIGHT_AVX512=off` asks for a laptop's loops.
#[cfg(target_arch = "x86_64")]
pub fn uses_avx512() -> bool {
    static USES: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        pulp::x86::V4::is_available() && std::env::var_os("RUSHLIGHT_AVX512") != Some("off".into())
    });
    *USES
}

/// An iterator of `$value` for each instruction set `$isa` that this machine has, the fastest first.
#[cfg(feature = "special-products")]
macro_rules! for_each_isa {
    ($isa:ident => $value:expr) => {
        [
            #[cfg(target_arch = "x86_64")]
            $crate::simd::uses_avx512().then(|| {
                type $isa = pulp::x86::V4;
                $value
            }),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::is_available().then(|| {
                type $isa = pulp::x86::V3;
                $value
            }),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::is_available().then(|| {
                type $isa = pulp::aarch64::Neon;
                $value
            }),
            #[cfg(target_feature = "simd128")]
            Some({
                type $isa = pulp::wasm::Simd128;
                $value
            }),
            #[cfg(not(target_feature = "simd128"))]
            Some({
                type $isa = pulp::Scalar;
                $value
            }),
        ]
        .into_iter()
        .flatten()
    };
}
#[cfg(feature = "special-products")]
use for_each_isa;

pub struct Kernels<T> {
    /// Elements in a vector.
    pub lanes: usize,
    /// Columns in a whole tile of a product.
    pub panel: usize,
    tile: tile::Table<T>,
    dot: dot::Table<T>,
    copy: copy::Table<T>,
    gather: gather::Kernel<T>,
    softmax: softmax::Table<T>,
    maximum: maximum::Table<T>,
    winograd: winograd::Table<T>,
}

impl<T: Real> Kernels<T> {
    /// The kernels of each instruction set that this machine has, the fastest first.
    #[cfg(any(test, not(target_feature = "simd128")))]
    pub fn available() -> impl Iterator<Item = &'static Self> {
        [
            #[cfg(target_arch = "x86_64")]
            uses_avx512().then(Self::of::<pulp::x86::V4>),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::is_available().then(Self::of::<pulp::x86::V3>),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::is_available().then(Self::of::<pulp::aarch64::Neon>),
            Some(Self::of::<pulp::Scalar>()),
            #[cfg(test)]
            Some(Self::of::<pulp::Scalar512b>()),
        ]
        .into_iter()
        .flatten()
    }

    pub fn fastest() -> &'static Self {
        // This leaves the scalar kernels out of the download.
        #[cfg(target_feature = "simd128")]
        return Self::of::<pulp::wasm::Simd128>();
        #[cfg(not(target_feature = "simd128"))]
        Self::available().next().unwrap_or(Self::of::<pulp::Scalar>())
    }

    fn of<S: Isa>() -> &'static Self {
        const {
            &Self {
                lanes: T::Vector::<S>::LANES,
                panel: T::Vector::<S>::LANES * T::Vector::<S>::PANEL_VECTORS,
                tile: tile::table::<T::Vector<S>>(),
                dot: dot::table::<T::Vector<S>>(),
                copy: copy::table::<T::Vector<S>>(),
                gather: gather::gather::<T::Vector<S>>,
                softmax: softmax::table::<T::Vector<S>>(),
                maximum: maximum::table::<T::Vector<S>>(),
                winograd: winograd::table::<T::Vector<S>>(),
            }
        }
    }

    /// `len` rounded up to whole vectors.
    #[inline]
    pub fn padded(&self, len: usize) -> usize {
        (len + self.lanes - 1) & !(self.lanes - 1)
    }
}
