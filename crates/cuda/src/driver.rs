//! NVIDIA's driver: its errors, its cards, and their contexts.

use std::ffi::{CStr, c_int};
use std::ptr::{null, null_mut};

use cudarc::driver::sys::{self, CUdevice_attribute::*, CUresult};
use rushlight_ir::{Error, ErrorKind, Result, ensure};

/// The oldest driver whose entry points are all used here.
const OLDEST_VERSION: c_int = 12_000;

/// Calls a function of the driver, and names it in any error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::check(cudarc::driver::sys::$function($($argument),*), stringify!($function))
    };
}
pub(crate) use call;

pub(crate) fn check(status: CUresult, function: &str) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = null();
    // SAFETY: the driver points `text` at a constant string, or leaves it null.
    let cause = unsafe {
        let _ = sys::cuGetErrorString(status, &mut text);
        if text.is_null() { "unknown error".into() } else { CStr::from_ptr(text).to_string_lossy() }
    };
    let is_full = status == CUresult::CUDA_ERROR_OUT_OF_MEMORY;
    let kind = if is_full { ErrorKind::OutOfMemory } else { ErrorKind::Runtime };
    Err(Error::new(kind, format!("device \"cuda\": {cause} (in {function})")))
}

/// A handle of the driver or of a library.
#[derive(Clone, Copy)]
pub(crate) struct Handle<T>(pub T);

// SAFETY: NVIDIA's handles belong to a context, not to a thread. Those that must not be used by
// two threads at once are used under the stream's lock.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

/// The newest CUDA that the driver supports, as 1000 times the major plus 10 times the minor number.
/// It does not start the driver, so the process may still fork.
pub fn find_driver() -> Result<u32> {
    let mut version = 0;
    // SAFETY: loading the driver is sound, and it is called only if it is there.
    unsafe {
        ensure!(
            sys::is_culib_present(),
            Runtime,
            "device \"cuda\": NVIDIA's driver was not found; use device \"webgpu\" or \"auto\""
        );
        call!(cuDriverGetVersion(&mut version))?;
    }
    ensure!(
        version >= OLDEST_VERSION,
        Runtime,
        "device \"cuda\": the driver is older than CUDA 12; update it, or use device \"webgpu\""
    );
    Ok(version as u32)
}

/// Starts the driver, and counts its cards.
pub(crate) fn start() -> Result<usize> {
    find_driver()?;
    let mut count = 0;
    // SAFETY: the pointer is to a local.
    unsafe {
        call!(cuInit(0))?;
        call!(cuDeviceGetCount(&mut count))?;
    }
    ensure!(count > 0, Runtime, "device \"cuda\": the driver shows no card");
    Ok(count as usize)
}

#[derive(Clone, Debug)]
pub struct CardInfo {
    pub name: String,
    pub capability: (u32, u32),
    pub processors: usize,
    pub total_bytes: usize,
}

impl CardInfo {
    /// The number in `sm_90`.
    pub(crate) fn architecture(&self) -> u32 {
        10 * self.capability.0 + self.capability.1
    }
}

fn device(card: u8) -> Result<sys::CUdevice> {
    start()?;
    let mut device = 0;
    // SAFETY: the pointer is to a local.
    unsafe { call!(cuDeviceGet(&mut device, card.into())) }.map(|()| device)
}

/// Describes a card without the cost of opening it.
pub fn describe(card: u8) -> Result<CardInfo> {
    let (device, mut name, mut total_bytes) = (device(card)?, [0u8; 256], 0);
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuDeviceGetAttribute(&mut value, which, device)) }.map(|()| value as u32)
    };
    // SAFETY: the pointers are to locals, and the name has room for what the driver is told.
    unsafe {
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, device))?;
        call!(cuDeviceTotalMem_v2(&mut total_bytes, device))?;
    }
    Ok(CardInfo {
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        capability: (
            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        processors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
        total_bytes,
    })
}

/// A card's primary context, which other libraries in the process share. It is never released.
#[derive(Clone, Copy)]
pub(crate) struct Context(Handle<sys::CUcontext>);

/// Leaves the context when dropped, so that other libraries find their own still current.
#[must_use]
pub(crate) struct Entered(());

impl Context {
    pub fn of(card: u8) -> Result<Self> {
        let mut raw = null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut raw, device(card)?)) }
            .map(|()| Self(Handle(raw)))
    }

    pub fn enter(self) -> Result<Entered> {
        // SAFETY: the context lives for ever.
        unsafe { call!(cuCtxPushCurrent_v2(self.0.0)) }.map(|()| Entered(()))
    }

    /// A stream that does not wait for the default one. It is never destroyed.
    pub fn new_stream(self) -> Result<Handle<sys::CUstream>> {
        let (_entered, mut raw) = (self.enter()?, null_mut());
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuStreamCreate(&mut raw, flags)) }.map(|()| Handle(raw))
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        // SAFETY: it pops what `enter` pushed, on the same thread.
        let _ = unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
    }
}

pub(crate) struct Event {
    pub raw: Handle<sys::CUevent>,
    context: Context,
}

impl Event {
    pub fn new(context: Context, is_timed: bool) -> Result<Self> {
        let (_entered, mut raw) = (context.enter()?, null_mut());
        let flags = if is_timed { 0 } else { sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32 };
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuEventCreate(&mut raw, flags)) }
            .map(|()| Self { raw: Handle(raw), context })
    }

    /// The stream's context must have been entered.
    pub fn record(&self, stream: sys::CUstream) -> Result<()> {
        // SAFETY: both handles are alive.
        unsafe { call!(cuEventRecord(self.raw.0, stream)) }
    }

    pub fn is_reached(&self) -> Result<bool> {
        let _entered = self.context.enter()?;
        // SAFETY: the handle is alive.
        match unsafe { sys::cuEventQuery(self.raw.0) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            status => check(status, "cuEventQuery").map(|()| true),
        }
    }

    /// Returns at once if the event was never recorded.
    pub fn wait(&self) -> Result<()> {
        let _entered = self.context.enter()?;
        // SAFETY: the handle is alive.
        unsafe { call!(cuEventSynchronize(self.raw.0)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        // SAFETY: nothing uses the handle afterwards; the driver waits for a pending record.
        let _ = unsafe { sys::cuEventDestroy_v2(self.raw.0) };
    }
}
