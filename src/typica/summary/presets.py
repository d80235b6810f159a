"""The weights and cue words of the named methods."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from typica.base.errors import InputError, did_you_mean
from typica.summary.cues import stemmed

METHODS = ("default", "luhn", "edmundson")
DEFAULT_FILE = Path(__file__).with_name("default.json")

# Edmundson's lists were never published whole. These follow his classes: superlatives, words of
# conclusion and of value for a bonus; hedges, belittling words and asides for a stigma.
BONUS = """significant important essential key main major principal best greatest novel new propose
present introduce show demonstrate conclude conclusion result find purpose aim paper improve"""
STIGMA = """hardly impossible perhaps maybe possibly unclear insignificant trivial obviously example
instance figure table see note footnote incidentally thank"""


@cache
def preset(method: str) -> dict[str, Any]:
    """Return the `weights`, and the `cues` as English stems."""
    if method == "default":
        return json.loads(DEFAULT_FILE.read_text("utf-8"))
    if method == "luhn":
        return {"weights": {"clusters": 1.0}, "cues": {}}
    if method == "edmundson":
        # He found cue, title and location together better than any mix with key words.
        weights = {
            "bonus_words": 1.0,
            "stigma_words": -1.0,
            "title_words": 1.0,
            "heading_words": 0.25,
            "first_section": 0.25,
            "last_section": 0.25,
            "paragraph_start": 0.25,
            "paragraph_end": 0.125,
        }
        cues = dict.fromkeys(BONUS.split(), 0.25) | dict.fromkeys(STIGMA.split(), -0.25)
        return {"weights": weights, "cues": stemmed(cues, "en")}
    raise InputError(
        f"Unknown method {method!r}. Use {', '.join(METHODS)} or the file of a fitted summarizer."
        + did_you_mean(method, METHODS)
    )
