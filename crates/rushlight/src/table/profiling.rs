//! The engine's records of one thread, from which a host's package builds the profiler.

use rushlight_engine::profile::{self, Flush, Launched, Span};

use super::prelude::*;

ops! {
    /// Starts or stops recording what this thread does. Gives the time on the records' clock.
    set_recording(on: bool) -> float [native] => { profile::set_recording(on); Ok(profile::now()) };
    /// Opens a span, to which queued work then belongs, and gives its number.
    enter_span() -> int [native] => Ok(profile::enter("", autograd::graph_mark()));
    /// Closes a span. Tells whether none of the recorded work is still queued.
    leave_span(span: i64) -> bool [native] => Ok(profile::leave(span as u64));
    /// The spans, launches and flushes since the last call.
    take_records() -> any [native reads] => profile::take().map(|records| {
        (each(records.spans, span), each(records.launches, launch), each(records.flushes, flush))
    });
}

macro_rules! row {
    ($($value:expr),+) => { Output::Tuple(vec![$($value.into()),+]) };
}

fn each<T>(records: Vec<T>, convert: fn(T) -> Output) -> Output {
    Output::Tuple(records.into_iter().map(convert).collect())
}

fn span(x: Span) -> Output {
    row![x.id, x.parent, x.name, x.sequence, x.start, x.end, x.bytes, x.largest, x.product_flops]
}

fn launch(x: Launched) -> Output {
    let times = (x.start, x.seconds, x.host_seconds);
    let costs = (x.bytes, x.flops, x.allocated);
    row![x.routine, x.shapes, x.device, x.origins, x.during, times, costs, x.fallback]
}

fn flush(x: Flush) -> Output {
    row![x.device, x.during, x.cause, x.start, x.planning_seconds, x.miss, x.compiles]
}
