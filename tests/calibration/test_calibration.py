import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from typica.calibration import Calibration, discovery_cutoff, items_needed, most_by_chance
from typica.calibration.conformal import RootCalibration


def test_p_values_are_ranks_and_ties_count_against_flagging():
    held_out = np.random.default_rng(0).integers(30, size=500)
    new = np.arange(-1, 30)
    naive = [(1 + sum(score >= value for score in held_out)) / 501 for value in new]
    np.testing.assert_allclose(Calibration(held_out).p_values(new), naive)


@given(
    st.lists(st.integers(0, 60).map(lambda n: 1.3**n), min_size=2, max_size=150),
    st.sampled_from([0.001, 0.01, 0.05, 0.3, 0.9]),
)
def test_p_values_fall_and_the_threshold_agrees_with_them(held_out, rate):
    calibration = Calibration(held_out, least_scale=0.1)
    grid = np.geomspace(0.51, 1e12, 700)
    p_values = calibration.p_values(grid)
    assert (np.diff(p_values) <= 0).all()
    np.testing.assert_array_equal(p_values <= rate, grid > calibration.threshold(rate))


@pytest.mark.parametrize("law", [stats.norm(), stats.expon(), stats.gumbel_r()])
@pytest.mark.parametrize("count", [20, 60, 300])
def test_the_rate_holds_on_average_even_past_the_ranks(law, count):
    samples = law.rvs((400, count), random_state=0)
    assert np.mean([law.sf(Calibration(sample).threshold(0.01)) for sample in samples]) < 0.0125


def test_the_interval_covers_the_true_rate():
    covered = []
    for sample in np.random.default_rng(0).normal(size=(500, 400)):
        calibration = Calibration(sample)
        low, high = calibration.interval(0.02)
        covered.append(low <= stats.norm.sf(calibration.threshold(0.02)) <= high)
    assert 0.92 < np.mean(covered) < 0.98


def test_wild_good_items_do_not_blind_the_tail():
    held_out = np.r_[np.random.default_rng(0).normal(size=58), 1e3, 1e6]
    assert Calibration(held_out).p_values([15])[0] < 0.001


def test_discoveries_match_scipy():
    rng = np.random.default_rng(0)
    p_values = np.r_[rng.random(900), rng.random(100) / 300]
    cutoff = discovery_cutoff(p_values[p_values <= 0.1], 1000, 0.1)
    np.testing.assert_array_equal(
        p_values <= cutoff, stats.false_discovery_control(p_values) <= 0.1
    )


@pytest.mark.parametrize(("count", "good"), [(1, 500), (300, 99), (50_000, 2000)])
def test_chance_follows_the_beta_binomial_law(count, good):
    law = stats.betabinom(count, 0.01 * (good + 1), 0.99 * (good + 1))
    assert most_by_chance(count, 0.01, good) == pytest.approx(law.ppf(0.995), abs=1)


def test_items_needed_is_the_first_count_that_backs_the_rate():
    needed = items_needed(0.01)
    assert [Calibration(np.arange(n)).backs(0.01) for n in (needed - 1, needed)] == [False, True]


def test_a_root_calibration_keeps_ranks_and_has_a_heavier_tail():
    scores = np.random.default_rng(0).normal(size=200) ** 2 / 2
    plain, rooted = Calibration(scores, 0.5), RootCalibration(scores, 0.5)
    assert np.array_equal(rooted.p_values(scores), plain.p_values(scores))
    assert rooted.p_values([30.0]) > 10 * plain.p_values([30.0])
    assert rooted.p_values([rooted.threshold(1e-4)]) == pytest.approx(1e-4)
