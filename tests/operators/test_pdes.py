import numpy as np
import pytest

from typica.operators import pdes


@pytest.mark.parametrize(("viscosity", "size"), [(0.1, 64), (0.02, 1001)])
def test_burgers_matches_cole_and_hopf(viscosity, size):
    def exact(time):
        x, fading = 2 * np.pi * np.arange(size) / size, np.exp(-4 * np.pi**2 * viscosity * time)
        return 4 * np.pi * viscosity * fading * np.sin(x) / (1.3 + fading * np.cos(x))

    np.testing.assert_allclose(
        pdes.solve_burgers([exact(0)], viscosity, 0.3)[0], exact(0.3), atol=1e-5
    )


def test_darcy_converges_at_second_order_to_a_made_up_solution():
    def error(size):
        x, y = np.meshgrid(*[np.pi * np.linspace(0, 1, size)] * 2, indexing="ij")
        pressure, permeability = np.sin(x) * np.sin(y), 1 + x
        source = np.pi**2 * (2 * permeability * pressure - np.cos(x) * np.sin(y))
        return np.abs(pdes.solve_darcy([permeability], source)[0] - pressure).max()

    assert error(33) < 1e-3
    assert error(17) / error(33) == pytest.approx(4, rel=0.05)


def test_navier_stokes_decays_a_vortex_and_holds_a_forced_flow():
    x, y = 2 * np.pi * np.indices((32, 32)) / 32
    vortex, rate = np.sin(x) * np.sin(y), 8 * np.pi**2 * 0.01
    np.testing.assert_allclose(
        pdes.solve_navier_stokes([vortex], 0.01, 1)[0, 0], vortex * np.exp(-rate), atol=1e-9
    )
    # Two shears of different scale advect each other; the force cancels that and the viscosity.
    shears = np.sin(x) + np.sin(2 * y)
    force = -1.5 * np.cos(x) * np.cos(2 * y) + 0.04 * np.pi**2 * (np.sin(x) + 4 * np.sin(2 * y))
    np.testing.assert_allclose(
        pdes.solve_navier_stokes([shears], 0.01, 1, 2, force)[0, 1], shears, atol=1e-6
    )


def test_data_is_seeded_and_has_the_stated_variance():
    start, _ = pdes.burgers(400, 16, time=0.001)
    variance = 2 * sum(625 / ((2 * np.pi * k) ** 2 + 25) ** 2 for k in range(1, 64))
    assert start.var() == pytest.approx(variance, rel=0.15)
    np.testing.assert_array_equal(pdes.darcy(2, 9, seed=3), pdes.darcy(2, 9, seed=3))
    assert pdes.navier_stokes(2, 16, time=1, frames=3)[1].shape == (2, 3, 16, 16)
