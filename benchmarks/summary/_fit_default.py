"""Fit the default weights and cue words on all three sets, and write them into the package."""

import json

from benchmarks.harness import options
from benchmarks.summary._sets import fitted, load
from typica.summary import Summarizer
from typica.summary.presets import DEFAULT_FILE

if __name__ == "__main__":
    summarizer = fitted(Summarizer(None), load(options(__doc__).data))
    state = {"weights": summarizer.weights, "cues": summarizer.cues}
    DEFAULT_FILE.write_text(json.dumps(state, indent=0) + "\n", "utf-8")
