import numpy as np

import typica


def test_a_value_just_past_its_range_is_flagged_without_stopping_the_batch():
    times = np.random.default_rng(0).integers(20, 70, 3000)
    good = [f"INFO query took {time} ms" for time in times]
    monitor = typica.learn(good[:2000], "logs")
    mild, gross = (monitor.check([*good[2000:], f"INFO query took {n} ms"]) for n in (85, 9400))
    assert mild.table["flagged"][-1] and not mild.alarming
    assert gross.alarming
