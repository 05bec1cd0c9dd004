//! Gathers a plan's launches into a batch, and starts it on the card's one stream.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::CUstream;
use rushlight_ir::Result;
use smallvec::SmallVec;

use crate::driver::{Context, Handle, call};
use crate::graphs::Graphs;
use crate::program::Function;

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
        function: Arc<Function>,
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
    pub fn start(&self, index: usize, stream: CUstream) -> Result<()> {
        let (action, arguments) = &self.commands[index];
        let arguments = &self.arguments[arguments.clone()];
        // SAFETY: the arguments were laid out for this action, and the memory that they name is not
        // given back to the driver before the stream has come past it.
        unsafe {
            match action {
                Action::Call(call) => call.run(arguments, stream),
                &Action::Kernel { ref function, groups: [x, y, z], addresses } => {
                    let mut pointers = argument_pointers(arguments, addresses);
                    let (raw, threads) = (function.raw.0, function.threads);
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
    context: Context,
    batch: Batch,
    graphs: Graphs,
    /// Whether a kernel that can fault was launched since the record was last read.
    pub may_have_faulted: bool,
}

impl Stream {
    pub fn new(context: Context) -> Result<Self> {
        let (raw, graphs) = (context.new_stream()?, Graphs::new(context)?);
        Ok(Self { raw, context, batch: Batch::default(), graphs, may_have_faulted: false })
    }

    /// Adds a command, and returns its copy of the parameters for the caller to complete.
    pub fn push(&mut self, action: Action, addresses: &[u64], words: &[u32]) -> &mut [u32] {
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

    pub fn submit(&mut self) -> Result<()> {
        if self.batch.commands.is_empty() {
            return Ok(());
        }
        let (batch, stream) = (&self.batch, self.raw.0);
        let outcome =
            self.context.enter().and_then(|_entered| match self.graphs.replay(batch, stream)? {
                true => Ok(()),
                false => (0..batch.commands.len()).try_for_each(|index| batch.start(index, stream)),
            });
        self.batch.commands.clear();
        self.batch.arguments.clear();
        outcome
    }

    pub fn synchronize(&mut self) -> Result<()> {
        self.submit()?;
        let _entered = self.context.enter()?;
        // SAFETY: the stream lives for ever.
        unsafe { call!(cuStreamSynchronize(self.raw.0)) }
    }
}
