"""Names that exist only so that libraries can be imported."""

import importlib
import subprocess
import sys

import pytest

import rushlight as rl
from rushlight._placeholders import NAMES


@pytest.mark.parametrize("path", NAMES)
def test_each_can_be_annotated_and_subclassed_but_raises_by_name_when_used(path):
    module = importlib.import_module(f"rushlight.{path}".rstrip("."))
    for name in NAMES[path].split():
        placeholder, full_name = getattr(module, name), f"torch.{path}.{name}".replace("..", ".")
        assert not isinstance(rl.ones(1), placeholder | None)
        for used in (placeholder, type("Derived", (placeholder,), {})):
            with pytest.raises(NotImplementedError, match=f"Rushlight lacks {full_name}$"):
                used()


@pytest.mark.parametrize(
    "use",
    [
        lambda: rl.ones(1).to(rl.float8_e4m3fnuz),
        lambda: rl.tensor([1.0], dtype=rl.float8_e5m2fnuz),
        lambda: rl.zeros(1, layout=rl.sparse_coo),
    ],
)
def test_a_dtype_or_layout_that_is_only_a_name_raises(use):
    with pytest.raises(NotImplementedError, match="Rushlight lacks torch.(float8|sparse)"):
        use()


LIBRARY = """
import torch
import torch.absent.deeper as deeper
from torch._C import Absent
from torch.serialization import ABSENT_FLAG
from torch.utils.absent import helper

try:
    from torch.nn import Absent as Guarded
except ImportError:
    Guarded = None
try:
    import torch.guarded
except ImportError:
    has_guarded = False
is_probed = hasattr(torch, "absent_function")


class Layer(torch.nn.absent.Base):
    def forward(self, x: torch.nn.Absent | None = None): ...


def late():
    return torch.absent_function
"""
PROGRAM = """
import library, pytest, torch

assert (library.Guarded, library.has_guarded, library.is_probed) == (None, False, False)
for use, name in [
    (library.Absent, "_C.Absent"),
    (library.helper, "utils.absent.helper"),
    (library.Layer, "nn.absent.Base"),
    (lambda: bool(library.ABSENT_FLAG), "serialization.ABSENT_FLAG"),
    (lambda: library.deeper.run(), "absent.deeper.run"),
    (library.late, "absent_function"),
]:
    with pytest.raises((NotImplementedError, AttributeError), match=f"lacks torch.{name}$"):
        use()
assert not hasattr(torch.nn, "Absent")
print("imported")
import torch.absent_from_main
"""


def test_a_library_may_import_anything_that_it_does_not_use(tmp_path):
    (tmp_path / "library.py").write_text(LIBRARY)
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "rushlight", tmp_path / "program.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "imported\n", done.stderr
    assert done.stderr.endswith("Rushlight lacks torch.absent_from_main\n")
