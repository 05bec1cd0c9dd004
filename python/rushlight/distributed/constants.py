"""Where PyTorch keeps the default time limit."""

from rushlight.distributed._groups import default_pg_timeout as default_pg_timeout
