//! Writes the outcome of a call as the words of a reply.

use std::sync::Arc;

use rushlight::dispatch::{Output, cuda_names_webgpu};
use rushlight::{Device, Error, Result, Scalar, engine};

use crate::call::{Answer, Progress};
use crate::handles::{DROPPED, HANDLES, HostObject, KEEPS_IDENTITY, put_bytes};
use crate::tag;
use crate::task::Task;

const DONE: u8 = 0;
const FAILED: u8 = 1;
const PENDING: u8 = 2;

/// The overload that was called waits for values.
pub const READS: u8 = 1;
/// The service `dropped_objects` has something to report.
const HAS_DROPPED: u8 = 2;
/// For a host that can block: the service `settle` has something to wait for.
const IS_BUSY: u8 = 4;

const MAX_KEPT_WORDS: usize = 1 << 16;
const MAX_EXACT: u64 = (1 << 53) - 1;

#[derive(Default)]
pub struct Reply(Vec<f64>);

impl Reply {
    pub fn write(&mut self, progress: Result<Progress>, flags: u8) {
        self.0.clear();
        self.0.extend([0.0; 2]);
        let status = match progress {
            Ok(Progress::Done(answer)) => {
                self.answer(answer);
                DONE
            }
            Ok(Progress::Waiting(future)) => {
                let task = Arc::new(Task::new(future));
                self.0.push(HANDLES.with_borrow_mut(|handles| handles.add_object(task)).into());
                PENDING
            }
            Err(error) => {
                self.error(&error);
                FAILED
            }
        };
        let dropped = if DROPPED.with_borrow(Vec::is_empty) { 0 } else { HAS_DROPPED };
        let busy = if KEEPS_IDENTITY.get() && engine::has_waiting_jobs() { IS_BUSY } else { 0 };
        (self.0[0], self.0[1]) = (status.into(), (flags | dropped | busy).into());
    }

    /// Gives the length, whether or not the reply fits.
    pub fn copy_to(&mut self, words: &mut [f64]) -> usize {
        let length = self.0.len();
        if let Some(words) = words.get_mut(..length) {
            words.copy_from_slice(&self.0);
            if length > MAX_KEPT_WORDS {
                self.0 = Vec::new();
            }
        }
        length
    }

    fn tagged(&mut self, tag: u8, payload: f64) {
        self.0.extend([tag.into(), payload]);
    }

    fn text(&mut self, text: &str) {
        self.0.push(text.chars().count() as f64);
        self.0.extend(text.chars().map(|letter| f64::from(u32::from(letter))));
    }

    fn error(&mut self, error: &Error) {
        self.0.push((error.kind() as u8).into());
        self.text(error.message());
    }

    fn answer(&mut self, answer: Answer) {
        match answer {
            Answer::Argument(place) => self.tagged(tag::ARGUMENT, place as f64),
            Answer::Named(entry, items) => {
                self.tagged(tag::NAMED, items.len() as f64);
                self.text(entry.name);
                for (field, item) in entry.fields().into_iter().zip(items) {
                    self.text(field);
                    self.output(item);
                }
            }
            Answer::Plain(output) => self.output(output),
        }
    }

    fn output(&mut self, output: Output) {
        match output {
            Output::None => self.0.push(tag::NONE.into()),
            Output::Tensor(tensor) => {
                let handle = HANDLES.with_borrow_mut(|handles| handles.add_tensor(tensor));
                self.tagged(tag::TENSOR, handle.into());
            }
            Output::Scalar(scalar) => self.scalar(scalar),
            Output::Text(text) => {
                self.0.push(tag::TEXT.into());
                self.text(&text);
            }
            Output::Bytes(bytes) => self.tagged(tag::BYTES, put_bytes(bytes).into()),
            Output::DType(dtype) => self.tagged(tag::DTYPE, (dtype as u8).into()),
            Output::Device(device) => {
                let place = tag::DEVICES.iter().take_while(|&&known| known != device).count();
                let further = match device {
                    Device::Cuda(card) => 1 + usize::from(card),
                    _ => usize::from(device == Device::WebGpu && cuda_names_webgpu()),
                };
                self.tagged(tag::DEVICE, (place + further) as f64);
            }
            Output::Size(shape) => {
                self.tagged(tag::SIZE, shape.len() as f64);
                self.0.extend(shape.iter().map(|&size| size as f64));
            }
            Output::Tuple(items) => {
                self.tagged(tag::LIST, items.len() as f64);
                items.into_iter().for_each(|item| self.output(item));
            }
            Output::Nested(nested) => self.nested(&nested.0, &nested.1),
            Output::Opaque(object) => match object.downcast_ref() {
                Some(HostObject(number)) => self.tagged(tag::HOST_OBJECT, *number as f64),
                None => {
                    let handle = HANDLES.with_borrow_mut(|handles| handles.add_object(object));
                    self.tagged(tag::HANDLE, handle.into());
                }
            },
        }
    }

    fn scalar(&mut self, scalar: Scalar) {
        let mut big = |int: i128| {
            self.0.extend([tag::BIG_INT.into(), (int >> 32) as i64 as f64, (int as u32).into()]);
        };
        match scalar {
            Scalar::Int(int) if int.unsigned_abs() > MAX_EXACT => big(int.into()),
            Scalar::UInt(int) => big(int.into()),
            Scalar::Int(int) => self.tagged(tag::INT, int as f64),
            Scalar::Bool(flag) => self.0.push(if flag { tag::TRUE } else { tag::FALSE }.into()),
            Scalar::Float(float) => self.tagged(tag::FLOAT, float),
            Scalar::Complex(real, imaginary) => {
                self.0.extend([tag::COMPLEX.into(), real, imaginary])
            }
        }
    }

    fn nested(&mut self, shape: &[usize], all: &[Scalar]) {
        let Some((&length, inner)) = shape.split_first() else { return self.scalar(all[0]) };
        let each = all.len().checked_div(length).unwrap_or(0);
        self.tagged(tag::ARRAY, length as f64);
        (0..length).for_each(|row| self.nested(inner, &all[row * each..][..each]));
    }
}
