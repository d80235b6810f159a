"""Focus stacking and medical blends on one core, against enfuse if that is on the PATH."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.fusion._cores import keep_to_one_core
from benchmarks.harness import TYPICA, options, print_table, timed, whole_process
from typica.fusion import blend, focus_stack_file, metrics
from typica.fusion.blending.blend import METHODS
from typica.io.images import read_image

HAS_ENFUSE = shutil.which("enfuse") is not None
# The usual settings for focus stacks.
BY_CONTRAST = ["--exposure-weight=0", "--saturation-weight=0", "--contrast-weight=1", "--hard-mask"]


def enfuse(paths, output, settings=BY_CONTRAST):
    command = ["enfuse", *settings, "--compression=none", "-o", output, *paths]
    subprocess.run(command, check=True, capture_output=True)


def focus_rows(pairs, output):
    unaligned = partial(focus_stack_file, align=False)
    tools = {"typica": focus_stack_file, "not aligning": unaligned}
    for name, tool in (tools | {"enfuse": enfuse} if HAS_ENFUSE else tools).items():
        each = [
            (timed(partial(tool, pair, output))[0], metrics.qabf(read_image(output).pixels, pair))
            for pair in pairs
        ]
        yield [name, *np.mean(each, axis=0).tolist()]


def medical_rows(pairs, folder):
    def by_enfuse(settings, images):
        paths = [folder / "a.png", folder / "b.png"]
        for image, path in zip(images, paths, strict=True):
            Image.fromarray(image).convert("RGB").save(path)
        enfuse(paths, folder / "out.tif", settings)
        return read_image(folder / "out.tif").pixels

    tools = {method: partial(blend, method=method) for method in METHODS}
    if HAS_ENFUSE:
        tools["enfuse"] = partial(by_enfuse, [])
        tools["enfuse by contrast"] = partial(by_enfuse, BY_CONTRAST)
    tools["the MR alone"] = lambda images: images[0]
    for name, tool in tools.items():
        fused = [tool(pair) for pair in pairs]
        each = [[metrics.qabf(f, s) for s in (p, *p)] for f, p in zip(fused, pairs, strict=True)]
        yield [name, *np.mean(each, axis=0).tolist()]


keep_to_one_core()
data = options(__doc__).data / "fusion"
if not HAS_ENFUSE:
    print("enfuse is not on the PATH (apt install enfuse), so its rows are left out.\n")
with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    pairs = [sorted(data.glob(f"multifocus/lytro_0{number}_*")) for number in range(1, 6)]
    print_table(["multi-focus", "seconds", "Q_AB/F"], focus_rows(pairs, folder / "out.tif"))
    for other in ("ct", "pet"):
        scans = [
            [read_image(one).pixels for one in (mr, mr.with_name(mr.name.replace("mr", other)))]
            for mr in sorted(data.glob(f"{other}_mr/*_mr.png"))
        ]
        print_table([f"{other}/MR", "Q_AB/F", "of MR", f"of {other}"], medical_rows(scans, folder))

    large = [folder / f"{number}.tif" for number in range(6)]
    for number, path in enumerate(large):
        Image.open(pairs[0][number % 2]).resize((4000, 3000)).save(path)
    command = [*TYPICA, "fuse", "focus", "-o", folder / "out.tif"]
    rows = {
        "typica, a pair": whole_process(*command, *pairs[0]),
        "typica, 6 of 12 megapixels": whole_process(*command, *large),
    }
    if HAS_ENFUSE:
        peer = ["enfuse", *BY_CONTRAST, *command[-2:], *large]
        rows["enfuse, 6 of 12 megapixels"] = whole_process(*peer)
    print_table(["whole command", "seconds", "peak MB"], [[k, *v] for k, v in rows.items()])
