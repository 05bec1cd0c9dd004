//! Moves a call from a browser's GPU to the CPU and back. There a call starts over after each read,
//! so one that iterates until it converges would take quadratic time.

use rushlight::dispatch::{Output, Value};
use rushlight::{Device, Result, Tensor};

use crate::call::Answer;

/// The device of the first tensor that is not on the CPU.
pub fn gpu_of(values: &[Value<'_>]) -> Option<Device> {
    values.iter().find_map(|value| match value {
        Value::Tensor(tensor) => Some(tensor.device()).filter(|&device| device != Device::Cpu),
        other => gpu_of(&other.items()?),
    })
}

fn moved(tensor: &Tensor, device: Device) -> Result<Tensor> {
    tensor.to(device, tensor.dtype())
}

pub fn to_cpu(values: &[Value<'_>]) -> Result<Vec<Value<'static>>> {
    let each = |value: &Value<'_>| match value {
        Value::Tensor(tensor) => moved(tensor, Device::Cpu).map(Value::from),
        Value::Tensors(_) | Value::OptionalTensors(_) | Value::List(_) => {
            to_cpu(&value.items().unwrap_or_default()).map(Value::list)
        }
        other => Ok(other.clone().into_owned()),
    };
    values.iter().map(each).collect()
}

pub fn back_to(device: Device, answer: Answer) -> Result<Answer> {
    Ok(match answer {
        Answer::Plain(output) => Answer::Plain(output_on(device, output)?),
        Answer::Named(entry, items) => Answer::Named(entry, outputs_on(device, items)?),
        Answer::Argument(place) => Answer::Argument(place),
    })
}

fn outputs_on(device: Device, items: Vec<Output>) -> Result<Vec<Output>> {
    items.into_iter().map(|item| output_on(device, item)).collect()
}

fn output_on(device: Device, output: Output) -> Result<Output> {
    match output {
        Output::Tensor(tensor) => moved(&tensor, device).map(Output::Tensor),
        Output::Tuple(items) => outputs_on(device, items).map(Output::Tuple),
        other => Ok(other),
    }
}
