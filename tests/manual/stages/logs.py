from pathlib import Path

import numpy as np

STEPS = ["accepted from 10.0.0.{}", "query took {} ms", "sent {} KB"]


def stage():
    rng, start = np.random.default_rng(0), np.datetime64("2025-03-01T10:00:00")
    lines = [
        f"{start + i} INFO request=r{i // 3:05} {STEPS[i % 3].format(rng.integers(20, 70))}\n"
        for i in range(2400)
    ]
    lines[2100] = lines[2100][:20] + "ERROR disk failed\n"
    lines[2200] = lines[2200].partition("took")[0] + "took 9400 ms\n"
    Path("good.log").write_text("".join(lines[:1800]))
    Path("today.log").write_text("".join(lines[1800:]))
    yield {"replace": {"/var/log/app.log": "today.log"}, "waits": {"typica watch": "new ERROR"}}
