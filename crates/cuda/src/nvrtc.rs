//! Compiles CUDA C++ with NVRTC.

use std::ffi::{CStr, CString, c_char, c_int};
use std::path::Path;
use std::ptr::{null, null_mut};

use cudarc::nvrtc::sys::nvrtcProgram;
use rushlight_ir::{Result, ensure, error};

use crate::library::{self, Wanted, functions};

functions! {
    struct Functions {
        nvrtcVersion(*mut c_int, *mut c_int);
        nvrtcGetNumSupportedArchs(*mut c_int);
        nvrtcGetSupportedArchs(*mut c_int);
        nvrtcCreateProgram(*mut nvrtcProgram, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char);
        nvrtcCompileProgram(nvrtcProgram, c_int, *const *const c_char);
        nvrtcGetProgramLogSize(nvrtcProgram, *mut usize);
        nvrtcGetProgramLog(nvrtcProgram, *mut c_char);
        nvrtcGetCUBINSize(nvrtcProgram, *mut usize);
        nvrtcGetCUBIN(nvrtcProgram, *mut c_char);
        nvrtcGetPTXSize(nvrtcProgram, *mut usize);
        nvrtcGetPTX(nvrtcProgram, *mut c_char);
        nvrtcDestroyProgram(*mut nvrtcProgram);
    }
}

/// The compiler, set up for one architecture.
pub struct Nvrtc {
    functions: Functions,
    pub version: (c_int, c_int),
    /// `sm_N` for machine code; `compute_N` for PTX, on a card that is newer than the compiler.
    pub architecture: String,
}

impl Nvrtc {
    /// The best compiler for `sm_{architecture}` among the toolkits up to `newest`.
    pub fn find(architecture: u32, newest: u32) -> Result<Self> {
        let candidates = Wanted::NVRTC.candidates(newest);
        candidates.iter().find_map(|path| Self::load(path, architecture)).ok_or_else(|| {
            let extra = if newest >= 13 && architecture >= 75 { "cuda" } else { "cuda12" };
            error!(
                Runtime,
                "device \"cuda\": NVRTC was not found; run `pip install \"rushlight[{extra}]\"`, or use device \"webgpu\""
            )
        })
    }

    fn load(path: &Path, wanted: u32) -> Option<Self> {
        let (functions, mut version, mut count) = (Functions::load(path)?, (0, 0), 0);
        // SAFETY: the pointers are to locals, and the list has the length that NVRTC asked for.
        let known = unsafe {
            (functions.nvrtcVersion)(&mut version.0, &mut version.1);
            (functions.nvrtcGetNumSupportedArchs)(&mut count);
            let mut known = vec![0; count as usize];
            (functions.nvrtcGetSupportedArchs)(known.as_mut_ptr());
            known
        };
        // NVRTC asks the system for this by name, which does not look in pip's folders.
        let (major, minor) = version;
        let builtins = match cfg!(windows) {
            true => format!("nvrtc-builtins64_{major}{minor}.dll"),
            false => format!("libnvrtc-builtins.so.{major}.{minor}"),
        };
        library::open(&path.with_file_name(builtins));
        let nearest =
            known.into_iter().map(|known| known as u32).filter(|&known| known <= wanted).max()?;
        let architecture =
            format!("{}_{nearest}", if nearest == wanted { "sm" } else { "compute" });
        Some(Self { functions, version, architecture })
    }

    /// What `cuModuleLoadData` takes.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let text =
            |text: &str| CString::new(text).map_err(|cause| error!(Runtime, "NVRTC: {cause}"));
        let (source, architecture) =
            (text(source)?, text(&format!("--gpu-architecture={}", self.architecture))?);
        let options =
            [architecture.as_ptr(), c"--std=c++17".as_ptr(), c"--disable-warnings".as_ptr()];
        let (nvrtc, mut program) = (&self.functions, null_mut());
        // SAFETY: the strings outlive the program, and each buffer has the size that NVRTC asked for.
        let (status, output) = unsafe {
            let status = (nvrtc.nvrtcCreateProgram)(
                &mut program,
                source.as_ptr(),
                c"shader.cu".as_ptr(),
                0,
                null(),
                null(),
            );
            ensure!(status == 0, Runtime, "device \"cuda\": NVRTC cannot start (status {status})");
            let status =
                (nvrtc.nvrtcCompileProgram)(program, options.len() as c_int, options.as_ptr());
            let (measure, fetch) = match (status, self.architecture.starts_with("sm")) {
                (0, true) => (nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN),
                (0, false) => (nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX),
                _ => (nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog),
            };
            let mut size = 0;
            measure(program, &mut size);
            let mut output = vec![0u8; size.max(1)];
            fetch(program, output.as_mut_ptr().cast());
            (nvrtc.nvrtcDestroyProgram)(&mut program);
            (status, output)
        };
        ensure!(
            status == 0,
            Runtime,
            "device \"cuda\": NVRTC failed (status {status}): {}",
            CStr::from_bytes_until_nul(&output).unwrap_or_default().to_string_lossy()
        );
        Ok(output)
    }
}
