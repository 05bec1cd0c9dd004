//! Records what a thread queues, flushes and launches, for the profiler. While no thread records,
//! each hook tests one flag. wasm has no clock, so there the hooks compile to nothing.

mod costs;
mod misses;

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use rushlight_ir::{Backend, Device, Mark, Result, Step};
use rustc_hash::FxHashMap;

use crate::batch::Batch;
use crate::plan::Launch;
use crate::queue::{Pressure, Queue};
use crate::{Region, counters, state};

/// A span's number, from 1. Work outside every span has 0.
pub type SpanId = u64;

/// An operation, a node of a backward pass, or a block. Times are in seconds.
#[derive(Default)]
pub struct Span {
    pub id: SpanId,
    pub parent: SpanId,
    /// Only a node has one; the host knows what its own spans are.
    pub name: String,
    /// A node's sequence number, or that of the first node that an operation could make.
    pub sequence: u64,
    pub start: f64,
    pub end: f64,
    /// Of what it queued: the bytes of all operands, the elements of the largest, and twice the
    /// multiply-adds of products.
    pub bytes: u64,
    pub largest: u64,
    pub product_flops: u64,
}

/// A kernel or a routine that ran.
pub struct Launched {
    pub routine: Option<String>,
    pub shapes: Vec<Vec<usize>>,
    pub device: Device,
    /// The span that queued each of its calls.
    pub origins: Vec<SpanId>,
    /// The span that was open when it ran, and the time that it took from that span.
    pub during: SpanId,
    pub host_seconds: f64,
    pub start: f64,
    pub seconds: f64,
    pub bytes: u64,
    pub flops: u64,
    pub allocated: usize,
    /// Why it borrowed the CPU.
    pub fallback: Option<String>,
    marks: Option<[Box<dyn Mark>; 2]>,
}

pub struct Flush {
    pub device: Device,
    pub during: SpanId,
    /// `None` if the open span asked for values.
    pub cause: Option<&'static str>,
    pub start: f64,
    pub planning_seconds: f64,
    /// Why no plan was cached, and the span that queued the first call that differs.
    pub miss: Option<(&'static str, SpanId)>,
    pub compiles: u64,
}

#[derive(Default)]
pub struct Records {
    /// In the order in which they ended.
    pub spans: Vec<Span>,
    pub launches: Vec<Launched>,
    pub flushes: Vec<Flush>,
}

#[derive(Default)]
struct Recorder {
    records: Records,
    open: Vec<Span>,
    last_id: SpanId,
    /// For each queue, the origin of each call; and those of the queue that is running.
    queued: FxHashMap<usize, Vec<SpanId>>,
    running: Vec<SpanId>,
}

static RECORDERS: AtomicUsize = AtomicUsize::new(0);
thread_local!(static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) });

#[inline]
pub(crate) fn is_on() -> bool {
    !cfg!(target_arch = "wasm32") && RECORDERS.load(Relaxed) > 0
}

#[cold]
fn with_recorder<T>(action: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    RECORDER.try_with(|recorder| recorder.borrow_mut().as_mut().map(action)).ok()?
}

/// The clock of all records.
pub fn now() -> f64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed().as_secs_f64()
}

impl Recorder {
    fn current(&self) -> SpanId {
        self.open.last().map_or(0, |span| span.id)
    }

    fn begin_running(&mut self, device: Device, origins: Vec<SpanId>, cause: Option<&'static str>) {
        let (during, start) = (self.current(), now());
        let flush =
            Flush { device, during, cause, start, planning_seconds: 0.0, miss: None, compiles: 0 };
        self.records.flushes.push(flush);
        self.running = origins;
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        RECORDERS.fetch_sub(1, Relaxed);
    }
}

/// Starts or stops recording on this thread. Stopping drops what was not taken.
pub fn set_recording(on: bool) {
    RECORDERS.fetch_add(usize::from(on), Relaxed);
    RECORDER.set(on.then(Recorder::default));
}

/// What has been recorded since the last call. This waits for the launches to finish.
pub fn take() -> Result<Records> {
    let mut records = with_recorder(|r| std::mem::take(&mut r.records)).unwrap_or_default();
    // A device's clock is set by the host's at its first launch.
    let mut first = FxHashMap::<Device, (Arc<dyn Mark>, f64)>::default();
    for launch in &mut records.launches {
        let Some([before, after]) = launch.marks.take() else { continue };
        let before = Arc::<dyn Mark>::from(before);
        let (zero, time) = first.entry(launch.device).or_insert((before.clone(), launch.start));
        launch.start = *time + before.seconds_since(&**zero)?;
        launch.seconds = after.seconds_since(&*before)?;
    }
    Ok(records)
}

pub fn enter(name: &str, sequence: u64) -> SpanId {
    let open = |recorder: &mut Recorder| {
        recorder.last_id += 1;
        let (id, parent, name) = (recorder.last_id, recorder.current(), name.to_owned());
        recorder.open.push(Span { id, parent, name, sequence, start: now(), ..Span::default() });
        id
    };
    with_recorder(open).unwrap_or(0)
}

/// Ends a span. Tells whether none of the recorded work is still queued.
pub fn leave(id: SpanId) -> bool {
    let close = |recorder: &mut Recorder| {
        if let Some(place) = recorder.open.iter().rposition(|span| span.id == id) {
            let span = recorder.open.remove(place);
            recorder.records.spans.push(Span { end: now(), ..span });
        }
        recorder.queued.is_empty()
    };
    with_recorder(close).unwrap_or(true)
}

/// A span that ends when this is dropped.
pub struct Scope(SpanId);

#[inline]
pub fn scope(name: &str, sequence: u64) -> Option<Scope> {
    is_on().then(|| Scope(enter(name, sequence)))
}

impl Drop for Scope {
    fn drop(&mut self) {
        leave(self.0);
    }
}

/// Notes the call that was just pushed on the queue at `index`.
pub(crate) fn note_call(index: usize, batch: &Batch, inputs: &[Region], outputs: &[Region]) {
    with_recorder(|recorder| {
        let (origin, origins) = (recorder.current(), recorder.queued.entry(index).or_default());
        // Calls are missing if they came before the recording, and gone if another thread flushed.
        origins.resize(batch.calls.len() - 1, 0);
        origins.push(origin);
        if let Some(span) = recorder.open.last_mut() {
            costs::add_call(span, batch, inputs, outputs);
        }
    });
}

/// The inputs of a call, if [`note_call`] wants them.
#[inline]
pub(crate) fn inputs_to_note<'a>(
    inputs: &(impl Iterator<Item = Region<'a>> + Clone),
) -> Option<Vec<Region<'a>>> {
    is_on().then(|| inputs.clone().collect())
}

#[inline]
pub(crate) fn note_flush(index: usize, device: Device, queue: &mut Queue) {
    if !is_on() {
        return;
    }
    let cause = if index == state::side_queue(device) {
        Some("one element, or memory shared with the host, is computed at once")
    } else if index != state::own_queue(device) {
        Some("another thread's queue holds a tensor that is needed")
    } else {
        (queue.pressure(device) > Pressure::Low).then_some("the queue reached its budget")
    };
    with_recorder(|recorder| {
        let origins = recorder.queued.remove(&index).unwrap_or_default();
        recorder.begin_running(device, origins, cause);
    });
}

#[inline]
pub(crate) fn note_replay(device: Device) {
    if is_on() {
        with_recorder(|r| r.begin_running(device, Vec::new(), Some("a graph is replayed")));
    }
}

/// Runs `prepare`, which plans the batch of the last flush since none of `cached` is equal to it.
#[inline]
pub(crate) fn planning<'a, T>(
    batch: &Batch,
    cached: impl Iterator<Item = &'a Batch>,
    backend: &dyn Backend,
    prepare: impl FnOnce() -> T,
) -> T {
    let before = is_on().then(|| (backend.counters().compiles, now()));
    let plan = prepare();
    if let Some((compiles, start)) = before {
        with_recorder(|recorder| {
            let Some(flush) = recorder.records.flushes.last_mut() else { return };
            flush.planning_seconds += now() - start;
            flush.compiles += backend.counters().compiles - compiles;
            let (cause, call) = misses::explain(batch, cached);
            flush.miss = Some((cause, recorder.running.get(call).copied().unwrap_or(0)));
        });
    }
    plan
}

/// Times one launch of the last flush.
pub(crate) struct Timer {
    device: Device,
    start: f64,
    live_bytes: usize,
    fallbacks: u64,
    mark: Option<Box<dyn Mark>>,
}

#[inline]
pub(crate) fn start_launch(backend: &dyn Backend) -> Option<Timer> {
    is_on().then_some(())?;
    let device = with_recorder(|recorder| Some(recorder.records.flushes.last()?.device))??;
    let mark = backend.mark().ok().flatten();
    let (live_bytes, fallbacks) = (counters::live_bytes(device), counters::FALLBACKS.load(Relaxed));
    Some(Timer { device, mark, live_bytes, fallbacks, start: now() })
}

impl Timer {
    /// A GPU with no clock is waited for, so this may report its faults.
    #[cold]
    pub fn stop(self, launch: &Launch, backend: &dyn Backend) -> Result<()> {
        let Self { device, start, live_bytes, fallbacks, mark } = self;
        // Launches run under the engine's lock, so no other can have counted one.
        let borrowed_cpu = counters::FALLBACKS.load(Relaxed) > fallbacks;
        let marks = mark.filter(|_| !borrowed_cpu).and_then(|x| Some([x, backend.mark().ok()??]));
        let waits = marks.is_none() && device != Device::Cpu;
        let outcome = if waits { crate::block_on(backend.finish()).map(drop) } else { Ok(()) };
        let seconds = now() - start;
        let (routine, shapes) = match &launch.step {
            Step::Kernel(kernel) => (None, vec![kernel.shape.to_vec()]),
            Step::Routine(call) => {
                let shapes = call.inputs.iter().map(|view| view.layout.shape.to_vec());
                (Some(costs::name(call.routine)), shapes.collect())
            }
        };
        with_recorder(|recorder| {
            let origin = |&call: &usize| recorder.running.get(call).copied().unwrap_or(0);
            let (bytes, flops) = costs::of_step(&launch.step);
            let launched = Launched {
                routine,
                shapes,
                device,
                origins: launch.calls.iter().map(origin).collect(),
                during: recorder.current(),
                host_seconds: seconds,
                start,
                seconds,
                bytes,
                flops,
                allocated: counters::live_bytes(device).saturating_sub(live_bytes),
                fallback: borrowed_cpu.then(|| costs::describe(&launch.step)),
                marks,
            };
            recorder.records.launches.push(launched);
        });
        outcome
    }
}
