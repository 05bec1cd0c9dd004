//! Gathers a plan's launches into a batch, and starts it on the card's one stream.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::CUstream;
use rushlight_ir::{Error, Result, error};
use rushlight_kernel_cache::Requested;
use smallvec::SmallVec;

use crate::driver::{Handle, call};
use crate::graphs::Graphs;
use crate::program::{Function, Loader};

const MOST_KEPT_BACK: usize = 2048;

/// Something other than one of our kernels that puts work on a stream.
pub(crate) trait Call: Send + Sync {
    /// # Safety
    /// `addresses` are of the memory that the call was made for, and its context is current.
    unsafe fn run(&self, addresses: &[u64], stream: CUstream) -> Result<()>;

    fn can_be_in_a_graph(&self) -> bool;
}

#[derive(Clone)]
pub(crate) enum Action {
    /// Its arguments are so many addresses, and then its parameters.
    Kernel {
        function: Requested<Function>,
        groups: [u32; 3],
        addresses: usize,
    },
    Call(Arc<dyn Call>),
}

#[derive(Clone, Default)]
pub(crate) struct Batch {
    /// Each with its part of `arguments`.
    pub commands: Vec<(Action, Range<usize>)>,
    pub arguments: Vec<u64>,
}

/// What the driver takes for a kernel's arguments. It only reads through them.
pub(crate) fn argument_pointers(
    arguments: &[u64],
    addresses: usize,
) -> SmallVec<[*mut c_void; 16]> {
    arguments[..=addresses]
        .iter()
        .map(|argument| std::ptr::from_ref(argument).cast_mut().cast())
        .collect()
}

impl Batch {
    /// Starts one command. Its context must be current.
    pub fn start(&self, index: usize, loader: &Loader, stream: CUstream) -> Result<()> {
        let (action, arguments) = &self.commands[index];
        let arguments = &self.arguments[arguments.clone()];
        // SAFETY: the arguments were laid out for this action, and the memory that they name is not
        // given back to the driver before the stream has come past it.
        unsafe {
            match action {
                Action::Call(call) => call.run(arguments, stream),
                &Action::Kernel { ref function, groups: [x, y, z], addresses } => {
                    let mut pointers = argument_pointers(arguments, addresses);
                    let &Function { raw: Handle(raw), threads, .. } = loader.get(function)?;
                    call!(cuLaunchKernel(
                        raw,
                        x,
                        y,
                        z,
                        threads,
                        1,
                        1,
                        0,
                        stream,
                        pointers.as_mut_ptr(),
                        null_mut()
                    ))
                }
            }
        }
    }
}

pub(crate) struct Stream {
    pub raw: Handle<CUstream>,
    loader: Arc<Loader>,
    batch: Batch,
    graphs: Graphs,
    /// Whether the batch has a kernel that is not compiled yet.
    needs_compiling: bool,
    /// An event must be recorded when it is asked for.
    has_event: bool,
    was_kept_back: bool,
    lost: Option<Error>,
    /// Whether a kernel that can fault was launched since the record was last read.
    pub may_have_faulted: bool,
}

impl Stream {
    pub fn new(loader: Arc<Loader>) -> Result<Self> {
        let (raw, graphs) = (loader.context.new_stream()?, Graphs::new(loader.clone())?);
        Ok(Self {
            raw,
            loader,
            batch: Batch::default(),
            graphs,
            needs_compiling: false,
            has_event: false,
            was_kept_back: false,
            lost: None,
            may_have_faulted: false,
        })
    }

    /// Adds a command, and returns its copy of the parameters for the caller to complete.
    pub fn push(&mut self, action: Action, addresses: &[u64], words: &[u32]) -> &mut [u32] {
        self.has_event |= matches!(&action, Action::Call(call) if !call.can_be_in_a_graph());
        self.needs_compiling |=
            matches!(&action, Action::Kernel { function, .. } if function.get().is_none());
        let Batch { commands, arguments } = &mut self.batch;
        let start = arguments.len();
        arguments.extend_from_slice(addresses);
        arguments.resize(start + addresses.len() + words.len().div_ceil(2), 0);
        commands.push((action, start..arguments.len()));
        let parameters: &mut [u32] =
            bytemuck::cast_slice_mut(&mut arguments[start + addresses.len()..]);
        parameters[..words.len()].copy_from_slice(words);
        parameters
    }

    /// Starts the batch, unless waiting lets more of its like be compiled at once.
    pub fn submit_if_compiled(&mut self) -> Result<()> {
        let waits =
            self.needs_compiling && !self.has_event && self.batch.commands.len() < MOST_KEPT_BACK;
        if waits || std::mem::take(&mut self.was_kept_back) {
            self.was_kept_back = waits;
            return if waits { Ok(()) } else { self.submit() };
        }
        // The batch is one plan's, whose results the engine marks if this fails.
        self.start()
    }

    /// If this fails, nobody knows which results are missing, so every later call fails too.
    pub fn submit(&mut self) -> Result<()> {
        self.was_kept_back = false;
        self.start().map_err(|cause| {
            let lost = || error!(Runtime, "{cause}; the card's tensors are lost");
            self.lost.get_or_insert_with(lost).clone()
        })
    }

    fn start(&mut self) -> Result<()> {
        if let Some(cause) = &self.lost {
            self.batch = Batch::default();
            return Err(cause.clone());
        }
        if self.batch.commands.is_empty() {
            return Ok(());
        }
        let (batch, stream) = (&self.batch, self.raw.0);
        let outcome = self.loader.context.enter().and_then(|_entered| {
            match self.graphs.replay(batch, stream)? {
                true => Ok(()),
                false => (0..batch.commands.len())
                    .try_for_each(|index| batch.start(index, &self.loader, stream)),
            }
        });
        self.batch.commands.clear();
        self.batch.arguments.clear();
        (self.needs_compiling, self.has_event) = (false, false);
        outcome
    }

    pub fn synchronize(&mut self) -> Result<()> {
        self.submit()?;
        let _entered = self.loader.context.enter()?;
        // SAFETY: the stream lives for ever.
        unsafe { call!(cuStreamSynchronize(self.raw.0)) }
    }
}
