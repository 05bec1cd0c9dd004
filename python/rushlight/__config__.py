"""How the package was built."""

import rushlight as rl


def show() -> str:
    return f"Rushlight {rl.version.rushlight}, which follows PyTorch {rl.__version__}"


def parallel_info() -> str:
    return f"Rushlight's own pool, of {rl.get_num_threads()} threads"
