"""Draw the pictures in docs/oneclass.md: python -m benchmarks.oneclass._picture"""

from pathlib import Path

import numpy as np

from typica import oneclass
from typica.report.charts import ALARM, INK, USUAL, chart

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def good_rows(rng):
    angles = rng.uniform(-0.2, 1.2 * np.pi, 400)
    arc = 2 * np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.2, (400, 2))
    return np.vstack([arc, rng.normal([1.2, -1.8], 0.15, (100, 2))])


def panels(rng):
    good, bad = good_rows(rng), rng.normal([0, 0.5], 0.35, (12, 2))
    detectors = {
        "AutoDetector()": oneclass.AutoDetector(),
        "SVDD()": oneclass.SVDD(),
        'SVDD(kernel="linear")': oneclass.SVDD(kernel="linear"),
        "SVDD() with counter-examples": oneclass.SVDD(),
        "OneClassSVM(nu=0.1, gamma=2)": oneclass.OneClassSVM(nu=0.1, gamma=2),
        "KCenters(12)": oneclass.KCenters(12),
        "NearestNeighbors()": oneclass.NearestNeighbors(),
        'NearestNeighbors(method="ratio")': oneclass.NearestNeighbors(method="ratio"),
        "Gaussian()": oneclass.Gaussian(),
        'Gaussian("auto")': oneclass.Gaussian("auto"),
        "Parzen()": oneclass.Parzen(),
        "Typicality()": oneclass.Typicality(),
        "KMeans()": oneclass.KMeans(),
        "LVQ()": oneclass.LVQ(),
        "SOM()": oneclass.SOM(),
    }
    for title, detector in detectors.items():
        shown = bad if "counter" in title else bad[:0]
        detector.set_params(false_alarms=0.05)
        detector.fit(np.vstack([good, shown]), np.repeat([1, -1], [len(good), len(shown)]))
        yield title, detector.decision_function, good, shown, (-3.3, 3.3)
    yield (
        "InformationBottleneck()",
        oneclass.InformationBottleneck().fit(good).decision_function,
        good,
        bad[:0],
        (-3.3, 3.3),
    )
    counts = rng.poisson([4, 9], (300, 2))
    yield (
        "Poisson(), on counts",
        oneclass.Poisson(false_alarms=0.05).fit(counts).decision_function,
        counts,
        bad[:0],
        (0, 20),
    )
    rows = np.vstack([rng.normal(1, 0.6, (200, 2)), rng.normal(-1, 0.6, (300, 2))])
    learner = oneclass.PUClassifier().fit(rows, np.arange(500) < 40)
    yield (
        "PUClassifier(); red is labelled",
        lambda x: learner.predict_proba(x)[:, 1] - 0.5,
        rows,
        rows[:40],
        (-3.3, 3.3),
    )


if __name__ == "__main__":
    from PIL import Image

    rng = np.random.default_rng(0)
    with chart(12, 6.6) as figure:
        for axes, (title, margin, rows, marked, ends) in zip(
            figure.subplots(3, 6).flat, panels(rng), strict=True
        ):
            grid = np.stack(np.meshgrid(*[np.linspace(*ends, 150)] * 2), axis=-1)
            inside = margin(grid.reshape(-1, 2)).reshape(150, 150)
            axes.contourf(*grid.transpose(2, 0, 1), inside, [0, np.inf], colors=USUAL, alpha=0.25)
            axes.contour(*grid.transpose(2, 0, 1), inside, [0], colors=USUAL, linewidths=1)
            axes.scatter(*rows.T, 2, INK, linewidths=0)
            axes.scatter(*marked.T, 9, ALARM, linewidths=0)
            axes.set(xticks=[], yticks=[], aspect=1, frame_on=False)
            axes.set_title(title, fontsize=8)
    clusters = rng.normal(size=(1500, 6)) + rng.normal(0, 3, (4, 6))[rng.integers(4, size=1500)]
    som = oneclass.SOM().fit(clusters).plot(rng.normal(0, 3, (6, 6)))
    for name, drawn in ("oneclass_boundaries.png", figure), ("oneclass_som.png", som):
        drawn.savefig(IMAGES / name, dpi=100)
        Image.open(IMAGES / name).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
            IMAGES / name, optimize=True
        )
