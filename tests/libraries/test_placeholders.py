"""Names that exist only so that libraries can be imported."""

import importlib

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
        lambda: rl.ones(1).to(rl.float8_e4m3fn),
        lambda: rl.tensor([1.0], dtype=rl.float8_e5m2),
        lambda: rl.zeros(1, layout=rl.sparse_coo),
    ],
)
def test_a_dtype_or_layout_that_is_only_a_name_raises(use):
    with pytest.raises(NotImplementedError, match="Rushlight lacks torch.(float8|sparse)"):
        use()
