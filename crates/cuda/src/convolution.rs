//! Large convolutions by cuDNN.

use std::ffi::{c_int, c_void};
use std::ptr::{from_ref, null_mut};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use cudarc::driver::sys::CUstream;
use rushlight_ir::{
    ConvPass, DType, Precision, Program, Result, Routine, RoutineCall, Shape, Window, ensure,
};
use rushlight_kernel_cache::{Cache, lock};

use crate::backend::Card;
use crate::driver::{Handle, find_driver};
use crate::library::{Wanted, are_libraries_off, functions, succeeded};
use crate::program::Placed;
use crate::stream::Call;

/// Fewer multiply-adds than this are as fast, and as exact as float32, in our own kernels.
const LEAST_WORK: usize = 1 << 30;
/// So are convolutions with fewer channels to a group, on either side.
const LEAST_CHANNELS: usize = 16;
/// A workspace may be this many times the operands.
const MOST_WORKSPACE: usize = 2;

type Object = *mut c_void;
/// An address on the card.
type At = u64;

/// `cudnnConvolutionFwdAlgoPerf_t`, and its like for the other passes.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Candidate {
    algorithm: c_int,
    status: c_int,
    time: f32,
    workspace_bytes: usize,
    is_deterministic: c_int,
    math: c_int,
    reserved: [c_int; 3],
}

// `cudnnMathType_t`.
const TENSOR_CORES: c_int = 1;
const TENSOR_CORES_ON_HALVES: c_int = 2;
const NO_TENSOR_CORES: c_int = 3;

functions! {
    struct Functions {
        cudnnGetProperty(c_int, *mut c_int);
        cudnnCreate(*mut Object);
        cudnnSetStream(Object, CUstream);
        cudnnCreateTensorDescriptor(*mut Object);
        cudnnCreateFilterDescriptor(*mut Object);
        cudnnCreateConvolutionDescriptor(*mut Object);
        cudnnDestroyTensorDescriptor(Object);
        cudnnDestroyFilterDescriptor(Object);
        cudnnDestroyConvolutionDescriptor(Object);
        cudnnSetTensorNdDescriptorEx(Object, c_int, c_int, c_int, *const c_int);
        cudnnSetFilterNdDescriptor(Object, c_int, c_int, c_int, *const c_int);
        cudnnSetConvolutionNdDescriptor(Object, c_int, *const c_int, *const c_int, *const c_int, c_int, c_int);
        cudnnSetConvolutionGroupCount(Object, c_int);
        cudnnSetConvolutionMathType(Object, c_int);
        cudnnGetConvolutionForwardAlgorithm_v7(Object, Object, Object, Object, Object, c_int, *mut c_int, *mut Candidate);
        cudnnGetConvolutionBackwardDataAlgorithm_v7(Object, Object, Object, Object, Object, c_int, *mut c_int, *mut Candidate);
        cudnnGetConvolutionBackwardFilterAlgorithm_v7(Object, Object, Object, Object, Object, c_int, *mut c_int, *mut Candidate);
        cudnnGetConvolutionForwardWorkspaceSize(Object, Object, Object, Object, Object, c_int, *mut usize);
        cudnnGetConvolutionBackwardDataWorkspaceSize(Object, Object, Object, Object, Object, c_int, *mut usize);
        cudnnGetConvolutionBackwardFilterWorkspaceSize(Object, Object, Object, Object, Object, c_int, *mut usize);
        cudnnConvolutionForward(Object, *const f32, Object, At, Object, At, Object, c_int, At, usize, *const f32, Object, At);
        cudnnConvolutionBackwardData(Object, *const f32, Object, At, Object, At, Object, c_int, At, usize, *const f32, Object, At);
        cudnnConvolutionBackwardFilter(Object, *const f32, Object, At, Object, At, Object, c_int, At, usize, *const f32, Object, At);
    }
}

static LIBRARY: LazyLock<Option<Functions>> = LazyLock::new(|| {
    let newest = find_driver().ok().filter(|_| !are_libraries_off())? / 1000;
    Wanted::CUDNN.candidates(newest).iter().find_map(|path| Functions::load(path))
});

pub(crate) fn version() -> Option<String> {
    Some(crate::library::version(LIBRARY.as_ref()?.cudnnGetProperty))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Problem {
    pass: ConvPass,
    window: Window,
    groups: usize,
    dtype: DType,
    allows_tensor_cores: bool,
    /// Of `x`, `w` and `y`.
    shapes: [Shape; 3],
}

impl Problem {
    /// `None` unless cuDNN should have this call.
    fn of(call: &RoutineCall) -> Option<Self> {
        let Routine::Conv { pass, window, groups, precision } = call.routine else { return None };
        let ([a, b], [out]) = (&call.inputs[..], &call.outputs[..]) else { return None };
        let [x, w, y] = match pass {
            ConvPass::Forward => [a, b, out],
            ConvPass::InputGrad => [out, b, a],
            ConvPass::WeightGrad => [b, out, a],
        };
        let (dtype, shapes) = (x.dtype, [x, w, y].map(|view| view.layout.shape.clone()));
        // cuDNN pads both ends alike.
        let is_even = (0..3).all(|d| {
            let room = (shapes[0][2 + d] + 2 * window.padding[d])
                .checked_sub((window.size[d] - 1) * window.dilation[d] + 1);
            room.is_some_and(|room| shapes[2][2 + d] == room / window.stride[d] + 1)
        });
        let sizes = [x, w, y].map(|view| view.layout.numel()).into_iter();
        let fits = sizes
            .chain([window.padding, window.stride, window.dilation].concat())
            .all(|size| size <= i32::MAX as usize);
        let is_aligned =
            [x, w, y].iter().all(|view| (view.layout.offset * dtype.size()).is_multiple_of(16));
        let work = y.layout.numel().saturating_mul(w.layout.numel() / shapes[1][0]);
        let pays = work >= LEAST_WORK && shapes[1][1].min(shapes[1][0] / groups) >= LEAST_CHANNELS;
        let allows_tensor_cores = dtype.size() == 2 || precision != Precision::Full;
        (is_even && fits && is_aligned && pays && dtype != DType::F64).then_some(Self {
            pass,
            window,
            groups,
            dtype,
            allows_tensor_cores,
            shapes,
        })
    }
}

/// A card's use of the library.
pub(crate) struct Convolutions {
    handle: OnceLock<Option<Handle<Object>>>,
    known: Mutex<Cache<Problem, Option<Arc<Convolution>>>>,
}

impl Default for Convolutions {
    fn default() -> Self {
        Self { handle: OnceLock::new(), known: Mutex::new(Cache::new(512)) }
    }
}

/// `None` if the library is missing, or has no good algorithm whose results repeat.
pub(crate) fn prepare(card: &Arc<Card>, call: &RoutineCall) -> Option<Arc<dyn Program>> {
    let problem = Problem::of(call)?;
    let (library, _entered) = (LIBRARY.as_ref()?, card.context.enter().ok()?);
    // The handle is used by one thread at a time.
    let _stream = lock(&card.stream);
    let handle = (*card.convolutions.handle.get_or_init(|| {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a local.
        succeeded(unsafe { (library.cudnnCreate)(&mut handle) }).map(|()| Handle(handle))
    }))?;
    let convolution = lock(&card.convolutions.known).get_or_insert_with(problem, |problem| {
        Convolution::new(library, handle, problem.clone()).map(Arc::new)
    })?;
    let [a, b, out] = [&call.inputs[0], &call.inputs[1], &call.outputs[0]];
    let operands =
        if convolution.problem.pass == ConvPass::Forward { [a, b, out] } else { [b, a, out] };
    Some(Arc::new(Placed::new(card, &operands, convolution.choice.workspace_bytes, convolution)))
}

/// A problem, with the algorithm that was chosen for it.
struct Convolution {
    library: &'static Functions,
    handle: Handle<Object>,
    problem: Problem,
    /// Of `x`, `w`, `y` and the convolution.
    descriptions: [Handle<Object>; 4],
    choice: Candidate,
}

impl Convolution {
    fn new(library: &'static Functions, handle: Handle<Object>, problem: Problem) -> Option<Self> {
        let (float32, channels_first, not_flipped) = (0, 0, 1);
        let ty = match problem.dtype {
            DType::F16 => 2,
            DType::BF16 => 9,
            _ => float32,
        };
        // Two-dimensional convolutions have more algorithms.
        let flat = usize::from(
            problem.shapes.iter().all(|shape| shape[2] == 1) && problem.window.padding[0] == 0,
        );
        let ints = |parts: &[&[usize]]| {
            Vec::from_iter(parts.concat().into_iter().map(|size| size as c_int))
        };
        let [x, w, y] =
            problem.shapes.each_ref().map(|shape| ints(&[&shape[..2], &shape[2 + flat..]]));
        let Window { padding, stride, dilation, .. } = problem.window;
        let [padding, stride, dilation] =
            [padding, stride, dilation].map(|sizes| ints(&[&sizes[flat..]]));
        let (rank, groups) = (x.len() as c_int, problem.groups as c_int);
        let mut new = Self {
            library,
            handle,
            problem,
            descriptions: [Handle(null_mut()); 4],
            choice: Candidate::default(),
        };
        let [of_x, of_w, of_y, whole] = &mut new.descriptions;
        // SAFETY: the pointers are to `new`'s fields, and to lists of the stated lengths.
        unsafe {
            for (description, sizes) in [(of_x, x), (of_y, y)] {
                succeeded((library.cudnnCreateTensorDescriptor)(&mut description.0))?;
                succeeded((library.cudnnSetTensorNdDescriptorEx)(
                    description.0,
                    channels_first,
                    ty,
                    rank,
                    sizes.as_ptr(),
                ))?;
            }
            succeeded((library.cudnnCreateFilterDescriptor)(&mut of_w.0))?;
            succeeded((library.cudnnSetFilterNdDescriptor)(
                of_w.0,
                ty,
                channels_first,
                rank,
                w.as_ptr(),
            ))?;
            succeeded((library.cudnnCreateConvolutionDescriptor)(&mut whole.0))?;
            let describe = library.cudnnSetConvolutionNdDescriptor;
            succeeded(describe(
                whole.0,
                rank - 2,
                padding.as_ptr(),
                stride.as_ptr(),
                dilation.as_ptr(),
                not_flipped,
                float32,
            ))?;
            succeeded((library.cudnnSetConvolutionGroupCount)(whole.0, groups))?;
        }
        new.choose().map(|()| new)
    }

    /// The descriptions of the two inputs, the convolution and the result, as each pass takes them.
    fn in_order(&self) -> [Object; 4] {
        let [x, w, y, whole] = self.descriptions.map(|description| description.0);
        match self.problem.pass {
            ConvPass::Forward => [x, w, whole, y],
            ConvPass::InputGrad => [w, y, whole, x],
            ConvPass::WeightGrad => [x, y, whole, w],
        }
    }

    fn choose(&mut self) -> Option<()> {
        let (library, handle, [a, b, whole, out]) = (self.library, self.handle.0, self.in_order());
        // The others go through Fourier's or Winograd's transforms, which lose digits.
        let (rank, measure, direct): (_, _, &[c_int]) = match self.problem.pass {
            ConvPass::Forward => (
                library.cudnnGetConvolutionForwardAlgorithm_v7,
                library.cudnnGetConvolutionForwardWorkspaceSize,
                &[0, 1],
            ),
            ConvPass::InputGrad => (
                library.cudnnGetConvolutionBackwardDataAlgorithm_v7,
                library.cudnnGetConvolutionBackwardDataWorkspaceSize,
                &[1],
            ),
            ConvPass::WeightGrad => (
                library.cudnnGetConvolutionBackwardFilterAlgorithm_v7,
                library.cudnnGetConvolutionBackwardFilterWorkspaceSize,
                &[1],
            ),
        };
        let Problem { dtype, allows_tensor_cores, ref shapes, .. } = self.problem;
        let bytes = shapes
            .iter()
            .map(|shape| shape.iter().product::<usize>() * dtype.size())
            .sum::<usize>();
        let (mut candidates, mut count) = ([Candidate::default(); 16], 0);
        // SAFETY: the descriptions are alive, and the list has the stated length.
        unsafe {
            let math = if allows_tensor_cores { TENSOR_CORES } else { NO_TENSOR_CORES };
            succeeded((library.cudnnSetConvolutionMathType)(whole, math))?;
            succeeded(rank(
                handle,
                a,
                b,
                whole,
                out,
                candidates.len() as c_int,
                &mut count,
                candidates.as_mut_ptr(),
            ))?;
            let is_sound = |x: &&Candidate| {
                x.status == 0 && x.is_deterministic == 1 && direct.contains(&x.algorithm)
            };
            let mut choice = *candidates[..count as usize]
                .iter()
                .filter(is_sound)
                .find(|x| x.math != TENSOR_CORES_ON_HALVES)?;
            succeeded(measure(
                handle,
                a,
                b,
                whole,
                out,
                choice.algorithm,
                &mut choice.workspace_bytes,
            ))?;
            self.choice = choice;
        }
        (self.choice.workspace_bytes <= MOST_WORKSPACE * bytes + (32 << 20)).then_some(())
    }
}

impl Drop for Convolution {
    fn drop(&mut self) {
        let Functions {
            cudnnDestroyTensorDescriptor: tensor,
            cudnnDestroyFilterDescriptor: filter,
            ..
        } = *self.library;
        let destroyers = [tensor, filter, tensor, self.library.cudnnDestroyConvolutionDescriptor];
        for (destroy, description) in
            destroyers.into_iter().zip(self.descriptions).filter(|(_, x)| !x.0.is_null())
        {
            // SAFETY: it is a host object of that kind, which nothing uses any more.
            unsafe { destroy(description.0) };
        }
    }
}

impl Call for Convolution {
    /// Takes the two inputs, the result and a workspace.
    unsafe fn run(&self, at: &[u64], stream: CUstream) -> Result<()> {
        let (library, handle, [a, b, whole, out]) = (self.library, self.handle.0, self.in_order());
        let convolve = match self.problem.pass {
            ConvPass::Forward => library.cudnnConvolutionForward,
            ConvPass::InputGrad => library.cudnnConvolutionBackwardData,
            ConvPass::WeightGrad => library.cudnnConvolutionBackwardFilter,
        };
        let Candidate { algorithm, workspace_bytes, .. } = self.choice;
        // SAFETY: the caller vouches for the addresses, and holds the stream's lock.
        let status = unsafe {
            match (library.cudnnSetStream)(handle, stream) {
                0 => convolve(
                    handle,
                    from_ref(&1.0),
                    a,
                    at[0],
                    b,
                    at[1],
                    whole,
                    algorithm,
                    at[3],
                    workspace_bytes,
                    from_ref(&0.0),
                    out,
                    at[2],
                ),
                status => status,
            }
        };
        ensure!(
            status == 0,
            Runtime,
            "device \"cuda\": cuDNN failed with status {status} on {:?}",
            self.problem
        );
        Ok(())
    }

    fn can_be_in_a_graph(&self) -> bool {
        true
    }
}
