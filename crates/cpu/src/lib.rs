//! The CPU device of Rushlight.
