"""How guessable the visual Turing test's questions are, its speed, and the detector baseline."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import options, timed
from typica.trials.visual import BlindGuesser, Detector, VisualTuringTest, read_scenes
from typica.trials.visual.trial import find_photos


def tree_guesser(scenes):
    replayed = BlindGuesser(scenes)

    def guess(photo, question, history):
        past, answers = replayed.evidence(question, history)
        tree = DecisionTreeClassifier(min_samples_leaf=20, random_state=0)
        tree.fit(np.c_[past, np.ones(len(past))], answers)
        return tree.predict(np.ones((1, len(history) + 1)))[0] > 0

    return guess


if __name__ == "__main__":
    given = options(__doc__, images=300, skip_photos=False)
    scenes = read_scenes(given.data / "scenes" / "scenes.jsonl")
    train, test = scenes[:783], VisualTuringTest(scenes[:783])
    seconds, transcripts = timed(lambda: test.ask_all(scenes[783:][: given.images]), 1)
    scores = test.score(
        {"neighbours": BlindGuesser(train), "tree": tree_guesser(train)}, transcripts
    )
    print(f"{scores}\n{1000 * seconds / len(scores.rows):.1f} ms for each answered question\n")
    if not given.skip_photos:
        photos = find_photos(map(str, (given.data / "scenes" / "photos").glob("*.jpg")), scenes)
        others = [scene for scene in scenes if scene.id not in photos]
        transcripts = VisualTuringTest(others).ask_all([s for s in scenes if s.id in photos])
        print(
            test.score(
                {"detector": Detector(), "neighbours": BlindGuesser(others)}, transcripts, photos
            )
        )
