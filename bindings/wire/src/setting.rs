//! What a call depends on besides its arguments, kept so that a later attempt finds it the same.

use rushlight::dispatch::Value;
use rushlight::{Generator, GeneratorState as State, autograd};

pub struct Setting {
    records: bool,
    is_inference: bool,
    generator: Generator,
    /// The generator's state before and after the attempts, once one of them has drawn from it.
    draws: Option<(State, State)>,
}

/// The generator that a call with these arguments would draw from.
pub fn generator_of(values: &[Value<'_>]) -> Generator {
    let given = values.iter().find_map(|value| match value {
        Value::Opaque(object) => object.downcast_ref().cloned(),
        _ => None,
    });
    given.unwrap_or_else(Generator::global)
}

impl Setting {
    /// The setting after a first attempt, before which `generator` was in the state `start`.
    pub fn new(generator: Generator, start: State) -> Self {
        let draws = Some((start, generator.state())).filter(|(start, end)| start != end);
        let (records, is_inference) = (autograd::is_grad_enabled(), autograd::is_inference_mode());
        Self { records, is_inference, generator, draws }
    }

    pub fn around<T>(&mut self, attempt: impl FnOnce() -> T) -> T {
        let now = self.generator.state();
        let (start, end) = self.draws.take().unwrap_or_else(|| (now.clone(), now.clone()));
        self.move_to(&start);
        let result = self.in_modes(attempt);
        self.draws = Some((start, self.generator.state())).filter(|(start, end)| start != end);
        if now != end {
            // Other calls have drawn meanwhile, and must not be given their numbers again.
            self.move_to(&now);
        }
        result
    }

    /// Runs `work` in the call's modes of autograd.
    pub fn in_modes<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = (autograd::is_grad_enabled(), autograd::is_inference_mode());
        set_modes((self.records, self.is_inference));
        let result = work();
        set_modes(outer);
        result
    }

    fn move_to(&self, state: &State) {
        self.generator.set_state(state).expect("a generator takes its own states");
    }
}

fn set_modes((records, is_inference): (bool, bool)) {
    autograd::set_inference_mode(is_inference);
    autograd::set_grad_enabled(records);
}
