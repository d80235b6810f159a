"""What the commands make of `.npz` files as people write them, and of damaged ones."""

import os

import numpy as np
import pytest

from typica import InputError
from typica.operators.files import read_fields, write_fields

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 200))
X = np.random.default_rng(0).normal(size=(12, 8))
QUICK = ["--epochs", 1, "--width", 4, "--layers", 1]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_file_is_read_whole_or_refused(tmp_path, save):
    save(path := tmp_path / "d.npz", x=X[:2], y=-X[:2])
    whole, rng = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0)
    for _ in range(ROUNDS):
        data = whole.copy()
        data[rng.integers(len(data), size=2)] = rng.integers(256, size=2)
        path.write_bytes(data[: rng.choice([len(data)] * 4 + [rng.integers(len(data))])])
        try:
            fields = read_fields(path, "x", "y")
        except InputError as error:
            assert "d.npz" in str(error) and "\n" not in str(error)
        else:
            np.testing.assert_array_equal([fields["x"], -fields["y"]], [X[:2]] * 2)


def test_case_order_type_and_other_arrays_change_nothing(tmp_path):
    mesh = {"X": np.zeros(3), "notes": np.array({"solver": "rk4"})}
    np.savez(tmp_path / "d.npz", x=np.asfortranarray(X, ">f8"), Y=X > 0, points=range(8), **mesh)
    fields = read_fields(tmp_path / "d.npz", "x", "y")
    np.testing.assert_array_equal([fields["x"], fields["y"]], [X, X > 0])
    assert fields["points"].shape == (8, 1)


@pytest.mark.parametrize(
    ("arrays", "options", "words"),
    [
        ({"points": np.ones((5, 2))}, [], "8 values in each sample, and there are 5 points"),
        ({"points": np.ones((2, 4, 2))}, [], "Give (count, ndim)"),
        ({"x": X[:, :1], "y": X[:, :1]}, [], "2 points or more"),
        ({"x": X + 1j}, [], "real numbers"),
        ({}, ["--ndim=-1"], "ndim must be more than 0"),
        ({}, ["--modes=-2"], "the modes 1 or more"),
        ({}, ["--seed=-1"], "seed must be 0 or more"),
    ],
)
def test_training_refuses_what_does_not_fit(typica_cli, arrays, options, words):
    np.savez("d.npz", **{"x": X, "y": X} | arrays)
    status, _, notes = typica_cli("operator", "train", "d.npz", "-o", "m", *QUICK, *options)
    assert (status, words in notes, os.listdir()) == (2, True, ["d.npz"])


def test_predicting_refuses_what_does_not_fit_before_it_writes(typica_cli):
    np.savez("d.npz", x=X, y=X, points=X[:2].T)
    assert typica_cli("operator", "train", "d.npz", "-o", "m", *QUICK)[0] == 0
    for arrays, words in [
        ({"x": X[:, :5]}, "there are 8 points"),
        ({"x": X, "points": X[:3].T}, "have 2 coordinates"),
        ({"x": X, "y": X[:3]}, "y has the shape (3, 8)"),
    ]:
        np.savez("d.npz", **arrays)
        status, _, notes = typica_cli("operator", "predict", "m", "d.npz", "-o", "p.npz")
        assert (status, words in notes, os.path.exists("p.npz")) == (2, True, False)


def test_a_full_disk_leaves_no_fields(tmp_path, full_disk):
    with full_disk(), pytest.raises(InputError, match="cannot be written"):
        write_fields(tmp_path / "d.npz", x=X)
    assert list(tmp_path.iterdir()) == []
