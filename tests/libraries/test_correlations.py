"""`distributions.LKJCholesky`."""

import rushlight as rl


def test_densities_are_pytorchs_and_each_correlation_has_the_known_variance():
    concentration = rl.tensor([0.5, 2.0])
    lkj = rl.distributions.LKJCholesky(3, concentration)
    factor = rl.linalg.cholesky(rl.tensor([[1, 0.3, -0.2], [0.3, 1, 0.5], [-0.2, 0.5, 1]]))
    rl.testing.assert_close(lkj.log_prob(factor), rl.tensor([-2.28827, -1.242457]))
    rl.manual_seed(0)
    factors = lkj.sample((20_000,))
    expected = (1 / (2 * concentration + 2))[:, None, None].expand(2, 3, 3).where(rl.eye(3) == 0, 1)
    rl.testing.assert_close((factors @ factors.mT).square().mean(0), expected, rtol=0.03, atol=0)
