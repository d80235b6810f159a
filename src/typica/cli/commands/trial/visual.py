from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import typica
from typica.base.errors import InputError
from typica.base.files import check_outputs
from typica.cli.console import note_saved, show
from typica.cli.hosting import attend
from typica.cli.options import Output


def command(
    scenes: Path,
    /,
    *,
    test: Path | None = None,
    photos: list[str] | None = None,
    records: Path | None = None,
    page: Annotated[bool, Parameter(negative="--no-page")] = True,
    system: Literal["blind", "detector"] = "blind",
    url: str | None = None,
    model: str | None = None,
    questions: int = 40,
    seed: int = 0,
    output: Output | None = None,
    report: Path | None = None,
    port: int = 0,
) -> None:
    """The visual Turing test: yes-or-no questions about images that only seeing can answer.

    Parameters
    ----------
    scenes
        Annotated scenes to learn the questions' chances from: COCO format or JSON Lines.
    test
        Annotations of the images to ask about, which answer in place of a person.
    photos
        The photos to ask about: files, globs or folders, named by their scenes' ids or file names.
    records
        A SQLite file for a person's answers, given on a local page; for photos with no annotations.
    page
        With --no-page, only score on the answers that are in the records already.
    system
        What to test beside the blind guesser; 'detector' is facebook/detr-resnet-50.
    url
        Test the vision model behind this OpenAI-compatible address.
    model
        That model's name.
    questions
        The most for one image.
    seed
        Breaks ties between equally fair questions.
    output
        Write every question with its answers as JSON Lines.
    report
        Write the scores as one HTML file.
    port
        The page's port on this machine; 0 takes a free one.
    """
    from typica.trials import export, visual
    from typica.trials.visual.trial import find_photos

    if test and records:
        raise InputError("Annotations or a person can answer. Give --test or --records, not both.")
    if not photos and (not test or url or system != "blind"):
        raise InputError("Give --photos. Only the blind guesser, with --test, does without them.")
    if model and not url:
        raise InputError("--model needs the model's address. Give it with --url.")
    files = _photo_files(photos) if photos else []
    export.check_export_name(output)
    check_outputs([output, report, records], [scenes, *filter(None, [test]), *files])
    systems: dict[str, Any] = {"detector": visual.Detector()} if system == "detector" else {}
    if url:
        systems[model or "vision model"] = visual.VisionModel(
            typica.agents.ChatEndpoint(url, model)
        )
    known = visual.read_scenes(scenes)
    trial = visual.VisualTuringTest(known, questions=questions, seed=seed)
    annotated = visual.read_scenes(test) if test else known
    found = find_photos(files, annotated)
    if records:
        transcripts = _from_a_person(trial, found, records, page, port)
    elif asked := [scene for scene in annotated if scene.id in found or not files]:
        transcripts = trial.ask_all(asked)
    else:
        raise InputError(
            "No photo has annotations. Give them with --test, or answer with --records."
        )

    systems["blind guesser"] = visual.BlindGuesser(trial.scenes)
    scores = trial.score(systems, transcripts, found)
    if output:
        export.write_json_lines(scores.rows, output)
    if report:
        scores.report(report)
    show(scores.page(pictures=False))
    note_saved(answers=output, report=report)


def _photo_files(photos: list[str]) -> list[str]:
    from typica.io.images import PHOTO_ENDINGS

    return typica.io.list_files(photos, PHOTO_ENDINGS)


def _from_a_person(trial: Any, photos: dict[str, Path], path: Path, page: bool, port: int) -> Any:
    from typica.storage.records import Records, stored_records
    from typica.trials.visual.answers import PURPOSE, recorded

    if page:
        from typica.web import Server, desk_routes
        from typica.web.operating import OperatorDeck

        with (
            Records(path, PURPOSE) as records,
            Server(desk_routes(OperatorDeck(trial, photos, records), records), port=port) as server,
        ):
            attend(server)
    with stored_records(path, PURPOSE) as records:
        return {image: turns for image, turns in recorded(records).items() if image in photos}
