//! Runs launches, reads and transfers in the order in which they were asked for. A job waits only
//! for bytes from a GPU. Native code blocks there; in wasm, later jobs line up behind it.

use std::collections::VecDeque;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use rushlight_ir::{Result, error};

use crate::state;

const CAN_BLOCK: bool = cfg!(not(target_arch = "wasm32"));

/// The tasks that wait for the line to move.
#[derive(Default)]
struct Waiters(Mutex<Vec<Waker>>);

impl Wake for Waiters {
    fn wake(self: Arc<Self>) {
        let waiting = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        waiting.into_iter().for_each(Waker::wake);
    }
}

#[derive(Default)]
pub(crate) struct Jobs {
    line: VecDeque<Pin<Box<dyn Future<Output = ()> + Send>>>,
    waiters: Arc<Waiters>,
}

impl Jobs {
    pub fn is_idle(&self) -> bool {
        self.line.is_empty()
    }

    pub fn start(&mut self, job: impl Future<Output = ()> + Send + 'static) {
        if CAN_BLOCK {
            pollster::block_on(job);
        } else {
            self.line.push_back(Box::pin(job));
            self.advance();
        }
    }

    /// Calls `ask` when its turn comes, or now if it is urgent, and gives a future of its answer.
    pub fn in_turn<T: Send + 'static, F: FnOnce() -> T + Send + 'static>(
        &mut self,
        is_urgent: bool,
        ask: F,
    ) -> impl Future<Output = T> + Send + use<T, F> {
        let answer = Arc::new(Mutex::new(None));
        let place = Arc::clone(&answer);
        let job = move || *place.lock().unwrap_or_else(PoisonError::into_inner) = Some(ask());
        if is_urgent || self.is_idle() {
            job()
        } else {
            self.start(async move { job() })
        }
        let take = move || answer.lock().unwrap_or_else(PoisonError::into_inner).take();
        std::future::poll_fn(move |context| {
            let answer = take().or_else(|| {
                state::lock().jobs.advance_for(context.waker());
                take()
            });
            answer.map_or(Poll::Pending, Poll::Ready)
        })
    }

    fn advance_for(&mut self, waiter: &Waker) {
        self.waiters.0.lock().unwrap_or_else(PoisonError::into_inner).push(waiter.clone());
        self.advance();
    }

    fn advance(&mut self) {
        let waker = Waker::from(Arc::clone(&self.waiters));
        let mut context = Context::from_waker(&waker);
        while self.line.front_mut().is_some_and(|job| job.as_mut().poll(&mut context).is_ready()) {
            self.line.pop_front();
            waker.wake_by_ref();
        }
    }
}

/// Whether some work waits for bytes from a GPU, as it can only in wasm.
pub fn has_waiting_jobs() -> bool {
    !state::lock().jobs.is_idle()
}

/// Resolves when that work has been launched.
pub fn settle() -> impl Future<Output = ()> + Send {
    state::lock().jobs.in_turn(false, || ())
}

/// Waits for a future. In wasm, where nothing may block, one that is not ready is an error.
pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    if CAN_BLOCK {
        return pollster::block_on(future);
    }
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => {
            Err(error!(Runtime, "a browser cannot wait for the GPU here: await the result"))
        }
    }
}
