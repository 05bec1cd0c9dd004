//! Copies bytes to the host through staging buffers, which are kept because they are slow to make.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use rushlight_codegen::{FAULT_BYTES, decode_fault};
use rushlight_ir::{Reading, Result, error};
use wgpu::BufferUsages;

use crate::backend::Gpu;
use crate::context::lock;

const CHUNK_BYTES: usize = 32 << 20;
const MAX_IDLE_BYTES: u64 = 72 << 20;
const MAX_IDLE_BUFFERS: usize = 32;

/// The staging buffers that no read is using, oldest first.
#[derive(Default)]
pub(crate) struct Staging(Mutex<Vec<wgpu::Buffer>>);

impl Staging {
    fn take(&self, bytes: usize) -> Option<wgpu::Buffer> {
        let mut idle = lock(&self.0);
        let index = idle.iter().rposition(|buffer| buffer.size() == bytes as u64)?;
        Some(idle.remove(index))
    }

    fn keep(&self, buffer: wgpu::Buffer) {
        let mut idle = lock(&self.0);
        idle.push(buffer);
        while idle.len() > MAX_IDLE_BUFFERS
            || idle.iter().map(wgpu::Buffer::size).sum::<u64>() > MAX_IDLE_BYTES
        {
            idle.remove(0).destroy();
        }
    }

    pub fn empty(&self) {
        lock(&self.0).drain(..).for_each(|buffer| buffer.destroy());
    }
}

/// The mappings that one read waits for.
struct Mappings {
    pending: usize,
    waker: Option<Waker>,
}

/// Whole words of a buffer, on their way through a staging buffer.
struct Piece {
    staging: wgpu::Buffer,
    words: Range<usize>,
}

impl Piece {
    fn new(gpu: &Gpu, words: Range<usize>) -> Result<Self> {
        let bytes = words.len().max(4096).next_power_of_two();
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let staging =
            gpu.staging.take(bytes).map_or_else(|| gpu.create_buffer(bytes, usage), Ok)?;
        Ok(Self { staging, words })
    }

    fn copy_from(&self, source: &wgpu::Buffer, encoder: &mut wgpu::CommandEncoder) {
        let (start, length) = (self.words.start as u64, self.words.len() as u64);
        encoder.copy_buffer_to_buffer(source, start, &self.staging, 0, length);
    }

    /// Appends those of its bytes that are `wanted`.
    fn deliver(self, gpu: &Gpu, wanted: &Range<usize>, bytes: &mut Vec<u8>) -> Result<()> {
        let Range { start, end } = self.words;
        // A browser may fail the mapping before it reports why.
        let view = self.staging.get_mapped_range(..(end - start) as u64).map_err(|_| {
            error!(Runtime, "device \"webgpu\": a read failed: the GPU was lost, or has no memory")
        })?;
        bytes
            .extend_from_slice(&view[wanted.start.max(start) - start..wanted.end.min(end) - start]);
        drop(view);
        self.staging.unmap();
        gpu.staging.keep(self.staging);
        Ok(())
    }
}

/// Submits all launched work and the copy of a range behind it. With nothing to copy, the record of
/// faults is read all the same, which tells when the work is done.
pub(crate) fn start(
    gpu: &Arc<Gpu>,
    source: &wgpu::Buffer,
    range: Range<usize>,
    reports_faults: bool,
) -> Result<Reading> {
    let words =
        if range.is_empty() { 0..0 } else { range.start / 4 * 4..range.end.next_multiple_of(4) };
    let chunks = words.clone().step_by(CHUNK_BYTES).map(|at| at..words.end.min(at + CHUNK_BYTES));
    let pieces = chunks.map(|chunk| Piece::new(gpu, chunk)).collect::<Result<Vec<_>>>()?;
    let mut record = Some(Piece::new(gpu, 0..FAULT_BYTES)?);

    let mut stream = lock(&gpu.stream);
    let asks_for_faults = reports_faults && std::mem::take(&mut stream.may_have_faulted);
    if !asks_for_faults && !pieces.is_empty() {
        record.take().into_iter().for_each(|unused| gpu.staging.keep(unused.staging));
    }
    let submission = stream.submit_for_read(&gpu.context, |encoder| {
        pieces.iter().for_each(|piece| piece.copy_from(source, encoder));
        if let Some(record) = &record {
            record.copy_from(&gpu.fault.raw, encoder);
            encoder.clear_buffer(&gpu.fault.raw, 0, None);
        }
    })?;
    drop(stream);

    let pending = pieces.iter().chain(&record).count();
    let mappings = Arc::new(Mutex::new(Mappings { pending, waker: None }));
    for piece in pieces.iter().chain(&record) {
        let mappings = mappings.clone();
        // A failure shows when the range is asked for.
        piece.staging.map_async(wgpu::MapMode::Read, ..piece.words.len() as u64, move |_| {
            let mut mappings = lock(&mappings);
            mappings.pending -= 1;
            let waker = mappings.waker.take();
            drop(mappings);
            waker.into_iter().for_each(Waker::wake);
        });
    }

    let gpu = gpu.clone();
    Ok(Box::pin(async move {
        let is_done = || lock(&mappings).pending == 0;
        gpu.context.spin(is_done)?;
        if !is_done() {
            gpu.context.wait(submission)?;
        }
        std::future::poll_fn(|task| {
            let mut mappings = lock(&mappings);
            mappings.waker = Some(task.waker().clone());
            if mappings.pending == 0 { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        gpu.context.errors.check()?;

        let mut faults = Vec::new();
        record.map_or(Ok(()), |record| record.deliver(&gpu, &(0..FAULT_BYTES), &mut faults))?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(range.len()).map_err(|_| {
            error!(
                OutOfMemory,
                "device \"webgpu\": the host has no room to read {} bytes",
                range.len()
            )
        })?;
        pieces.into_iter().try_for_each(|piece| piece.deliver(&gpu, &range, &mut bytes))?;
        decode_fault(&faults).map_or(Ok(bytes), |fault| Err(fault.into()))
    }))
}
