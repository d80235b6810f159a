"""Photos through the default backbone, which is downloaded once."""

from pathlib import Path

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep._pictures import as_bytes, marble

# The same network, with each patch's nearest good one found by a matrix product. It does not
# calibrate. anomalib's PatchCore is slower still; see benchmarks/monitor/images.py.
PEER = """
import glob, numpy as np, torch
from PIL import Image
from transformers import AutoModel

torch.set_grad_enabled(False)
network = AutoModel.from_pretrained("facebook/dinov2-small", local_files_only=True).eval()

def patches(folder):
    for name in sorted(glob.glob(f"{folder}/*.png")):
        pixels = torch.tensor(np.array(Image.open(name).convert("RGB"))).permute(2, 0, 1)
        states = network((pixels[None] / 255 - 0.45) / 0.226).last_hidden_state[0, 1:]
        yield torch.nn.functional.normalize(states, dim=1)
"""
PEER_LEARNS = """
torch.save(torch.cat(list(patches("good"))), "bank.pt")
"""
PEER_CHECKS = """
bank = torch.load("bank.pt")
np.savetxt("found.csv", [1 - (one @ bank.T).amax(1).min() for one in patches("new")])
"""


def photos(folder, seeds):
    from PIL import Image

    Path(folder).mkdir()
    for seed in seeds:
        Image.fromarray(as_bytes(marble((196, 252), seed))).save(f"{folder}/{seed}.png")


@case("typica learn", doing="on photos", size="6 of 196 x 252", peer="DINOv2 in Transformers")
def learn(scale):
    photos("good", range(6 * scale))
    return Work(typica("learn good -o m"), script(PEER + PEER_LEARNS) if scale == 1 else None)


@case("typica check", doing="on photos", size="3 of 196 x 252", peer="DINOv2 in Transformers")
def check(scale):
    import torch

    from typica import learn

    photos("good", range(6))
    photos("new", range(10, 10 + 3 * scale))
    learn("good").save("m")
    torch.save(torch.rand(6 * 252, 384), "bank.pt")  # The time does not depend on its values.
    return Work(typica("check m new -o found.csv"), script(PEER + PEER_CHECKS))
