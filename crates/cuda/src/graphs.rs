//! Replays a batch that keeps coming as a CUDA graph, which starts all its kernels with one call.
//!
//! Batches share a graph if they run the same kernels on the same grids, and the same library calls
//! on the same addresses. A kernel whose arguments have changed gets the new ones before a replay.

use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::{self, CUgraph, CUgraphExec, CUgraphNode, CUstream};
use rushlight_ir::{Result, ensure};
use rushlight_kernel_cache::{Cache, lock};

use crate::driver::{Handle, call};
use crate::program::Loader;
use crate::stream::{Action, Batch, argument_pointers};

/// A shorter batch starts as fast without a graph.
const FEWEST_COMMANDS: usize = 4;
/// Making a graph costs about as much as this many plain runs.
const RUNS_BEFORE_A_GRAPH: usize = 4;
const KEPT_BATCHES: usize = 256;

enum Known {
    Runs(usize),
    Graph(Graph),
    /// The driver would not make a graph of it.
    Refused,
}

pub(crate) struct Graphs {
    known: Cache<Vec<u64>, Arc<Mutex<Known>>>,
    /// Not the card's own stream, which other libraries may be using meanwhile.
    capturing: Handle<CUstream>,
    loader: Arc<Loader>,
    is_on: bool,
}

/// What batches must have in common; `None` if this one cannot be a graph.
fn signature(batch: &Batch) -> Option<Vec<u64>> {
    let mut signature = Vec::with_capacity(3 * batch.commands.len());
    for (action, arguments) in &batch.commands {
        match action {
            Action::Kernel { function, groups: [x, y, z], .. } => {
                let grid = u64::from(*x) << 32 | u64::from(*y) << 16 | u64::from(*z);
                signature.extend([Arc::as_ptr(function).addr() as u64, grid]);
            }
            Action::Call(call) => {
                call.can_be_in_a_graph().then_some(())?;
                signature.push(Arc::as_ptr(call).addr() as u64);
                signature.extend_from_slice(&batch.arguments[arguments.clone()]);
            }
        }
    }
    Some(signature)
}

impl Graphs {
    pub fn new(loader: Arc<Loader>) -> Result<Self> {
        let is_on = !std::env::var("RUSHLIGHT_CUDA_GRAPHS").is_ok_and(|value| value == "off");
        Ok(Self {
            known: Cache::new(KEPT_BATCHES),
            capturing: loader.context.new_stream()?,
            loader,
            is_on,
        })
    }

    /// Starts the batch if it has a graph, and says whether it did. The context must be current.
    pub fn replay(&mut self, batch: &Batch, stream: CUstream) -> Result<bool> {
        let is_worthwhile = self.is_on && batch.commands.len() >= FEWEST_COMMANDS;
        let Some(signature) = is_worthwhile.then(|| signature(batch)).flatten() else {
            return Ok(false);
        };
        let Some(known) = self.known.get(&signature) else {
            self.known.insert(signature, Arc::new(Mutex::new(Known::Runs(1))));
            return Ok(false);
        };
        let mut known = lock(&known);
        if let Known::Runs(runs) = *known {
            *known = match runs {
                RUNS_BEFORE_A_GRAPH => Graph::capture(batch, &self.loader, self.capturing.0)
                    .map_or(Known::Refused, Known::Graph),
                _ => Known::Runs(runs + 1),
            };
        }
        let Known::Graph(graph) = &mut *known else { return Ok(false) };
        graph.launch(&batch.arguments, &self.loader, stream).map(|()| true)
    }
}

struct Graph {
    /// Kept, since its nodes name those of `ready`.
    template: Handle<CUgraph>,
    ready: Handle<CUgraphExec>,
    /// The node of each kernel, with its place in the batch.
    kernels: Vec<(usize, Handle<CUgraphNode>)>,
    /// With the arguments of the last launch. It keeps alive what the signature points to.
    batch: Batch,
}

impl Graph {
    fn capture(batch: &Batch, loader: &Loader, stream: CUstream) -> Result<Self> {
        let (template, ready) = (Handle(null_mut()), Handle(null_mut()));
        let mut graph = Self { template, ready, kernels: Vec::new(), batch: batch.clone() };
        // SAFETY: only this thread uses the stream, and the pointers are to `graph`'s fields.
        unsafe {
            call!(cuStreamBeginCapture_v2(
                stream,
                sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED
            ))?;
            let recorded =
                batch.commands.iter().enumerate().try_for_each(|(index, (action, _))| {
                    batch.start(index, loader, stream)?;
                    if let Action::Kernel { .. } = action {
                        graph.kernels.push((index, last_node(stream)?));
                    }
                    Ok(())
                });
            call!(cuStreamEndCapture(stream, &mut graph.template.0)).and(recorded)?;
            call!(cuGraphInstantiateWithFlags(&mut graph.ready.0, graph.template.0, 0))?;
        }
        Ok(graph)
    }

    fn launch(&mut self, arguments: &[u64], loader: &Loader, stream: CUstream) -> Result<()> {
        for &(index, node) in &self.kernels {
            let (action, part) = &self.batch.commands[index];
            let (old, new) = (&mut self.batch.arguments[part.clone()], &arguments[part.clone()]);
            if let Action::Kernel { function, groups, addresses } = action
                && old != new
            {
                let (function, mut pointers) =
                    (loader.get(function)?, argument_pointers(new, *addresses));
                let parameters = sys::CUDA_KERNEL_NODE_PARAMS {
                    func: function.raw.0,
                    gridDimX: groups[0],
                    gridDimY: groups[1],
                    gridDimZ: groups[2],
                    blockDimX: function.threads,
                    blockDimY: 1,
                    blockDimZ: 1,
                    sharedMemBytes: 0,
                    kernelParams: pointers.as_mut_ptr(),
                    extra: null_mut(),
                    kern: null_mut(),
                    ctx: null_mut(),
                };
                // SAFETY: the node is this kernel's. Launches that are under way keep their arguments.
                unsafe {
                    call!(cuGraphExecKernelNodeSetParams_v2(self.ready.0, node.0, &parameters))
                }?;
                old.copy_from_slice(new);
            }
        }
        // SAFETY: the graph now does just what the batch would.
        unsafe { call!(cuGraphLaunch(self.ready.0, stream)) }
    }
}

/// The node of the kernel that was just captured.
fn last_node(stream: CUstream) -> Result<Handle<CUgraphNode>> {
    let mut status = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
    let (mut nodes, mut count) = (null(), 0);
    // SAFETY: the driver's list has `count` nodes, and lives until the stream is used again.
    unsafe {
        call!(cuStreamGetCaptureInfo_v2(
            stream,
            &mut status,
            null_mut(),
            null_mut(),
            &mut nodes,
            &mut count
        ))?;
        ensure!(count == 1, Runtime, "device \"cuda\": a kernel became {count} nodes of a graph");
        Ok(Handle(*nodes))
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handles are not used again, and the driver lets launches under way finish.
        unsafe {
            if !self.ready.0.is_null() {
                let _ = sys::cuGraphExecDestroy(self.ready.0);
            }
            if !self.template.0.is_null() {
                let _ = sys::cuGraphDestroy(self.template.0);
            }
        }
    }
}
