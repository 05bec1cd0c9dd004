"""Programs assign tuning switches here. None changes a result, and Rushlight reads none."""

from types import SimpleNamespace

triton, cpp, cuda, trace = (SimpleNamespace() for _ in range(4))
coordinate_descent_tuning = max_autotune = fx_graph_cache = False
