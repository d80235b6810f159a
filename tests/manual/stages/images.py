import shutil
from pathlib import Path

import numpy as np
from PIL import Image


def stage():
    rng = np.random.default_rng(0)
    for folder, count in ("good_photos", 8), ("new_photos", 2):
        Path(folder).mkdir()
        for number in range(count):
            pixels = rng.integers(120, 124, (32, 32), np.uint8)
            if folder == "new_photos":
                pixels[20:26, 4:10] = rng.integers(256, size=(6, 6))
            Image.fromarray(pixels).save(f"{folder}/{number}.png")
    # The tiny backbone sees little, but a broken photo is always a finding to review.
    Path("new_photos/cut.png").write_bytes(b"\x89PNG")
    shutil.copytree(Path(__file__).parents[2] / "stored" / "backbone", "backbone")
    yield {
        "replace": {"typica learn": "typica learn --backbone backbone --false-alarms 0.8"},
        "waits": {"typica review": "http://"},
    }
