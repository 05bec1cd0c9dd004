"""The file formats behind `save` and `load`."""
