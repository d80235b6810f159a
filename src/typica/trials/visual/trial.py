"""Questions with true answers from an operator, and a system's score on them."""

import os
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.progress import report_progress
from typica.base.wording import counted, quoted
from typica.trials.visual.engine import Interview, Vocabulary
from typica.trials.visual.questions import Turn
from typica.trials.visual.replay import Replay
from typica.trials.visual.scenes import Scene, read_scenes
from typica.trials.visual.scores import Scores
from typica.trials.visual.systems import BlindGuesser, System

_LEAST_SCENES, _MOST_SCENES = 50, 3000


class VisualTuringTest:
    """Asks yes-or-no questions about an image, each near a coin toss given the answers so far.

    Parameters
    ----------
    scenes : path or sequence of Scene
        Annotated scenes like those to be asked about; the first 3,000 are used.
    questions : int
        The most for one image.
    tolerance : float
        How far from one half a question's chance of yes may be, where no closer one is left.
    """

    def __init__(
        self,
        scenes: PathLike | Sequence[Scene],
        *,
        questions: int = 40,
        tolerance: float = 0.2,
        seed: int = 0,
    ) -> None:
        given = read_scenes(scenes) if isinstance(scenes, str | os.PathLike) else scenes
        if len(given) < _LEAST_SCENES or not any(scene.things for scene in given):
            raise InputError(
                f"The engine needs at least {_LEAST_SCENES} scenes with objects to learn from, and "
                f"has {counted(len(given), 'scene')}."
            )
        if not 0 < tolerance <= 0.5 or questions < 1 or seed < 0:
            raise InputError(
                "Give a tolerance from 0 to 0.5, 1 or more questions and a seed from 0."
            )
        self.scenes = list(given[:_MOST_SCENES])
        self.questions, self.tolerance, self.seed = questions, tolerance, seed
        self.vocabulary = Vocabulary(self.scenes)
        self._population = Replay(self.scenes, mirrors=True)

    def interview(self, image: str) -> Interview:
        """Start on the image with this id. If it is among the scenes, it is left out of them."""
        seed = [self.seed, zlib.crc32(image.encode(errors="replace"))]
        return Interview(self.vocabulary, self._population.fresh(image), self.tolerance, seed)

    def ask(self, scene: Scene) -> list[Turn]:
        """Return the questions about `scene`, with its annotations as the operator."""
        interview, operator = self.interview(scene.id), Replay([scene])
        while len(interview.history) < self.questions and (proposal := interview.propose()):
            question, chance = proposal
            answer = int(operator.answers(question)[0])
            interview.tell(question, answer > 0 if answer else None, chance)
            operator.hear(question, answer > 0)
        return interview.history

    def ask_all(self, scenes: Sequence[Scene]) -> dict[str, list[Turn]]:
        for image, count in Counter(scene.id for scene in scenes).most_common(1):
            if count > 1:
                raise InputError(
                    f"{count:,} scenes to ask about have the id {quoted(image)}. Give each its own."
                )
        transcripts = {}
        for done, scene in enumerate(scenes):
            report_progress("Asking", done, len(scenes))
            transcripts[scene.id] = self.ask(scene)
        report_progress("Asking", len(scenes), len(scenes))
        return transcripts

    @staticmethod
    def score(
        systems: Mapping[str, System],
        transcripts: Mapping[str, list[Turn]],
        photos: Mapping[str, Path] | None = None,
    ) -> Scores:
        """Put each question to each system, telling it the truth after it has answered."""
        rows: list[dict[str, Any]] = []
        for done, (image, turns) in enumerate(transcripts.items()):
            report_progress("Answering", done, len(transcripts))
            photo = (photos or {}).get(image)
            for system in systems.values():
                if isinstance(system, BlindGuesser):
                    system.begin(image)
            for position, (question, truth, chance) in enumerate(turns):
                said = {
                    name: own(photo, question, turns[:position]) for name, own in systems.items()
                }
                answers = {name: None if own is None else bool(own) for name, own in said.items()}
                about = {"image": image, "kind": question.kind, "question": question.text}
                rows.append(about | {"chance": chance, "truth": truth, "answers": answers})
        report_progress("Answering", len(transcripts), len(transcripts))
        return Scores(rows)


def find_photos(files: Iterable[str], scenes: Sequence[Scene]) -> dict[str, Path]:
    """Map image ids to photos, which are named by a scene's `file_name` or by its id."""
    by_name = {Path(scene.file_name).name.lower(): scene.id for scene in scenes}
    ids, photos = {scene.id for scene in scenes}, dict[str, Path]()
    for path in map(Path, files):
        padded = path.stem.isascii() and path.stem.isdigit() and path.stem not in ids
        image = by_name.get(path.name.lower(), str(int(path.stem)) if padded else path.stem)
        if photos.setdefault(image, path) != path:
            raise InputError(f"{path} and {photos[image]} are both {quoted(image)}. Rename one.")
    return photos
