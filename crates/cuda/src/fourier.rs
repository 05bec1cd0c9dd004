//! Large Fourier transforms by cuFFT. Those to real numbers stay with our own kernels, since cuFFT
//! overwrites their input and promises nothing if it lacks the symmetry.

use std::ffi::c_int;
use std::sync::{Arc, LazyLock, Mutex};

use cudarc::driver::sys::CUstream;
use rushlight_ir::{
    Access, BinaryOp, Binding, DType, Fft, FftKind, Instr, Kernel, Program, Result, RoutineCall,
    Scalar, Step, Store, Ty, View, ensure,
};
use rushlight_kernel_cache::{Cache, lock};

use crate::backend::Card;
use crate::driver::{Context, find_driver};
use crate::library::{Wanted, are_libraries_off, functions, succeeded};
use crate::program::{Placed, batch_stride};
use crate::stream::Call;

/// Fewer points than this do not pay for loading the library and making a plan.
const LEAST_POINTS: usize = 1 << 21;

type Plan = c_int;
/// An address on the card.
type At = u64;

functions! {
    struct Functions {
        cufftGetProperty(c_int, *mut c_int);
        cufftCreate(*mut Plan);
        cufftDestroy(Plan);
        cufftSetAutoAllocation(Plan, c_int);
        cufftMakePlanMany64(Plan, c_int, *mut i64, *mut i64, i64, i64, *mut i64, i64, i64, c_int, i64, *mut usize);
        cufftSetWorkArea(Plan, At);
        cufftSetStream(Plan, CUstream);
        cufftXtExec(Plan, At, At, c_int);
    }
}

static LIBRARY: LazyLock<Option<Functions>> = LazyLock::new(|| {
    let newest = find_driver().ok().filter(|_| !are_libraries_off())? / 1000;
    Wanted::CUFFT.candidates(newest).iter().find_map(|path| Functions::load(path))
});

pub(crate) fn version() -> Option<String> {
    Some(crate::library::version(LIBRARY.as_ref()?.cufftGetProperty))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Problem {
    /// Of the input.
    dtype: DType,
    inverse: bool,
    length: usize,
    lines: usize,
    /// For the input and the output: the strides within a line and between lines.
    strides: [(usize, usize); 2],
}

impl Problem {
    fn of(options: Fft, operands: &[View; 2]) -> Option<Self> {
        let [x, y] = operands;
        let (length, kept) = (options.length(operands), *y.layout.shape.last()?);
        let is_offered = match options.kind {
            FftKind::Complex => true,
            FftKind::FromReal => {
                !options.inverse && kept == length / 2 + 1 && x.layout.offset.is_multiple_of(2)
            }
            FftKind::ToReal => false,
        };
        (is_offered && length > 1 && x.layout.numel() >= LEAST_POINTS && y.layout.is_dense())
            .then_some(())?;
        let strides_of = |view: &View| {
            let step =
                usize::try_from(*view.layout.strides.last()?).ok().filter(|&step| step > 0)?;
            let between = batch_stride(view, 1)
                .filter(|&between| between > 0 || x.layout.numel() == length)?;
            Some((step, between.max(1)))
        };
        let (lines, strides) = (x.layout.numel() / length, [strides_of(x)?, strides_of(y)?]);
        Some(Self { dtype: x.dtype, inverse: options.inverse, length, lines, strides })
    }
}

/// A card's plans, which hold tables on it.
pub(crate) struct Transforms(Mutex<Cache<Problem, Option<Arc<Transform>>>>);

impl Default for Transforms {
    fn default() -> Self {
        Self(Mutex::new(Cache::new(32)))
    }
}

/// `None` if the library is missing, or should not have this call.
pub(crate) fn prepare(
    card: &Arc<Card>,
    call: &RoutineCall,
    options: Fft,
    buffer_bytes: &[usize],
) -> Option<Arc<dyn Program>> {
    let operands = options.operands(call);
    let problem = Problem::of(options, &operands)?;
    let (library, _entered) = (LIBRARY.as_ref()?, card.context.enter().ok()?);
    let transform = lock(&card.transforms.0).get_or_insert_with(problem, |&problem| {
        Transform::new(library, card.context, problem).map(Arc::new)
    })?;
    let unscaled = Placed::new(card, &operands.each_ref(), transform.workspace_bytes, transform);
    let (factor, result) = (options.scale(problem.length), &call.outputs[0]);
    if factor == 1.0 {
        return Some(Arc::new(unscaled));
    }
    let factor = Scalar::Float(factor).to_bits(Ty::of(result.dtype));
    Some(Arc::new(Scaled {
        unscaled,
        scale: card.own_kernels(&scaling(result), buffer_bytes)?,
        factor,
    }))
}

/// Multiplies a dense view by a scalar, in place.
fn scaling(&View { buffer, dtype, ref layout }: &View) -> Step {
    let (element, ty) =
        (Access { buffer, dtype, offset: layout.offset, strides: [1][..].into() }, Ty::of(dtype));
    let code = [
        Instr::Load { access: 0 },
        Instr::Scalar { scalar: 0 },
        Instr::Binary(BinaryOp::Mul, 0, 1),
    ];
    Step::Kernel(Kernel {
        shape: [layout.numel()][..].into(),
        outer_rank: 1,
        accesses: vec![element.clone(), element],
        code: code.map(|instr| (instr, ty)).into(),
        stores: vec![Store { access: 1, value: 2 }],
        scalars: vec![0],
    })
}

struct Scaled {
    unscaled: Placed,
    scale: Arc<dyn Program>,
    factor: u64,
}

impl Program for Scaled {
    fn launch(&self, bindings: &[Binding<'_>], _: &[u64]) -> Result<()> {
        self.unscaled.launch(bindings, &[])?;
        self.scale.launch(bindings, &[self.factor])
    }
}

struct Transform {
    library: &'static Functions,
    context: Context,
    plan: Plan,
    problem: Problem,
    workspace_bytes: usize,
}

impl Transform {
    fn new(library: &'static Functions, context: Context, problem: Problem) -> Option<Self> {
        // `cufftType`.
        let kind = match problem.dtype {
            DType::C64 => 0x29,
            DType::F32 => 0x2a,
            DType::C128 => 0x69,
            _ => 0x6a,
        };
        let [(x_step, x_line), (y_step, y_line)] =
            problem.strides.map(|(step, line)| (step as i64, line as i64));
        let ([mut length, mut x_room, mut y_room], mut plan) = ([problem.length as i64; 3], 0);
        // SAFETY: the pointers are to locals, and each is the one number of a one-dimensional plan.
        unsafe {
            succeeded((library.cufftCreate)(&mut plan))?;
            let mut new = Self { library, context, plan, problem, workspace_bytes: 0 };
            succeeded((library.cufftSetAutoAllocation)(plan, 0))?;
            let status = (library.cufftMakePlanMany64)(
                plan,
                1,
                &mut length,
                &mut x_room,
                x_step,
                x_line,
                &mut y_room,
                y_step,
                y_line,
                kind,
                problem.lines as i64,
                &mut new.workspace_bytes,
            );
            succeeded(status).map(|()| new)
        }
    }
}

impl Drop for Transform {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        // SAFETY: nothing can run the plan any more, and what was started is waited for.
        unsafe {
            let _ = cudarc::driver::sys::cuCtxSynchronize();
            (self.library.cufftDestroy)(self.plan);
        }
    }
}

impl Call for Transform {
    /// Takes the input, the output and a workspace.
    unsafe fn run(&self, at: &[u64], stream: CUstream) -> Result<()> {
        let Self { library, plan, .. } = *self;
        let sign = if self.problem.inverse { 1 } else { -1 };
        // SAFETY: the caller vouches for the addresses, and holds the stream's lock.
        let ran = unsafe {
            succeeded((library.cufftSetStream)(plan, stream))
                .and_then(|()| {
                    succeeded(if at[2] == 0 { 0 } else { (library.cufftSetWorkArea)(plan, at[2]) })
                })
                .and_then(|()| succeeded((library.cufftXtExec)(plan, at[0], at[1], sign)))
        };
        ensure!(ran.is_some(), Runtime, "device \"cuda\": cuFFT failed on {:?}", self.problem);
        Ok(())
    }

    fn can_be_in_a_graph(&self) -> bool {
        true
    }
}
