"""Plots, images, progress bars and live curves, for notebooks and pages. Needs no other package."""

from rushlight.display._charts import plot
from rushlight.display._live import Curves, progress
from rushlight.display._picture import Picture
from rushlight.display._show import show
from rushlight.display._tensors import heatmap, images

__all__ = ["Curves", "Picture", "heatmap", "images", "plot", "progress", "show"]
