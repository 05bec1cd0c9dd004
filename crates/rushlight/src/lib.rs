//! Tensors with autograd and automatic fusion, on the CPU and on any GPU.
