"""Records of trials as released must open in every later release, and give the same results."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from typica.storage.records import Records
from typica.trials.visual.answers import PURPOSE
from typica.web.operating import OperatorDeck

HERE = Path(__file__).parent
made = runpy.run_path(str(HERE / "make.py"))


def rounded(text):
    return json.loads(text, parse_float=lambda number: round(float(number), 9))


@pytest.mark.parametrize("name", made["FILES"])
def test_released_records_give_their_results(name, tmp_path):
    found = made["FILES"][name][1](shutil.copy(HERE / name, tmp_path))
    assert rounded(json.dumps(found)) == rounded((HERE / name).with_suffix(".json").read_text())


def test_a_released_transcript_test_goes_on(tmp_path):
    first = json.loads((HERE / "transcripts.json").read_text())["rows"][0]
    with made["transcript_test"](shutil.copy(HERE / "transcripts.trial", tmp_path)) as test:
        assert list(test.pair("judge 1", 1)["A"][0]) == first["sides"]["A"]["exchanges"][0]
        for number in 1, 2:
            assert not test.finished.is_set()
            test.decide("judge 4", number, "A", {"fear": (1, 2)})
            test.check_finished()
        assert test.finished.is_set() and len(test.results().rows()) == 8


@pytest.mark.parametrize("seed", [0, 1])
def test_a_released_operator_goes_on_whatever_the_seed(seed, tmp_path):
    with Records(shutil.copy(HERE / "visual.answers", tmp_path), PURPOSE) as records:
        deck = OperatorDeck(made["visual_test"](seed), {"street": Path()}, records)
        assert deck.items("")[:-1] == list(records.latest("verdict"))
        assert len(deck.items("")) == 5
