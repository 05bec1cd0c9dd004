"""`Module.checkpoint` and `Tensor.checkpoint`."""

import pytest

import rushlight as rl


def train(parameters):
    for parameter in parameters:
        parameter.grad = rl.ones_like(parameter)
    rl.optim.SGD(parameters, lr=1).step()


@pytest.mark.parametrize("name", ["model.pt", "model.safetensors"])
def test_the_file_follows_the_chosen_steps_of_its_own_weights(tmp_path, name):
    path = tmp_path / name
    model = rl.nn.Linear(3, 2).checkpoint(path, lambda steps: steps % 2 == 0)
    start = model.weight.detach().clone()
    for saved_steps in 0, 2, 2, 4:
        train(list(model.parameters()))
        train([rl.zeros(1, requires_grad=True)])
        rl.testing.assert_close(rl.load(path)["weight"], start - saved_steps)
    assert rl.equal(rl.nn.Linear(3, 2).checkpoint(path).weight, model.weight)


def test_a_tensor_is_saved_after_every_step(tmp_path):
    x = rl.zeros(3, requires_grad=True).checkpoint(tmp_path / "x.pt")
    train([x])
    assert rl.zeros(3, requires_grad=True).checkpoint(tmp_path / "x.pt").tolist() == [-1] * 3
    with pytest.raises(RuntimeError, match="has size"):
        rl.zeros(2, 3).checkpoint(tmp_path / "x.pt")


def test_a_file_of_another_size_changes_nothing(tmp_path):
    path = tmp_path / "model.pt"
    rl.nn.Linear(3, 2).checkpoint(path)
    other, content = rl.nn.Linear(4, 2), path.read_bytes()
    bias = other.bias.detach().clone()
    with pytest.raises(RuntimeError, match=r"'weight' in .* has size"):
        other.checkpoint(path)
    assert rl.equal(other.bias, bias) and path.read_bytes() == content


@pytest.mark.parametrize("member", [rl.nn.ReLU(), rl.nn.Parameter(rl.ones(1)), False])
def test_a_member_may_take_the_name(member):
    module = rl.nn.Module()
    module.checkpoint = member
    assert module.checkpoint is member
