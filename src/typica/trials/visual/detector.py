"""The baseline that sees: an object detector, whose boxes answer as annotations would."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from typica.base.errors import InputError, require
from typica.trials.visual.questions import Question, Turn
from typica.trials.visual.replay import Replay
from typica.trials.visual.scenes import Scene, Thing
from typica.trials.visual.systems import needed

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
        if self._seen is None or self._seen[0] != photo:
            self._seen = photo, Replay([self.detect(needed(photo))])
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
