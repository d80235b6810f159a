import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter


@pytest.fixture(scope="session")
def plant():
    """Make minutes of a healthy plant: flow follows pressure, and heat has a daily cycle."""

    def make(count, seed=0, start="2024-03-04", minutes=1):
        rng = np.random.default_rng(seed)
        time = np.datetime64(start, "us") + np.arange(count) * np.timedelta64(minutes, "m")
        day = time.astype("datetime64[m]").astype(int) / 1440
        load = lfilter([0.436], [1, -0.9], rng.normal(size=count))
        return pl.DataFrame(
            {
                "time": time,
                "pressure": (5 + load + rng.normal(0, 0.05, count)).round(4),
                "flow": (200 + 20 * load + rng.normal(0, 1, count)).round(3),
                "heat": (60 + 8 * np.sin(2 * np.pi * day) + rng.normal(0, 0.5, count)).round(3),
                "hum": rng.normal(3, 0.1, count).round(4),
            }
        )

    return make


@pytest.fixture(scope="session")
def learned(plant):
    """Return a monitor of five days, and the healthy days that follow them."""
    import typica

    rows = plant(10_200)
    return typica.learn(rows[:7200]), rows[7200:]


@pytest.fixture(scope="session")
def faulty(learned):
    """The healthy days with a spike, a shift, a stuck sensor and some gaps."""
    new = learned[1]
    heat, hum, flow = (new[name].to_numpy().copy() for name in ("heat", "hum", "flow"))
    heat[300] += 9
    hum[800:900] += 0.4
    flow[2000:2050] = flow[2000]
    hum[[5, 1500, 1501]] = np.nan
    return new.with_columns(heat=heat, flow=flow, hum=pl.Series(hum, nan_to_null=True))
