//! The loops that kernels are made of: one for each operation, type and instruction set.
//!
//! A loop is written once, as plain arithmetic on a short array of lanes. The compiler vectorises
//! a copy for each instruction set, and lowering picks the copy that this processor runs.

/// Compiles a function once for each instruction set and gives the version for `$isa`. The body
/// sees `FMA`, whether `mul_add` is one instruction, and `W`, the lanes to take at a time.
macro_rules! versions {
    ($isa:expr, $lane:ty, |$($arg:ident: $ty:ty),*| $body:block) => {{
        const WIDTH: usize = $crate::loops::LANES / size_of::<$lane>().div_ceil(4);
        #[inline(always)]
        #[allow(unsafe_op_in_unsafe_fn)]
        unsafe fn body<const FMA: bool, const W: usize>($($arg: $ty),*) $body
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx2,fma")]
        unsafe fn avx512($($arg: $ty),*) {
            // SAFETY: the contract is the caller's.
            unsafe { body::<true, WIDTH>($($arg),*) }
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma")]
        unsafe fn avx2($($arg: $ty),*) {
            // SAFETY: the contract is the caller's.
            unsafe { body::<true, WIDTH>($($arg),*) }
        }
        unsafe fn baseline($($arg: $ty),*) {
            // SAFETY: the contract is the caller's.
            unsafe { body::<{ cfg!(target_arch = "aarch64") }, { WIDTH / 2 }>($($arg),*) }
        }
        match $isa {
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Isa::Avx512 => avx512 as unsafe fn($($ty),*),
            #[cfg(target_arch = "x86_64")]
            $crate::isa::Isa::Avx2 => avx2 as unsafe fn($($ty),*),
            $crate::isa::Isa::Baseline => baseline as unsafe fn($($ty),*),
        }
    }};
}

/// A [`Loop::Lanes`] that applies an expression to each lane. Where the expression holds only for
/// some values, `unless` names the others and `then` gives their results.
macro_rules! lanes {
    ($isa:expr, |$($x:ident: $t:ty),+| -> $r:ty $body:block
        $(unless $rare:block then $slow:block)?) => {
        lanes!(@ $isa, ($($x: $t),+), $r, $body, (false $(|| $rare)?), ($($slow)?))
    };
    (@ $isa:expr, ($($x:ident: $t:ty),+), $r:ty, $body:block, ($rare:expr), ()) => {
        lanes!(@ $isa, ($($x: $t),+), $r, $body, ($rare), ({ <$r>::default() }))
    };
    (@ $isa:expr, ($($x:ident: $t:ty),+), $r:ty, $body:block, ($rare:expr), ($slow:block)) => {
        $crate::loops::Loop::Lanes(versions!(
            $isa,
            $r,
            |out: *mut u8, first: usize, count: usize, operands: $crate::loops::Operands| {
                let mut operands = operands;
                $(let mut $x = operands.next::<$t>(first, W);)+
                let mut out = out.cast::<[$r; W]>();
                for _ in 0..count.div_ceil(W) {
                    $(let $x: [$t; W] = $x.read();)+
                    let mut result = [<$r>::default(); W];
                    let mut any_rare = false;
                    for lane in 0..W {
                        $(let $x = $x[lane];)+
                        result[lane] = $body;
                        any_rare |= $rare;
                    }
                    if any_rare {
                        for lane in 0..W {
                            $(let $x = $x[lane]; let _ = $x;)+
                            if $rare {
                                result[lane] = $slow;
                            }
                        }
                    }
                    out.write_unaligned(result);
                    out = out.add(1);
                }
            }
        ))
    };
}

/// A [`Loop::Exact`] for work that has no vector form. The body may set `$fault`.
macro_rules! each {
    ($fault:ident, |$($x:ident: $t:ty),+| -> $r:ty $body:block) => {{
        #[allow(unsafe_op_in_unsafe_fn)]
        unsafe fn run(
            out: *mut u8,
            count: usize,
            mut operands: $crate::loops::Operands,
            $fault: &mut Option<rushlight_ir::Fault>,
        ) {
            $(let mut $x = operands.next::<$t>(0, 1);)+
            for index in 0..count {
                $(let [$x] = $x.read();)+
                out.cast::<$r>().add(index).write($body);
            }
        }
        $crate::loops::Loop::Exact(run)
    }};
    (|$($x:ident: $t:ty),+| -> $r:ty $body:block) => {
        each!(_fault, |$($x: $t),+| -> $r $body)
    };
}

pub mod binary;
pub mod chain;
pub mod convert;
pub mod copy;
pub mod fold;
mod interleave;
pub mod random;
mod transpose;
pub mod unary;

use std::marker::PhantomData;

use rushlight_ir::{Fault, Ty};

/// Registers hold a multiple of this many values, so that vector loops need no remainder.
pub const LANES: usize = 32;

/// The bytes of a value in a register. `Bool` is an `i32` that is 0 or 1.
pub const fn lane_size(ty: Ty) -> usize {
    match ty {
        Ty::Bool | Ty::I32 | Ty::F32 => 4,
        Ty::I64 | Ty::U64 | Ty::F64 => 8,
    }
}

/// A function of `(out, first, count, operands)`, where `out` takes the results from `first` on.
pub type LanesFn = unsafe fn(*mut u8, usize, usize, Operands);
/// A function of `(out, count, operands, fault)`.
pub type ExactFn = unsafe fn(*mut u8, usize, Operands, &mut Option<Fault>);

/// The output of a loop may be one of its operands, but overlaps none in any other way.
#[derive(Clone, Copy)]
pub enum Loop {
    /// May read and write up to the next multiple of [`LANES`].
    Lanes(LanesFn),
    /// Takes just `count` values to be real, so that what lies past them raises no fault.
    Exact(ExactFn),
}

/// An input of a loop.
#[derive(Clone, Copy, Default)]
pub struct Operand {
    /// An index into the table of where values lie.
    pub slot: u32,
    /// 1, or 0 to read the same [`LANES`] copies of one number again and again.
    pub step: u32,
}

/// The inputs of a loop, to be taken in order.
#[derive(Clone, Copy)]
pub struct Operands {
    pub list: *const Operand,
    pub slots: *const *mut u8,
}

impl Operands {
    /// The next input, to be read `lanes` at a time from its value `first` on.
    ///
    /// # Safety
    /// The list has another operand, and its slot is set.
    #[inline(always)]
    unsafe fn next<T>(&mut self, first: usize, lanes: usize) -> Cursor<T> {
        // SAFETY: as the caller promises.
        unsafe {
            let Operand { slot, step } = *self.list;
            self.list = self.list.add(1);
            let step = step as usize * size_of::<T>();
            let at = (*self.slots.add(slot as usize)).add(first * step);
            Cursor { at, stride: lanes * step, lane: PhantomData }
        }
    }
}

struct Cursor<T> {
    at: *const u8,
    stride: usize,
    lane: PhantomData<T>,
}

impl<T> Cursor<T> {
    /// # Safety
    /// `W` more values can be read.
    #[inline(always)]
    unsafe fn read<const W: usize>(&mut self) -> [T; W] {
        // SAFETY: as the caller promises.
        let lanes = unsafe { self.at.cast::<[T; W]>().read_unaligned() };
        self.at = self.at.wrapping_add(self.stride);
        lanes
    }
}
