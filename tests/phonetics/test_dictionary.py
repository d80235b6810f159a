import re

import numpy as np
import pytest

from typica import InputError
from typica.phonetics import Dictionary, Pronunciation, homophones, pronounce, rhymes, sounds_like
from typica.phonetics.cmu_format import BUNDLED
from typica.phonetics.likeness import GAP_COST, swap_cost

OLD = """;;; # CMUdict  --  Major Version: 0.07
;;;
#HASH-MARK  HH AE1 M AA2 R K
(PAREN  P ER0 EH1 N
;SEMI-COLON  S EH1 M IY0 K OW1 L AH0 N
DÉJÀ  D EY2 JH AA1
READ  R EH1 D
READ(1)  R IY1 D
"""


def test_the_installed_dictionary_is_whole_and_writes_back_the_same(cmu, tmp_path):
    assert len(cmu) == 126_052
    cmu.save(tmp_path / "copy.dict")
    written, original = (p.read_text() for p in (tmp_path / "copy.dict", BUNDLED / "cmudict.dict"))
    assert sorted(written.splitlines()) == sorted(original.splitlines())
    assert cmu.comments("aalborg") == ["place, danish", ""]
    assert "Carnegie Mellon University" in (BUNDLED / "LICENSE").read_text()


def test_the_old_form_survives_both_forms(tmp_path):
    (tmp_path / "old").write_text(OLD, "latin-1", newline="\r\n")
    words = Dictionary(tmp_path / "old", encoding="latin-1")
    assert list(words) == ["#hash-mark", "(paren", ";semi-colon", "déjà", "read"]
    words.save(tmp_path / "new")
    assert "read(2) R IY1 D\n" in (tmp_path / "new").read_text("utf-8")
    Dictionary(tmp_path / "new").save(tmp_path / "again", "0.7b")
    assert (tmp_path / "again").read_text("utf-8") == OLD


def test_additions_come_first_and_are_found(tmp_path):
    words = Dictionary({"data": ["D EY1 T AH0", "D AE1 T AH0"]})
    assert words.search("AA") == []
    (tmp_path / "own").write_text(
        "# Ours\n\nData\td aa1 t ah0  # as said here\nstrata S T R AA1 T AH0\n"
    )
    words.update(tmp_path / "own")
    assert [own[1] for own in words["DATA"]] == ["AA1", "EY1", "AE1"]
    assert words.comments("data") == ["as said here", "", ""]
    assert words.rhymes("data") == ["strata"]
    assert words.add("data", "D EY1", replace=True)["data"] == [("D", "EY1")]
    (tmp_path / "own").write_text("a AH0\nb B QQ1\n")
    with pytest.raises(InputError, match="own, line 2: 'QQ1' is not an ARPAbet phone"):
        words.update(tmp_path / "own")
    assert "a" not in words


@pytest.mark.parametrize(
    ("word", "ipa", "syllables"),
    [
        ("about", "əˈbaʊt", "AH0|B AW1 T"),
        ("extra", "ˈɛkstɹə", "EH1 K|S T R AH0"),
        ("singer", "ˈsɪŋɚ", "S IH1 NG|ER0"),
        ("atlas", "ˈætləs", "AE1 T|L AH0 S"),
        ("computer", "kəmˈpjutɚ", "K AH0 M|P Y UW1|T ER0"),
        ("hmm", "hm", "HH M"),
    ],
)
def test_ipa_and_syllables(word, ipa, syllables):
    own = pronounce(word)[0]
    assert (own.ipa, "|".join(map(" ".join, own.syllables)), own.guessed) == (ipa, syllables, False)


def test_words_as_people_type_them(cmu):
    assert pronounce(" “Don’t!” ") == cmu["don't"]
    assert pronounce("Café") == cmu["cafe"]
    assert pronounce("pump-seal") == [cmu["pump"][0] + cmu["seal"][0]]
    assert pronounce("zorblat", guesses=0) == []
    for word in ("", "42", "水", "--"):
        with pytest.raises(InputError, match="only Latin letters"):
            pronounce(word)


def test_search_matches_a_naive_twin(sample):
    words, rng = Dictionary(sample), np.random.default_rng(0)
    entries = [(word, f"{own} ", own.stress) for word, found in sample.items() for own in found]
    parts = {
        "*": r"(\w+ )*",
        "?": r"\w+ ",
        "vowel": r"\w+\d ",
        "consonant": "[A-Z]+ ",
        "AH": r"AH\d ",
    }
    parts |= {phone: f"{phone} " for phone in ["S", "T", "N", "IY0"]}
    for _ in range(60):
        chosen, (head, tail) = rng.choice(list(parts), rng.integers(1, 5)), rng.integers(2, size=2)
        twin = re.compile(("^" if head else r"\b") + "".join(map(parts.get, chosen)) + "$" * tail)
        found = words.search(["^"] * head + list(chosen) + ["$"] * tail)
        assert set(found) == {word for word, phones, _ in entries if twin.search(phones)}
        pattern = "".join(rng.choice(list("012?*"), rng.integers(1, 5)))
        twin = re.compile(pattern.replace("?", ".").replace("*", ".*"))
        assert set(words.search_stress(pattern)) == {
            w for w, _, own in entries if twin.fullmatch(own)
        }
    for wrong in ("", "S ^ T", "S XX"):
        with pytest.raises(InputError, match="pattern"):
            words.search(wrong)


def test_sounds_like_matches_a_naive_twin(sample):
    def distance(one, other):
        row = [GAP_COST * place for place in range(len(other) + 1)]
        for a in one:
            above, row = row, [row[0] + GAP_COST]
            for j, b in enumerate(other):
                row.append(min(above[j] + swap_cost(a, b), min(above[j + 1], row[j]) + GAP_COST))
        return row[-1]

    few = dict(list(sample.items())[::10])
    query = Pronunciation("P R EH1 SH ER0")
    twin = {word: min(distance(query, own) for own in found) for word, found in few.items()}
    found = Dictionary(few).sounds_like("", 8, query)
    assert [twin[word] for word in found] == pytest.approx(sorted(twin.values())[:8], abs=1e-5)


def test_related_words():
    assert {"bump", "jump"} < set(rhymes("Pump"))
    assert not {"pump", "camp"} & set(rhymes("pump"))
    assert {"red", "reed"} < set(homophones("read"))
    assert set(sounds_like("nite")[:2]) == {"night", "knight"}
