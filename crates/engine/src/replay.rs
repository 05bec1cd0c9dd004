//! Lets code that blocks on reads run in a browser, which cannot block. An attempt fails at the
//! first read that is not ready; once that has arrived, the next attempt is handed the answer.

use std::cell::RefCell;
use std::future::{pending, ready};
use std::task::{Context, Poll, Waker};

use rushlight_ir::{DType, Reading, Result, Shape, error};

use crate::Region;

/// The reads of one call, in the order in which every attempt makes them.
#[derive(Default)]
pub struct Replay {
    reads: Vec<Read>,
    next: usize,
    is_retry: bool,
    /// Whether the first attempt made a read that was ready. It does not copy those to the record.
    has_gaps: bool,
}

struct Read {
    kind: (DType, Shape),
    state: State,
}

enum State {
    Waiting(Reading),
    Answered(Result<Vec<u8>>),
}

thread_local!(static CURRENT: RefCell<Option<Replay>> = const { RefCell::new(None) });

impl Replay {
    /// Runs `work`, and gives its result unless it must run again after [`Replay::wait`].
    #[inline]
    pub fn attempt<T>(&mut self, work: impl FnOnce() -> T) -> Option<T> {
        CURRENT.set(Some(std::mem::take(self)));
        let result = work();
        *self = CURRENT.take().unwrap_or_default();
        self.reads.iter().all(|read| matches!(read.state, State::Answered(_))).then_some(result)
    }

    /// Waits for the reads that stopped the last attempt.
    pub async fn wait(&mut self) {
        for read in &mut self.reads {
            if let State::Waiting(reading) = &mut read.state {
                read.state = State::Answered(reading.await);
            }
        }
        if std::mem::take(&mut self.has_gaps) {
            self.reads.clear();
        }
        (self.next, self.is_retry) = (0, true);
    }

    fn recall(&mut self, region: Region) -> Option<Result<Vec<u8>>> {
        let Read { kind, state: State::Answered(answer) } = self.reads.get(self.next)? else {
            return None;
        };
        self.next += 1;
        Some(match kind.0 == region.dtype && kind.1 == region.layout.shape {
            true => answer.clone(),
            false => Err(error!(Runtime, "an operation's inputs changed while it awaited the GPU")),
        })
    }

    fn record(&mut self, region: Region, state: State) {
        self.reads.push(Read { kind: (region.dtype, region.layout.shape.clone()), state });
        self.next += 1;
    }
}

/// Whether this call has been attempted before. If so, it must remember nothing that would spare
/// the next attempt a read.
pub fn is_retry() -> bool {
    CURRENT.with_borrow(|current| current.as_ref().is_some_and(|replay| replay.is_retry))
}

/// Whether this attempt has met a read that is not ready, so that it will be made again.
pub fn will_retry() -> bool {
    let is_waiting = |read: &Read| matches!(read.state, State::Waiting(_));
    CURRENT.with_borrow(|current| current.iter().any(|replay| replay.reads.iter().any(is_waiting)))
}

/// Starts a read, unless an earlier attempt has its answer.
pub(crate) fn intercept(region: Region, start: impl FnOnce() -> Reading) -> Reading {
    let Some(mut replay) = CURRENT.take() else { return start() };
    let answer = replay.recall(region).or_else(|| {
        let mut reading = start();
        let Poll::Ready(answer) = reading.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        else {
            replay.record(region, State::Waiting(reading));
            return None;
        };
        match replay.is_retry {
            true => replay.record(region, State::Answered(answer.clone())),
            false => replay.has_gaps = true,
        }
        Some(answer)
    });
    CURRENT.set(Some(replay));
    match answer {
        Some(answer) => Box::pin(ready(answer)),
        None => Box::pin(pending()),
    }
}
