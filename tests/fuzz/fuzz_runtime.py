"""Runs a random program on Rushlight or PyTorch, and lists what it read."""

import math

import numpy as np

NUMBERS = np.random.RandomState(0).randint(0, 1 << 20, 25_000)
# Longer results are read through NumPy, which is faster, and tests the export of memory too.
LONGEST_LIST = 64


def numbers(start, shape):
    count = math.prod(shape)
    pool = NUMBERS[37 * start :]
    return (pool[:count] if count <= len(pool) else np.resize(pool, count)).reshape(shape)


def run(code, parameters, torch, device, single=None):
    """Return `(dtype, shape, values)` for each read. `single` stands in for float32."""
    seen = []

    def data(start, shape, dtype):
        values = numbers(start, shape) % 9 - (0 if dtype == torch.uint8 else 4)
        return torch.tensor(values, dtype=dtype, device=device)

    def indices(start, shape, size):
        return torch.tensor(numbers(start, shape) % size, device=device)

    def read(x):
        if x.numel() <= LONGEST_LIST or x.dtype == torch.bfloat16:
            values = x.tolist()
        else:
            values = x.detach().cpu().numpy().copy()
        seen.append((str(x.dtype).rpartition(".")[2], tuple(x.shape), values))

    def update(target, method, source):
        """Rushlight reads an overlapping source first, or refuses it; PyTorch may do neither."""
        if torch.__name__ != "torch":
            try:
                return getattr(target, method)(source)
            except RuntimeError as error:
                if "overlap" not in str(error) and "memory location" not in str(error):
                    raise
        return getattr(target, method)(source.clone())

    def gradients(outputs, leaves, twice):
        outputs = [x for x in outputs if x.requires_grad]
        if not outputs:
            return [torch.zeros_like(leaf) for leaf in leaves]
        loss = sum((x * data(k, x.shape, x.dtype)).sum() for k, x in enumerate(outputs))
        grads = torch.autograd.grad(loss, leaves, allow_unused=True, create_graph=twice)
        pairs = zip(grads, leaves, strict=True)
        grads = [torch.zeros_like(leaf) if grad is None else grad for grad, leaf in pairs]
        return gradients(grads, leaves, False) if twice else grads

    names = {"torch": torch, "math": math, "device": device, "single": single or torch.float32}
    names.update(data=data, indices=indices, read=read, update=update, gradients=gradients)
    names.update(parameters, kept=[], leaves=[])
    torch.manual_seed(0)
    try:
        exec(code, names)
        for x in names["kept"]:
            read(x)
    finally:
        names.clear()
    return seen
