//! Finds NVIDIA's libraries: in its pip packages, then in a toolkit, then wherever the system looks.
//!
//! `cudarc` loads the driver. It cannot be told where a library is or which version suits the
//! driver, so the others are loaded here.

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::Mutex;

use libloading::Library;
use rushlight_kernel_cache::lock;

static PACKAGE_FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Adds a folder in which `pip` may have put NVIDIA's packages.
pub fn add_package_folder(folder: PathBuf) {
    lock(&PACKAGE_FOLDERS).push(folder);
}

/// Whether `RUSHLIGHT_CUDA_LIBRARIES=off` leaves everything to our own kernels.
pub(crate) fn are_libraries_off() -> bool {
    std::env::var("RUSHLIGHT_CUDA_LIBRARIES").is_ok_and(|value| value == "off")
}

/// A library of the toolkit.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    name: &'static str,
    /// Its folder among the pip packages for CUDA 12.
    package: &'static str,
    /// The number in its file name, in CUDA 12 and 13.
    numbers: [u32; 2],
}

impl Wanted {
    pub const NVRTC: Self = Self { name: "nvrtc", package: "cuda_nvrtc", numbers: [12, 13] };
    pub const CUBLAS: Self = Self { name: "cublas", package: "cublas", numbers: [12, 13] };
    pub const CUBLAS_LT: Self = Self { name: "cublasLt", ..Self::CUBLAS };
    pub const CUSOLVER: Self = Self { name: "cusolver", package: "cusolver", numbers: [11, 12] };
    pub const CUFFT: Self = Self { name: "cufft", package: "cufft", numbers: [11, 12] };
    pub const CUDNN: Self = Self { name: "cudnn", package: "cudnn", numbers: [9, 9] };

    /// The files that might be it, for toolkits up to `newest`, the best first. The system finds
    /// those that have no folder.
    pub fn candidates(self, newest: u32) -> Vec<PathBuf> {
        let Self { name, package, numbers } = self;
        let mut paths = Vec::new();
        for toolkit in (12..=newest.min(13)).rev() {
            let number = numbers[toolkit as usize - 12];
            let (file, below): (_, &[&str]) = match (cfg!(windows), name) {
                (true, "nvrtc") => {
                    (format!("nvrtc64_{number}0_0.dll"), &["bin/x86_64", "bin/x64", "bin"])
                }
                (true, _) => (format!("{name}64_{number}.dll"), &["bin/x86_64", "bin/x64", "bin"]),
                (false, _) => (format!("lib{name}.so.{number}"), &["lib", "lib64"]),
            };
            let package = if toolkit == 12 { package.into() } else { format!("cu{toolkit}") };
            let mut roots = Vec::from_iter(
                lock(&PACKAGE_FOLDERS).iter().map(|at| at.join("nvidia").join(&package)),
            );
            let variables = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"];
            roots.extend(variables.into_iter().filter_map(std::env::var_os).map(PathBuf::from));
            roots.push("/usr/local/cuda".into());
            let placed = roots
                .iter()
                .flat_map(|root| below.iter().map(|below| root.join(below).join(&file)));
            paths.extend(placed.filter(|path| path.is_absolute() && path.is_file()));
            paths.push(file.into());
        }
        paths
    }
}

pub(crate) fn succeeded(status: c_int) -> Option<()> {
    (status == 0).then_some(())
}

pub(crate) fn open(path: &std::path::Path) -> Option<&'static Library> {
    // SAFETY: NVIDIA's libraries do nothing unsound when loaded, and they are never unloaded.
    let library = unsafe { Library::new(path) }.ok()?;
    Some(Box::leak(Box::new(library)))
}

/// Declares a structure of a library's functions, each of which returns a status.
macro_rules! functions {
    (struct $name:ident { $($function:ident($($argument:ty),*);)+ }) => {
        #[allow(non_snake_case)]
        struct $name {
            $($function: unsafe extern "C" fn($($argument),*) -> std::ffi::c_int,)+
        }

        impl $name {
            /// `None` if the file cannot be loaded, or lacks a function.
            fn load(path: &std::path::Path) -> Option<Self> {
                let library = $crate::library::open(path)?;
                // SAFETY: the signatures are those of NVIDIA's headers.
                unsafe { Some(Self { $($function: *library.get(stringify!($function)).ok()?,)+ }) }
            }
        }
    };
}
pub(crate) use functions;

/// A library's version, from its function for `libraryPropertyType`s.
pub(crate) fn version(property: unsafe extern "C" fn(c_int, *mut c_int) -> c_int) -> String {
    let [major, minor, patch] = [0, 1, 2].map(|part| {
        let mut number = 0;
        // SAFETY: those three properties exist, and the pointer is to a local.
        unsafe { property(part, &mut number) };
        number
    });
    format!("{major}.{minor}.{patch}")
}
