"""Contraction orders, against opt_einsum's and against trying every order."""

import itertools
import math

import numpy as np
import opt_einsum
import pytest
from opt_einsum.testing import rand_equation

from rushlight import networks as tn


def network(count, regularity, seed):
    """Lists of indices, and the same network as arguments of `contract_path`."""
    equation, shapes, sizes = rand_equation(
        count, regularity, n_out=seed % 3, d_min=2, d_max=6, seed=seed, return_size_dict=True
    )
    labels = {letter: tn.Index(int(size)) for letter, size in sizes.items()}
    terms = equation.split("->")[0].split(",")
    return [[labels[letter] for letter in term] for term in terms], (equation, *shapes)


def size(inds):
    return math.prod(index.dim for index in inds)


def price(lists, order):
    """The cost of an order, and the sizes of its results. Each tensor can be used only once."""
    left, cost, sizes = dict(enumerate(map(set, lists))), 0, []
    for number, pair in enumerate(order, len(lists)):
        a, b = map(left.pop, pair)
        left[number] = a ^ b
        cost += size(a | b)
        sizes.append(size(a ^ b))
    assert len(left) == 1
    return cost, tuple(sizes)


def rival_cost(lists, arguments, method):
    path, _ = opt_einsum.contract_path(*arguments, shapes=True, optimize=method)
    return price(lists, opt_einsum.paths.linear_to_ssa(path))[0]


def cheapest(tensors, max_size):
    def after(a, b):
        rest = [x for place, x in enumerate(tensors) if place not in (a, b)]
        result = tensors[a] ^ tensors[b]
        later = cheapest([*rest, result], max_size) if size(result) <= max_size else math.inf
        return size(tensors[a] | tensors[b]) + later

    return min((after(*pair) for pair in itertools.combinations(range(len(tensors)), 2)), default=0)


@pytest.mark.parametrize("max_size", [2**31, 100])
def test_small_networks_get_the_cheapest_of_all_orders(max_size):
    for seed in range(12):
        lists, _ = network(3 + seed % 4, 3, seed)
        best = cheapest([set(inds) for inds in lists], max_size)
        if best == math.inf:
            with pytest.raises(ValueError, match="found no order"):
                tn.optimal_contraction_sequence(*lists, max_size=max_size)
        else:
            found = tn.optimal_contraction_sequence(*lists, max_size=max_size)
            assert (found.cost, found.sizes) == price(lists, found.order) and found.cost == best


@pytest.mark.parametrize(("count", "regularity"), [(8, 2), (10, 4), (12, 3), (16, 3), (19, 3)])
def test_exact_orders_cost_no_more_than_dynamic_programming(count, regularity):
    for seed in range(5):
        lists, arguments = network(count, regularity, seed)
        found = tn.optimal_contraction_sequence(lists, algorithm="exact")
        assert price(lists, found.order)[0] == found.cost <= rival_cost(lists, arguments, "dp")


@pytest.mark.parametrize("regularity", [2, 3, 4])
def test_greedy_orders_of_fifty_cost_no_more_on_average(regularity):
    logs = []
    for seed in range(10):
        lists, arguments = network(50, regularity, seed)
        found = tn.optimal_contraction_sequence(lists, max_size=None)
        cost = price(lists, found.order)[0]
        assert found.cost == pytest.approx(cost, rel=1e-12)
        logs.append(math.log(cost / rival_cost(lists, arguments, "greedy")))
    assert np.mean(logs) <= 0


def test_an_outer_product_is_taken_where_it_pays():
    i, j, k = tn.Index(2), tn.Index(2), tn.Index(100)
    assert tn.optimal_contraction_sequence([i, j, k], [i], [j]) == (((1, 2), (0, 3)), 404, (4, 100))


def test_ties_go_from_left_to_right():
    bonds = [tn.Index(3) for _ in range(5)]
    found = tn.optimal_contraction_sequence(*itertools.pairwise(bonds))
    assert found.order == ((0, 1), (4, 2), (5, 3))


def test_limits_are_stated():
    bonds = [tn.Index(2) for _ in range(32)]
    chain = list(itertools.pairwise(bonds))
    assert tn.optimal_contraction_sequence(chain[:30], algorithm="exact").cost == 29 * 8
    with pytest.raises(ValueError, match="at most 30 tensors"):
        tn.optimal_contraction_sequence(chain, algorithm="exact")
    with pytest.raises(ValueError, match="within 2147483648 elements"):
        tn.optimal_contraction_sequence([tn.Index(2**16), bonds[0]], [bonds[0], tn.Index(2**16)])
