"""Photos, through a tiny network with random weights that needs no download."""

import shutil

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist

import typica
from typica import InputError
from typica.monitor.images import heat_map, save_masks
from typica.monitor.images.backbone import Backbone, _spans
from typica.monitor.images.bank import PatchBank, _farthest_first


def save_network(folder, seed=0):
    torch.manual_seed(seed)
    config = transformers.Dinov2Config(
        hidden_size=48, num_hidden_layers=2, num_attention_heads=2, patch_size=8, image_size=128
    )
    transformers.Dinov2Model(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return save_network(tmp_path_factory.mktemp("network"))


def cloth(seed, shape=(128, 128)):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return (170 + 40 * noise).clip(0, 255).astype(np.uint8)


def stained(pixels, top=90, left=14, side=22):
    pixels = pixels.copy()
    pixels[top : top + side, left : left + side] = 20
    return pixels


@pytest.fixture(scope="module")
def monitor(network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    for seed in range(24):
        Image.fromarray(cloth(seed)).save(folder / f"{seed}.PNG")
    (folder / "notes.txt").write_text("Line 3")
    (folder / "broken.jpg").write_bytes(b"\xff\xd8 no more")
    typica.learn(folder, backbone=network).save(folder / "m")
    return typica.load(folder / "m")


def test_a_stain_is_found_placed_and_masked(monitor, typica_cli, tmp_path):
    assert "Left out" in str(monitor)
    monitor.save("m")
    (tmp_path / "new").mkdir()
    Image.fromarray(cloth(50)).save("new/a.png")
    Image.fromarray(stained(cloth(51))).resize((256, 256)).save("new/b.png")
    (tmp_path / "new/c.png").write_bytes(b"\x89PNG broken")
    assert typica_cli("check", "m", "new", "--masks", "masks", "--report", "r.html")[0] == 0
    fine, stain, broken = monitor.check("new").table.to_dicts()
    assert [row["flagged"] for row in (fine, stain, broken)] == [False, True, True]
    assert stain["reason"].startswith("an unusual patch at the lower left")
    assert [stain[side] for side in ("left", "top", "right", "bottom")] == pytest.approx(
        [28, 180, 72, 224], abs=14
    )
    assert "damaged" in broken["reason"]
    (mask,) = (np.asarray(Image.open(path)) for path in (tmp_path / "masks").iterdir())
    assert (mask.shape, mask[200, 50], mask[50, 200]) == ((256, 256), 255, 0)
    assert (tmp_path / "r.html").read_text().count("data:image/jpeg") == 3


def test_how_a_photo_was_saved_and_its_batch_change_nothing(monitor, tmp_path):
    pixels = stained(cloth(60))
    photo, turned = Image.fromarray(pixels), Image.Exif()
    turned[274] = 6
    photo.save(tmp_path / "grey.png")
    photo.convert("RGBA").save(tmp_path / "alpha.png")
    photo.rotate(90).save(tmp_path / "turned.png", exif=turned)
    Image.fromarray(pixels.astype(np.uint16) * 257).save(tmp_path / "deep.tif")
    alone = monitor.check([pixels]).table["strangeness"][0]
    assert monitor.check(tmp_path).table["strangeness"].to_list() == [alone] * 4


def test_near_copies_are_grouped_so_that_the_rate_holds(network):
    rng = np.random.default_rng(0)
    shots = [
        (cloth(part) + rng.normal(0, 0.3, (128, 128))).round().astype(np.uint8)
        for part in range(14)
        for _ in range(3)
    ]
    monitor = typica.learn(shots, "images", 0.1, backbone=network)
    assert monitor.normal.groups == 14
    assert monitor.check([cloth(100 + seed) for seed in range(40)]).table["flagged"].mean() < 0.3


def test_a_small_defect_survives_in_a_large_photo(network):
    monitor = typica.learn(
        [cloth(seed, (320, 400)) for seed in range(6)], "images", backbone=network
    )
    findings = monitor.check([stained(cloth(9, (320, 400)), 152, 296, 12)])
    assert findings.table["flagged"][0]
    heat = heat_map(findings, 0)
    assert np.unravel_index(heat.argmax(), heat.shape) == pytest.approx((158, 302), abs=8)


def test_aligning_finds_a_missing_part(network):
    def board(seed, screws=((30, 30), (30, 86), (86, 30), (86, 86))):
        pixels = cloth(seed)
        pixels[56:70, 20:100] = 250
        for top, left in screws:
            pixels = stained(pixels, top, left, 14)
        return np.roll(pixels, np.random.default_rng(seed).integers(-6, 7, 2), (0, 1))

    monitor = typica.learn([board(seed) for seed in range(14)], backbone=network, align=True)
    found = monitor.check([board(30), board(31, ((30, 30), (86, 30), (86, 86)))], 0.05).table
    assert found["flagged"].to_list() == [False, True]
    assert "upper right" in found["reason"][1]


def test_a_backbone_that_changed_or_is_missing_is_never_replaced(tmp_path):
    folder = save_network(tmp_path / "network")
    typica.learn([cloth(seed) for seed in range(6)], backbone=folder).save(tmp_path / "m")
    save_network(folder, seed=1)
    with pytest.raises(InputError, match="not the weights that the model was learned with"):
        typica.load(tmp_path / "m").check([cloth(9)])
    with pytest.raises(InputError, match="not a folder and cannot be downloaded"):
        Backbone(tmp_path / "no" / "such" / "folder")


def test_a_backbone_that_moved_is_found_by_its_new_name(network, tmp_path, monkeypatch):
    folder = shutil.copytree(network, tmp_path / "here")
    monitor = typica.learn([cloth(seed) for seed in range(6)], backbone=folder)
    monitor.save(tmp_path / "m")
    folder.rename(tmp_path / "there")
    with pytest.raises(InputError, match="none of the weights .*here, .*TYPICA_BACKBONE"):
        typica.load(tmp_path / "m").check([cloth(9)])
    monkeypatch.setenv("TYPICA_BACKBONE", str(tmp_path / "there"))
    found = typica.load(tmp_path / "m").check([cloth(9)])
    assert found.table.equals(monitor.check([cloth(9)]).table)
    save_network(tmp_path / "there", seed=1)
    with pytest.raises(InputError, match="there: these are not the weights"):
        typica.load(tmp_path / "m").check([cloth(9)])


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "preprocessor_config.json"])
def test_a_damaged_backbone_is_named(network, tmp_path, name):
    folder = shutil.copytree(network, tmp_path / "copy")
    (folder / name).write_text("{ cut short")
    with pytest.raises(InputError, match="copy: this backbone cannot be loaded"):
        Backbone(folder)


@pytest.mark.parametrize("array", [np.zeros((0, 9)), np.full((9, 9), "a"), np.zeros(9)])
def test_arrays_that_are_no_photos_are_refused(monitor, array):
    with pytest.raises(InputError, match="is no photo"):
        monitor.check([array])


def test_a_full_disk_leaves_no_masks(monitor, tmp_path, full_disk):
    findings = monitor.check([stained(cloth(51))])
    with full_disk(50), pytest.raises(InputError, match="masks: cannot be written"):
        save_masks(findings, tmp_path / "masks")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_features_match_the_reference_implementation(network, precision, monkeypatch):
    monkeypatch.setattr("typica.monitor.images.backbone._quickest_precision", lambda: precision)
    pixels = np.random.default_rng(0).integers(256, size=(64, 96, 3), dtype=np.uint8)
    scaled = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    batch = torch.tensor(scaled).permute(2, 0, 1)[None].float()
    last = (
        transformers.Dinov2Model.from_pretrained(network)(batch).last_hidden_state[0, 1:].detach()
    )
    ours = Backbone(network).patches(pixels).reshape(96, -1)[:, -48:]
    assert min(np.corrcoef(pair)[0, 1] for pair in zip(ours, last, strict=True)) > 0.999


def test_a_convolutional_backbone_gives_a_grid_too(tmp_path):
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 8, 12, 16], depths=[1] * 4
    )
    transformers.ResNetModel(config).save_pretrained(tmp_path)
    assert Backbone(tmp_path).patches(np.zeros((64, 96, 3), np.uint8)).shape == (4, 6, 20)


def test_tiles_cover_every_patch_once():
    for count in range(1, 130):
        kept = [np.arange(start, end)[keep] for start, end, keep in _spans(count)]
        assert np.concatenate(kept).tolist() == list(range(count))


def test_bank_and_coreset_match_naive_twins():
    rng = np.random.default_rng(0)
    good, new = (rng.normal(size=(count, 30)).astype(np.float16) for count in (500, 20))
    distances, owners = PatchBank(good, np.arange(500), 0).search(new)
    np.testing.assert_allclose(distances, cdist(new, good).min(axis=1), rtol=1e-3)
    np.testing.assert_array_equal(owners, cdist(new, good).argmin(axis=1))
    picks = [0]
    for _ in range(9):
        picks.append(cdist(good, good[picks]).min(axis=1).argmax())
    assert _farthest_first(np.ascontiguousarray(good.T, np.float32), 10).tolist() == picks
