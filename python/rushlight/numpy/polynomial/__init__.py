"""Polynomials. Rushlight has the power basis."""

from rushlight.numpy.polynomial import polynomial as polynomial
