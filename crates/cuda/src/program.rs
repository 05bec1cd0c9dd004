//! A step as our own kernels or a library's call, ready to be launched on any buffers of the same sizes.

use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUfunction, CUmodule};
use rushlight_codegen::{Dispatch, Lowered, Memory, Shader, Target};
use rushlight_ir::{Binding, Program, Result, View};
use rushlight_kernel_cache::{Compiler, Disk, Requested, lock, prints_source};
use smallvec::SmallVec;

use crate::backend::Card;
use crate::driver::{Context, Handle, call};
use crate::memory::address_of;
use crate::nvrtc::Nvrtc;
use crate::stream::{Action, Call};

/// A loaded kernel.
pub(crate) struct Function {
    pub raw: Handle<CUfunction>,
    pub threads: u32,
    module: Handle<CUmodule>,
    context: Context,
}

impl Drop for Function {
    fn drop(&mut self) {
        let _entered = self.context.enter();
        // SAFETY: nothing can launch it any more, and what was launched is waited for.
        unsafe {
            let _ = sys::cuCtxSynchronize();
            let _ = sys::cuModuleUnload(self.module.0);
        }
    }
}

/// Turns shaders into loaded kernels.
pub(crate) struct Loader {
    pub compiler: Compiler<Shader, Function>,
    pub target: Target,
    pub context: Context,
    pub nvrtc: Nvrtc,
    pub disk: Option<Disk>,
}

impl Loader {
    pub fn get<'a>(&self, requested: &'a Requested<Function>) -> Result<&'a Function> {
        self.compiler.get(requested, |shader| self.compile(shader))
    }

    fn compile(&self, shader: &Shader) -> Result<Function> {
        let source = shader.cuda_source(&self.target)?;
        if prints_source() {
            eprintln!("{}", source.text);
        }
        let key =
            format!("NVRTC {:?} {}\n{}", self.nvrtc.version, self.nvrtc.architecture, source.text);
        let image = match self.disk.as_ref().and_then(|disk| disk.load(&key)) {
            Some(image) => image,
            None => {
                let image = self.nvrtc.compile(&source.text)?;
                self.disk.iter().for_each(|disk| disk.store(&key, &image));
                image
            }
        };
        let (_entered, mut module, mut raw) = (self.context.enter()?, null_mut(), null_mut());
        // SAFETY: the image is NVRTC's, and the pointers are to locals.
        unsafe {
            call!(cuModuleLoadData(&mut module, image.as_ptr().cast()))?;
            call!(cuModuleGetFunction(&mut raw, module, c"shader".as_ptr()))?;
        }
        let (raw, module) = (Handle(raw), Handle(module));
        Ok(Function { raw, threads: source.threads, module, context: self.context })
    }
}

pub(crate) struct Kernels {
    card: Arc<Card>,
    dispatches: Vec<(Requested<Function>, Dispatch)>,
    scratch: Vec<usize>,
}

impl Kernels {
    pub fn new(card: &Arc<Card>, lowered: Lowered) -> Self {
        let request =
            |dispatch: Dispatch| (card.loader.compiler.request(dispatch.shader.clone()), dispatch);
        let dispatches = lowered.dispatches.into_iter().map(request).collect();
        Self { card: card.clone(), dispatches, scratch: lowered.scratch }
    }
}

impl Program for Kernels {
    fn launch(&self, bindings: &[Binding<'_>], scalars: &[u64]) -> Result<()> {
        let card = &self.card;
        // Freed on return: whatever reuses it is behind these kernels in the stream.
        let scratch = self.scratch.iter().map(|&bytes| card.allocate(bytes));
        let scratch = scratch.collect::<Result<SmallVec<[_; 2]>>>()?;
        for (requested, dispatch) in &self.dispatches {
            let function = requested.clone();
            let mut stream = lock(&card.stream);
            let mut addresses = SmallVec::<[u64; 16]>::new();
            for window in &dispatch.windows {
                let base = match window.memory {
                    Memory::Step(index) => address_of(bindings[index].buffer)?,
                    Memory::Scratch(index) => scratch[index].address(),
                    Memory::Fault => card.fault,
                };
                stream.may_have_faulted |= window.memory == Memory::Fault;
                addresses.push(base + window.start as u64);
            }
            let action =
                Action::Kernel { function, groups: dispatch.groups, addresses: addresses.len() };
            Dispatch::fill_in(
                &dispatch.scalars,
                scalars,
                stream.push(action, &addresses, &dispatch.words),
            );
        }
        Ok(())
    }
}

/// The one stride that walks all dimensions but the last `own_rank`, as libraries need.
pub(crate) fn batch_stride(view: &View, own_rank: usize) -> Option<usize> {
    let mut dims = view.layout.dims().rev().skip(own_rank).filter(|&(size, _)| size > 1);
    let Some((mut count, stride)) = dims.next() else { return Some(0) };
    for (size, outer) in dims {
        (outer == stride * count as isize).then_some(())?;
        count *= size;
    }
    stride.try_into().ok()
}

/// A library's call, which takes the addresses of some operands and then of a workspace.
pub(crate) struct Placed {
    card: Arc<Card>,
    /// The binding and the first byte of each operand.
    places: Vec<(usize, usize)>,
    workspace_bytes: usize,
    call: Arc<dyn Call>,
}

impl Placed {
    pub fn new(
        card: &Arc<Card>,
        operands: &[&View],
        workspace_bytes: usize,
        call: Arc<dyn Call>,
    ) -> Self {
        let places =
            operands.iter().map(|view| (view.buffer, view.layout.offset * view.dtype.size()));
        Self { card: card.clone(), places: places.collect(), workspace_bytes, call }
    }
}

impl Program for Placed {
    fn launch(&self, bindings: &[Binding<'_>], _: &[u64]) -> Result<()> {
        let mut addresses = SmallVec::<[u64; 5]>::new();
        for &(binding, start) in &self.places {
            addresses.push(address_of(bindings[binding].buffer)? + start as u64);
        }
        let bytes = self.workspace_bytes;
        let workspace = (bytes > 0).then(|| self.card.allocate(bytes)).transpose()?;
        addresses.push(workspace.as_ref().map_or(0, |workspace| workspace.address()));
        lock(&self.card.stream).push(Action::Call(self.call.clone()), &addresses, &[]);
        Ok(())
    }
}
