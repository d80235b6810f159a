"""Defect photos: quality, false alarms and time, beside DINOv2 in float32 and anomalib's PatchCore."""

import json
import subprocess
import time

import numpy as np
import torch
from PIL import Image
from sklearn.metrics import roc_auc_score
from transformers import AutoModel

import typica
from benchmarks.harness import options, peer_python, print_table, timed
from typica.monitor.images import heat_map
from typica.monitor.images.weights import DEFAULT

# Time does not depend on the weights, so none are fetched. The bank has the default 10% of patches.
PATCHCORE = """
import json, sys, time, torch
from anomalib.models.image.patchcore.torch_model import PatchcoreModel
model = PatchcoreModel(layers=["layer2", "layer3"], pre_trained=False).eval()
model.memory_bank = torch.randn(int(sys.argv[1]) * 1024 // 10, 1536)
times = []
with torch.inference_mode():
    for _ in range(5):
        start = time.perf_counter()
        model(torch.randn(1, 3, 256, 256))
        times.append(time.perf_counter() - start)
print(json.dumps(min(times)))
"""


def pixel_auc(findings, folder):
    heats, truths = [], []
    for position, name in enumerate(findings.table["item"]):
        heat, mask = heat_map(findings, position), folder / name.split("/")[-1]
        truth = np.asarray(Image.open(mask)) > 127 if mask.exists() else np.zeros(heat.shape, bool)
        heats.append(heat[::2, ::2].ravel())
        truths.append(truth[::2, ::2].ravel())
    return roc_auc_score(np.concatenate(truths), np.concatenate(heats))


def measure(folder):
    start = time.perf_counter()
    monitor = typica.learn(folder / "train")
    learning = time.perf_counter() - start
    # At this rate every photo gets its heat map and reason, so the time is the worst case.
    checking, findings = timed(lambda: monitor.check(folder / "test", 0.9999), 1)
    table = findings.table
    bad, flagged = (
        table["item"].str.starts_with("bad").to_numpy(),
        table["p_value"].to_numpy() <= 0.05,
    )
    pixels = pixel_auc(findings, folder / "masks") if (folder / "masks").exists() else ""
    quality = (
        roc_auc_score(bad, table["strangeness"]),
        pixels,
        flagged[~bad].mean(),
        flagged[bad].mean(),
    )
    return [
        folder.name,
        len(monitor.normal.names),
        *quality,
        learning,
        1000 * checking / len(table),
    ]


if __name__ == "__main__":
    given = options(__doc__, skip_anomalib=False)
    rows = [measure(f) for f in sorted((given.data / "inspection").iterdir()) if f.is_dir()]
    columns = ["set", "good", "image AUROC", "pixel AUROC", "false alarms at 5%", "recall"]
    print_table([*columns, "learn s", "check ms a photo"], rows)
    network = AutoModel.from_pretrained(DEFAULT).eval()
    with torch.inference_mode():
        peers = [
            [
                "DINOv2 in float32, forward pass alone",
                1000 * timed(lambda: network(torch.randn(1, 3, 224, 224)), 8)[0],
            ]
        ]
    if not given.skip_anomalib:
        python = peer_python("anomalib", "anomalib", "torch", "torchvision")
        output = subprocess.check_output([python, "-c", PATCHCORE, str(rows[0][1])])
        peers.append(
            ["anomalib's PatchCore, network and search", 1000 * json.loads(output.splitlines()[-1])]
        )
    print_table(["peer", "ms a photo"], peers)
