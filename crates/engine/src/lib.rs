//! The queue, fuser and plan cache of Rushlight.
