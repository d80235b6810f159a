import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from typica import InputError
from typica.storage.records import Records
from typica.trials import VisualTuringTest
from typica.trials.visual import BlindGuesser, Detector, Question, VisionModel, read_scenes
from typica.trials.visual.answers import PURPOSE, recorded
from typica.trials.visual.questions import KINDS
from typica.trials.visual.scenes import Scene
from typica.trials.visual.trial import find_photos
from typica.web import Server, desk_routes
from typica.web.operating import OperatorDeck


def street(number):
    rng, objects = np.random.default_rng(number), []
    for kind in (
        ["person"] * rng.poisson(2.5) + ["car"] * rng.poisson(1.2) + ["dog"] * rng.poisson(0.3)
    ):
        left, top = rng.integers(0, 75, 2).tolist()
        box = [left, top, left + int(rng.integers(8, 25)), top + int(rng.integers(8, 25))]
        traits = {name: bool(rng.random() < 0.5) for name in ("hat", "walking") if kind == "person"}
        objects.append({"type": kind, "box": box, "attributes": traits})
    talking = [{"name": "facing", "objects": [0, 1], "ordered": False}] * (len(objects) > 1)
    return {"id": number, "width": 100, "height": 100, "objects": objects, "relations": talking}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    path = tmp_path_factory.mktemp("scenes") / "scenes.jsonl"
    path.write_text("\n".join(json.dumps(street(number)) for number in range(540)))
    return path, read_scenes(path)


@pytest.fixture(scope="module")
def asked(scenes):
    test = VisualTuringTest(scenes[1][:500], questions=14)
    return test, test.ask_all(scenes[1][500:])


def test_answers_match_a_naive_reading_of_the_scene_and_follow_a_story(scenes, asked):
    def overlap(a, b):
        return min(a[2], b[2]) > max(a[0], b[0]) and min(a[3], b[3]) > max(a[1], b[1])

    for scene in scenes[1][500:]:
        named, newest = {}, None
        for question, answer, chance in asked[1][scene.id]:
            assert abs(chance - 0.5) <= 0.2
            if question.region:
                fitting = [
                    t
                    for t in scene.things
                    if t.type in question.types
                    and overlap(t.box, question.region)
                    and all(t.attributes[a] for a in question.attributes)
                    and not any(t is other for other in named.values())
                ]
                assert answer == (len(fitting) == 1 if question.names else len(fitting) > 0)
                if answer and question.names:
                    named[newest := question.names[0]] = fitting[0]
                continue
            assert newest in question.names
            first, second = named[question.names[0]], named[question.names[-1]]
            if question.kind == "attribute":
                assert answer == (any if question.either else all)(
                    map(first.attributes.get, question.attributes)
                )
            elif question.relation == "left of":
                assert answer == (sum(first.box[::2]) < sum(second.box[::2]))


def test_blind_guessing_fails_and_seeing_succeeds(scenes, asked, tmp_path):
    test, transcripts = asked
    seeing = Detector()
    seeing.detect = lambda photo: scenes[1][int(photo.name)]
    systems = {"blind": BlindGuesser(test.scenes), "seeing": seeing}
    scores = test.score(systems, transcripts, {image: tmp_path / image for image in transcripts})
    assert {row["kind"] for row in scores.rows} == set(KINDS)
    assert scores.accuracy("blind")[0] < 0.61
    assert scores.accuracy("seeing", "existence")[0] > 0.75


def test_an_image_is_left_out_of_its_own_population(scenes):
    among, others = VisualTuringTest(scenes[1][:200]), VisualTuringTest(scenes[1][1:200])
    others.vocabulary = among.vocabulary
    asked = [test.ask(scenes[1][0]) for test in (among, others)]
    assert [turn[:2] for turn in asked[0]] == [turn[:2] for turn in asked[1]] != []
    guesser = BlindGuesser(among.scenes)
    scores = among.score({"among": guesser, "not": BlindGuesser(others.scenes)}, {"0": asked[0]})
    assert all(row["answers"]["among"] == row["answers"]["not"] for row in scores.rows)
    question = Question("existence", "plane", ("plane",), region=(0, 0, 1, 1))
    assert len(guesser.evidence(question, [])[1]) == 2 * 199


def test_photos_find_their_scenes():
    known = [Scene("007"), Scene("8"), Scene("9", file_name="x/Hall.JPG")]
    assert list(find_photos(["007.png", "008.png", "hall.jpg"], known)) == ["007", "8", "9"]
    with pytest.raises(InputError, match="are both '8'"):
        find_photos(["a/8.png", "b/8.png"], known)


def test_coco_annotations_and_bad_lines(tmp_path):
    coco = {
        "images": [{"id": 5, "width": 200, "height": 100, "file_name": "a.jpg"}],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [{"image_id": 5, "category_id": 1, "bbox": [50, 10, 100, 40], "iscrowd": 1}],
    }
    (path := tmp_path / "s.json").write_text(json.dumps(coco, indent=1))
    (thing,) = read_scenes(path)[0].things
    assert (thing.type, thing.box, thing.crowd) == ("person", (0.25, 0.1, 0.75, 0.5), True)
    path.write_text(json.dumps(street(1)) + '\n{"id": 2}')
    with pytest.raises(InputError, match="line 2: this is not a scene .it lacks 'objects'"):
        read_scenes(path)


@pytest.mark.parametrize(
    ("reply", "answer"), [("Yes.", True), ("I'd say no", False), ("Nope", None)]
)
def test_a_vision_model_gets_the_marked_photo(tmp_path, reply, answer):
    Image.new("RGB", (80, 60)).save(tmp_path / "1.png")
    endpoint = SimpleNamespace(
        complete=lambda messages, image: reply if image[:2] == b"\xff\xd8" else ""
    )
    question = Question("existence", "car", ("car",), region=(0, 0, 0.5, 0.5))
    assert VisionModel(endpoint)(tmp_path / "1.png", question, []) is answer


def test_a_person_answers_rejects_and_undoes_in_the_browser(
    scenes, asked, browser, typica_cli, tmp_path
):
    from playwright.sync_api import expect

    Image.new("RGB", (80, 60)).save(photo := tmp_path / "new.png")
    with Records("answers", PURPOSE) as records:
        deck = OperatorDeck(asked[0], {"new": photo}, records)
        with Server(desk_routes(deck, records)) as server:
            page = browser.new_page()
            page.goto(server.link())
            first = page.inner_text(".headline")
            for key in "yanyzn":
                page.keyboard.press(key)
            expect(page.locator("#tally")).to_have_text("Yes: 1 · No: 2 · Ambiguous: 1")
            assert page.locator("#card img").evaluate("image => image.naturalWidth") == 800
            page.close()
        (turns,) = recorded(records).values()
    assert ([turn.answer for turn in turns], turns[0].question.text) == (
        [True, False, False],
        first,
    )
    arguments = "--photos", photo, "--records", "answers", "--no-page", "-o", "out.jsonl"
    status, out, _ = typica_cli("trial", "visual", scenes[0], *arguments)
    assert (status, "on 3 questions about 1 image" in out) == (0, True)
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 3
