//! cuSOLVER's factorisations and cuBLAS's triangular solve, one matrix at a time.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock};

use cudarc::cublaslt::sys::cudaDataType::{self as Type, *};
use cudarc::driver::sys::CUstream;
use rushlight_ir::{DType, Result, ensure};

use crate::backend::Card;
use crate::driver::{Handle, find_driver};
use crate::library::{Wanted, are_libraries_off, functions};

type Object = *mut c_void;
/// An address on the card.
type At = u64;

const LOWER: c_int = 0;

functions! {
    struct Factorisations {
        cusolverGetProperty(c_int, *mut c_int);
        cusolverDnCreate(*mut Object);
        cusolverDnCreateParams(*mut Object);
        cusolverDnSetStream(Object, CUstream);
        cusolverDnXgesvdp_bufferSize(Object, Object, c_int, c_int, i64, i64, Type, At, i64, Type, At, Type, At, i64, Type, At, i64, Type, *mut usize, *mut usize);
        cusolverDnXgesvdp(Object, Object, c_int, c_int, i64, i64, Type, At, i64, Type, At, Type, At, i64, Type, At, i64, Type, At, usize, Object, usize, At, *mut f64);
        cusolverDnXsyevd_bufferSize(Object, Object, c_int, c_int, i64, Type, At, i64, Type, At, Type, *mut usize, *mut usize);
        cusolverDnXsyevd(Object, Object, c_int, c_int, i64, Type, At, i64, Type, At, Type, At, usize, Object, usize, At);
        cusolverDnXpotrf_bufferSize(Object, Object, c_int, i64, Type, At, i64, Type, *mut usize, *mut usize);
        cusolverDnXpotrf(Object, Object, c_int, i64, Type, At, i64, Type, At, usize, Object, usize, At);
        cusolverDnXgeqrf_bufferSize(Object, Object, i64, i64, Type, At, i64, Type, At, Type, *mut usize, *mut usize);
        cusolverDnXgeqrf(Object, Object, i64, i64, Type, At, i64, Type, At, Type, At, usize, Object, usize, At);
        cusolverDnXgetrf_bufferSize(Object, Object, i64, i64, Type, At, i64, Type, *mut usize, *mut usize);
        cusolverDnXgetrf(Object, Object, i64, i64, Type, At, i64, At, Type, At, usize, Object, usize, At);
    }
}

functions! {
    struct Solves {
        cublasCreate_v2(*mut Object);
        cublasSetStream_v2(Object, CUstream);
        cublasStrsm_v2(Object, c_int, c_int, c_int, c_int, c_int, c_int, *const c_void, At, c_int, At, c_int);
        cublasDtrsm_v2(Object, c_int, c_int, c_int, c_int, c_int, c_int, *const c_void, At, c_int, At, c_int);
        cublasCtrsm_v2(Object, c_int, c_int, c_int, c_int, c_int, c_int, *const c_void, At, c_int, At, c_int);
        cublasZtrsm_v2(Object, c_int, c_int, c_int, c_int, c_int, c_int, *const c_void, At, c_int, At, c_int);
    }
}

static LIBRARIES: LazyLock<Option<(Solves, Factorisations)>> = LazyLock::new(|| {
    let newest = find_driver().ok().filter(|_| !are_libraries_off())? / 1000;
    let solves = Wanted::CUBLAS.candidates(newest).iter().find_map(|path| Solves::load(path))?;
    Some((
        solves,
        Wanted::CUSOLVER.candidates(newest).iter().find_map(|path| Factorisations::load(path))?,
    ))
});

pub(crate) fn version() -> Option<String> {
    Some(crate::library::version(LIBRARIES.as_ref()?.1.cusolverGetProperty))
}

/// The libraries, set up for a card's stream.
pub(super) struct Session {
    solves: &'static Solves,
    factorisations: &'static Factorisations,
    blas: Handle<Object>,
    solver: Handle<Object>,
    options: Handle<Object>,
}

/// A column-major matrix on the card.
#[derive(Clone, Copy)]
pub(super) struct Matrix {
    pub at: At,
    pub rows: i64,
    pub columns: i64,
    /// Of its real parts.
    pub dtype: DType,
    pub is_complex: bool,
}

impl Matrix {
    /// The types of its elements and of their real parts.
    fn types(self) -> (Type, Type) {
        match (self.dtype == DType::F64, self.is_complex) {
            (false, false) => (CUDA_R_32F, CUDA_R_32F),
            (false, true) => (CUDA_C_32F, CUDA_R_32F),
            (true, false) => (CUDA_R_64F, CUDA_R_64F),
            (true, true) => (CUDA_C_64F, CUDA_R_64F),
        }
    }
}

fn check(status: c_int) -> Result<()> {
    ensure!(status == 0, NotImplemented, "cuSOLVER failed with status {status}");
    Ok(())
}

/// Calls a function with the workspaces that its companion asks for. Both begin with the same
/// arguments, and the function's own follow the workspaces.
macro_rules! with_workspaces {
    ($session:expr, $card:expr, $measure:ident($($given:expr),+), $function:ident($($first:expr),+; $($last:expr),+)) => {{
        let (library, solver, options) = ($session.factorisations, $session.solver.0, $session.options.0);
        let (mut on_card, mut on_host) = (0, 0);
        check((library.$measure)(solver, options, $($given,)+ &mut on_card, &mut on_host))?;
        let (workspace, mut host) = ($card.allocate(on_card)?, vec![0u128; on_host / 16 + 1]);
        let status = (library.$function)(solver, options, $($first,)+ workspace.address(), on_card, host.as_mut_ptr().cast(), on_host, $($last),+);
        // The stream may still be using the host's workspace.
        rushlight_kernel_cache::lock(&$card.stream).synchronize().and(check(status))
    }};
}

/// # Safety
/// For every method: the card's context is current, all its launched work has been submitted, no
/// other thread uses the session, and each address has room for what the routine puts there.
#[allow(clippy::missing_safety_doc)]
impl Session {
    pub fn new(stream: CUstream) -> Option<Self> {
        let (solves, factorisations) = LIBRARIES.as_ref()?;
        let [mut blas, mut solver, mut options] = [Handle(null_mut()); 3];
        // SAFETY: the pointers are to locals, and a handle is used only once it has been made.
        unsafe {
            check((solves.cublasCreate_v2)(&mut blas.0)).ok()?;
            check((solves.cublasSetStream_v2)(blas.0, stream)).ok()?;
            check((factorisations.cusolverDnCreate)(&mut solver.0)).ok()?;
            check((factorisations.cusolverDnSetStream)(solver.0, stream)).ok()?;
            check((factorisations.cusolverDnCreateParams)(&mut options.0)).ok()?;
        }
        Some(Self { solves, factorisations, blas, solver, options })
    }

    /// By polar decomposition. Destroys `a`, and returns how far it had to be perturbed.
    pub unsafe fn svd(
        &self,
        card: &Arc<Card>,
        a: Matrix,
        values: At,
        vectors: Option<[Matrix; 2]>,
        info: At,
    ) -> Result<f64> {
        let ((ty, real), m, n, mut moved) = (a.types(), a.rows, a.columns, 0.0);
        let (job, thin) = (
            c_int::from(vectors.is_some()),
            c_int::from(vectors.is_none_or(|[u, _]| u.columns == n)),
        );
        // It works in the places of the vectors, even if they are not wanted.
        let spare =
            vectors.is_none().then(|| card.allocate(16 * (m * n + n * n) as usize)).transpose()?;
        let spare = spare.as_ref().map_or(0, |spare| spare.address());
        let [u, v] = vectors.map_or([spare, spare + 16 * (m * n) as u64], |[u, v]| [u.at, v.at]);
        // SAFETY: see above.
        unsafe {
            with_workspaces!(
                self, card,
                cusolverDnXgesvdp_bufferSize(job, thin, m, n, ty, a.at, m, real, values, ty, u, m, ty, v, n, ty),
                cusolverDnXgesvdp(job, thin, m, n, ty, a.at, m, real, values, ty, u, m, ty, v, n, ty; info, &mut moved)
            )
        }
        .map(|()| moved)
    }

    /// Leaves any vectors in `a`.
    pub unsafe fn eigh(
        &self,
        card: &Arc<Card>,
        a: Matrix,
        values: At,
        vectors: bool,
        info: At,
    ) -> Result<()> {
        let ((ty, real), n, job) = (a.types(), a.rows, c_int::from(vectors));
        // SAFETY: see above.
        unsafe {
            with_workspaces!(
                self, card,
                cusolverDnXsyevd_bufferSize(job, LOWER, n, ty, a.at, n, real, values, ty),
                cusolverDnXsyevd(job, LOWER, n, ty, a.at, n, real, values, ty; info)
            )
        }
    }

    pub unsafe fn cholesky(&self, card: &Arc<Card>, a: Matrix, info: At) -> Result<()> {
        let (ty, n) = (a.types().0, a.rows);
        // SAFETY: see above.
        unsafe {
            with_workspaces!(
                self, card,
                cusolverDnXpotrf_bufferSize(LOWER, n, ty, a.at, n, ty),
                cusolverDnXpotrf(LOWER, n, ty, a.at, n, ty; info)
            )
        }
    }

    pub unsafe fn qr(&self, card: &Arc<Card>, a: Matrix, tau: At, info: At) -> Result<()> {
        let (ty, m, n) = (a.types().0, a.rows, a.columns);
        // SAFETY: see above.
        unsafe {
            with_workspaces!(
                self, card,
                cusolverDnXgeqrf_bufferSize(m, n, ty, a.at, m, ty, tau, ty),
                cusolverDnXgeqrf(m, n, ty, a.at, m, ty, tau, ty; info)
            )
        }
    }

    /// The pivots are int64.
    pub unsafe fn lu(&self, card: &Arc<Card>, a: Matrix, pivots: At, info: At) -> Result<()> {
        let (ty, m, n) = (a.types().0, a.rows, a.columns);
        // SAFETY: see above.
        unsafe {
            with_workspaces!(
                self, card,
                cusolverDnXgetrf_bufferSize(m, n, ty, a.at, m, ty),
                cusolverDnXgetrf(m, n, ty, a.at, m, pivots, ty; info)
            )
        }
    }

    /// Overwrites `b`.
    pub unsafe fn substitute(&self, a: Matrix, b: Matrix, upper: bool, unit: bool) -> Result<()> {
        #[repr(C, align(16))]
        struct One<T>([T; 2]);
        let (single, double) = (One([1.0f32, 0.0]), One([1.0f64, 0.0]));
        let (solve, one) = match a.types().0 {
            CUDA_R_32F => (self.solves.cublasStrsm_v2, single.0.as_ptr().cast()),
            CUDA_C_32F => (self.solves.cublasCtrsm_v2, single.0.as_ptr().cast()),
            CUDA_R_64F => (self.solves.cublasDtrsm_v2, double.0.as_ptr().cast()),
            _ => (self.solves.cublasZtrsm_v2, double.0.as_ptr().cast()),
        };
        let (on_left, as_it_is, m, n) = (0, 0, b.rows as c_int, b.columns as c_int);
        // SAFETY: see above.
        check(unsafe {
            solve(
                self.blas.0,
                on_left,
                upper.into(),
                as_it_is,
                unit.into(),
                m,
                n,
                one,
                a.at,
                m,
                b.at,
                m,
            )
        })
    }
}
