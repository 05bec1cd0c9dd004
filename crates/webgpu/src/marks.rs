//! Moments in the GPU's work, as timestamps at the ends of compute passes.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use rushlight_ir::{Error, Mark, Result, error};
use rushlight_kernel_cache::lock;

use crate::backend::Gpu;
use crate::readback;

/// The timestamps of one batch.
#[derive(Default)]
pub(crate) struct Stamps {
    /// Where they are, from the batch's submission on.
    pub buffer: OnceLock<wgpu::Buffer>,
    ticks: OnceLock<Result<Vec<u64>>>,
}

pub(crate) struct Moment {
    pub gpu: Arc<Gpu>,
    pub stamps: Arc<Stamps>,
    pub index: usize,
}

impl Moment {
    fn ticks(&self) -> Result<u64> {
        let fetch = || {
            lock(&self.gpu.stream).submit(&self.gpu.context)?;
            let buffer = self
                .stamps
                .buffer
                .get()
                .ok_or_else(|| error!(Runtime, "device \"webgpu\": a timestamp was lost"))?;
            let bytes = pollster::block_on(readback::start(
                &self.gpu,
                buffer,
                0..buffer.size() as usize,
                false,
            )?)?;
            Ok(bytes.chunks(8).map(bytemuck::pod_read_unaligned).collect())
        };
        self.stamps
            .ticks
            .get_or_init(fetch)
            .as_ref()
            .map(|ticks| ticks[self.index])
            .map_err(Error::clone)
    }
}

impl Mark for Moment {
    /// WebGPU can only be asked by waiting.
    fn is_reached(&self) -> Result<bool> {
        self.wait().map(|()| true)
    }

    fn wait(&self) -> Result<()> {
        self.ticks().map(|_| ())
    }

    fn seconds_since(&self, earlier: &dyn Mark) -> Result<f64> {
        let earlier = (earlier as &dyn Any).downcast_ref::<Self>();
        let earlier =
            earlier.ok_or_else(|| error!(Runtime, "the two events are of different devices"))?;
        let ticks = self.ticks()?.wrapping_sub(earlier.ticks()?) as i64;
        Ok(ticks as f64 * f64::from(self.gpu.context.queue.get_timestamp_period()) / 1e9)
    }
}
