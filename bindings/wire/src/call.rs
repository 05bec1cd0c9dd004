//! Runs a function of the op table or a service, and runs it again if it had to wait for the GPU.

use std::task::{Context, Poll, Waker};

use rushlight::dispatch::{self, Call, Entry, Function, InPlace, Output, Value};
use rushlight::engine::{self, Replay};
use rushlight::{Result, Tensor, ensure, error};

use crate::borrowed_cpu;
use crate::reply::READS;
use crate::services::{self, Body, SERVICES, Service};
use crate::setting::{Setting, generator_of};
use crate::task::Work;

const CAN_BLOCK: bool = cfg!(not(target_arch = "wasm32"));

/// Each attempt repeats the work of the one before, so after this many a call borrows the CPU.
const MAX_ATTEMPTS_ON_GPU: usize = 12;

pub enum Answer {
    Plain(Output),
    /// Results that the entry names.
    Named(&'static Entry, Vec<Output>),
    /// The argument at this place, which an in-place operation gave back.
    Argument(usize),
}

pub enum Progress {
    Done(Answer),
    Waiting(Work),
}

/// The services are numbered first, then the table's functions.
#[derive(Clone, Copy)]
pub enum Callee {
    Service(&'static Service),
    Table(&'static Function),
}

#[inline]
pub fn callee(number: usize) -> Result<Callee> {
    let found = match number.checked_sub(SERVICES.len()) {
        None => Some(Callee::Service(&SERVICES[number])),
        Some(place) => dispatch::functions().get(place).map(Callee::Table),
    };
    found.ok_or_else(|| error!(Runtime, "internal error in Rushlight: no function is {number}"))
}

impl Callee {
    fn name(self) -> &'static str {
        match self {
            Self::Service(service) => service.name,
            Self::Table(function) => &function.name,
        }
    }

    /// Whether the host needs this call to get memory back.
    pub fn works_without_memory(self) -> bool {
        let is_needed =
            |name| matches!(name, "lookup" | "nothing" | "dropped_objects" | "live_bytes");
        matches!(self, Self::Service(service) if is_needed(service.name))
    }

    #[inline]
    pub fn start(self, call: Call<'_>, flags: &mut u8) -> Result<Progress> {
        let waiting = match self {
            Self::Service(Service { body: Body::Waiting(body), .. }) => Some(*body),
            Self::Table(f) if f.name == "synchronize" && f.namespace == "native" => {
                Some(services::synchronize as _)
            }
            _ => None,
        };
        if let Some(body) = waiting {
            *flags |= READS;
            return progress_of(body(call.values)?);
        }
        if CAN_BLOCK {
            return self.run(call, flags).map(Progress::Done);
        }
        let generator = generator_of(call.values);
        let (mut replay, versions, start) =
            (Replay::default(), versions_of(call.values), generator.state());
        match replay.attempt(|| self.run(call, flags)) {
            Some(answer) => answer.map(Progress::Done),
            None => self.retry_later(call, replay, versions, Setting::new(generator, start)),
        }
    }

    #[inline]
    fn run(self, call: Call<'_>, flags: &mut u8) -> Result<Answer> {
        let function = match self {
            Self::Table(function) => function,
            Self::Service(service) => return service.run(call.values),
        };
        let matched = function.resolve(call)?;
        let overload = matched.overload;
        *flags |= if overload.reads { READS } else { 0 };
        let is_in_place = overload.in_place == InPlace::Always || overload.returns_input;
        Ok(match matched.run()? {
            Output::Tensor(result) if is_in_place => {
                let is_result = |value: &Value| value.tensor().is_some_and(|t| t.is(&result));
                let place = call.values.iter().position(is_result);
                place.map_or(Answer::Plain(result.into()), Answer::Argument)
            }
            Output::Tuple(items) if overload.entry.fields().len() == items.len().max(1) => {
                Answer::Named(overload.entry, items)
            }
            output => Answer::Plain(output),
        })
    }

    #[cold]
    fn retry_later(
        self,
        call: Call<'_>,
        mut replay: Replay,
        versions: u32,
        mut setting: Setting,
    ) -> Result<Progress> {
        let name = self.name();
        ensure!(
            name != "advance_backward" && versions_of(call.values) == versions,
            Runtime,
            "{name}: this needs values that are still on their way from the GPU, and a browser \
             cannot wait for them here"
        );
        let values: Vec<_> = call.values.iter().cloned().map(Value::into_owned).collect();
        let names: Vec<_> = call.keywords.iter().map(|&keyword| keyword.to_owned()).collect();
        // These depend on nothing but their one read, which was made at the call.
        let only_reads = matches!(name, "item" | "tolist" | "to_bytes" | "is_nonzero");
        let writes = name.ends_with('_') || call.keywords.contains(&"out");
        let gpu =
            borrowed_cpu::gpu_of(&values).filter(|_| !writes && matches!(self, Self::Table(_)));
        Ok(Progress::Waiting(Box::pin(async move {
            let (mut attempts, mut on_cpu) = (1, None);
            loop {
                replay.wait().await;
                ensure!(
                    only_reads || on_cpu.is_some() || versions_of(&values) == versions,
                    Runtime,
                    "{name}: an input was written in place before the result was awaited"
                );
                if attempts == MAX_ATTEMPTS_ON_GPU
                    && let Some(gpu) = gpu
                {
                    engine::count_fallback();
                    on_cpu = Some((gpu, setting.in_modes(|| borrowed_cpu::to_cpu(&values))?));
                    replay = Replay::default();
                }
                attempts += 1;
                let keywords: Vec<_> = names.iter().map(String::as_str).collect();
                let run = |values| self.run(Call { values, keywords: &keywords }, &mut 0);
                let attempt = || match &on_cpu {
                    Some((gpu, copies)) => borrowed_cpu::back_to(*gpu, run(copies)?),
                    None => run(&values),
                };
                if let Some(answer) = setting.around(|| replay.attempt(attempt)) {
                    return answer;
                }
            }
        })))
    }
}

fn progress_of(mut work: Work) -> Result<Progress> {
    if CAN_BLOCK {
        return engine::block_on(work).map(Progress::Done);
    }
    match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(answer) => answer.map(Progress::Done),
        Poll::Pending => Ok(Progress::Waiting(work)),
    }
}

/// A number that changes when an argument is written in place.
#[inline]
fn versions_of(values: &[Value<'_>]) -> u32 {
    let version = |value: &Value<'_>| match value {
        Value::Tensor(tensor) => tensor.version(),
        Value::Tensors(tensors) => tensors.iter().map(Tensor::version).fold(0, u32::wrapping_add),
        Value::List(items) => versions_of(items),
        _ => 0,
    };
    values.iter().map(version).fold(0, u32::wrapping_add)
}
