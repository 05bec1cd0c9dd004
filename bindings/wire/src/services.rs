//! The namespace `wire`: what a host needs besides the op table. Arguments are positional.

use rushlight::dispatch::{self, Opaque, Output, Value};
use rushlight::safetensors::{self, Contents};
use rushlight::{Device, Error, Result, Scalar, Tensor, bail, engine, error};

use crate::call::Answer;
use crate::capsule;
use crate::describe::{describe, manual};
use crate::handles::{DROPPED, KEEPS_IDENTITY};
use crate::host_memory::{from_host, share};
use crate::indexing::parse_indices;
use crate::task::{Task, Work};

pub struct Service {
    pub name: &'static str,
    pub body: Body,
}

pub enum Body {
    Plain(fn(&[Value<'_>]) -> Result<Output>),
    /// Gives its result once the GPU has delivered.
    Waiting(fn(&[Value<'_>]) -> Result<Work>),
    /// Gives the outcome of a task.
    Finish,
}

impl Service {
    pub fn run(&self, values: &[Value<'_>]) -> Result<Answer> {
        match (&self.body, values) {
            (Body::Plain(body), _) => body(values).map(Answer::Plain),
            (Body::Finish, [Value::Opaque(task)])
                if let Some(task) = task.downcast_ref::<Task>() =>
            {
                task.collect()
            }
            _ => Err(misuse(self.name, values)),
        }
    }
}

/// A service whose arguments match a slice pattern.
macro_rules! service {
    ($name:ident $arguments:pat => $body:expr) => {
        service!(@ Plain $name $arguments => Ok(Output::from($body)))
    };
    (async $name:ident $arguments:pat => $start:expr) => {
        service!(@ Waiting $name $arguments => Ok(work($start)))
    };
    (@ $kind:ident $name:ident $arguments:pat => $body:expr) => {
        Service {
            name: stringify!($name),
            body: Body::$kind(|values| match values {
                $arguments => $body,
                _ => Err(misuse(stringify!($name), values)),
            }),
        }
    };
}

/// `lookup` is first, so that a host can find the rest.
pub static SERVICES: &[Service] = &[
    service!(lookup [Value::Text(namespace), Value::Text(name)] => lookup(namespace, name)),
    service!(names [Value::Text(namespace)] => names(namespace)),
    service!(nothing [] => ()),
    service!(describe [] => Output::Bytes(describe())),
    service!(manual [Value::Text(namespace)] => (names(namespace).1, Output::Bytes(manual(namespace)))),
    service!(version [] => env!("CARGO_PKG_VERSION")),
    service!(keep_identity [] => KEEPS_IDENTITY.set(true)),
    service!(dropped_objects [] => DROPPED.take()),
    service!(live_bytes [] => engine::totals().live_bytes),
    Service { name: "finish", body: Body::Finish },
    service!(from_bytes [Value::Opaque(data), Value::Ints(shape), Value::DType(dtype), device]
        => Tensor::from_bytes(bytes(data)?, &shape[..], *dtype, device_of(device)?)?),
    service!(from_numbers [list, Value::Ints(shape), Value::DType(dtype), device]
        => dispatch::from_numbers(&numbers(list)?, &shape[..], *dtype, device_of(device)?)?),
    service!(from_host [Value::Opaque(owner), Value::Scalar(first), Value::Ints(shape), Value::Ints(strides), Value::DType(dtype), Value::Scalar(is_shared)]
        => from_host(owner, *first, [shape, strides], *dtype, is_shared.is_nonzero())?),
    service!(share [Value::Tensor(tensor), Value::Scalar(for_life), room @ ..] => {
        let room = if let [Value::Opaque(owner), Value::Scalar(at)] = room { Some((owner, *at)) } else { None };
        share(tensor, for_life.is_nonzero(), room)?
    }),
    service!(to_dlpack [Value::Tensor(tensor)] => capsule::lend(tensor)?),
    service!(from_dlpack [Value::Opaque(held)] => capsule::take(held)?),
    service!(adopt_dlpack [Value::Scalar(address)] => {
        // SAFETY: as with any foreign function interface, the program vouches for the address.
        unsafe { capsule::adopt(*address) }?
    }),
    service!(release_dlpack [Value::Opaque(held)] => capsule::release(held)?),
    service!(async settle [] => async {
        engine::settle().await;
        Ok(())
    }),
    service!(async read_bytes [Value::Tensor(tensor)] => as_bytes(tensor.read_bytes())),
    service!(index [Value::Tensor(tensor), items @ ..] => tensor.index(&parse_indices(items)?)?),
    service!(assign [Value::Tensor(tensor), value, items @ ..] => match value {
        Value::Tensor(source) => tensor.assign(&parse_indices(items)?, source)?,
        Value::Scalar(number) => tensor.assign_scalar(&parse_indices(items)?, *number)?,
        other => bail!(Type, "can't assign {} to a Tensor", other.type_name()),
    }),
    service!(alias [Value::Tensor(tensor), Value::Scalar(keep_history)]
        => if keep_history.is_nonzero() { tensor.alias()? } else { tensor.detach() }),
    service!(same [Value::Tensor(tensor)] => &**tensor),
    service!(async encode_safetensors [names, tensors, keys, notes] => {
        let tensors = tensors.items().into_iter().flatten().filter_map(|item| item.tensor().cloned());
        let contents = Contents {
            tensors: texts(names)?.into_iter().zip(tensors).collect(),
            metadata: texts(keys)?.into_iter().zip(texts(notes)?).collect(),
        };
        as_bytes(async move { safetensors::encode(&contents).await })
    }),
    service!(decode_safetensors [Value::Opaque(file), device] => {
        let contents = safetensors::decode(bytes(file)?, device_of(device)?)?;
        let (names, tensors): (Vec<_>, Vec<_>) = contents.tensors.into_iter().unzip();
        let (keys, notes): (Vec<_>, Vec<_>) = contents.metadata.into_iter().unzip();
        (names, tensors, keys, notes)
    }),
];

/// Stands in for the table's `synchronize`, which waits for something other than a read.
pub fn synchronize(values: &[Value<'_>]) -> Result<Work> {
    let [device] = values else { return Err(misuse("synchronize", values)) };
    Ok(work(engine::synchronize(device_of(device)?)))
}

fn work<T: Into<Output>>(future: impl Future<Output = Result<T>> + Send + 'static) -> Work {
    Box::pin(async move { Ok(Answer::Plain(future.await?.into())) })
}

async fn as_bytes(reading: impl Future<Output = Result<Vec<u8>>>) -> Result<Output> {
    reading.await.map(Output::Bytes)
}

#[cold]
fn misuse(name: &str, values: &[Value<'_>]) -> Error {
    let given: Vec<_> = values.iter().map(Value::type_name).collect();
    error!(Type, "{name}() cannot take ({})", given.join(", "))
}

/// The namespace and name of each function, in the order of their numbers.
fn numbered() -> impl Iterator<Item = (&'static str, &'static str)> {
    let table = dispatch::functions().iter().map(|f| (f.namespace, f.name.as_str()));
    SERVICES.iter().map(|service| ("wire", service.name)).chain(table)
}

fn lookup(namespace: &str, name: &str) -> Option<usize> {
    numbered().position(|function| function == (namespace, name))
}

/// A namespace's names, and the number of the first. The others follow it.
fn names(namespace: &str) -> (Vec<&'static str>, Option<usize>) {
    let names = numbered().filter(|function| function.0 == namespace).map(|function| function.1);
    (names.collect(), numbered().position(|function| function.0 == namespace))
}

fn device_of(value: &Value<'_>) -> Result<Device> {
    match value {
        Value::None => Ok(dispatch::default_device()),
        Value::Device(device) => Ok(*device),
        Value::Text(name) => dispatch::parse_device(name),
        other => bail!(Type, "expected a device, not {}", other.type_name()),
    }
}

fn bytes(object: &Opaque) -> Result<&[u8]> {
    let bytes = object.downcast_ref::<Vec<u8>>().map(Vec::as_slice);
    bytes.ok_or_else(|| error!(Type, "this handle does not stand for bytes"))
}

fn numbers(list: &Value<'_>) -> Result<Vec<Scalar>> {
    let number = |item: &Value<'_>| match item {
        Value::Scalar(number) => Ok(*number),
        other => bail!(Type, "tensor: expected a number, but got {}", other.type_name()),
    };
    match list {
        Value::Ints(ints) => Ok(ints.iter().map(|&int| int.into()).collect()),
        Value::List(items) => items.iter().map(number).collect(),
        other => bail!(Type, "tensor: expected numbers, but got {}", other.type_name()),
    }
}

fn texts(list: &Value<'_>) -> Result<Vec<String>> {
    let text = |item: Value<'_>| match item {
        Value::Text(text) => Ok(text.into_owned()),
        other => bail!(Type, "expected a string, but got {}", other.type_name()),
    };
    list.items().into_iter().flatten().map(text).collect()
}
