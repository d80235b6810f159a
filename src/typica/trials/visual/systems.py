"""Systems to test. Each is a callable of the photo's path, a question and the history."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from typica.base.errors import InputError, require
from typica.trials.visual.questions import Question, Turn
from typica.trials.visual.replay import Replay, mirrored
from typica.trials.visual.scenes import Scene, Thing

System = Callable[[Path | None, Question, list[Turn]], bool | None]
"""`None` is no answer, which counts as wrong."""

RULES = (
    "An object is in a region if any part of it shows there. 'New' means not yet named: a yes to "
    "'exactly one' names that object, and it is left out of later counts. Left of and above compare "
    "centres; taller and overlapping compare bounding boxes in the image."
)


class BlindGuesser:
    """Sees the training scenes and the history but no image; its nearest scenes vote."""

    needs_photo = False

    def __init__(self, scenes: Sequence[Scene], neighbours: int = 60) -> None:
        self._scenes, self.neighbours = Replay([*scenes, *map(mirrored, scenes)]), neighbours
        self._heard: list[Turn] | None = None

    def __call__(self, photo: Path | None, question: Question, history: list[Turn]) -> bool:
        past, answers = self.evidence(question, history)
        relevance = (
            np.abs((answers - answers.mean()) @ past) / np.maximum(np.abs(past).sum(0), 1)
            if len(answers)
            else np.zeros(len(history))
        )
        nearest = np.argsort(-past @ relevance, kind="stable")
        return bool(answers[nearest[: self.neighbours if history else None]].sum() > 0)

    def evidence(self, question: Question, history: list[Turn]) -> tuple[Any, Any]:
        """Return, for the scenes that answer `question`, their agreement so far and that answer."""
        if self._heard is None or history[: len(self._heard)] != self._heard:
            self._replay, self._heard, self._past = self._scenes.fresh(), [], []
        for turn in history[len(self._heard) :]:
            self._past.append(self._replay.answers(turn.question) * (1 if turn.answer else -1))
            if turn.answer and turn.question.kind == "uniqueness":
                self._replay.name(turn.question)
            self._heard.append(turn)
        answers = self._replay.answers(question)
        past = np.array(self._past, float).reshape(len(history), len(answers)).T
        return past[answers != 0], answers[answers != 0]


class VisionModel:
    """A model behind an `agents.ChatEndpoint`. It is shown the marked photo and the history."""

    def __init__(self, endpoint: Any) -> None:
        self.endpoint = endpoint

    def __call__(self, photo: Path | None, question: Question, history: list[Turn]) -> bool | None:
        from typica.trials.visual.drawing import marked_photo

        assert photo is not None
        told = [
            f"{q.text} {'Yes' if yes else 'No'}."
            + (f" It is {q.names[0]}." if yes and q.kind == "uniqueness" else "")
            for q, yes, _ in history
        ]
        scope = [f"Only these count: {', '.join(question.types)}."] * (len(question.types) > 1)
        marks = "The region asked about is yellow; named objects were singled out in the blue ones."
        prompt = "\n".join([RULES, marks, *told, *scope, f"{question.text} Answer yes or no."])
        image = marked_photo(photo, question, history)
        reply = self.endpoint.complete([{"role": "user", "content": prompt}], image=image)
        word = re.search(r"\b(yes|no)\b", reply, re.IGNORECASE)
        return None if word is None else word[1].lower() == "yes"


# From the names in timm's ResNet to those in Transformers' own, which needs no torchvision.
_RESNET = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    **{
        rf"model\.layer{stage + 1}\.(\d+)\.{old}\.": rf"model.encoder.stages.{stage}.layers.\1.{new}."
        for stage in range(4)
        for old, new in [
            *((f"conv{n + 1}", f"layer.{n}.convolution") for n in range(3)),
            *((f"bn{n + 1}", f"layer.{n}.normalization") for n in range(3)),
            (r"downsample\.0", "shortcut.convolution"),
            (r"downsample\.1", "shortcut.normalization"),
        ]
    },
}


class Detector:
    """The baseline: it answers from DETR's boxes, and says no where they cannot tell."""

    def __init__(self, name: str = "facebook/detr-resnet-50", confidence: float = 0.85) -> None:
        self.name, self.confidence = name, confidence
        self._network: Any = None
        self._seen: tuple[Path | None, Replay] | None = None

    def __call__(self, photo: Path | None, question: Question, history: list[Turn]) -> bool:
        assert photo is not None
        if self._seen is None or self._seen[0] != photo:
            self._seen = photo, Replay([self.detect(photo)])
        replay = self._seen[1].fresh()
        for turn in history:
            if turn.answer and turn.question.kind == "uniqueness":
                replay.name(replace(turn.question, attributes=()), anyway=True)
        return bool(
            replay.answers(replace(question, attributes=()) if question.region else question)[0] > 0
        )

    def detect(self, photo: Path) -> Scene:
        """Return the objects found, the surest first."""
        from typica.io.images import read_photo

        torch = require("torch", "vision")
        self._network = self._network or self._load()
        pixels = (read_photo(photo).rgb() - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        batch = torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]
        scale = min(640 / min(pixels.shape[:2]), 1066 / max(pixels.shape[:2]))
        batch = torch.nn.functional.interpolate(
            batch, scale_factor=scale, mode="bilinear", antialias=True
        )
        with torch.inference_mode():
            found = self._network(batch)
        scores, labels = found.logits[0].softmax(-1)[:, :-1].max(-1)
        things = []
        for i in scores.argsort(descending=True)[: int((scores > self.confidence).sum())].tolist():
            x, y, width, height = found.pred_boxes[0, i].tolist()
            box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            things.append(Thing(self._network.config.id2label[int(labels[i])], box))
        return Scene(photo.stem, tuple(things))

    def _load(self) -> Any:
        transformers = require("transformers", "vision")
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # It would list the unused batch counters.
        try:
            settings, _ = transformers.DetrConfig.get_config_dict(self.name)
            for key in (
                "backbone",
                "use_timm_backbone",
                "use_pretrained_backbone",
                "backbone_kwargs",
            ):
                settings.pop(key, None)
            settings["backbone_config"] = transformers.ResNetConfig(out_features=["stage4"])
            network, loading = transformers.DetrForObjectDetection.from_pretrained(
                self.name,
                config=transformers.DetrConfig(**settings),
                key_mapping=_RESNET,
                use_safetensors=True,
                output_loading_info=True,
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"The detector {self.name} cannot be had ({str(error).splitlines()[0]}). Check the "
                "connection to huggingface.co."
            ) from error
        finally:
            transformers.logging.set_verbosity(verbosity)
        if loading["missing_keys"]:
            raise InputError(f"{self.name} is not a DETR with a ResNet-50.")
        return network.eval()
