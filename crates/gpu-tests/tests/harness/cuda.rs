//! The CUDA card, if there is one, and a check of the generated source that needs none.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex};

use rushlight_codegen::{Shader, Target, lower};
use rushlight_cuda::{Cuda, Nvrtc};
use rushlight_ir::{Backend, Step};

pub fn card() -> Option<&'static dyn Backend> {
    static CARD: LazyLock<Option<Cuda>> = LazyLock::new(|| match rushlight_cuda::count() {
        Ok(_) => Some(Cuda::open(0).unwrap()),
        Err(cause) => {
            eprintln!("CUDA kernels are compiled, but running them is skipped: {cause}");
            None
        }
    });
    Some(CARD.as_ref()?)
}

/// Compiles a step's kernels for a card of this capability, and describes them. Set `CUDA_HOME`
/// if the system cannot find NVRTC; NVIDIA makes none for macOS.
pub fn compile(step: &Step, buffer_bytes: &[usize], capability: u32) -> String {
    static COMPILED: LazyLock<Mutex<HashSet<(Shader, u32)>>> = LazyLock::new(Mutex::default);
    let target = Target::of_cuda(capability);
    let lowered = lower(step, buffer_bytes, &target).unwrap_or_default();
    let shaders = Vec::from_iter(lowered.dispatches.into_iter().map(|dispatch| dispatch.shader));
    for shader in shaders.iter().filter(|_| cfg!(not(target_os = "macos"))) {
        if COMPILED.lock().unwrap().insert((shader.clone(), capability)) {
            let source = shader.cuda_source(&target).unwrap().text;
            let compiled = Nvrtc::find(capability, 13).unwrap().compile(&source);
            compiled.unwrap_or_else(|cause| panic!("{cause}\n{shader:?}"));
        }
    }
    format!("{shaders:?}")
}
