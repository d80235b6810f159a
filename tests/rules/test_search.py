"""The kernels against brute force."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from typica.rules.binning import Bins, Target, pack
from typica.rules.candidates import candidates
from typica.rules.conditions import roundest
from typica.rules.scoring import best_places, length, refine
from typica.rules.shadow import grow


def random_coded(rng, count, sizes=(5, 6, 4, 5)):
    codes = np.stack([rng.integers(size, size=count) for size in sizes], axis=1).astype(np.uint8)
    return pack(codes, np.cumsum([0, *sizes]), np.array([True, True, False, False]))


def naive_cover(coded, implicant):
    """Spell out the inverse only-one code, and test that the implicant lies below each row."""
    sizes = np.diff(coded.starts)
    rows = np.hstack(
        [1 - np.eye(size, dtype=int)[coded.codes[:, j]] for j, size in enumerate(sizes)]
    )
    ones = [
        mask >> bit & 1 for mask, size in zip(implicant, sizes, strict=True) for bit in range(size)
    ]
    return (np.array(ones) <= rows).all(axis=1)


def is_interval(barred, size):
    admitted = [bit for bit in range(1, size) if not barred >> bit & 1]
    return all(later == earlier + 1 for earlier, later in pairwise(admitted))


def as_bits(mask):
    return np.packbits(np.pad(mask, (0, -len(mask) % 64)), bitorder="little").view(np.uint64)


@pytest.mark.parametrize("seed", range(20))
def test_shadow_clustering_gives_a_prime_implicant(seed):
    rng = np.random.default_rng(seed)
    coded, wanted = random_coded(rng, 130), rng.random(130) < 0.7
    row = np.flatnonzero(wanted)[0]
    implicant = np.zeros(4, np.int64)
    grow(*coded, as_bits(wanted), as_bits(~wanted), row, implicant)
    avoidable = ~wanted & (coded.codes != coded.codes[row]).any(axis=1)
    covered = naive_cover(coded, implicant)
    np.testing.assert_array_equal(coded.covers(implicant), covered)
    assert covered[row] and not covered[avoidable].any()
    for column, size in enumerate(np.diff(coded.starts)):
        assert is_interval(implicant[column], size) or not coded.ordered[column]
        for bit in range(size):
            wider = implicant.copy()
            wider[column] &= ~(1 << bit)
            allowed = is_interval(wider[column], size) or not coded.ordered[column]
            if allowed and wider[column] != implicant[column]:
                assert naive_cover(coded, wider)[avoidable].any()


@pytest.mark.parametrize("seed", range(10))
def test_no_single_change_beats_a_refined_implicant(seed):
    rng = np.random.default_rng(seed)
    coded, gain, price = random_coded(rng, 200), rng.normal(-0.1, 1, 200).round(), 1.3

    def net(implicant):
        return gain @ naive_cover(coded, implicant) - price * length(implicant, *coded[2:])

    implicant = candidates(coded, gain, 1)[0]
    best = refine(*coded, implicant, gain, price)
    assert best == pytest.approx(net(implicant))
    for column, size in enumerate(np.diff(coded.starts)):
        for barred in range(2**size - 1):
            if is_interval(barred, size) or not coded.ordered[column]:
                other = implicant.copy()
                other[column] = barred
                assert net(other) <= best + 1e-6


def test_best_places_match_trying_each():
    rng = np.random.default_rng(0)
    coded, gain, deciders = random_coded(rng, 300), rng.normal(size=300), rng.integers(4, size=300)
    pool = candidates(coded, gain, 5)
    nets, places = best_places(*coded[1:], pool, gain, deciders, 3, 0.5)
    assert len(pool) > 5
    for implicant, net, place in zip(pool, nets, places, strict=True):
        gains = [gain @ (naive_cover(coded, implicant) & (deciders >= at)) for at in range(4)]
        assert gains[place] == pytest.approx(max(gains))
        assert net == pytest.approx(max(gains) - 0.5 * length(implicant, *coded[2:]))


def test_cuts_fall_on_class_boundaries_and_gaps_stand_apart():
    values = np.append(np.arange(500.0), [np.nan, np.inf, -np.inf])
    labels = np.digitize(np.nan_to_num(values), [37, 411])
    bins = Bins([values], np.array([True]), Target(labels, np.ones(503), np.ones(503)))
    assert {36, 410} <= set(bins.edges[0])
    assert bins.codes([values])[-3:, 0].tolist() == [0, len(bins.edges[0]) + 1, 1]


@given(
    st.floats(allow_nan=False, allow_infinity=False),
    st.floats(allow_nan=False, allow_infinity=False),
)
def test_a_rounded_threshold_parts_its_neighbours(first, second):
    low, high = sorted([first, second])
    assert low == high or low <= roundest(low, high) < high


@given(st.integers(1, 9999), st.integers(1, 300))
def test_no_threshold_has_fewer_digits(low, width):
    def digits(value):
        return len(str(value).rstrip("0"))

    found = roundest(low, low + width)
    assert found % 1 == 0 and digits(int(found)) == min(map(digits, range(low, low + width)))
