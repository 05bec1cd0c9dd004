"""Tensors to print. Run under PyTorch, this records its text in `expected.json`."""

import json
from pathlib import Path

EXPECTED = Path(__file__).with_name("expected.json")
SAMPLES = """
torch.tensor(3.5)
torch.tensor(2.0)
torch.tensor(True)
torch.tensor([True, False])
torch.tensor([1, -20, 300], dtype=torch.int16)
torch.tensor([0.0, -0.0, 0.0])
torch.tensor([0.0, 10.0, float("nan"), float("-inf")])
torch.tensor([0.0, 0.25, float("inf")])
torch.tensor([1e-5, 2e-5])
torch.tensor([1.0, 5000.0, 0.0])
torch.tensor([1e9, 2e9], dtype=torch.float64)
torch.tensor([0.5, 1.5], dtype=torch.bfloat16)
torch.tensor([1 + 2j, -3.5 - 0.25j])
torch.tensor([1 + 2j, 30 - 40j], dtype=torch.complex128)
torch.zeros(0)
torch.zeros(2, 0, dtype=torch.int64)
torch.zeros(2, 3, device="meta")
torch.zeros(2, device="meta", dtype=torch.int64)
torch.arange(40) / 8 - 1
torch.arange(24.0).reshape(2, 3, 4) / 4
torch.arange(16).reshape(2, 2, 2, 2)
torch.arange(2000)
torch.arange(4000.0).reshape(10, 20, 20) / 1024 + 1
torch.arange(3000).reshape(1500, 2)
torch.ones(2, requires_grad=True)
torch.ones(2, 2, requires_grad=True) * 2
torch.full((7,), 0.125, dtype=torch.float64, requires_grad=True)
torch.full((6,), 0.125, requires_grad=True) + 1
torch.nn.Parameter(torch.ones(2))
""".strip().splitlines()

if __name__ == "__main__":
    import torch

    texts = {sample: repr(eval(sample, {"torch": torch})) for sample in SAMPLES}
    EXPECTED.write_text(json.dumps(texts, indent=0) + "\n")
