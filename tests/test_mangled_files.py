"""A damaged script, dictionary or scene file is read or refused in words, never with a traceback."""

import json
from importlib.resources import files

import numpy as np
import pytest

from typica import InputError
from typica.agents import Eliza, Parry
from typica.phonetics import Dictionary
from typica.trials.visual import read_scenes

SCRAPS = ["", "[]", "{}", '""', "0", "-1", "1e999", "true", '"x"', '["x"]', "[[1]]", "(", "\0", "é"]
SCENE = {"id": 1, "width": 9, "height": 9, "objects": [{"type": "dog", "box": [1, 1, 5, 5]}]}


def script(agent):
    return (files(f"typica.agents.{agent}") / "script.toml").read_text("utf-8")


READERS = {
    "parry": (lambda: script("parry"), lambda path: Parry(script=path).reply("Why are you here?")),
    "eliza": (lambda: script("eliza"), lambda path: Eliza(path).reply("My mother is sad.")),
    "dictionary": (
        lambda: ";;; note\nREAD  R IY1 D\nREAD(1)  R EH1 D\nreed r iy1 d # plant\n",
        lambda path: Dictionary(path).rhymes("read"),
    ),
    "scenes": (lambda: json.dumps(SCENE) + "\n" + json.dumps(SCENE), read_scenes),
}


def mangled(text, rng):
    lines = text.splitlines()
    row, scrap = rng.integers(len(lines)), rng.choice(SCRAPS)
    words = lines[row].split(" ")
    place = rng.integers(len(words))
    lines[row] = " ".join([*words[:place], scrap, *words[place + 1 :] * int(rng.integers(2))])
    return "\n".join(lines)


@pytest.mark.parametrize("name", READERS)
def test_read_or_refused(name, tmp_path):
    (sample, read), rng, refused = READERS[name], np.random.default_rng(0), 0
    for attempt in range(60):
        path = tmp_path / f"{attempt}.txt"
        path.write_text(mangled(sample(), rng), "utf-8")
        try:
            read(path)
        except InputError:
            refused += 1
    assert refused > 5
