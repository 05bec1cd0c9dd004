//! The [safetensors](https://github.com/huggingface/safetensors) format: named tensors and text.

use std::collections::BTreeMap;
use std::hint::black_box;

use ::safetensors::tensor::{Dtype, SafeTensors, TensorView};
use rushlight_ir::{DType, Device, Error, Result, ensure, error};
use rushlight_tensor::{Tensor, room_for};

/// The key under which the format keeps its text.
const METADATA_KEY: &str = "__metadata__";

const DTYPES: [(DType, Dtype); 16] = [
    (DType::Bool, Dtype::BOOL),
    (DType::U8, Dtype::U8),
    (DType::I8, Dtype::I8),
    (DType::U16, Dtype::U16),
    (DType::I16, Dtype::I16),
    (DType::U32, Dtype::U32),
    (DType::I32, Dtype::I32),
    (DType::U64, Dtype::U64),
    (DType::I64, Dtype::I64),
    (DType::F8E4M3, Dtype::F8_E4M3),
    (DType::F8E5M2, Dtype::F8_E5M2),
    (DType::F16, Dtype::F16),
    (DType::BF16, Dtype::BF16),
    (DType::F32, Dtype::F32),
    (DType::F64, Dtype::F64),
    (DType::C64, Dtype::C64),
];

/// What a file holds.
#[derive(Clone, Default)]
pub struct Contents {
    /// Decoded in the order of the file. Encoding sorts them by alignment and name.
    pub tensors: Vec<(String, Tensor)>,
    pub metadata: BTreeMap<String, String>,
}

/// The bytes of a file. Tensors may have any strides and be on any device.
pub async fn encode(contents: &Contents) -> Result<Vec<u8>> {
    let mut readings = BTreeMap::new();
    for (name, tensor) in &contents.tensors {
        ensure!(name != METADATA_KEY, Value, "safetensors: the name \"{name}\" is reserved");
        let Some(&(_, dtype)) = DTYPES.iter().find(|(own, _)| *own == tensor.dtype()) else {
            let dtype = tensor.dtype();
            return Err(error!(
                Value,
                "safetensors: the format has no {dtype}, the dtype of \"{name}\""
            ));
        };
        let earlier = readings.insert(name, (dtype, tensor.shape(), tensor.read_bytes()));
        ensure!(earlier.is_none(), Value, "safetensors: two tensors are named \"{name}\"");
    }
    let mut arrays = Vec::new();
    for (name, (dtype, shape, reading)) in readings {
        arrays.push((name, dtype, shape, reading.await?));
    }
    // `serialize` aborts if there is no room for its result, so the room is tried first.
    black_box(room_for::<u8>(arrays.iter().map(|(.., bytes)| bytes.len() + 256).sum())?);
    let refused = |cause| error!(Value, "safetensors: cannot write the file: {cause}");
    let views = arrays.iter().map(|(name, dtype, shape, bytes)| {
        Ok((*name, TensorView::new(*dtype, shape.to_vec(), bytes)?))
    });
    let views = views.collect::<Result<Vec<_>, _>>().map_err(refused)?;
    let metadata = Some(&contents.metadata).filter(|metadata| !metadata.is_empty());
    ::safetensors::serialize(views, metadata.map(|metadata| metadata.clone().into_iter().collect()))
        .map_err(refused)
}

/// Copies the tensors of a file to `device`.
pub fn decode(file: &[u8], device: Device) -> Result<Contents> {
    let corrupt = |cause| -> Error {
        error!(
            Runtime,
            "safetensors: the {} bytes are not a whole, valid file: {cause}",
            file.len()
        )
    };
    // This checks that the tensors' ranges tile the rest of the file exactly.
    let (header_bytes, header) = SafeTensors::read_metadata(file).map_err(corrupt)?;
    let data = &file[size_of::<u64>() + header_bytes..];
    let mut entries: Vec<_> = header.tensors().into_iter().collect();
    entries
        .sort_by(|(a, first), (b, second)| (first.data_offsets, a).cmp(&(second.data_offsets, b)));
    let mut tensors = Vec::new();
    for (name, info) in entries {
        let Some(&(dtype, _)) = DTYPES.iter().find(|(_, stored)| *stored == info.dtype) else {
            let dtype = info.dtype;
            return Err(error!(
                NotImplemented,
                "safetensors: \"{name}\" has the unsupported dtype {dtype}"
            ));
        };
        let (start, end) = info.data_offsets;
        tensors.push((name, Tensor::from_bytes(&data[start..end], &info.shape, dtype, device)?));
    }
    Ok(Contents { tensors, metadata: header.metadata().clone().into_iter().flatten().collect() })
}
