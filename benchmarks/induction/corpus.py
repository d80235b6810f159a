"""Bits per byte and speed on the compression corpus; each file alone, in one pass."""

import lzma

import numpy as np
import pyppmd

from benchmarks.harness import options, print_table, timed
from typica.induction import ContextTree

METHODS = {
    "ContextTree()": lambda data: ContextTree().code_length(data),
    "ContextTree(depth=6)": lambda data: ContextTree(depth=6).code_length(data),
    "ContextTree.plain(256)": lambda data: ContextTree.plain(256).code_length(data),
    "PPMd": lambda data: 8 * len(pyppmd.compress(data)),
    "xz": lambda data: 8 * len(lzma.compress(data)),
}


def main():
    paths = sorted((options(__doc__).data / "sequences" / "corpus").iterdir())
    files, rows = [path.read_bytes() for path in paths], []
    for name, bits in METHODS.items():
        seconds, rates = timed(lambda bits=bits: [bits(data) / len(data) for data in files])
        rows.append([name, *rates, np.mean(rates), sum(map(len, files)) / seconds / 1e6])
    print_table(["method", *(path.name for path in paths), "mean", "MB/s"], rows)


if __name__ == "__main__":
    main()
