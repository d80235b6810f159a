"""Training a surrogate, and predicting with a word on each input."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from typica.base.errors import InputError
from typica.monitor.findings import Findings
from typica.monitor.learning import learn
from typica.monitor.monitor import Monitor
from typica.operators.layout import Fields, relative_errors

if TYPE_CHECKING:
    from typica.operators import OperatorRegressor

_LEAST_SAMPLES, _MOST_HELD_OUT = 8, 100
_REGIONS = {1: 8, 2: 4, 3: 2}


class Prediction(NamedTuple):
    x: Fields
    y: Fields
    truth: Fields | None
    errors: Fields | None
    """Relative to the truth, for each sample."""
    points: Fields | None
    findings: Findings

    @property
    def familiar(self) -> NDArray[np.bool_]:
        return ~self.findings.table["flagged"].to_numpy()


@dataclass
class Surrogate:
    regressor: "OperatorRegressor"
    monitor: Monitor

    @classmethod
    def train(
        cls, regressor: "OperatorRegressor", x: Fields, y: Fields, points: Fields | None = None
    ) -> tuple["Surrogate", Prediction]:
        """Fit on all but a tenth of the samples (100 at most); return the prediction for those."""
        if len(x) < _LEAST_SAMPLES or len(x) != len(y):
            raise InputError(
                f"Training needs as many y as x, and at least {_LEAST_SAMPLES}; there are {len(x)} "
                f"and {len(y)}."
            )
        order = np.random.default_rng(0).permutation(len(x))
        held, kept = np.split(order, [min(-(-len(x) // 10), _MOST_HELD_OUT)])
        regressor.fit(x[kept], y[kept], points)
        surrogate = cls(regressor, learn(_traits(regressor, x[kept]), "table"))
        return surrogate, surrogate.predict(x[held], y[held])

    def predict(
        self,
        x: Fields,
        y: Fields | None = None,
        points: Fields | None = None,
        output_shape: Any = None,
    ) -> Prediction:
        regressor = self.regressor
        guess = regressor.predict(x, points=points, output_shape=output_shape)
        findings = self.monitor.check(_traits(regressor, x, points))
        truth = None if y is None or (output_shape and y.shape != guess.shape) else y
        errors = None if truth is None else relative_errors(guess, truth)
        places = regressor.points_ if points is None else points
        return Prediction(x, guess, truth, errors, places, findings)


def _traits(
    regressor: "OperatorRegressor", x: Fields, points: Fields | None = None
) -> dict[str, Fields]:
    """Describe each input in a few numbers, taken at the training resolution."""
    fields, home = regressor.input_.arranged(x), regressor.points_
    if home is None:
        # Nearest points, since interpolation would give a two-valued field values it never had.
        for axis, size in enumerate(regressor.grid_, start=1):
            fields = fields.take(np.arange(size) * fields.shape[axis] // size, axis)
        places: Any = np.indices(regressor.grid_).reshape(len(regressor.grid_), -1).T
    else:
        places = home
    fields = fields.reshape(len(x), -1, fields.shape[-1])
    if home is not None and points is not None:
        fields = fields[:, KDTree(points).query(home)[1]]
    beside = KDTree(places).query(places, [min(2, len(places))])[1][:, 0]
    cuts = _REGIONS.get(places.shape[1], 1)
    cells = (places - places.min(axis=0)) * cuts // (np.ptp(places, axis=0) * 1.000001 + 1e-300)
    regions, region_of = np.unique(cells.astype(int), axis=0, return_inverse=True)
    traits: dict[str, Fields] = {}
    for channel, values in enumerate(np.moveaxis(fields, -1, 0)):
        named = {
            "mean": values.mean(axis=1),
            "spread": values.std(axis=1),
            "lowest value": values.min(axis=1),
            "highest value": values.max(axis=1),
            "roughness": np.abs(values - values[:, beside]).mean(axis=1),
        }
        for position, region in enumerate(regions + 1):
            label = "-".join(map(str, region))
            named[f"mean of region {label}"] = values[:, region_of == position].mean(axis=1)
        suffix = f" of channel {channel}" if fields.shape[-1] > 1 else ""
        # A mean of zero comes out as rounding noise, which would change with the resolution.
        grain = 1e-3 * regressor.input_.scale[channel]
        traits |= {name + suffix: np.round(trait / grain) * grain for name, trait in named.items()}
    return traits
