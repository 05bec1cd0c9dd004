//! The CPU thread pool of Rushlight.
