//! Prints Rushlight's kernels and routines as GPU source text.
