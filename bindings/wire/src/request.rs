//! Reads the words of a request as the op table's values.

use std::borrow::Cow;
use std::hint::black_box;
use std::sync::Arc;

use rushlight::dispatch::{Call, Value};
use rushlight::{DType, Error, Result, Scalar, ensure, error, room_for};
use smallvec::SmallVec;

use crate::handles::{Handles, HostObject};
use crate::tag;

/// No operation takes lists nested more deeply.
const MAX_DEPTH: usize = 8;
const LONG_LIST: usize = 4096;

pub struct Request<'a>(&'a [f64]);

#[cold]
fn malformed() -> Error {
    error!(Runtime, "internal error in Rushlight: a request is malformed")
}

impl<'a> Request<'a> {
    pub fn new(words: &'a [f64]) -> Self {
        Self(words)
    }

    #[inline]
    fn word(&mut self) -> Result<f64> {
        self.0.split_off_first().copied().ok_or_else(malformed)
    }

    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        Ok(self.word()? as u32 as usize)
    }

    /// A count, and that many words.
    #[inline]
    pub fn counted(&mut self) -> Result<&'a [f64]> {
        let count = self.count()?;
        self.0.split_off(..count).ok_or_else(malformed)
    }

    fn text(&mut self) -> Result<String> {
        let letter =
            |&word: &f64| char::from_u32(word as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        Ok(self.counted()?.iter().map(letter).collect())
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> Result<T> {
        choices.get(self.count()?).copied().ok_or_else(malformed)
    }

    /// Reads the rest of the request, and shows it to `action`.
    #[inline]
    pub fn with_arguments<T>(
        &mut self,
        handles: &Handles,
        action: impl FnOnce(Call<'_>) -> Result<T>,
    ) -> Result<T> {
        let (positional, named) = (self.count()?, self.count()?);
        let mut names = Vec::new();
        for _ in 0..named {
            names.push(self.text()?);
        }
        let keywords: Vec<&str> = names.iter().map(String::as_str).collect();
        let mut values = SmallVec::<[Value<'_>; 6]>::new();
        for _ in 0..positional.saturating_add(named) {
            values.push(self.value(handles, 0)?);
        }
        action(Call { values: &values, keywords: &keywords })
    }

    #[inline]
    fn value<'h>(&mut self, handles: &'h Handles, depth: usize) -> Result<Value<'h>> {
        Ok(match self.word()? as u8 {
            tag::TENSOR => Value::Tensor(Cow::Borrowed(handles.tensor(self.word()? as u32)?)),
            tag::INT => Value::Scalar(Scalar::Int(self.word()? as i64)),
            tag::FLOAT => Value::Scalar(Scalar::Float(self.word()?)),
            other => self.rarer_value(other, handles, depth)?,
        })
    }

    fn rarer_value<'h>(
        &mut self,
        tag: u8,
        handles: &'h Handles,
        depth: usize,
    ) -> Result<Value<'h>> {
        Ok(match tag {
            tag::NONE => Value::None,
            tag::FALSE | tag::TRUE => Value::Scalar(Scalar::Bool(tag == tag::TRUE)),
            tag::BIG_INT => {
                let whole = ((self.word()? as i128) << 32) + self.word()? as i128;
                let number =
                    whole.try_into().map(Scalar::Int).or(whole.try_into().map(Scalar::UInt));
                Value::Scalar(number.map_err(|_| error!(Value, "an integer does not fit 64 bits"))?)
            }
            tag::COMPLEX => Value::Scalar(Scalar::Complex(self.word()?, self.word()?)),
            tag::TEXT => Value::Text(self.text()?.into()),
            tag::DTYPE => Value::DType(self.one_of(&DType::ALL)?),
            tag::DEVICE => Value::Device(self.one_of(&tag::DEVICES)?),
            tag::MEMORY_FORMAT => Value::MemoryFormat(self.one_of(&tag::MEMORY_FORMATS)?),
            tag::STRIDED => Value::Strided,
            tag::LIST => {
                ensure!(depth < MAX_DEPTH, Type, "an argument is nested too deeply");
                let count = self.count()?;
                let mut items = room_for(count)?;
                if count > LONG_LIST {
                    // The table makes copies of a list, and cannot fail gently when it does.
                    black_box(room_for::<Value<'_>>(count)?);
                }
                for _ in 0..count {
                    items.push(self.value(handles, depth + 1)?);
                }
                Value::list(items)
            }
            tag::HANDLE => Value::Opaque(handles.object(self.word()? as u32)?.clone()),
            tag::HOST_OBJECT => Value::Opaque(Arc::new(HostObject(self.word()? as i64))),
            tag::OTHER => Value::Other(self.text()?),
            _ => return Err(malformed()),
        })
    }
}
