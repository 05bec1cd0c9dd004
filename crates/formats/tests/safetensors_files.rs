//! Safetensors files against bytes written out from the format's specification.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use rushlight_formats::safetensors::{Contents, decode, encode};
use rushlight_ir::{DType, Device, ErrorKind, Result};
use rushlight_tensor::Tensor;

/// Reads on the CPU are ready at once.
fn encoded(tensors: Vec<(&str, Tensor)>, metadata: &[(&str, &str)]) -> Result<Vec<u8>> {
    let contents = Contents {
        tensors: tensors.into_iter().map(|(name, tensor)| (name.into(), tensor)).collect(),
        metadata: metadata.iter().map(|&(key, text)| (key.into(), text.into())).collect(),
    };
    match pin!(encode(&contents)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(bytes) => bytes,
        Poll::Pending => panic!("a read on the CPU had to wait"),
    }
}

fn file(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

#[test]
fn a_strided_tensor_is_written_in_row_major_order() -> Result<()> {
    let tensor = Tensor::from_slice(&[1u8, 2, 3, 4, 5, 6], [2, 3], Device::Cpu)?.t()?;
    let header =
        r#"{"__metadata__":{"k":"v"},"x":{"dtype":"U8","shape":[3,2],"data_offsets":[0,6]}}"#;
    let padded = format!("{header:width$}", width = header.len().next_multiple_of(8));
    assert_eq!(encoded(vec![("x", tensor)], &[("k", "v")])?, file(&padded, &[1, 4, 2, 5, 3, 6]));
    Ok(())
}

#[test]
fn unaligned_data_and_metadata_are_read() -> Result<()> {
    let header = r#"{"b":{"dtype":"BOOL","shape":[],"data_offsets":[0,1]},"__metadata__":{"k":"v"},
        "a":{"dtype":"F32","shape":[1],"data_offsets":[1,5]}}"#;
    let Contents { tensors, metadata } =
        decode(&file(header, &[1, 0, 0, 0xc0, 0x3f]), Device::Cpu)?;
    assert_eq!((&*tensors[0].0, tensors[0].1.to_vec::<bool>()?), ("b", vec![true]));
    assert_eq!((&*tensors[1].0, tensors[1].1.to_vec::<f32>()?), ("a", vec![1.5]));
    assert_eq!(metadata["k"], "v");
    Ok(())
}

#[test]
fn every_dtype_of_the_format_survives() -> Result<()> {
    for dtype in DType::ALL.into_iter().filter(|&dtype| dtype != DType::C128) {
        for values in [&[0, 1, 100][..], &[]] {
            let tensor =
                Tensor::from_slice(values, [values.len(), 1], Device::Cpu)?.to_dtype(dtype)?;
            let read =
                &decode(&encoded(vec![("x", tensor.clone())], &[])?, Device::Cpu)?.tensors[0].1;
            assert_eq!(
                (read.dtype(), read.shape(), read.to_bytes()?),
                (dtype, tensor.shape(), tensor.to_bytes()?)
            );
        }
    }
    Ok(())
}

#[test]
fn what_the_format_cannot_hold_is_refused() -> Result<()> {
    let one = Tensor::scalar(1, DType::F32, Device::Cpu)?;
    for tensors in [
        vec![("x", one.to_dtype(DType::C128)?)],
        vec![("x", one.clone()), ("x", one.clone())],
        vec![("__metadata__", one.clone())],
    ] {
        assert_eq!(encoded(tensors, &[]).unwrap_err().kind(), ErrorKind::Value);
    }
    Ok(())
}

#[test]
fn corrupt_files_are_errors() {
    let entry = |dtype: &str, shape: &str, offsets: &str| {
        let header =
            format!(r#"{{"x":{{"dtype":"{dtype}","shape":{shape},"data_offsets":{offsets}}}}}"#);
        file(&header, &[0; 4])
    };
    let whole = entry("F32", "[1]", "[0,4]");
    assert!(decode(&whole, Device::Cpu).is_ok());
    let cut = (0..whole.len()).map(|length| whole[..length].to_vec());
    let wrong = [
        entry("F32", "[2]", "[0,4]"),
        entry("F32", "[1]", "[4,0]"),
        entry("F31", "[1]", "[0,4]"),
        entry("F8_E8M0", "[4]", "[0,4]"),
        entry("F32", "[4294967296,4294967296]", "[0,4]"),
        [&whole[..], &[0]].concat(),
        vec![0xff; 16],
    ];
    for bytes in cut.chain(wrong) {
        let error = decode(&bytes, Device::Cpu).err().expect("a corrupt file was read");
        assert!(error.message().starts_with("safetensors: "), "{error}");
    }
}
