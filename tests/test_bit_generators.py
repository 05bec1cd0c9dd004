"""The named generators give NumPy's streams, or the published ones, on every device."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import stats

import rushlight as rl
import rushlight.numpy as rnp
from rushlight.numpy import random

NAMES = ["Philox", "PCG64", "ThreeFry", "Xoshiro256"]


@pytest.fixture
def placed(device):
    rnp.set_default_device(device)
    yield device
    rnp.set_default_device(None)


@pytest.mark.parametrize("name", NAMES[:2])
def test_numpys_streams(name, placed):
    ours, model = (module.Generator(getattr(module, name)(12345)) for module in (random, np.random))
    with rl.profiler.counters() as seen:
        for count in (7, 1, 0, 102):
            words = ours.bit_generator.random_raw(count)
            assert words.device.type == placed
            assert_array_equal(words, model.bit_generator.random_raw(count))
        for count in (3, 2, 5):
            assert_array_equal(ours.random(count, np.float32), model.random(count, np.float32))
    assert seen.fallbacks == 0
    assert_equal(ours.bit_generator.state, model.bit_generator.state)
    assert_array_equal(np.asarray(ours.random((2, 3))), model.random((2, 3)), strict=True)
    assert_allclose(ours.uniform(-2, 5, 6), model.uniform(-2, 5, 6), 1e-15)
    assert ours.bit_generator.random_raw() == model.bit_generator.random_raw()


@pytest.mark.parametrize("name", NAMES[:2])
@pytest.mark.parametrize(
    "change",
    [lambda g: g.advance(2**100 + 3), lambda g: g.advance(-5), lambda g: g.jumped(),
     lambda g: g.jumped(2**70 + 1), lambda g: g.spawn(3)[2], copy.deepcopy,
     lambda g: pickle.loads(pickle.dumps(g))],
)  # fmt: skip
def test_moving_as_numpy_does(name, change):
    pair = [
        getattr(module, name)(module.SeedSequence([1, 2**70])) for module in (random, np.random)
    ]
    assert_array_equal(*(bits.random_raw(3) for bits in pair))
    assert_array_equal(*(change(bits).random_raw(9) for bits in pair))
    assert_array_equal(random.Generator(pair[1]).random(3), np.random.Generator(pair[1]).random(3))


@pytest.mark.parametrize("entropy", [[0], [7, 1], list(range(1, 8))], ids=str)
def test_the_engine_hashes_seeds_as_numpy_does(entropy):
    bits = rl._ops.private.bit_generator("PCG64", entropy, False)
    assert (
        rl._ops.private.random_raw(bits, 2).tolist()
        == np.random.PCG64(entropy).random_raw(2).tolist()
    )


def test_a_counter_carries(placed):
    pair = [module.Philox(counter=2**128 - 3, key=[5, 6]) for module in (random, np.random)]
    assert_array_equal(*(bits.random_raw(20) for bits in pair))


def test_threefry_gives_the_vectors_of_random123(placed):
    # A counter moves on before it is used.
    ones = 2**256 - 1
    assert random.ThreeFry(counter=ones - 1, key=ones).random_raw(4).tolist() == [
        0x29C24097942BBA1B, 0x0371BBFB0F6F4E11, 0x3C231FFA33F83A1C, 0xCD29113FDE32D168,
    ]  # fmt: skip
    assert random.ThreeFry(counter=ones, key=0).random_raw(4).tolist() == [
        0x09218EBDE6C85537, 0x55941F5266D86105, 0x4BD25E16282434DC, 0xEE29EC846BD2E40B,
    ]  # fmt: skip


def test_xoshiro_gives_the_reference_outputs_and_jump(placed):
    bits = random.Xoshiro256()
    start = bits.state = bits.state | {"s": [1, 2, 3, 4]}
    with rl.profiler.counters() as seen:
        assert bits.random_raw(5).tolist() == [
            11520, 0, 1509978240, 1215971899390074240, 1216172134540287360,
        ]  # fmt: skip
    assert seen.fallbacks == (placed != "cpu")
    jump = 0x39ABDC4529B1661C_A9582618E03FC9AA_D5A61266F0C9392C_180EC6D33CFD0ABA
    bits.state, want = start, np.zeros(4, np.uint64)
    jumped = bits.jumped()
    for place in range(256):
        want ^= bits.state["s"] * np.uint64(jump >> place & 1)
        bits.random_raw()
    assert_array_equal(jumped.state["s"], want)


@pytest.mark.parametrize("name", NAMES)
def test_draws_follow_their_laws_and_ignore_how_they_are_cut(name, placed):
    rng, whole = random.Generator(getattr(random, name)(1)), getattr(random, name)(1)
    pieces = [rng.bit_generator.random_raw(count).tolist() for count in (7, 1, 102)]
    assert [word for piece in pieces for word in piece] == [whole.random_raw() for _ in range(110)]
    assert stats.kstest(np.asarray(rng.random(5000, np.float32)), "uniform").pvalue > 1e-3
    assert stats.kstest(np.asarray(rng.standard_normal(5000, np.float32)), "norm").pvalue > 1e-3


@pytest.mark.parametrize("name", NAMES)
def test_other_distributions_draw_from_the_bit_generator(name):
    def draws():
        rng = random.Generator(getattr(random, name)(3))
        return rng.beta(0.01, 2, 2000), rng.integers(5, size=2000), rng.permutation(9)

    shares, counts, _ = first = draws()
    assert_equal([*map(np.asarray, first)], [*map(np.asarray, draws())])
    assert stats.kstest(np.asarray(shares), stats.beta(0.01, 2).cdf).pvalue > 1e-3
    assert stats.chisquare(np.bincount(counts)).pvalue > 1e-3


def test_bad_seeds_and_states():
    for call in (
        lambda: random.Philox(1, key=2),
        lambda: random.Philox(key=2**128),
        lambda: random.ThreeFry(counter=[1, 2]),
        lambda: random.PCG64(-1),
        lambda: setattr(random.PCG64(), "state", random.Philox().state),
        lambda: setattr(random.Philox(), "state", random.Philox().state | {"buffer_pos": 9}),
        lambda: setattr(random.Xoshiro256(), "state", random.Xoshiro256().state | {"s": [0] * 4}),
    ):
        with pytest.raises(ValueError, match=r"\w"):
            call()


@pytest.mark.parametrize("seed_gpu", [rl.cuda.manual_seed, rl.cuda.manual_seed_all])
def test_a_gpu_with_its_own_seed_has_its_own_stream(seed_gpu):
    def draw(device):
        return rl.rand(4, device=device).tolist()

    rl.manual_seed(1)
    of_one = [draw("cpu"), draw("cpu")]
    rl.manual_seed(2)
    of_two = [draw("cpu"), draw("cpu")]
    rl.manual_seed(1)
    assert draw("cpu") == of_one[0]
    seed_gpu(2)
    assert draw("webgpu") == of_two[0]
    state = rl.cuda.get_rng_state("webgpu")
    with rl.random.fork_rng():
        assert [draw("cpu"), draw("webgpu")] == [of_one[1], of_two[1]]
    assert [draw("webgpu"), draw("cpu")] == [of_two[1], of_one[1]]
    rl.cuda.set_rng_state(state, "webgpu")
    assert draw("webgpu") == of_two[1]
    rl.manual_seed(1)
    assert [draw("webgpu"), draw("cpu")] == of_one
