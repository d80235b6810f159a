import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from typica import InputError
from typica.phonetics import Dictionary

KEYS = st.lists(st.sampled_from([*"aB#;,()'é1", "(1)", "(2)", "ß", "İ"]), min_size=1, max_size=4)
RESTS = [" AH0", "  B AE1 T", "\tb", ",K", " T # note", " T #", " ZZ", "", " # T", "\x0c"]
LINES = st.tuples(KEYS.map("".join), st.sampled_from(RESTS + RESTS[:5] * 3)).map("".join)


@given(lines=st.lists(LINES, max_size=4), form=st.sampled_from(["current", "0.7b"]))
@example(lines=["a;(1) AH0"], form="current")
def test_any_file_is_refused_or_survives_saving(tmp_path_factory, lines, form):
    path = tmp_path_factory.getbasetemp() / "any.dict"
    path.write_text("\n".join(lines), "utf-8")
    try:
        words = Dictionary(path, encoding="utf-8")
    except InputError as error:
        assert "any.dict, line" in str(error)
        return
    assert set(words.search("*")) == set(words)
    words.save(path, form)
    assert dict(Dictionary(path, encoding="utf-8")) == dict(words)


@pytest.mark.parametrize("gap", [" ", "\t", ",", ";", ", "])
def test_two_columns_of_a_spreadsheet(tmp_path, gap):
    (tmp_path / "own.csv").write_text(f"pump{gap}P AH1 M P\n")
    assert dict(Dictionary(tmp_path / "own.csv")) == {"pump": [("P", "AH1", "M", "P")]}


def test_a_second_variant_mark_overwrites_nothing(tmp_path):
    (tmp_path / "own.dict").write_text("a AH0\na(2) EY1\na(2)(3) B\n")
    with pytest.raises(InputError, match="line 3"):
        Dictionary(tmp_path / "own.dict")
