import json
import pickle
import zipfile

import numpy as np
import pytest

import typica
from typica import InputError, storage


@pytest.fixture
def saved(pumps, tmp_path):
    monitor = typica.learn(pumps(40))
    monitor.save(tmp_path / "m.typica")
    return monitor, tmp_path / "m.typica"


def rewrite_index(path, change, sealed=False):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries["model.json"] = json.dumps(json.loads(entries["model.json"]) | change)
    if not sealed:
        del entries["checksums.json"]
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data)


def test_a_loaded_model_gives_the_same_findings_and_bytes(saved, pumps, tmp_path):
    monitor, path = saved
    assert typica.load(path).check(pumps(200, 1)).table.equals(monitor.check(pumps(200, 1)).table)
    typica.load(path).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_plain_values_come_back(tmp_path):
    value = {"a": [1, None, -np.inf, (2, "x")], "b": {3: True}, "class": "base.NeighborIndex"}
    storage.save(value, tmp_path / "m")
    assert storage.load(tmp_path / "m") == value


def test_a_flipped_byte_is_caught_or_harmless(saved, pumps):
    monitor, path = saved
    data, expected, caught = path.read_bytes(), monitor.check(pumps(9, 1)).table, 0
    for place in np.random.default_rng(0).integers(len(data), size=150):
        path.write_bytes(data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :])
        try:
            assert typica.load(path).check(pumps(9, 1)).table.equals(expected)
        except InputError:
            caught += 1
    assert caught > 100


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "damaged"),
        (lambda path: path.write_bytes(pickle.dumps([1])), "not a typica model"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "not a typica model"),
        (lambda path: rewrite_index(path, {"version": 999}), "newer typica"),
        (
            lambda path: rewrite_index(path, {"model": {"class": "os.system", "state": {}}}),
            "holds 'os.system'",
        ),
        (lambda path: rewrite_index(path, {"model": {"class": "fusion.X", "state": {}}}), "holds"),
        (lambda path: rewrite_index(path, {"arrays": 3}, sealed=True), "model.json was changed"),
        (lambda path: storage.save([1], path), "holds a list"),
        (lambda path: path.unlink(), "no such model file"),
    ],
)
def test_a_bad_file_gets_a_clear_error(saved, spoil, message):
    spoil(saved[1])
    with pytest.raises(InputError, match=message):
        typica.load(saved[1])
