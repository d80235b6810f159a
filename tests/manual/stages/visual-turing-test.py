import json
import runpy
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).parent


def stage():
    rng = np.random.default_rng(0)
    for name, ids in ("train.jsonl", range(100)), ("test.jsonl", ["street"]):
        with open(name, "w") as file:
            for image in ids:
                corners = rng.integers(80, size=(rng.integers(1, 5), 2)).tolist()
                objects = [{"type": "car", "box": [x, y, x + 20, y + 20]} for x, y in corners]
                print(
                    json.dumps({"id": image, "width": 100, "height": 100, "objects": objects}),
                    file=file,
                )
    Path("photos").mkdir()
    Image.new("RGB", (100, 100)).save("photos/street.png")
    answered = HERE.parents[1] / "stored" / "trials" / "visual.answers"
    Path("answers.sqlite").write_bytes(answered.read_bytes())
    by_hand = "typica trial visual train.jsonl --photos photos/ --records answers.sqlite"
    for with_a_model in runpy.run_path(str(HERE / "agents.py"))["stage"]():
        yield {
            "replace": with_a_model["replace"] | {"--system detector": "--system blind"},
            "waits": {f"{by_hand} --no-page": "", by_hand: "http://"},
        }
