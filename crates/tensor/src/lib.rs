//! Tensors, autograd and operations of Rushlight.
