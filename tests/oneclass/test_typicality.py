import numpy as np
import pandas as pd
import polars as pl
import pytest

from typica import storage
from typica.oneclass import Typicality

GRADES = ["low", "mid", "high"]


def patients(count, seed):
    rng = np.random.default_rng(seed)
    return {
        "age": rng.normal(50, 10, count).tolist(),
        "grade": rng.choice(GRADES, count).tolist(),
        "ward": rng.choice(list("abcd"), count).tolist(),
    }


def gower(new, good):
    ages = np.abs(np.subtract.outer(new["age"], good["age"])) / np.ptp(good["age"])
    ranks = [[GRADES.index(grade) for grade in table["grade"]] for table in (new, good)]
    wards = np.array(new["ward"])[:, None] != np.array(good["ward"])
    return (ages + np.abs(np.subtract.outer(*ranks)) / 2 + wards) / 3


@pytest.mark.parametrize(
    ("frame", "settings"),
    [
        (pd.DataFrame, {"ordinal": {"grade": GRADES}}),
        (lambda t: pd.DataFrame(t).astype({"grade": pd.CategoricalDtype(GRADES, True)}), {}),
        (lambda t: pl.DataFrame(t).cast({"grade": pl.Enum(GRADES)}), {}),
        (lambda t: list(zip(*t.values(), strict=True)), {"ordinal": {1: GRADES}}),
    ],
)
def test_scores_match_gowers_distance_written_out(frame, settings, tmp_path):
    good, new = patients(80, 0), patients(20, 1)
    new["ward"][0] = "never seen"
    storage.save(Typicality(4, **settings).fit(frame(good)), tmp_path / "m")
    model, apart = storage.load(tmp_path / "m"), gower(new, good)
    np.testing.assert_allclose(
        -model.score_samples(frame(new)), np.sort(apart)[:, :4].mean(1), 1e-4
    )
    expected = 2 * apart.mean(axis=1) - gower(good, good).mean()
    np.testing.assert_allclose(model.proximity(frame(new)), expected)


def test_the_test_keeps_its_level_with_gaps_and_finds_a_wrong_combination():
    def table(count, seed):
        frame = pd.DataFrame(patients(count, seed))
        frame["age"] += 100 * (frame["ward"] == "a")
        return frame.mask(np.random.default_rng(seed + 9).random(frame.shape) < 0.001)

    model = Typicality().fit(table(800, 0))
    assert 0.02 < np.mean(model.test(table(2000, 1)).p_value <= 0.05) < 0.08
    odd = pd.DataFrame({"age": [50.0], "grade": ["mid"], "ward": ["a"]})
    assert model.test(odd).p_value[0] < 0.01


def test_codes_have_no_order_and_text_in_a_number_is_named():
    good = np.column_stack([np.arange(30) % 3, np.arange(30.0)])
    model = Typicality(nominal=[0]).fit(good)
    assert model.score_samples([[3, 5]]) == model.score_samples([[300, 5]])
    with pytest.raises(ValueError, match="Column 1 held numbers, but now holds 'five'"):
        model.score_samples([[0, "five"]])
