"""Scores with their intervals, from a list of runs."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.wording import quoted
from typica.report.blocks import Page
from typica.report.shown import Shown
from typica.storage.records import Records, stored_records
from typica.trials.export import write_json_lines
from typica.trials.games.catalogue import SAMPLED
from typica.trials.games.levels import Level, Standing, level_of, standing
from typica.trials.games.outside import name_key, read_outside
from typica.trials.games.runs import AGENT, MOVE, PERSON, PURPOSE, RUN, START, Run
from typica.trials.statistics import student

if TYPE_CHECKING:
    import polars as pl

ALL_SAMPLED = "Unknown games"

Units = dict[tuple[str, str], dict[tuple[str, int], Any]]
"""For each family and game, what each independent unit gave: a run, or a sampled game's pair."""


class Estimate(NamedTuple):
    """A mean with its 95% interval, which is unbounded where nothing was repeated."""

    mean: float
    low: float
    high: float


def estimate(strata: Iterable[tuple[float, Sequence[float]]]) -> Estimate:
    """Return the weighted sum of independent samples' means, with Welch's interval."""
    mean, parts = 0.0, []
    for weight, values in strata:
        mean += weight * float(np.mean(values))
        spread = np.var(values, ddof=1) if len(values) > 1 else math.inf
        parts.append((weight**2 * float(spread) / len(values), len(values) - 1))
    half = variance = sum(part for part, _ in parts)
    if 0 < variance < math.inf:
        freedom = 1 / sum((part / variance) ** 2 / count for part, count in parts)
        half = student(freedom) * math.sqrt(variance)
    return Estimate(mean, mean - half, mean + half)


def weights_of(games: Iterable[tuple[str, str]]) -> list[float]:
    """The families count equally, and so do the games within each."""
    families = [family for family, _ in games]
    return [1 / len(set(families)) / families.count(family) for family in families]


def _overall(units: Units) -> Estimate:
    return estimate(zip(weights_of(units), (list(v.values()) for v in units.values()), strict=True))


def read_runs(records: Records) -> list[Run]:
    """Return people's runs, and those of each agent's latest entry, a finished one if any is."""
    runs = [Run(**record.body) for record in records.read(RUN)]
    if not all(math.isfinite(run.scaled(run.chance)) for run in runs):
        raise ValueError("a run has no scale")
    agents = [run for run in runs if run.kind == AGENT]
    latest = {run.player: run.batch for run in sorted(agents, key=lambda run: not run.to_come)}
    return [run for run in runs if run.kind == PERSON or run.batch == latest[run.player]]


def export_runs(records: PathLike, path: PathLike) -> None:
    """Write every run, and people's moves with their games' seeds, as JSON Lines."""
    with stored_records(records, PURPOSE) as file:
        rows = [
            {"time": time, "topic": topic, "item": item, "who": who} | body
            for _, time, topic, item, who, body in file.read()
            if topic in (RUN, START, MOVE)  # Never the links.
        ]
    write_json_lines(rows, path, [records])


class Results(Shown):
    """What agents and people achieved. A score is 0 for random play and 1 for par."""

    def __init__(self, runs: Iterable[Run], outside: Any = None, **reading: Any) -> None:
        self.runs = list(runs)
        self.outside = [] if outside is None else read_outside(outside, **reading)
        self.inputs = [outside] if isinstance(outside, str | os.PathLike) else []

    @classmethod
    def read(cls, records: PathLike | None, outside: Any = None, **reading: Any) -> Self:
        """Gather the runs in a records file, and the results in a table of outside tasks."""
        if records is None and outside is None:
            raise InputError("Give a records file, a table of outside tasks, or both.")
        results = cls([], outside, **reading)
        if records is not None:
            with stored_records(records, PURPOSE) as file:
                results.runs = read_runs(file)
            results.inputs = [*results.inputs, records]
        if not results.runs and not results.outside:
            raise InputError(f"{records or outside}: it holds no finished run or result.")
        return results

    def runs_of(self, agent: str) -> list[Run]:
        return [run for run in self.runs if run.kind == AGENT and run.player == agent]

    @property
    def agents(self) -> list[str]:
        """The agents that played games, best first."""
        names = dict.fromkeys(run.player for run in self.runs if run.kind == AGENT)
        return sorted(names, key=lambda name: -self.overall(name).mean)

    @property
    def entrants(self) -> list[str]:
        """`agents`, and those that only did outside tasks."""
        names = [*self.agents, *(row.player for row in self.outside if row.kind == AGENT)]
        first = {name_key(name): name for name in reversed(names)}
        return list(dict.fromkeys(first[name_key(name)] for name in names))

    def units(self, agent: str, measure: str = "score") -> Units:
        """Return each unit's "score", "reward" or "curve" of scores."""
        found: Any = defaultdict(lambda: defaultdict(list))
        for run in self.runs_of(agent):
            value: Any = run.reward if measure == "reward" else run.scaled(run.reward)
            if measure == "curve":
                value = list(map(run.scaled, run.curve))
            game = ALL_SAMPLED if run.family == SAMPLED else run.title
            found[run.family, game][run.game, run.seed].append(value)
        if not found:
            raise InputError(f"No agent named {quoted(agent)} has played.")
        mean: Any = partial(np.mean, axis=0) if measure == "curve" else fmean
        return {
            game: {unit: mean(values) for unit, values in units.items()}
            for game, units in found.items()
        }

    def overall(self, agent: str) -> Estimate:
        return _overall(self.units(agent))

    def by_game(self, agent: str, measure: str = "score") -> dict[str, Estimate]:
        units = self.units(agent, measure)
        return {game: estimate([(1, list(found.values()))]) for (_, game), found in units.items()}

    def lead(self, agent: str, other: str) -> Estimate | None:
        """Return the difference in score, run by run; None unless both had the same runs."""
        ours, theirs = self.units(agent), self.units(other)
        if _keys(ours) != _keys(theirs):
            return None
        return _overall(
            {
                game: {unit: score - theirs[game][unit] for unit, score in units.items()}
                for game, units in ours.items()
            }
        )

    def profile(self, agent: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the score in each game, sampled ones singly, and the game's weight."""
        units, scores, weights = self.units(agent), list[float](), list[float]()
        for weight, ((family, _), found) in zip(weights_of(units), units.items(), strict=True):
            values = list(found.values()) if family == SAMPLED else [np.mean([*found.values()])]
            scores += values
            weights += [weight / len(values)] * len(values)
        return np.array(scores), np.array(weights)

    def breadth(self, agent: str, depth: float = 0.5) -> float:
        """Return the weighted share of games in which the agent scores at least `depth`."""
        scores, weights = self.profile(agent)
        return float(weights[scores >= depth].sum())

    def standings(self, agent: str) -> list[Standing]:
        """Place the agent on each task that people did. A person counts once, by their mean."""
        tasks: Any = defaultdict(lambda: (defaultdict(list), []))
        entries = [
            ((run.game, 1), run.title, run.kind, run.player, run.reward)
            for run in self.runs
            if run.sign == 1
        ] + [((row.task, row.direction), row.task, row.kind, row.player, row.score)
             for row in self.outside]  # fmt: skip
        titles: dict[Any, str] = {}
        own_key = name_key(agent)
        for key, title, kind, player, result in entries:
            titles.setdefault(key, title)
            if kind == PERSON:
                tasks[key][0][player].append(result)
            elif name_key(player) == own_key:
                tasks[key][1].append(result)
        return [
            standing(
                titles[key], fmean(own) if own else None, [*map(fmean, people.values())], key[1]
            )
            for key, (people, own) in tasks.items()
            if people
        ]

    def level(self, agent: str) -> Level | None:
        """Return the performance level, or None where no person did a task that the agent did."""
        return level_of(self.standings(agent))

    @property
    def table(self) -> "pl.DataFrame":
        """One row for each run and each outside result."""
        import polars as pl

        kept = "player", "kind", "game", "family", "repeat", "sign", "cycles", "reward", "autonomy"
        rows = [
            {name: getattr(run, name) for name in kept} | {"score": run.scaled(run.reward)}
            for run in self.runs
        ]
        rows += [
            {"player": player, "kind": kind, "game": task, "family": "outside", "reward": score}
            for task, player, kind, score, _ in self.outside
        ]
        types = [pl.String] * 4 + [pl.Int64] * 3 + [pl.Float64, pl.String, pl.Float64]
        return pl.DataFrame(rows, dict(zip([*kept, "score"], types, strict=True)))

    def save(self, path: PathLike) -> None:
        from typica.io import write_table

        write_table(self.table, path, self.inputs)

    def page(self, pictures: bool = True) -> Page:
        from typica.trials.games.page import results_page

        return results_page(self, pictures)


def _keys(units: Units) -> Mapping[Any, Any]:
    return {game: set(found) for game, found in units.items()}
