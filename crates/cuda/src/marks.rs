//! Moments in a card's work, as CUDA events.

use std::any::Any;
use std::sync::Arc;

use cudarc::driver::sys::CUstream;
use rushlight_ir::{Mark, Result, error};
use rushlight_kernel_cache::lock;

use crate::backend::Card;
use crate::driver::{Event, call};
use crate::stream::{Action, Call};

pub(crate) struct Moment {
    event: Arc<Event>,
    card: Arc<Card>,
}

impl Call for Event {
    unsafe fn run(&self, _: &[u64], stream: CUstream) -> Result<()> {
        self.record(stream)
    }

    fn can_be_in_a_graph(&self) -> bool {
        false
    }
}

impl Moment {
    pub fn new(card: &Arc<Card>) -> Result<Self> {
        let event = Arc::new(Event::new(card.context, true)?);
        lock(&card.stream).push(Action::Call(event.clone()), &[], &[]);
        Ok(Self { event, card: card.clone() })
    }
}

impl Mark for Moment {
    fn is_reached(&self) -> Result<bool> {
        lock(&self.card.stream).submit()?;
        self.event.is_reached()
    }

    fn wait(&self) -> Result<()> {
        lock(&self.card.stream).submit()?;
        self.event.wait()
    }

    fn seconds_since(&self, earlier: &dyn Mark) -> Result<f64> {
        let earlier = (earlier as &dyn Any)
            .downcast_ref::<Self>()
            .filter(|x| Arc::ptr_eq(&x.card, &self.card));
        let earlier =
            earlier.ok_or_else(|| error!(Runtime, "the two events are of different devices"))?;
        earlier.wait().and(self.wait())?;
        let (_entered, mut millis) = (self.card.context.enter()?, 0.0);
        // SAFETY: both events are alive, and the pointer is to a local.
        unsafe { call!(cuEventElapsedTime(&mut millis, earlier.event.raw.0, self.event.raw.0)) }?;
        Ok(f64::from(millis) / 1e3)
    }
}
