//! The device as the engine sees it.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use rushlight_codegen::{FAULT_BYTES, RESERVED_BINDINGS, Target};
use rushlight_ir::{
    Backend, Buffer, Counters, Limits, Mark, Program, Reading, Result, Routine, Step,
};
use rushlight_kernel_cache::{Compiler, Disk, lock};

use crate::blas::{self, Blas};
use crate::convolution::{self, Convolutions};
use crate::driver::{self, CardInfo, Context, call};
use crate::fourier::{self, Transforms};
use crate::heap::Heap;
use crate::marks::Moment;
use crate::memory::address_of;
use crate::nvrtc::Nvrtc;
use crate::program::{Kernels, Loader};
use crate::solver::{self, Solver};
use crate::stream::Stream;
use crate::transfer::Staging;

/// An open card.
pub struct Cuda(Arc<Card>);

/// What buffers, programs and reads share. `stream` is never locked while `heap` is.
pub(crate) struct Card {
    pub info: CardInfo,
    pub context: Context,
    pub loader: Arc<Loader>,
    pub heap: Mutex<Heap>,
    pub stream: Mutex<Stream>,
    pub staging: Staging,
    /// The address of the record of faults.
    pub fault: u64,
    pub blas: Blas,
    pub convolutions: Convolutions,
    pub solver: Solver,
    pub transforms: Transforms,
    limits: Limits,
}

fn compiler_for(card: &CardInfo) -> Result<Nvrtc> {
    Nvrtc::find(card.architecture(), driver::find_driver()? / 1000)
}

/// How many cards there are, if the first can be used.
pub fn count() -> Result<usize> {
    let count = driver::start()?;
    compiler_for(&driver::describe(0)?).map(|_| count)
}

/// The driver and each library, with its version or why it is not used.
pub fn libraries() -> Result<Vec<(&'static str, String)>> {
    let (driver, (major, minor)) =
        (driver::find_driver()?, compiler_for(&driver::describe(0)?)?.version);
    let or_absent = |version: Option<String>| version.unwrap_or("not found or turned off".into());
    Ok(vec![
        ("driver", format!("{}.{}", driver / 1000, driver % 1000 / 10)),
        ("NVRTC", format!("{major}.{minor}")),
        ("cuBLASLt", or_absent(blas::version())),
        ("cuDNN", or_absent(convolution::version())),
        ("cuFFT", or_absent(fourier::version())),
        ("cuSOLVER", or_absent(solver::version())),
    ])
}

impl Cuda {
    pub fn open(number: u8) -> Result<Self> {
        let info = driver::describe(number)?;
        let (nvrtc, context) = (compiler_for(&info)?, Context::of(number)?);
        let target = Target::of_cuda(info.architecture());
        let (_entered, mut fault) = (context.enter()?, 0);
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuMemAlloc_v2(&mut fault, FAULT_BYTES)) }?;
        let limits = Limits {
            max_buffers: 32 - RESERVED_BINDINGS,
            max_primitives: 128,
            min_parallel_rows: 512,
            max_serial_row: 16384,
            max_tensor_bytes: info.total_bytes,
            runs_beside_host: true,
        };
        let loader = Arc::new(Loader {
            compiler: Compiler::default(),
            target,
            context,
            nvrtc,
            disk: Disk::of_user(),
        });
        let card = Card {
            stream: Mutex::new(Stream::new(loader.clone())?),
            heap: Mutex::default(),
            staging: Staging::default(),
            blas: Blas::default(),
            convolutions: Convolutions::default(),
            solver: Solver::default(),
            transforms: Transforms::default(),
            info,
            context,
            loader,
            fault,
            limits,
        };
        card.clear_fault()?;
        Ok(Self(Arc::new(card)))
    }

    /// The memory that no process has taken.
    pub fn free_bytes(&self) -> Result<usize> {
        self.0.free_bytes()
    }

    /// The `CUstream` on which all its work runs. What was launched has been started on it.
    pub fn raw_stream(&self) -> Result<usize> {
        let mut stream = lock(&self.0.stream);
        stream.submit().map(|()| stream.raw.0.expose_provenance())
    }
}

impl Card {
    pub fn own_kernels(
        self: &Arc<Self>,
        step: &Step,
        buffer_bytes: &[usize],
    ) -> Option<Arc<dyn Program>> {
        let lowered = rushlight_codegen::lower(step, buffer_bytes, &self.loader.target)?;
        Some(Arc::new(Kernels::new(self, lowered)))
    }
}

fn reading(started: Result<Reading>) -> Reading {
    started.unwrap_or_else(|cause| Box::pin(std::future::ready(Err(cause))))
}

impl Backend for Cuda {
    fn limits(&self) -> &Limits {
        &self.0.limits
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(self.0.allocate(bytes)?))
    }

    fn upload(&self, buffer: &dyn Buffer, data: &[u8]) -> Result<()> {
        self.0.upload(address_of(buffer)?, data)
    }

    fn prepare(&self, step: &Step, buffer_bytes: &[usize]) -> Result<Option<Arc<dyn Program>>> {
        let (card, own) = (&self.0, || self.0.own_kernels(step, buffer_bytes));
        let Step::Routine(call) = step else { return Ok(own()) };
        Ok(match call.routine {
            Routine::Matmul(_) | Routine::IntMatmul | Routine::ScaledMatmul { .. } => {
                blas::prepare(card, call).or_else(own)
            }
            Routine::Conv { .. } => convolution::prepare(card, call).or_else(own),
            Routine::Fft(options) => {
                fourier::prepare(card, call, options, buffer_bytes).or_else(own)
            }
            Routine::Linalg(method) => {
                own().or_else(|| solver::prepare(card, call, method, buffer_bytes))
            }
            _ => own(),
        })
    }

    fn submit(&self) -> Result<()> {
        lock(&self.0.stream).submit_if_compiled()
    }

    fn read(&self, buffer: &dyn Buffer, range: Range<usize>) -> Reading {
        reading(address_of(buffer).and_then(|address| self.0.read(address, range)))
    }

    fn finish(&self) -> Reading {
        reading(self.0.read(0, 0..0))
    }

    fn mark(&self) -> Result<Option<Box<dyn Mark>>> {
        Ok(Some(Box::new(Moment::new(&self.0)?)))
    }

    fn empty_cache(&self) {
        // An error here is one that every later call repeats.
        let _ = self.0.empty_cache();
    }

    fn counters(&self) -> Counters {
        Counters {
            compiles: self.0.loader.compiler.compiles(),
            reserved_bytes: lock(&self.0.heap).reserved_bytes(),
        }
    }
}
