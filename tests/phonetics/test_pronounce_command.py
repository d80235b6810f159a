import json
from pathlib import Path

import pocketsphinx
import pytest

from typica import InputError
from typica.phonetics import Dictionary, export_lexicon

pytestmark = pytest.mark.usefixtures("cache")


def test_known_words_guesses_and_a_bad_word(typica_cli):
    status, out, err = typica_cli("pronounce", "Pump", "4\x1b2", "blint")
    known, guess = (" ".join(line.split()) for line in out.splitlines())
    assert known == "Pump P AH1 M P /ˈpʌmp/ 1 syllable, stress 1"
    assert guess == "blint B L IH1 N T /ˈblɪnt/ 1 syllable, stress 1 (guess)"
    assert status == 2
    assert "'4\\x1b2' is not in the dictionary" in err


def test_additions_relations_and_search(typica_cli):
    Path("own.dict").write_text("zump Z AH1 M P\n")
    out = typica_cli("pronounce", "zump", "--add", "own.dict", "--format", "json")[1]
    assert (json.loads(out)["phones"], json.loads(out)["guessed"]) == (
        ["Z", "AH1", "M", "P"],
        False,
    )
    assert "zump" in typica_cli("pronounce", "pump", "--rhymes", "--add", "own.dict")[1].split()
    assert "flint" in typica_cli("pronounce", "blint", "--sounds-like")[1].split()
    out = typica_cli("pronounce", "--search", "^ P AH M P", "--stress", "10")[1]
    words = {line.split()[0] for line in out.splitlines()}
    assert "pumpkin" in words
    assert "pump" not in words
    assert typica_cli("pronounce")[0] == 2
    assert "also an input" in typica_cli("pronounce", "a", "--add", "own.dict", "-o", "own.dict")[2]


def test_pocketsphinx_loads_the_exported_lexicon(typica_cli):
    Path("words.txt").write_text("The\r\npump, blint\n\nTomato.\n")
    status, _, err = typica_cli(
        "pronounce", "--file", "words.txt", "--format", "sphinx", "-o", "a.dic"
    )
    assert status == 0
    assert "Guessed 1 word" in err
    decoder = pocketsphinx.Decoder(dict="a.dic", lm=None, loglevel="FATAL")
    entries = dict(line.split(" ", 1) for line in Path("a.dic").read_text().splitlines())
    assert list(entries) == ["blint", "pump", "the", "the(2)", "tomato", "tomato(2)"]
    assert {word: decoder.lookup_word(word) for word in entries} == entries


def test_festival_and_cmudict_lexicons(tmp_path):
    export_lexicon(["About"], tmp_path / "a.scm", "festival")
    assert (tmp_path / "a.scm").read_text() == '("about" nil (((ax) 0) ((b aw t) 1)))\n'
    for format in ("cmudict", "0.7b"):
        lexicon = export_lexicon(["read", "blint"], tmp_path / "a.dict", format)
        assert dict(Dictionary(tmp_path / "a.dict")) == lexicon


def test_a_list_gives_what_its_words_give_alone(typica_cli):
    words = ["blint", "4x4", "pump-blint", "Zörb!", "pump-7", "z" * 201, "read", "frandle"]
    status, out, err = typica_cli("pronounce", *words, "--format", "json")
    alone = [typica_cli("pronounce", word, "--format", "json")[1] for word in words]
    assert (status, out, err.count("typica: ")) == (2, "".join(alone), 3)


def test_a_full_disk_leaves_nothing(typica_cli, full_disk, tmp_path):
    before = set(tmp_path.iterdir())
    with full_disk(20):
        assert typica_cli("pronounce", "tomato", "-o", "a.txt")[0] == 2
        with pytest.raises(InputError, match="cannot be written"):
            export_lexicon(["tomato"], "a.dic")
        with pytest.raises(InputError, match="cannot be written"):
            Dictionary({"tomato": "T AH0 M EY1 T OW2"}).save("a.dict")
    assert set(tmp_path.iterdir()) == before
