//! The values that cross between a host language and the op table.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use rushlight_ir::{DType, Device, Scalar, Shape};
use rushlight_tensor::{MemoryFormat, Tensor};
use smallvec::SmallVec;

pub type Ints = SmallVec<[i64; 5]>;

/// An object that one side makes and the other only holds: a generator, a graph node, a hook.
pub type Opaque = Arc<dyn Any + Send + Sync>;

/// An argument. It borrows from the host's objects where it can, so that a call allocates nothing.
#[derive(Clone, Default)]
pub enum Value<'a> {
    #[default]
    None,
    Scalar(Scalar),
    Tensor(Cow<'a, Tensor>),
    Text(Cow<'a, str>),
    DType(DType),
    Device(Device),
    MemoryFormat(MemoryFormat),
    /// `torch.strided`, the only layout so far.
    Strided,
    /// A list of integers. An empty list is always this.
    Ints(Ints),
    Floats(Vec<f64>),
    Tensors(SmallVec<[Tensor; 4]>),
    OptionalTensors(Vec<Option<Tensor>>),
    /// A list of mixed values.
    List(Vec<Value<'a>>),
    Opaque(Opaque),
    /// A host value that no operation takes; only the name of its type is kept.
    Other(String),
}

impl<'a> Value<'a> {
    /// A list, in the most specific form that holds all of `items`.
    pub fn list(items: Vec<Value<'a>>) -> Self {
        let int =
            |item: &Self| if let Self::Scalar(Scalar::Int(n)) = item { Some(*n) } else { None };
        if let Some(ints) = items.iter().map(int).collect() {
            return Self::Ints(ints);
        }
        match items.iter().map(|item| item.tensor().cloned()).collect() {
            Some(tensors) => Self::Tensors(tensors),
            None => Self::List(items),
        }
    }

    /// The items, if this is a list.
    pub fn items(&self) -> Option<Vec<Self>> {
        let owned = |tensor: &Tensor| Self::from(tensor.clone());
        Some(match self {
            Self::Ints(ints) => ints.iter().map(|&n| Self::Scalar(n.into())).collect(),
            Self::Floats(floats) => floats.iter().map(|&x| Self::Scalar(x.into())).collect(),
            Self::Tensors(tensors) => tensors.iter().map(owned).collect(),
            Self::OptionalTensors(tensors) => {
                tensors.iter().map(|tensor| tensor.as_ref().map_or(Self::None, owned)).collect()
            }
            Self::List(items) => items.clone(),
            _ => return None,
        })
    }

    #[inline]
    pub fn tensor(&self) -> Option<&Tensor> {
        if let Self::Tensor(tensor) = self { Some(tensor) } else { None }
    }

    #[inline]
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// The same value, no longer borrowing from the host.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::None => Value::None,
            Self::Scalar(scalar) => Value::Scalar(scalar),
            Self::Tensor(tensor) => tensor.into_owned().into(),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::DType(dtype) => Value::DType(dtype),
            Self::Device(device) => Value::Device(device),
            Self::MemoryFormat(format) => Value::MemoryFormat(format),
            Self::Strided => Value::Strided,
            Self::Ints(ints) => Value::Ints(ints),
            Self::Floats(floats) => Value::Floats(floats),
            Self::Tensors(tensors) => Value::Tensors(tensors),
            Self::OptionalTensors(tensors) => Value::OptionalTensors(tensors),
            Self::List(items) => Value::List(items.into_iter().map(Self::into_owned).collect()),
            Self::Opaque(object) => Value::Opaque(object),
            Self::Other(name) => Value::Other(name),
        }
    }

    /// What to call this value's type in a message.
    pub fn type_name(&self) -> String {
        let name = match self {
            Self::None => "None",
            Self::Scalar(Scalar::Bool(_)) => "bool",
            Self::Scalar(Scalar::Int(_)) => "int",
            Self::Scalar(Scalar::UInt(_)) => "int beyond 63 bits",
            Self::Scalar(Scalar::Float(_)) => "float",
            Self::Scalar(Scalar::Complex(..)) => "complex",
            Self::Tensor(_) => "Tensor",
            Self::Text(_) => "str",
            Self::DType(_) => "dtype",
            Self::Device(_) => "device",
            Self::MemoryFormat(_) => "memory_format",
            Self::Strided => "layout",
            Self::Ints(ints) if ints.is_empty() => "an empty sequence",
            Self::Opaque(_) => "an opaque object",
            Self::Other(name) => name,
            list => {
                let mut names: Vec<_> =
                    list.items().iter().flatten().map(Self::type_name).collect();
                names.sort();
                names.dedup();
                return format!("a sequence of {}", names.join(" and "));
            }
        };
        name.to_owned()
    }
}

impl From<Tensor> for Value<'_> {
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(Cow::Owned(tensor))
    }
}

/// A result.
pub enum Output {
    None,
    Tensor(Tensor),
    Scalar(Scalar),
    Text(String),
    Bytes(Vec<u8>),
    DType(DType),
    Device(Device),
    /// The host's `Size`.
    Size(Shape),
    Tuple(Vec<Output>),
    /// Numbers in row-major order, to be handed over as nested lists of this shape.
    Nested(Box<(Shape, Vec<Scalar>)>),
    Opaque(Opaque),
}

macro_rules! output_from {
    ($($source:ty: $value:pat => $output:expr;)+) => {$(
        impl From<$source> for Output {
            #[inline]
            fn from($value: $source) -> Self {
                $output
            }
        }
    )+};
}

output_from! {
    (): () => Self::None;
    Tensor: tensor => Self::Tensor(tensor);
    &Tensor: tensor => Self::Tensor(tensor.clone());
    Scalar: scalar => Self::Scalar(scalar);
    bool: flag => Self::Scalar(flag.into());
    i64: number => Self::Scalar(number.into());
    u64: number => Self::Scalar(number.into());
    isize: number => Self::Scalar(Scalar::Int(number as i64));
    usize: number => Self::Scalar(number.into());
    f64: number => Self::Scalar(number.into());
    String: text => Self::Text(text);
    &str: text => Self::Text(text.to_owned());
    DType: dtype => Self::DType(dtype);
    Device: device => Self::Device(device);
    Shape: shape => Self::Size(shape);
    Opaque: object => Self::Opaque(object);
}

impl<T: Into<Output>> From<Option<T>> for Output {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}

impl<T: Into<Output>> From<Vec<T>> for Output {
    fn from(items: Vec<T>) -> Self {
        Self::Tuple(items.into_iter().map(Into::into).collect())
    }
}

macro_rules! output_from_tuple {
    ($(($($item:ident $index:tt),+))+) => {$(
        impl<$($item: Into<Output>),+> From<($($item,)+)> for Output {
            fn from(items: ($($item,)+)) -> Self {
                Self::Tuple(vec![$(items.$index.into()),+])
            }
        }
    )+};
}

output_from_tuple!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
