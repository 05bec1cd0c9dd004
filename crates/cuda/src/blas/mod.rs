//! Matrix products by cuBLASLt.

mod problem;

use std::ffi::{c_int, c_void};
use std::ptr::{from_ref, null_mut, without_provenance_mut};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use cudarc::cublaslt::sys::cublasLtMatmulDescAttributes_t::*;
use cudarc::cublaslt::sys::cublasLtMatmulPreferenceAttributes_t::*;
use cudarc::cublaslt::sys::cublasLtMatrixLayoutAttribute_t::*;
use cudarc::cublaslt::sys::{
    cublasComputeType_t, cublasLtEpilogue_t, cublasLtHandle_t, cublasLtMatmulAlgo_t,
    cublasLtMatmulDesc_t, cublasLtMatmulHeuristicResult_t, cublasLtMatmulPreference_t,
    cublasLtMatrixLayout_t as Layout, cublasLtReductionScheme_t, cudaDataType,
};
use cudarc::driver::sys::CUstream;
use rushlight_ir::{DType, Precision, Program, Result, RoutineCall, ensure};
use rushlight_kernel_cache::{Cache, lock};

use self::problem::{Addend, Matrix, Problem, Scales};
use crate::backend::Card;
use crate::driver::{Handle, find_driver};
use crate::library::{Wanted, are_libraries_off, functions, succeeded};
use crate::program::Placed;
use crate::stream::Call;

/// What NVIDIA recommends for Hopper.
const MAX_WORKSPACE_BYTES: u64 = 32 << 20;

/// `A_SCALE_MODE` and `B_SCALE_MODE`, and their value `OUTER_VEC_32F`. They are newer than the
/// bindings: a library before 12.9 refuses them.
const SCALE_MODES: [u32; 2] = [31, 32];
const OUTER_VECTORS: i32 = 3;

/// Stands for an address of which only the alignment counts until the product is run.
const ALIGNED: u64 = 16;

functions! {
    struct Functions {
        cublasLtGetProperty(c_int, *mut c_int);
        cublasLtCreate(*mut cublasLtHandle_t);
        cublasLtMatmulDescCreate(*mut cublasLtMatmulDesc_t, cublasComputeType_t, cudaDataType);
        cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t, u32, *const c_void, usize);
        cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t);
        cublasLtMatrixLayoutCreate(*mut Layout, cudaDataType, u64, u64, i64);
        cublasLtMatrixLayoutSetAttribute(Layout, u32, *const c_void, usize);
        cublasLtMatrixLayoutDestroy(Layout);
        cublasLtMatmulPreferenceCreate(*mut cublasLtMatmulPreference_t);
        cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t, u32, *const c_void, usize);
        cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t);
        cublasLtMatmulAlgoGetHeuristic(
            cublasLtHandle_t, cublasLtMatmulDesc_t, Layout, Layout, Layout, Layout,
            cublasLtMatmulPreference_t, c_int, *mut cublasLtMatmulHeuristicResult_t, *mut c_int
        );
        cublasLtMatmul(
            cublasLtHandle_t, cublasLtMatmulDesc_t, *const c_void, *const c_void, Layout, *const c_void, Layout,
            *const c_void, *const c_void, Layout, *mut c_void, Layout, *const cublasLtMatmulAlgo_t,
            *mut c_void, usize, CUstream
        );
    }
}

static LIBRARY: LazyLock<Option<Functions>> = LazyLock::new(|| {
    let newest = find_driver().ok().filter(|_| !are_libraries_off())? / 1000;
    Wanted::CUBLAS_LT.candidates(newest).iter().find_map(|path| Functions::load(path))
});

pub(crate) fn version() -> Option<String> {
    Some(crate::library::version(LIBRARY.as_ref()?.cublasLtGetProperty))
}

/// Sets an attribute by one of the library's functions for that.
macro_rules! set {
    ($function:expr, $object:expr, $attribute:expr, $value:expr) => {{
        let value = $value;
        succeeded($function(
            $object,
            $attribute as u32,
            from_ref(&value).cast(),
            size_of_val(&value),
        ))
    }};
}

/// A card's use of the library.
pub(crate) struct Blas {
    handle: OnceLock<Option<Handle<cublasLtHandle_t>>>,
    products: Mutex<Cache<Problem, Option<Arc<Product>>>>,
}

impl Default for Blas {
    fn default() -> Self {
        Self { handle: OnceLock::new(), products: Mutex::new(Cache::new(1024)) }
    }
}

/// `None` if the library is missing, or cannot do this product.
pub(crate) fn prepare(card: &Arc<Card>, call: &RoutineCall) -> Option<Arc<dyn Program>> {
    let problem = Problem::of(call)?;
    let (library, _entered) = (LIBRARY.as_ref()?, card.context.enter().ok()?);
    let handle = (*card.blas.handle.get_or_init(|| {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a local.
        succeeded(unsafe { (library.cublasLtCreate)(&mut handle) }).map(|()| Handle(handle))
    }))?;
    let product = lock(&card.blas.products).get_or_insert_with(problem, |problem| {
        Product::new(library, handle, problem.clone()).map(Arc::new)
    })?;
    let (factors, rest) = call.inputs.split_at(2);
    let (scales, addend) = rest.split_at(if product.problem.scales.is_some() { 2 } else { 0 });
    let out = &call.outputs[0];
    let mut views = vec![&factors[1], &factors[0], addend.first().unwrap_or(out), out];
    views.extend(scales.iter().rev());
    Some(Arc::new(Placed::new(card, &views, product.choice.workspaceSize, product)))
}

fn data_type(dtype: DType) -> cudaDataType {
    use cudaDataType::*;
    match dtype {
        DType::I8 => CUDA_R_8I,
        DType::I32 => CUDA_R_32I,
        DType::F8E4M3 => CUDA_R_8F_E4M3,
        DType::F8E5M2 => CUDA_R_8F_E5M2,
        DType::F16 => CUDA_R_16F,
        DType::BF16 => CUDA_R_16BF,
        DType::F64 => CUDA_R_64F,
        _ => CUDA_R_32F,
    }
}

/// A problem, with the algorithm that the library chose for it.
struct Product {
    library: &'static Functions,
    handle: Handle<cublasLtHandle_t>,
    problem: Problem,
    description: Handle<cublasLtMatmulDesc_t>,
    /// Of the left and right factors, the addend and the result.
    layouts: [Handle<Layout>; 4],
    choice: cublasLtMatmulHeuristicResult_t,
}

impl Product {
    fn new(
        library: &'static Functions,
        handle: Handle<cublasLtHandle_t>,
        problem: Problem,
    ) -> Option<Self> {
        use cublasComputeType_t::*;
        let Problem { dtype, factors, scales, precision, batches, left, right, addend, out } =
            problem;
        let compute = match (dtype, precision) {
            (DType::I32, _) => CUBLAS_COMPUTE_32I,
            (DType::F64, _) => CUBLAS_COMPUTE_64F,
            (DType::F32, Precision::Tf32 | Precision::Float16) => CUBLAS_COMPUTE_32F_FAST_TF32,
            _ => CUBLAS_COMPUTE_32F,
        };
        let (scale, types) =
            (data_type(dtype.widened()), [factors[0], factors[1], dtype, dtype].map(data_type));
        let matrices =
            [left, right, if let Addend::Whole(whole) = addend { whole } else { out }, out];
        // SAFETY: zeros are a valid choice, each attribute is given the type that the library's
        // documentation states, and the other pointers are to `new`'s fields.
        unsafe {
            let (description, layouts, choice) =
                (Handle(null_mut()), [Handle(null_mut()); 4], std::mem::zeroed());
            let mut new = Self { library, handle, problem, description, layouts, choice };
            succeeded((library.cublasLtMatmulDescCreate)(&mut new.description.0, compute, scale))?;
            let (describe, product) = (library.cublasLtMatmulDescSetAttribute, new.description.0);
            set!(describe, product, CUBLASLT_MATMUL_DESC_TRANSA, i32::from(left.is_transposed))?;
            set!(describe, product, CUBLASLT_MATMUL_DESC_TRANSB, i32::from(right.is_transposed))?;
            if addend == Addend::Bias {
                set!(
                    describe,
                    product,
                    CUBLASLT_MATMUL_DESC_EPILOGUE,
                    cublasLtEpilogue_t::CUBLASLT_EPILOGUE_BIAS
                )?;
                set!(describe, product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, ALIGNED)?;
            }
            if let Some(Scales { are_vectors, rough_sums }) = scales {
                set!(describe, product, CUBLASLT_MATMUL_DESC_FAST_ACCUM, i8::from(rough_sums))?;
                set!(describe, product, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, ALIGNED)?;
                set!(describe, product, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, ALIGNED)?;
                for mode in SCALE_MODES.into_iter().filter(|_| are_vectors) {
                    set!(describe, product, mode, OUTER_VECTORS)?;
                }
            }
            for ((layout, matrix), data) in new.layouts.iter_mut().zip(matrices).zip(types) {
                let (rows, columns, pitch) =
                    (matrix.rows as u64, matrix.columns as u64, matrix.pitch as i64);
                succeeded((library.cublasLtMatrixLayoutCreate)(
                    &mut layout.0,
                    data,
                    rows,
                    columns,
                    pitch,
                ))?;
                let lay_out = library.cublasLtMatrixLayoutSetAttribute;
                set!(lay_out, layout.0, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batches as i32)?;
                set!(
                    lay_out,
                    layout.0,
                    CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                    matrix.batch_stride as i64
                )?;
            }
            new.choose(matrices).map(|()| new)
        }
    }

    fn choose(&mut self, matrices: [Matrix; 4]) -> Option<()> {
        use cublasLtReductionScheme_t::{
            CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, CUBLASLT_REDUCTION_SCHEME_MASK,
        };
        let (library, mut preference, mut found) = (self.library, null_mut(), 0);
        let alignments = [
            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
        ];
        // The parts of a split sum must not be rounded to halves.
        let is_half = self.problem.dtype.size() == 2;
        let reductions = if is_half {
            CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
        } else {
            CUBLASLT_REDUCTION_SCHEME_MASK
        };
        // SAFETY: as in `new`.
        unsafe {
            succeeded((library.cublasLtMatmulPreferenceCreate)(&mut preference))?;
            let mut ask = || {
                let prefer = library.cublasLtMatmulPreferenceSetAttribute;
                set!(
                    prefer,
                    preference,
                    CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                    MAX_WORKSPACE_BYTES
                )?;
                set!(prefer, preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, reductions)?;
                for (attribute, matrix) in alignments.into_iter().zip(matrices) {
                    set!(prefer, preference, attribute, matrix.alignment as u32)?;
                }
                let [a, b, c, d] = self.layouts.map(|layout| layout.0);
                let (handle, product) = (self.handle.0, self.description.0);
                succeeded((library.cublasLtMatmulAlgoGetHeuristic)(
                    handle,
                    product,
                    a,
                    b,
                    c,
                    d,
                    preference,
                    1,
                    &mut self.choice,
                    &mut found,
                ))
            };
            let asked = ask();
            (library.cublasLtMatmulPreferenceDestroy)(preference);
            asked.filter(|()| found > 0)
        }
    }
}

impl Drop for Product {
    fn drop(&mut self) {
        // SAFETY: these are host objects that nothing uses any more.
        unsafe {
            for layout in self.layouts.iter().filter(|layout| !layout.0.is_null()) {
                (self.library.cublasLtMatrixLayoutDestroy)(layout.0);
            }
            if !self.description.0.is_null() {
                (self.library.cublasLtMatmulDescDestroy)(self.description.0);
            }
        }
    }
}

impl Call for Product {
    /// Takes the four matrices, the factors' scales if there are any, and a workspace.
    unsafe fn run(&self, addresses: &[u64], stream: CUstream) -> Result<()> {
        let [a, b, addend, out, workspace] = [0, 1, 2, 3, addresses.len() - 1]
            .map(|at| without_provenance_mut::<c_void>(addresses[at] as usize));
        static SINGLES: [f32; 2] = [0.0, 1.0];
        static DOUBLES: [f64; 2] = [0.0, 1.0];
        static INTEGERS: [i32; 2] = [0, 1];
        let is_whole = matches!(self.problem.addend, Addend::Whole(_));
        let scale = |is_one: bool| -> *const c_void {
            match self.problem.dtype {
                DType::F64 => from_ref(&DOUBLES[usize::from(is_one)]).cast(),
                DType::I32 => from_ref(&INTEGERS[usize::from(is_one)]).cast(),
                _ => from_ref(&SINGLES[usize::from(is_one)]).cast(),
            }
        };
        let (library, product, layouts) =
            (self.library, self.description.0, self.layouts.map(|layout| layout.0));
        // SAFETY: the caller vouches for the addresses, and holds the stream's lock, so nothing else
        // uses the description.
        let status = unsafe {
            if self.problem.addend == Addend::Bias {
                let is_set = set!(
                    library.cublasLtMatmulDescSetAttribute,
                    product,
                    CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                    addend
                );
                ensure!(is_set.is_some(), Runtime, "device \"cuda\": cuBLASLt refused a bias");
            }
            let pointers =
                [CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER];
            for (pointer, &address) in pointers.into_iter().zip(&addresses[4..addresses.len() - 1])
            {
                let is_set =
                    set!(library.cublasLtMatmulDescSetAttribute, product, pointer, address);
                ensure!(is_set.is_some(), Runtime, "device \"cuda\": cuBLASLt refused a scale");
            }
            (library.cublasLtMatmul)(
                self.handle.0,
                product,
                scale(true),
                a,
                layouts[0],
                b,
                layouts[1],
                scale(is_whole),
                if is_whole { addend } else { out },
                layouts[2],
                out,
                layouts[3],
                &self.choice.algo,
                workspace,
                self.choice.workspaceSize,
                stream,
            )
        };
        ensure!(
            status == 0,
            Runtime,
            "device \"cuda\": cuBLASLt failed with status {status} on {:?}",
            self.problem
        );
        Ok(())
    }

    fn can_be_in_a_graph(&self) -> bool {
        true
    }
}
