from pathlib import Path

import pytest


def stage():
    Path("words.txt").write_text("pump typica zorblat\n")
    Path("ours.dict").write_text("typica T IH1 P IH0 K AH0\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TYPICA_CACHE", str(Path("cache").resolve()))
        yield {}
