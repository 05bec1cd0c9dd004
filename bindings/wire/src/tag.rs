//! The first word of each value, with what follows it. `js/src/wire/protocol.ts` has the same list.

use rushlight::{Device, MemoryFormat};

pub const NONE: u8 = 0;
pub const FALSE: u8 = 1;
pub const TRUE: u8 = 2;
/// An integer that a word holds exactly.
pub const INT: u8 = 3;
pub const FLOAT: u8 = 4;
/// The multiple of 2³² and the rest.
pub const BIG_INT: u8 = 5;
pub const COMPLEX: u8 = 6;
/// A handle.
pub const TENSOR: u8 = 7;
pub const TEXT: u8 = 8;
/// A place in `DType::ALL`.
pub const DTYPE: u8 = 9;
/// A place in [`DEVICES`]. In a reply, the place after them is WebGPU where `"cuda"` names it,
/// and the CUDA cards follow.
pub const DEVICE: u8 = 10;
/// A place in [`MEMORY_FORMATS`].
pub const MEMORY_FORMAT: u8 = 11;
pub const STRIDED: u8 = 12;
/// A count and the items.
pub const LIST: u8 = 13;
/// The handle of a Rust object, or of bytes.
pub const HANDLE: u8 = 14;
/// The host's number for an object of its own. Each sending is reported dropped once.
pub const HOST_OBJECT: u8 = 15;
/// The name of a type that no operation takes.
pub const OTHER: u8 = 16;

// Only in replies.

/// A count and the bare sizes.
pub const SIZE: u8 = 17;
/// A handle.
pub const BYTES: u8 = 18;
/// A count, the operation's name, and each field's name and value.
pub const NAMED: u8 = 19;
/// The place of the argument that an in-place operation gave back.
pub const ARGUMENT: u8 = 20;
/// Like [`LIST`], for hosts that tell lists from tuples.
pub const ARRAY: u8 = 21;

pub const DEVICES: [Device; 3] = [Device::Cpu, Device::Meta, Device::WebGpu];

pub const MEMORY_FORMATS: [MemoryFormat; 4] = [
    MemoryFormat::Preserve,
    MemoryFormat::Contiguous,
    MemoryFormat::ChannelsLast,
    MemoryFormat::ChannelsLast3d,
];
