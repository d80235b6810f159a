import numpy as np

import typica


def test_good_curves_a_little_larger_than_all_learned_ones_raise_no_alarm():
    bump, alarms = np.exp(-(((np.arange(100) - 60) / 15) ** 2)), 0
    for rng in map(np.random.default_rng, range(6)):
        curves = rng.normal(rng.normal(10, 0.4, (1200, 1)) * bump, 0.05)
        monitor = typica.learn(curves[:200], "curves")
        alarms += monitor.check(curves[200:]).alarming
        assert monitor.check(2 * curves[-1:]).alarming
    assert alarms <= 1
