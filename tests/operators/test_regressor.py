import numpy as np
import pytest
from sklearn.base import clone

from typica import InputError
from typica.base.progress import listening
from typica.operators import OperatorRegressor, pdes

SMALL = {"hidden_channels": 8, "n_layers": 2, "n_modes": 8}


def waves(count, size, shift=0.0):
    amounts, x = (
        np.random.default_rng(0).normal(size=(count, 4)),
        2 * np.pi * (np.arange(size) / size - shift),
    )
    return amounts @ [np.sin(x), np.cos(x), np.sin(2 * x), np.cos(2 * x)]


def test_a_shift_is_learned_carries_to_a_finer_grid_and_rolls_out(tmp_path):
    model = OperatorRegressor(epochs=40, **SMALL).fit(waves(128, 16), waves(128, 16, 0.1))
    model.save(tmp_path / "m")
    model = OperatorRegressor.load(tmp_path / "m")
    assert model.periodic_
    assert model.score(waves(150, 45)[128:], waves(150, 45, 0.1)[128:]) > 0.97
    np.testing.assert_allclose(model.rollout(waves(5, 16), 3)[:, 2], waves(5, 16, 0.3), atol=0.2)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float64"])
@pytest.mark.parametrize("shape", [(6, 7), (6, 7, 2), (3, 6, 7)])
def test_channels_frames_and_types(shape, dtype):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(8, 6, 7, 3)), 1000 + rng.normal(size=(8, *shape))
    model = clone(OperatorRegressor(epochs=1, ndim=2, loss="h1", dtype=dtype, **SMALL))
    np.testing.assert_allclose(model.fit(x, y).predict(x), y, atol=8)


def test_points_take_a_gno():
    rng = np.random.default_rng(0)
    points, amounts, queries = (
        50 * rng.random((150, 2)),
        rng.normal(size=(64, 2)),
        np.full((1, 2), 20.0),
    )
    model = OperatorRegressor(epochs=30, **SMALL).fit(
        amounts @ points.T, 2 * amounts @ points.T, points
    )
    guess = model.predict(amounts @ points.T, queries=queries)
    assert np.corrcoef(guess[:, 0], amounts.sum(axis=1))[0, 1] > 0.98


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("typica.operators.training._CHECKPOINT_SECONDS", -1)
    x, y = waves(32, 8), waves(32, 8, 0.2)
    model, seen = OperatorRegressor(epochs=6, checkpoint=tmp_path / "c", **SMALL), []

    def interrupt(task, done, total):
        if done > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), listening(interrupt):
        model.fit(x, y)
    with listening(lambda task, done, total: seen.append(done)):
        model.fit(x, y)
    assert seen[0] > 0.5
    whole = OperatorRegressor(epochs=6, **SMALL).fit(x, y)
    np.testing.assert_array_equal(model.predict(x), whole.predict(x))
    with pytest.raises(InputError, match="other data or settings"):
        model.fit(x, -y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.zeros((4, 9)), "does not lie on the grid"),
        (np.zeros((3, 8)), "y has 3"),
        (np.full((4, 8), np.nan), "NaN"),
    ],
)
def test_bad_arrays_are_refused(y, message):
    with pytest.raises(InputError, match=message):
        OperatorRegressor().fit(np.zeros((4, 8)), y)


def test_the_commands_warn_of_an_unfamiliar_input(typica_cli, tmp_path):
    assert (
        typica_cli(
            *[
                "operator",
                "generate",
                "darcy",
                "-o",
                "d.npz",
                "--samples",
                "120",
                "--resolution",
                "12",
            ]
        )[0]
        == 0
    )
    status, out, _ = typica_cli(
        *[
            "operator",
            "train",
            "d.npz",
            "-o",
            "m",
            "--epochs",
            "2",
            "--width",
            "8",
            "--report",
            "t.html",
        ]
    )
    assert (status, "held-out" in out) == (0, True)
    x, y = pdes.darcy(6, 24, seed=5)
    x[4] *= 10
    np.savez("new.npz", x=x, y=y)
    status, out, err = typica_cli(
        *["operator", "predict", "m", "new.npz", "-o", "p.npz", "--report", "p.html"]
    )
    assert np.load("p.npz")["y"].shape == (6, 24, 24)
    assert np.load("p.npz")["familiar"].tolist() == [True] * 4 + [False, True]
    assert "1 of 6 inputs" in err
    assert "far above the usual" in out
    assert "truth" in (tmp_path / "p.html").read_text()
    assert typica_cli(*["operator", "predict", "m", "new.npz", "-o", "new.npz"])[0] == 2
