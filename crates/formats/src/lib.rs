//! Tensor files. Everything works on bytes, so that browsers and servers can use it too.

pub mod matrix_market;
pub mod safetensors;
