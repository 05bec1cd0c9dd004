//! The native module of Rushlight's Python package.
