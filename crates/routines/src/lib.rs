//! Matmul, convolution, attention and the other CPU routines of Rushlight.
