//! Gathers dispatches into batches, each of which is one compute pass and one submission.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rushlight_codegen::{FAULT_BYTES, Target};
use rushlight_ir::Result;
use rushlight_kernel_cache::{Cache, Requested};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wgpu::{BufferUsages, SubmissionIndex};

use crate::context::Context;
use crate::marks::Stamps;
use crate::pipelines::{Signature, compile};
use crate::pool::Block;

/// A submission costs as much as ten dispatches. After a read the GPU is idle, so the first batch
/// is short; the following ones double.
const FIRST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 128;

const PARAMETER_BYTES: usize = 128 << 10;

/// How far the host may run ahead.
const MAX_UNFINISHED_BATCHES: usize = 32;
const MAX_UNFINISHED_UPLOAD_BYTES: usize = 64 << 20;
const UPLOAD_CHUNK_BYTES: usize = 16 << 20;

/// Part of a buffer, as `(block, start, length)`.
pub(crate) type Bound<'a> = (&'a Block, usize, usize);

#[derive(PartialEq, Eq, Hash)]
struct GroupKey(Signature, SmallVec<[(u64, usize, usize); 8]>);

struct Command {
    pipeline: Requested<wgpu::ComputePipeline>,
    group: wgpu::BindGroup,
    parameters_at: u32,
    groups: [u32; 3],
}

pub(crate) struct Stream {
    /// The number of the batch that is being gathered.
    batch: u64,
    batch_size: usize,
    commands: Vec<Command>,
    /// Whether one of their pipelines is not compiled yet.
    needs_compiling: bool,
    /// How many commands come before each timestamp of the batch.
    marks: Vec<usize>,
    stamps: Option<Arc<Stamps>>,
    /// The batch's parameters. They overwrite those of the batch before, in the queue's order.
    parameters: Vec<u32>,
    parameter_buffer: wgpu::Buffer,
    parameter_alignment: usize,
    uploaded_bytes: usize,
    layouts: FxHashMap<Signature, wgpu::BindGroupLayout>,
    bind_groups: Cache<GroupKey, wgpu::BindGroup>,
    /// Submissions that may be running, with the bytes that they upload.
    unfinished: VecDeque<(SubmissionIndex, usize)>,
    /// Whether a shader that can fault was launched since the record was last read.
    pub may_have_faulted: bool,
}

/// After a shader that does not compile, nobody knows which results are missing, so all are lost.
fn encode(
    context: &Context,
    pass: &mut wgpu::ComputePass,
    commands: impl Iterator<Item = Command>,
) {
    for Command { pipeline, group, parameters_at, groups: [x, y, z] } in commands {
        match context.pipelines.get(&pipeline, |shader| compile(context, shader)) {
            Ok(pipeline) => pass.set_pipeline(pipeline),
            Err(cause) => return context.errors.lose(cause.message()),
        }
        pass.set_bind_group(0, &group, &[parameters_at]);
        pass.dispatch_workgroups(x, y, z);
    }
}

/// The record of faults, as a block outside the pool.
pub(crate) fn fault_block(context: &Context) -> Result<Block> {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    let raw = context.create_buffer(FAULT_BYTES, usage)?;
    Ok(Block { raw, id: 0, bytes: FAULT_BYTES, batch: 0.into() })
}

impl Stream {
    pub fn new(context: &Context) -> Result<Self> {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let bytes = PARAMETER_BYTES + Target::MAX_PARAMETER_BYTES;
        Ok(Self {
            batch: 1,
            batch_size: FIRST_BATCH,
            commands: Vec::new(),
            needs_compiling: false,
            layouts: FxHashMap::default(),
            marks: Vec::new(),
            stamps: None,
            parameters: Vec::new(),
            parameter_buffer: context.create_buffer(bytes, usage)?,
            parameter_alignment: context.device.limits().min_uniform_buffer_offset_alignment
                as usize,
            uploaded_bytes: 0,
            bind_groups: Cache::new(8192),
            unfinished: VecDeque::new(),
            may_have_faulted: false,
        })
    }

    /// Adds a dispatch, and returns its copy of the parameters for the caller to complete.
    pub fn dispatch(
        &mut self,
        context: &Context,
        pipeline: &Requested<wgpu::ComputePipeline>,
        signature: Signature,
        arrays: &[Bound<'_>],
        words: &[u32],
        groups: [u32; 3],
    ) -> Result<&mut [u32]> {
        let is_full = self.commands.len() >= self.batch_size && !self.needs_compiling;
        if is_full || self.parameters.len() * 4 > PARAMETER_BYTES {
            self.batch_size = LARGEST_BATCH.min(self.batch_size * 2);
            self.submit(context)?;
        }
        let group = self.bind_group(context, signature, arrays);
        self.needs_compiling |= pipeline.get().is_none();
        arrays.iter().for_each(|(block, ..)| block.batch.store(self.batch, Ordering::Relaxed));
        let start = self.parameters.len();
        let parameters_at = start as u32 * 4;
        self.commands.push(Command { pipeline: pipeline.clone(), group, parameters_at, groups });
        self.parameters.extend_from_slice(words);
        self.parameters
            .resize((start + words.len()).next_multiple_of(self.parameter_alignment / 4), 0);
        Ok(&mut self.parameters[start..])
    }

    /// Adds a timestamp, and says where it will be.
    pub fn mark(&mut self, context: &Context) -> Result<(Arc<Stamps>, usize)> {
        if self.marks.len() > 2 * LARGEST_BATCH {
            self.submit(context)?;
        }
        self.marks.push(self.commands.len());
        Ok((self.stamps.get_or_insert_default().clone(), self.marks.len() - 1))
    }

    fn bind_group(
        &mut self,
        context: &Context,
        signature: Signature,
        arrays: &[Bound<'_>],
    ) -> wgpu::BindGroup {
        let places = arrays.iter().map(|&(block, start, length)| (block.id, start, length));
        let key = GroupKey(signature, places.collect());
        if let Some(group) = self.bind_groups.get(&key) {
            return group;
        }
        let parameters = (&self.parameter_buffer, 0, Target::MAX_PARAMETER_BYTES);
        let arrays = arrays.iter().map(|&(block, start, length)| (&block.raw, start, length));
        let entries = (0..).zip([parameters].into_iter().chain(arrays));
        let entries = entries.map(|(binding, (buffer, start, length))| {
            let (offset, size) = (start as u64, wgpu::BufferSize::new(length as u64));
            let resource =
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size });
            wgpu::BindGroupEntry { binding, resource }
        });
        let group = context.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: self
                .layouts
                .entry(signature)
                .or_insert_with(|| signature.layout(&context.device)),
            entries: &Vec::from_iter(entries),
        });
        self.bind_groups.insert(key, group.clone());
        group
    }

    pub fn upload(&mut self, context: &Context, block: &Block, data: &[u8]) -> Result<()> {
        // An upload runs before the whole batch, which may need what the block held before.
        if block.batch.load(Ordering::Relaxed) == self.batch {
            self.submit(context)?;
        }
        for (index, chunk) in data.chunks(UPLOAD_CHUNK_BYTES).enumerate() {
            let start = index * UPLOAD_CHUNK_BYTES;
            let (words, tail) = chunk.split_at(chunk.len() / 4 * 4);
            if !words.is_empty() {
                context.queue.write_buffer(&block.raw, start as u64, words);
            }
            if !tail.is_empty() {
                let mut word = [0; 4];
                word[..tail.len()].copy_from_slice(tail);
                context.queue.write_buffer(&block.raw, (start + words.len()) as u64, &word);
            }
            // Even the smallest upload takes a staging buffer.
            self.uploaded_bytes += chunk.len().max(16 << 10);
            if self.uploaded_bytes >= UPLOAD_CHUNK_BYTES {
                self.submit(context)?;
            }
        }
        context.errors.check()
    }

    /// Starts the batch, unless waiting lets more of its like be compiled at once. A browser
    /// compiles on threads of its own.
    pub fn submit_if_compiled(&mut self, context: &Context) -> Result<()> {
        let waits =
            self.needs_compiling && self.marks.is_empty() && cfg!(not(target_arch = "wasm32"));
        if waits { context.errors.check() } else { self.submit(context) }
    }

    /// Starts the batch, and waits while too much is unfinished.
    pub fn submit(&mut self, context: &Context) -> Result<()> {
        if !self.commands.is_empty() || self.uploaded_bytes > 0 || !self.marks.is_empty() {
            self.submit_with(context, |_| {})?;
        }
        Ok(())
    }

    /// Starts the batch, followed by the copies of a read.
    pub fn submit_for_read(
        &mut self,
        context: &Context,
        copy: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<Option<SubmissionIndex>> {
        self.batch_size = FIRST_BATCH;
        self.submit_with(context, copy)
    }

    fn submit_with(
        &mut self,
        context: &Context,
        append: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<Option<SubmissionIndex>> {
        let mut encoder = context.device.create_command_encoder(&Default::default());
        if !self.commands.is_empty() {
            context.queue.write_buffer(
                &self.parameter_buffer,
                0,
                bytemuck::cast_slice(&self.parameters),
            );
            self.parameters.clear();
        }
        if let Some(stamps) = self.stamps.take().filter(|_| cfg!(not(target_arch = "wasm32"))) {
            self.encode_timed_passes(context, &mut encoder, &stamps)?;
        }
        if !self.commands.is_empty() {
            encode(
                context,
                &mut encoder.begin_compute_pass(&Default::default()),
                self.commands.drain(..),
            );
        }
        append(&mut encoder);
        let index = context.queue.submit([encoder.finish()]);
        (self.batch, self.needs_compiling) = (self.batch + 1, false);
        let uploaded = std::mem::take(&mut self.uploaded_bytes);
        self.unfinished.extend(index.clone().map(|index| (index, uploaded)));
        while self.unfinished.len() > MAX_UNFINISHED_BATCHES
            || self.unfinished.iter().map(|(_, bytes)| bytes).sum::<usize>()
                > MAX_UNFINISHED_UPLOAD_BYTES
        {
            context.wait(self.unfinished.pop_front().map(|(oldest, _)| oldest))?;
        }
        context.errors.check().map(|()| index)
    }

    /// Encodes the commands up to the last timestamp.
    fn encode_timed_passes(
        &mut self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        stamps: &Stamps,
    ) -> Result<()> {
        let (marks, mut encoded) = (std::mem::take(&mut self.marks), 0);
        let (ty, count) = (wgpu::QueryType::Timestamp, marks.len() as u32);
        let query_set =
            &context.device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count });
        let buffer = context
            .create_buffer(8 * marks.len(), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?;
        for (index, end) in (0..).zip(marks) {
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: Some(index),
            });
            let mut pass = encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            encode(context, &mut pass, self.commands.drain(..end - encoded));
            encoded = end;
        }
        encoder.resolve_query_set(query_set, 0..count, stamps.buffer.get_or_init(|| buffer), 0);
        Ok(())
    }

    /// Gives blocks back to the system, once the work launched on them is done.
    pub fn release(&mut self, context: &Context, blocks: Vec<Block>) -> Result<()> {
        let submitted = self.submit(context);
        let ids = FxHashSet::from_iter(blocks.iter().map(|block| block.id));
        self.bind_groups.retain(|key| !key.1.iter().any(|(id, ..)| ids.contains(id)));
        blocks.iter().for_each(|block| block.raw.destroy());
        submitted
    }
}
