//! A call that waits for the GPU, behind a handle.

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use rushlight::{Result, bail};

use crate::call::Answer;
use crate::handles::HANDLES;

pub type Work = Pin<Box<dyn Future<Output = Result<Answer>> + Send>>;

enum State {
    Running(Work),
    Finished(Result<Answer>),
    Collected,
}

pub struct Task(Mutex<State>);

impl Task {
    pub fn new(work: Work) -> Self {
        Self(Mutex::new(State::Running(work)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The outcome, once.
    pub fn collect(&self) -> Result<Answer> {
        match std::mem::replace(&mut *self.state(), State::Collected) {
            State::Finished(answer) => answer,
            _ => bail!(Runtime, "internal error in Rushlight: a task was not waited for"),
        }
    }
}

/// Advances a task, and says whether the service `finish` can give its outcome. If not, `waker` is
/// woken when there is more to do.
pub fn poll(handle: u32, waker: &Waker) -> bool {
    let object = HANDLES.with_borrow(|handles| handles.object(handle).cloned());
    let Some(task) = object.ok().and_then(|object| object.downcast::<Task>().ok()) else {
        return true;
    };
    let mut state = task.state();
    if let State::Running(work) = &mut *state {
        let Poll::Ready(answer) = work.as_mut().poll(&mut Context::from_waker(waker)) else {
            return false;
        };
        *state = State::Finished(answer);
    }
    true
}
