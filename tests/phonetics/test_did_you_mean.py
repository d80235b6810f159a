import subprocess
import sys

import polars as pl
import pytest

import typica
from typica.phonetics import NearMisses

KNOWN = ["Phoenix", "München", "night shift", "Line A", "pump 12", "North", "male", "A+", "Schmidt"]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Feenix", "Phoenix"),
        ("Pheonix", "Phoenix"),
        ("MUNCHEN", "München"),
        ("nite-shift", "night shift"),
        ("LineA", "Line A"),
        ("pupm 12", "pump 12"),
        ("Shmit", "Schmidt"),
        *(
            (other, None)
            for other in ["Line B", "pump 13", "pump 1.2", "South", "female", "A-", "?"]
        ),
    ],
)
def test_slips_are_told_from_other_names(name, meant):
    assert NearMisses(KNOWN).meant(name) == meant


def test_reasons_offer_the_known_category(pumps):
    new = pumps(2, seed=1).with_columns(site=pl.Series(["Muenchen", "Oslo"]))
    assert typica.learn(pumps(400)).check(new).table["reason"].to_list() == [
        "site 'Muenchen' was never seen (did you mean 'München'?)",
        "site 'Oslo' was never seen",
    ]


def test_reasons_load_no_dictionary():
    script = "import sys, typica.monitor.table.reasons; print(*sorted(sys.modules))"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert [name for name in modules if "phonetics." in name] == ["typica.phonetics.spelling"]
