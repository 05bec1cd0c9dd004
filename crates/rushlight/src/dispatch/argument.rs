//! The types that a parameter in the table may have, and which values each accepts.

use std::slice;

use rushlight_ir::{Category, DType, Device, Result, Scalar};
use rushlight_tensor::{Generator, MemoryFormat, Operand, Tensor};

use super::devices::{default_device, parse_device};
use super::value::{Opaque, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Tensor,
    /// A tensor or a number.
    Operand,
    Scalar,
    Int,
    Float,
    Bool,
    /// A flag that PyTorch only tests for truth, so that a number or `None` serves too.
    Truth,
    Text,
    DType,
    Device,
    MemoryFormat,
    Layout,
    Generator,
    Ints,
    Floats,
    Tensors,
    OptionalTensors,
    Opaque,
    Any,
}

/// How well a value suits a parameter, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    /// After [`Kind::convert`].
    Converted,
    /// After [`Kind::convert`] has read a tensor as a number. Any other overload that fits wins.
    Read,
    No,
}

impl Kind {
    /// The kind of a list's items, and whether they may be `None`.
    pub(super) fn item(self) -> Option<(Kind, bool)> {
        match self {
            Self::Ints => Some((Self::Int, false)),
            Self::Floats => Some((Self::Float, false)),
            Self::Tensors => Some((Self::Tensor, false)),
            Self::OptionalTensors => Some((Self::Tensor, true)),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn fit(self, optional: bool, value: &Value<'_>) -> Fit {
        match (self, value) {
            (Self::Tensor | Self::Operand, Value::Tensor(_))
            | (Self::Operand | Self::Scalar, Value::Scalar(_))
            | (Self::Int | Self::Ints, Value::Scalar(Scalar::Int(_)))
            | (Self::Bool, Value::Scalar(Scalar::Bool(_)))
            | (Self::Text, Value::Text(_))
            | (Self::DType, Value::DType(_))
            | (Self::Device, Value::Device(_))
            | (Self::MemoryFormat, Value::MemoryFormat(_))
            | (Self::Layout, Value::Strided)
            | (Self::Ints, Value::Ints(_))
            | (Self::Tensors, Value::Tensors(_))
            | (Self::Opaque, Value::Opaque(_))
            | (Self::Any, _) => Fit::Exact,
            (_, Value::None) if optional => Fit::Exact,
            _ => self.loose_fit(value),
        }
    }

    fn loose_fit(self, value: &Value<'_>) -> Fit {
        let real = |scalar: &Scalar| scalar.category() != Category::Complex;
        match (self, value) {
            (Self::Float, Value::Scalar(scalar)) if real(scalar) => Fit::Exact,
            (Self::Truth, Value::Scalar(_) | Value::None) => Fit::Exact,
            (Self::Generator, Value::Opaque(object)) if object.is::<Generator>() => Fit::Exact,
            (Self::Floats, Value::Scalar(scalar)) if real(scalar) => Fit::Converted,
            (Self::Device, Value::None | Value::Text(_) | Value::Scalar(Scalar::Int(_))) => {
                Fit::Converted
            }
            (_, Value::Tensor(tensor)) if self.can_read(tensor) => Fit::Read,
            _ if let Some((kind, optional)) = self.item()
                && let Some(items) = value.items() =>
            {
                items.iter().map(|item| kind.fit(optional, item)).fold(Fit::Converted, Fit::max)
            }
            _ => Fit::No,
        }
    }

    /// Whether a tensor can stand in for a number of this kind.
    fn can_read(self, tensor: &Tensor) -> bool {
        let constant = tensor.rank() == 0 && !tensor.requires_grad();
        match self {
            Self::Int | Self::Ints => tensor.numel() == 1 && tensor.dtype().is_integer(),
            Self::Float => constant && !tensor.dtype().is_complex(),
            Self::Scalar => constant,
            _ => false,
        }
    }

    /// Brings a value that fits inexactly into the form that [`Argument::take`] expects.
    pub(super) fn convert(self, value: &Value<'_>) -> Result<Value<'static>> {
        let number = |value: &Value<'_>| match value {
            Value::Tensor(tensor) => tensor.item(),
            other => Ok(Scalar::take(other)),
        };
        let items = || value.items().unwrap_or_else(|| vec![value.clone()]);
        let numbers = || items().iter().map(number).collect::<Result<Vec<Scalar>>>();
        let tensors = || items().into_iter().map(|item| item.tensor().cloned());
        Ok(match (self, value) {
            (Self::Device, Value::Text(name)) => Value::Device(parse_device(name)?),
            (Self::Device, Value::Scalar(index)) => {
                Value::Device(parse_device(&format!("cuda:{index}"))?)
            }
            (Self::Device, _) => Value::Device(default_device()),
            (Self::Ints, _) => Value::Ints(numbers()?.into_iter().map(Scalar::to_i64).collect()),
            (Self::Floats, _) => {
                Value::Floats(numbers()?.into_iter().map(Scalar::to_f64).collect())
            }
            (Self::Tensors, _) => Value::Tensors(tensors().flatten().collect()),
            (Self::OptionalTensors, _) => Value::OptionalTensors(tensors().collect()),
            _ => Value::Scalar(number(value)?),
        })
    }

    /// What to call this kind in a message.
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Tensor => "Tensor",
            Self::Operand => "Tensor or number",
            Self::Scalar => "number",
            Self::Int => "int",
            Self::Float => "float",
            Self::Bool | Self::Truth => "bool",
            Self::Text => "str",
            Self::DType => "dtype",
            Self::Device => "device",
            Self::MemoryFormat => "memory_format",
            Self::Layout => "layout",
            Self::Generator => "Generator",
            Self::Ints => "sequence of ints",
            Self::Floats => "sequence of floats",
            Self::Tensors => "sequence of Tensors",
            Self::OptionalTensors => "sequence of Tensors or None",
            Self::Opaque => "handle",
            Self::Any => "anything",
        }
    }
}

/// A Rust type that the body of an entry may ask for.
pub trait Argument<'a> {
    const KIND: Kind;
    const OPTIONAL: bool = false;

    /// Unpacks a value that is known to fit `KIND` exactly.
    fn take(value: &'a Value<'a>) -> Self;
}

#[cold]
fn unmatched(kind: Kind, value: &Value<'_>) -> ! {
    unreachable!("{} was matched to a parameter of kind {kind:?}", value.type_name())
}

macro_rules! arguments {
    ($($type:ty: $kind:ident { $($pattern:pat => $taken:expr),+ })+) => {$(
        impl<'a> Argument<'a> for $type {
            const KIND: Kind = Kind::$kind;

            #[inline]
            fn take(value: &'a Value<'a>) -> Self {
                match value {
                    $($pattern => $taken,)+
                    _ => unmatched(Kind::$kind, value),
                }
            }
        }
    )+};
}

arguments! {
    &'a Tensor: Tensor { Value::Tensor(tensor) => tensor }
    Operand<'a>: Operand {
        Value::Tensor(tensor) => Operand::from(&**tensor),
        Value::Scalar(scalar) => Operand::from(*scalar)
    }
    Scalar: Scalar { Value::Scalar(scalar) => *scalar }
    i64: Int { Value::Scalar(scalar) => scalar.to_i64() }
    f64: Float { Value::Scalar(scalar) => scalar.to_f64() }
    bool: Bool { Value::Scalar(scalar) => scalar.is_nonzero(), Value::None => false }
    &'a str: Text { Value::Text(text) => text }
    DType: DType { Value::DType(dtype) => *dtype }
    Device: Device { Value::Device(device) => *device }
    MemoryFormat: MemoryFormat { Value::MemoryFormat(format) => *format }
    &'a Generator: Generator {
        Value::Opaque(object) => object.downcast_ref().expect("matching checked the type")
    }
    &'a [i64]: Ints {
        Value::Ints(ints) => ints,
        Value::Scalar(Scalar::Int(only)) => slice::from_ref(only)
    }
    &'a [f64]: Floats { Value::Floats(floats) => floats }
    &'a [Tensor]: Tensors { Value::Tensors(tensors) => tensors }
    &'a [Option<Tensor>]: OptionalTensors { Value::OptionalTensors(tensors) => tensors }
    &'a Opaque: Opaque { Value::Opaque(object) => object }
}

impl<'a> Argument<'a> for &'a Value<'a> {
    const KIND: Kind = Kind::Any;

    fn take(value: &'a Value<'a>) -> Self {
        value
    }
}

impl<'a, T: Argument<'a>> Argument<'a> for Option<T> {
    const KIND: Kind = T::KIND;
    const OPTIONAL: bool = true;

    #[inline]
    fn take(value: &'a Value<'a>) -> Self {
        if value.is_none() { None } else { Some(T::take(value)) }
    }
}
