"""Pan-sharpening against GDAL and orthority: errors by Wald's protocol, and time on one core."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import rasterio

from benchmarks.fusion._cores import keep_to_one_core
from benchmarks.fusion._wald import degraded, errors, scene
from benchmarks.harness import TYPICA, options, peer_python, print_table, timed, whole_process
from typica.fusion import pansharpen, pansharpen_file
from typica.fusion.pan.methods import METHODS

ORTHORITY = """
import sys, time
from orthority import PanSharpen
start = time.perf_counter()
PanSharpen(*sys.argv[1:3]).process(
    sys.argv[3], build_ovw=False, creation_options={"tiled": True}, overwrite=True
)
print(time.perf_counter() - start)
"""


def saved(folder, pan, ms):
    paths = folder / "pan.tif", folder / "ms.tif"
    for path, image, pixel in zip(paths, (pan, ms), (1, 4), strict=True):
        bands = np.moveaxis(np.atleast_3d(image), -1, 0)
        layout = dict(zip(["count", "height", "width"], bands.shape, strict=True))
        place = {"crs": "EPSG:32649", "transform": rasterio.Affine(pixel, 0, 7e5, 0, -pixel, 3e6)}
        with rasterio.open(path, "w", dtype=bands.dtype, tiled=True, **layout, **place) as file:
            file.write(bands)
    return paths


def gdal(pan, ms):
    """The weighted Brovey of gdal_pansharpen, read into memory."""
    source = "<SourceFilename>{}</SourceFilename><SourceBand>{}</SourceBand>".format
    bands = "".join(
        f'<SpectralBand dstBand="{k}">{source(ms, k)}</SpectralBand>' for k in range(1, 5)
    )
    with rasterio.open(
        '<VRTDataset subClass="VRTPansharpenedDataset"><PansharpeningOptions>'
        f"<PanchroBand>{source(pan, 1)}</PanchroBand>{bands}</PansharpeningOptions></VRTDataset>"
    ) as file:
        return np.moveaxis(file.read(), 0, -1)


def orthority(pan, ms, output):
    command = [peer_python("orthority", "orthority"), "-c", ORTHORITY, pan, ms, output]
    seconds = float(subprocess.check_output(command))
    with rasterio.open(output) as file:
        return seconds, np.moveaxis(file.read(), 0, -1)


keep_to_one_core()
pan, ms = scene(options(__doc__).data)
with tempfile.TemporaryDirectory() as scratch:
    folder, rows = Path(scratch), {}
    output = folder / "out.tif"
    for gain in (0.3, 0.15, 0.5):
        paths = saved(folder, degraded(pan, 0.15), degraded(ms, gain))
        results = {method: pansharpen(*paths, method) for method in METHODS} | {
            "GDAL": gdal(*paths)
        }
        if gain == 0.3:
            results["orthority"] = orthority(*paths, output)[1]
        for name, fused in results.items():
            rows.setdefault(name, [name]).append("{:.2f} / {:.2f}".format(*errors(fused, ms)))
    print_table(["ERGAS / SAM", "blur 0.3", "blur 0.15", "blur 0.5"], rows.values())

    paths = saved(folder, np.tile(pan, (5, 5)), np.tile(ms, (5, 5, 1)))
    times = {
        "Brovey, files to memory": timed(lambda: pansharpen(*paths, "brovey"))[0],
        "GDAL, files to memory": timed(lambda: gdal(*paths))[0],
        "default, files to file": timed(lambda: pansharpen_file(*paths, output), 2)[0],
        "orthority, files to file": orthority(*paths, output)[0],
    }
    print_table(["16 megapixels", "seconds"], times.items())

    rows = []
    for side in (1, 5, 15):
        paths = saved(folder, np.tile(pan, (side, side)), np.tile(ms, (side, side, 1)))
        cost = whole_process(*TYPICA, "fuse", "pansharpen", *paths, "-o", output)
        rows.append([0.64 * side**2, *cost])
    print_table(["megapixels, whole command", "seconds", "peak MB"], rows)
