"""The joint score behind each name that `--detector` takes."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from typica import oneclass
from typica.base.errors import InputError, did_you_mean
from typica.base.wording import listed, quoted
from typica.oneclass.guarded.model import Joint
from typica.oneclass.guarded.views import TwoViews

DETECTORS: dict[str, tuple[str, dict[str, Any]]] = {
    "svdd": ("SVDD", {}),
    "ocsvm": ("OneClassSVM", {}),
    "knn": ("NearestNeighbors", {}),
    "nnd": ("NearestNeighbors", {"method": "ratio"}),
    "kcenters": ("KCenters", {}),
    "gaussian": ("Gaussian", {}),
    "mixture": ("Gaussian", {"n_components": "auto"}),
    "parzen": ("Parzen", {}),
    "poisson": ("Poisson", {}),
    "kmeans": ("KMeans", {}),
    "lvq": ("LVQ", {}),
    "som": ("SOM", {}),
    "typicality": ("Typicality", {}),
    "bottleneck": ("InformationBottleneck", {}),
}
"""Each name's class in `typica.oneclass`, and its settings. A class's own name serves too."""

_OTHER_JOBS = {
    "puclassifier": "needs unlabelled rows as well, so use it from Python",
    "driftdetector": "judges whole streams, and 'typica check' runs it on every table",
}


def joint_for(detector: Any) -> Callable[[], Joint]:
    """Return a maker of unfitted joint scores for a name, an estimator or its class."""
    if detector is None:
        return TwoViews
    detector = detector() if isinstance(detector, type) else detector
    name = detector if isinstance(detector, str) else type(detector).__name__
    key = re.sub(r"[-_ ]", "", name.lower())
    if key in ("auto", "autodetector"):
        return TwoViews
    if key in _OTHER_JOBS:
        raise InputError(f"The detector {quoted(name)} {_OTHER_JOBS[key]}. Choose another one.")
    if isinstance(detector, str):
        detector = _named(key, name)
    elif not all(hasattr(detector, method) for method in ("fit", "score_samples", "get_params")):
        raise InputError(
            f"A {name} cannot be the detector. Give a name such as 'svdd', or a scikit-learn "
            "estimator whose score_samples is higher for normal rows."
        )
    from typica.oneclass.guarded.chosen import ChosenJoint

    return partial(ChosenJoint, detector)


def _named(key: str, name: str) -> Any:
    for short, (title, settings) in DETECTORS.items():
        if key in (short, title.lower()):
            return getattr(oneclass, title)(**settings)
    names = ["auto", *DETECTORS]
    raise InputError(
        f"Unknown detector {quoted(name)}.{did_you_mean(key, names)} "
        f"The detectors are {listed(names, len(names))}."
    )
