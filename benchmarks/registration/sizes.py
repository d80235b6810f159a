"""The whole command, cold start and report included, as the images grow."""

import tempfile
from pathlib import Path

from scipy.ndimage import zoom

from benchmarks.harness import TYPICA, options, print_table, whole_process
from benchmarks.registration._protocol import slices, volumes
from typica.io.images import as_image, cast, write_image

data = options(__doc__).data
rows = []
with tempfile.TemporaryDirectory() as scratch:
    for pair, ending, factors in [
        (slices(data)[0], "png", (1, 8)),
        (volumes(data)[:2], "nii", (1, 2)),
    ]:
        for factor in factors:
            paths = [Path(scratch) / f"{name}.{ending}" for name in "ab"]
            for image, path in zip(pair, paths, strict=True):
                pixels = cast(zoom(image, factor, order=1) * 255, "uint8")
                write_image(as_image(pixels), path)
            cost = whole_process(*TYPICA, "register", *paths, "-o", Path(scratch) / "out")
            rows.append([" x ".join(map(str, pixels.shape)), *cost])
print_table(["size", "seconds", "peak MB"], rows)
