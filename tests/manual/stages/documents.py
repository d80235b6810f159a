from pathlib import Path

import numpy as np


def stage():
    rng = np.random.default_rng(0)
    parts, faults = ["printer", "toner", "tray", "scanner"], ["jammed", "empty", "offline", "noisy"]
    for folder, count in ("liked", 40), ("inbox", 5):
        Path(folder).mkdir()
        for number in range(count):
            text = f"The {rng.choice(parts)} in room {number} is {rng.choice(faults)} again."
            Path(folder, f"{number}.md").write_text(text)
    Path("inbox/offer.md").write_text("Win a free cruise! Claim the cruise prize today.")
    yield {}
