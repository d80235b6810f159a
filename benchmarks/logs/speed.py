"""Lines a second from a raw file to findings, against drain3's parsing alone."""

import tempfile
from pathlib import Path

from drain3 import TemplateMiner
from drain3.drain import Drain
from drain3.template_miner_config import TemplateMinerConfig

import typica
from benchmarks.harness import TYPICA, options, print_table, timed, whole_process


def by_drain(path, bare):
    """With no masking rules, through its documented miner or its `bare` tree."""
    drain = Drain() if bare else TemplateMiner(config=TemplateMinerConfig())
    with open(path) as file:
        for line in file:
            drain.add_log_message(line)


def main():
    given, rows = options(__doc__, lines=100_000), []
    with tempfile.TemporaryDirectory() as scratch:
        long, model = Path(scratch, "long.log"), Path(scratch, "model.typica")
        for folder in sorted((given.data / "logs" / "raw").iterdir()):
            text = (folder / "lines.log").read_bytes()
            long.write_bytes(text * (given.lines // text.count(b"\n")))
            learning, monitor = timed(lambda: typica.learn(long), repeats=1)
            ours, table = timed(lambda monitor=monitor: monitor.check(long).table)
            theirs = [timed(lambda b=bare: by_drain(long, b), 2)[0] for bare in (False, True)]
            speeds = (f"{len(table) / seconds:,.0f}" for seconds in (learning, ours, *theirs))
            rows.append([folder.name, *speeds, *(seconds / ours for seconds in theirs)])
        print_table(["log", "learn", "check", "drain3", "its tree", "ratio", "to tree"], rows)

        monitor.save(model)
        rows = []
        for count in (2_000, given.lines, 10 * given.lines):
            long.write_bytes(text * (count // text.count(b"\n")))
            rows.append([f"{count:,}", *whole_process(*TYPICA, "check", model, long)])
        print_table(["typica check, lines", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
