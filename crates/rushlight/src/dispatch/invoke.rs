//! Runs a matched call: its body, wrapped in what the entry's flags derive.

use rushlight_ir::{Result, bail, ensure};
use rushlight_tensor::Tensor;
use smallvec::SmallVec;

use super::Argument;
use super::autocast;
use super::entry::Arguments;
use super::matching::Matched;
use super::overload::InPlace;
use super::value::{Output, Value};

impl Matched<'_> {
    #[inline]
    pub fn run(&self) -> Result<Output> {
        let overload = self.overload;
        self.with_arguments(|arguments| {
            match overload.in_place {
                InPlace::Always => return self.run_in_place(arguments),
                InPlace::OnRequest(place) if bool::take(arguments[place]) => {
                    return self.run_in_place(arguments);
                }
                _ => {}
            }
            let out = overload.out.map(|place| arguments[place]).filter(|out| !out.is_none());
            if let Some(out) = out.filter(|_| self.out_must_be("apart")) {
                self.check_apart(out, arguments)?;
            }
            let mut output = match overload.autocast {
                Some(policy) if out.is_none() && autocast::is_on() => {
                    let cast = policy.apply(arguments)?;
                    self.run_body(&cast.iter().collect::<Vec<_>>())?
                }
                _ => self.run_body(arguments)?,
            };
            if let Some(out) = out {
                output = self.write_out(out, output)?;
            }
            if overload.returns_input {
                output = arguments[overload.input].tensor().map_or(output, Output::from);
            }
            if let (Some(place), Output::Tensor(made)) = (overload.requires_grad, &output) {
                if bool::take(arguments[place]) {
                    made.set_requires_grad(true)?;
                }
                // As in PyTorch, `zeros` cannot take a value for each sample, and `new_zeros` can.
                if arguments.iter().all(|argument| argument.tensor().is_none()) {
                    made.keep_unbatched();
                }
            }
            Ok(output)
        })
    }

    #[inline]
    fn run_body(&self, arguments: &[&Value<'_>]) -> Result<Output> {
        (self.overload.entry.body)(Arguments(arguments))
    }

    fn run_in_place(&self, arguments: &[&Value<'_>]) -> Result<Output> {
        let target = <&Tensor>::take(arguments[self.overload.input]);
        target.update(self.name, |current| {
            let current = Value::Tensor(std::borrow::Cow::Borrowed(current));
            let mut arguments = SmallVec::<[&Value<'_>; 8]>::from_slice(arguments);
            arguments[self.overload.input] = &current;
            match self.run_body(&arguments)? {
                Output::Tensor(result) => Ok(result),
                _ => bail!(Runtime, "{}: only one tensor can be written in place", self.name),
            }
        })?;
        Ok(target.into())
    }

    fn out_must_be(&self, word: &str) -> bool {
        self.overload.entry.flags().any(|(flag, words)| flag == "out" && words.contains(&word))
    }

    fn check_apart(&self, out: &Value<'_>, arguments: &[&Value<'_>]) -> Result<()> {
        fn tensors<'a>(value: &'a Value<'_>) -> &'a [Tensor] {
            match value {
                Value::Tensor(tensor) => std::slice::from_ref(tensor),
                Value::Tensors(tensors) => tensors,
                _ => &[],
            }
        }
        let inputs = arguments.iter().filter(|&&argument| !std::ptr::eq(argument, out));
        let inputs = Vec::from_iter(inputs.flat_map(|argument| tensors(argument)));
        tensors(out).iter().try_for_each(|out| out.check_apart(self.name, &inputs))
    }

    fn write_out(&self, out: &Value<'_>, output: Output) -> Result<Output> {
        match (out, output) {
            (Value::Tensor(out), Output::Tensor(result)) => {
                let (wanted, given) = (result.dtype(), out.dtype());
                ensure!(
                    wanted == given || !self.out_must_be("exact"),
                    Runtime,
                    "{}: out must be {wanted}, but is {given}",
                    self.name
                );
                out.assign_out(self.name, &result)?;
                Ok(Output::from(&**out))
            }
            (Value::Tensors(outs), Output::Tuple(results)) => {
                let (wanted, given) = (results.len(), outs.len());
                ensure!(
                    wanted == given,
                    Type,
                    "{}: out needs {wanted} tensors, not {given}",
                    self.name
                );
                let write =
                    |(out, result): (&Tensor, _)| self.write_out(&out.clone().into(), result);
                outs.iter().zip(results).map(write).collect::<Result<_>>().map(Output::Tuple)
            }
            _ => bail!(Type, "{}: out does not match the number of results", self.name),
        }
    }
}
