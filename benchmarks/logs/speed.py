"""Lines a second from a raw file to findings, against drain3's parsing alone."""

import tempfile
from pathlib import Path

from drain3.drain import Drain

import typica
from benchmarks.harness import TYPICA, options, print_table, timed, whole_process


def by_drain(path):
    """Its bare tree, with no masking and no miner around it, is the fastest way to run it."""
    drain = Drain()
    with open(path) as file:
        return [drain.add_log_message(line)[0].cluster_id for line in file]


def main():
    given, rows = options(__doc__, lines=100_000), []
    with tempfile.TemporaryDirectory() as scratch:
        long, model = Path(scratch, "long.log"), Path(scratch, "model.typica")
        for folder in sorted((given.data / "logs" / "raw").iterdir()):
            text = (folder / "lines.log").read_bytes()
            long.write_bytes(text * (given.lines // text.count(b"\n")))
            monitor = typica.learn(folder / "lines.log")
            ours, table = timed(lambda monitor=monitor: monitor.check(long).table)
            theirs = timed(lambda: by_drain(long), repeats=2)[0]
            learning = timed(lambda: typica.learn(long), repeats=1)[0]
            speeds = (f"{len(table) / seconds:,.0f}" for seconds in (ours, theirs, learning))
            rows.append([folder.name, *speeds, theirs / ours])
        print_table(["log", "check", "drain3", "learn", "check / drain3"], rows)

        monitor.save(model)
        rows = []
        for count in (2_000, given.lines, 10 * given.lines):
            long.write_bytes(text * (count // text.count(b"\n")))
            rows.append([f"{count:,}", *whole_process(*TYPICA, "check", model, long)])
        print_table(["typica check, lines", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
