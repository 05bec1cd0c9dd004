//! A method that can stop to ask its caller something. Its body is `async`, and is polled by hand.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use rushlight_ir::{Result, bail, error};
use rushlight_tensor::Tensor;
use rushlight_tensor::autograd::{is_grad_enabled, set_grad_enabled};

/// After this long the caller gets a turn, in which it can see Ctrl-C.
const TURN: Duration = Duration::from_millis(50);
pub(super) const IS_BROWSER: bool = cfg!(target_arch = "wasm32");

pub(super) type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// What a task asks of its caller.
pub enum Call {
    /// The product of an [`Operator::callback`](super::Operator::callback), or of its adjoint, with
    /// a vector or with columns. Only this call has a reply.
    Apply { operator: usize, adjoint: bool, x: Tensor },
    /// The solution so far.
    Solution(Tensor),
    /// The residual's norm over that of `b`.
    Residual(f64),
}

/// Where [`Task::advance`] stopped.
pub enum Step<T> {
    Done(T),
    /// Nothing is needed, but the caller may give up here.
    Pause,
    Call(Call),
}

#[derive(Default)]
struct Mailbox {
    call: Option<Call>,
    reply: Option<Tensor>,
    pauses: bool,
    turn_ends: Option<Instant>,
    saw_gradient: bool,
}

/// The body's way to its caller.
#[derive(Clone, Default)]
pub(super) struct Link(Arc<Mutex<Mailbox>>);

impl Link {
    fn mailbox(&self) -> MutexGuard<'_, Mailbox> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn pause(&self) {
        let mut is_resumed = false;
        let once = |_: &mut Context<'_>| match std::mem::replace(&mut is_resumed, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        };
        poll_fn(once).await;
    }

    pub async fn ask(&self, call: Call) -> Option<Tensor> {
        self.mailbox().call = Some(call);
        self.pause().await;
        let mut mailbox = self.mailbox();
        mailbox.saw_gradient |= mailbox.reply.as_ref().is_some_and(Tensor::requires_grad);
        mailbox.reply.take()
    }

    /// Whether some reply required a gradient.
    pub fn saw_gradient(&self) -> bool {
        self.mailbox().saw_gradient
    }

    /// Whether the caller advances the task step by step.
    pub fn pauses(&self) -> bool {
        self.mailbox().pauses
    }

    /// Runs `work`, which reads values. Every read of a body goes through here.
    ///
    /// A browser cannot wait, and makes the whole call again when a read has arrived. So there each
    /// `work` opens a call of its own, and it may be run several times.
    pub async fn wait<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        let is_replayed = IS_BROWSER && self.pauses();
        let is_late = self.mailbox().turn_ends.is_some_and(|end| Instant::now() > end);
        if is_replayed || is_late {
            self.pause().await;
        }
        loop {
            let result = work();
            if !(is_replayed && rushlight_engine::will_retry()) {
                return result;
            }
            drop(result);
            self.pause().await;
        }
    }
}

/// A computation that has not finished yet.
pub struct Task<T> {
    body: Option<Pending<'static, T>>,
    link: Link,
    /// The grad mode in which it was started.
    records: bool,
}

impl<T: 'static> Task<T> {
    pub(super) fn new<Body>(body: impl FnOnce(Link) -> Body) -> Self
    where
        Body: Future<Output = Result<T>> + Send + 'static,
    {
        let link = Link::default();
        Self { body: Some(Box::pin(body(link.clone()))), link, records: is_grad_enabled() }
    }

    /// The same task, with its result converted.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U + Send + 'static) -> Task<U> {
        let Self { body, link, records } = self;
        let converted = |body: Pending<'static, T>| -> Pending<'static, U> {
            Box::pin(async move { body.await.map(convert) })
        };
        Task { body: body.map(converted), link, records }
    }

    /// Works on until the caller is needed. `reply` answers the last [`Call::Apply`].
    pub fn advance(&mut self, reply: Option<Tensor>) -> Result<Step<T>> {
        let mut mailbox = self.link.mailbox();
        mailbox.pauses = true;
        mailbox.turn_ends = (!IS_BROWSER).then(|| Instant::now() + TURN);
        drop(mailbox);
        self.resume(reply)
    }

    fn resume(&mut self, reply: Option<Tensor>) -> Result<Step<T>> {
        let Some(mut body) = self.body.take() else {
            bail!(Runtime, "this solve has already finished, or has failed");
        };
        self.link.mailbox().reply = reply;
        let outer = is_grad_enabled();
        set_grad_enabled(self.records);
        let polled = body.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        set_grad_enabled(outer);
        if let Poll::Ready(result) = polled {
            return result.map(Step::Done);
        }
        self.body = Some(body);
        Ok(self.link.mailbox().call.take().map_or(Step::Pause, Step::Call))
    }

    /// Finishes the task, with `answer` for its calls.
    pub fn run_with(mut self, mut answer: impl FnMut(Call) -> Result<Option<Tensor>>) -> Result<T> {
        let mut reply = None;
        loop {
            reply = match self.resume(reply)? {
                Step::Done(result) => return Ok(result),
                Step::Pause => None,
                Step::Call(call) => answer(call)?,
            };
        }
    }

    /// Finishes a task that makes no calls.
    pub fn run(self) -> Result<T> {
        self.run_with(|_| Err(error!(Runtime, "this solve has callbacks: use `run_with`")))
    }
}
