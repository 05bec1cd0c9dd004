//! Turns a call from a host language into a call of an entry in [`crate::table`]. Bindings convert
//! their values to [`Value`], call [`Function::resolve`] and [`Matched::run`], and convert the
//! [`Output`] back, so that all of them accept the same arguments.

mod argument;
mod autocast;
mod catalog;
mod devices;
mod entry;
mod invoke;
mod matching;
mod numbers;
mod overload;
mod value;

pub use argument::{Argument, Kind};
pub(crate) use autocast::{autocast_dtype, set_autocast_dtype};
pub use catalog::{Function, NAMESPACES, function, functions};
pub(crate) use devices::{
    CudaAlias, cuda_cards, current_card, set_cuda_alias, set_current_card, set_default_device,
};
pub use devices::{cuda_names_webgpu, default_device, parse_device};
pub use entry::{Declared, Entry};
pub(crate) use entry::{into_output, ops};
pub use matching::{Call, Matched};
pub use numbers::from_numbers;
pub use overload::{InPlace, Overload, Parameter};
pub use value::{Ints, Opaque, Output, Value};
