"""`optim.swa_utils`."""

import pytest

import rushlight as rl
from rushlight.optim import swa_utils


@pytest.mark.parametrize(("decay", "expected"), [(None, 3.0), (0.5, 3.75)])
def test_weights_are_averaged_and_buffers_follow(decay, expected):
    model = rl.nn.BatchNorm1d(1)
    rule = decay and swa_utils.get_ema_multi_avg_fn(decay)
    averaged = swa_utils.AveragedModel(model, multi_avg_fn=rule)
    for value in (1.0, 2.0, 6.0):
        model.weight.data.fill_(value)
        model.running_mean.fill_(value)
        averaged.update_parameters(model)
    norm = averaged.module
    assert (norm.weight.item(), norm.running_mean.item(), averaged.n_averaged) == (expected, 6, 3)
    swa_utils.update_bn([rl.tensor([[0.0], [2.0]]), (rl.tensor([[2.0], [4.0]]), None)], averaged)
    assert (norm.running_mean.item(), norm.momentum) == (2, 0.1)


def test_the_rate_anneals_to_its_target_and_stays():
    optimizer, rates = rl.optim.SGD([rl.ones(1)], 0.1), []
    schedule = swa_utils.SWALR(optimizer, 0.5, anneal_epochs=4)
    for _ in range(6):
        rates += schedule.get_last_lr()
        optimizer.step()
        schedule.step()
    assert rates == pytest.approx([0.1, 0.158578644, 0.3, 0.441421356, 0.5, 0.5])
