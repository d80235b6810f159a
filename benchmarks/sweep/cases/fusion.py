import shutil

import numpy as np

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep._pictures import as_bytes, blurred, coloured, grown, marble

PHOTO = (450, 620)
BY_CONTRAST = "--exposure-weight=0 --saturation-weight=0 --contrast-weight=1 --hard-mask"
ORTHORITY = """
from orthority import PanSharpen
PanSharpen("pan.tif", "ms.tif").process(
    "out.tif", build_ovw=False, creation_options={"tiled": True}, overwrite=True
)
"""


def scene(scale, coarse=(130, 170)):
    """Write five bands and their mean at three times the resolution; return the true bands."""
    import rasterio

    truth = 4000 * coloured([3 * side for side in grown(coarse, scale)], bands=5)
    files = {"pan.tif": truth.mean(axis=2)[..., None], "ms.tif": blurred(truth, 1.3)[1::3, 1::3]}
    for (name, pixels), size in zip(files.items(), (1, 3), strict=True):
        layout = dict(zip(["height", "width", "count"], pixels.shape, strict=True))
        place = {"crs": "EPSG:32633", "transform": rasterio.Affine(size, 0, 7e5, 0, -size, 3e6)}
        with rasterio.open(name, "w", dtype="uint16", tiled=True, **layout, **place) as file:
            file.write(np.moveaxis(pixels, -1, 0).round().astype(np.uint16))
    return truth


def bands_in(source):
    import rasterio

    with rasterio.open(source) as file:
        return np.moveaxis(file.read(), 0, -1)


def error(found, truth):
    return 100 * np.sqrt(np.mean((found - truth)[8:-8, 8:-8] ** 2)) / truth.mean()


def focus_series(scale, shape=PHOTO):
    """Return a sharp picture, and three photos that are each sharp on a third of it."""
    sharp = coloured(grown(shape, scale))
    soft, strips = blurred(sharp, 2.5), np.arange(sharp.shape[1])[:, None] * 3 // sharp.shape[1]
    return 255 * sharp, [as_bytes(np.where(strips == k, sharp, soft)) for k in range(3)]


def saved(pictures):
    from PIL import Image

    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(f"{number}.tif")
    return [f"{number}.tif" for number in range(len(pictures))]


def result():
    from PIL import Image

    return np.asarray(Image.open("out.tif"))


def enfuse(names):
    words = ["enfuse", *BY_CONTRAST.split(), "--compression=none", "-o", "out.tif", *names]
    return words if shutil.which("enfuse") else None


def edges_kept(fused, sources):
    from typica.fusion.metrics import qabf

    return qabf(np.atleast_3d(fused)[:600, :600, 0], [one[:600, :600] for one in sources])


@case(
    "fusion.pansharpen",
    doing="by Brovey",
    size="390 x 510, 5 bands",
    peer="GDAL",
    quality="error, %",
)
def brovey(scale):
    truth = scene(scale)
    source = "<SourceFilename>{}</SourceFilename><SourceBand>{}</SourceBand>".format
    bands = [
        f'<SpectralBand dstBand="{k}">{source("ms.tif", k)}</SpectralBand>' for k in range(1, 6)
    ]
    virtual = (
        '<VRTDataset subClass="VRTPansharpenedDataset"><PansharpeningOptions><PanchroBand>'
        f"{source('pan.tif', 1)}</PanchroBand>{''.join(bands)}</PansharpeningOptions></VRTDataset>"
    )

    def ours():
        from typica.fusion import pansharpen

        return pansharpen("pan.tif", "ms.tif", "brovey")

    return Work(ours, lambda: bands_in(virtual), lambda found: error(found, truth))


@case(
    *("typica fuse pansharpen", "fusion.pansharpen_file"),
    size="390 x 510, 5 bands",
    peer="orthority",
    peer_environment=("orthority", "orthority"),
    quality="error, %",
)
def pansharpen_command(scale):
    truth = scene(scale)  # The pan is as sharp as the truth, so there is no blur to undo.
    ours = typica("fuse pansharpen pan.tif ms.tif -o out.tif --no-deblur")
    return Work(ours, script(ORTHORITY), lambda _: error(bands_in("out.tif"), truth))


@case(
    *("fusion.focus_stack", "fusion.focus_stack_file"),
    size="3 photos of 450 x 620",
    peer="enfuse, not aligning",
    quality="error, %",
)
def focus(scale):
    sharp, photos = focus_series(scale)
    names = saved(photos)

    def ours():
        from typica.fusion import focus_stack_file

        focus_stack_file(names, "out.tif")

    return Work(ours, enfuse(names), lambda _: error(result()[..., :3], sharp))


@case(
    "typica fuse focus",
    size="3 photos of 450 x 620",
    peer="enfuse, not aligning",
    quality="error, %",
)
def focus_command(scale):
    sharp, photos = focus_series(scale)
    names = saved(photos)
    ours = [*typica("fuse focus -o out.tif"), *names]
    return Work(ours, enfuse(names), lambda _: error(result()[..., :3], sharp))


@case("fusion.blend", size="2 of 450 x 620", peer="OpenCV MergeMertens", quality="Q_AB/F")
def blend(scale):
    pictures = [as_bytes(marble(grown(PHOTO, scale), seed)) for seed in (0, 1)]

    def ours():
        from typica.fusion import blend

        return blend(pictures)

    def peer():
        import cv2

        return 255 * cv2.createMergeMertens(1, 0, 0).process(pictures)

    return Work(ours, peer, lambda fused: edges_kept(fused, pictures))


@case(
    *("typica fuse blend", "fusion.blend_file"),
    size="2 of 450 x 620",
    peer="enfuse",
    quality="Q_AB/F",
)
def blend_command(scale):
    pictures = [as_bytes(marble(grown(PHOTO, scale), seed)) for seed in (0, 1)]
    names = saved(pictures)
    ours = [*typica("fuse blend -o out.tif"), *names]
    return Work(ours, enfuse(names), lambda _: edges_kept(result(), pictures))


@case(
    *("fusion.compare_blend", "fusion.compare_focus", "fusion.compare_pansharpen"),
    "fusion.Comparison",
    size="150 x 210 each",
)
def comparisons(scale):
    photos = focus_series(scale, (150, 210))[1]
    scene(scale, (50, 70))

    def ours():
        from typica import fusion

        fusion.compare_blend(photos[:2]).report("blend.html")
        fusion.compare_focus(photos, align=False).report("focus.html")
        fusion.compare_pansharpen("pan.tif", "ms.tif").report("pansharpen.html")

    return Work(ours)
