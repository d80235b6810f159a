"""The battery's report."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from typica.base.wording import counted, number, percent, shortened
from typica.report.blocks import Block, Listing, Page, Picture, Section, Text, Verdict
from typica.trials.games.levels import GENERAL_SHARE, GENERAL_TASKS, LEVELS, level_of
from typica.trials.games.results import Estimate, Results, weights_of
from typica.trials.games.runs import PERSON

_SCOPE = "This measures generality on these tasks. Nothing here is a general intelligence."


def results_page(results: Results, pictures: bool) -> Page:
    agents, sections = results.agents, []
    if agents:
        sections += [
            Section("", [_verdict(results, agents), *_ranking(results, agents)]),
            Section("Scores by game", _games(results, agents)),
        ]
    if agents and pictures:
        sections += [
            Section("Learning curves", [_curves(results, agents)]),
            Section("Breadth against depth", [_breadth(results, agents)]),
        ]
    if results.outside:
        sections.append(Section("Tasks scored elsewhere", [_outside(results)]))
    sections.append(Section("Against people", [*_people(results), Text(_SCOPE, quiet=True)]))
    return Page("A battery of games", sections)


def _cell(found: Estimate | None) -> tuple[str, float]:
    if found is None:
        return "", 0.0
    half = found.high - found.mean
    mean = round(found.mean, 2) + 0.0
    return f"{mean:.2f}" + (f" ± {half:.2f}" if math.isfinite(half) else ""), found.mean


def _figure(value: float | None) -> tuple[str, float]:
    return ("", 0.0) if value is None else (number(value), value)


def _verdict(results: Results, agents: list[str]) -> Verdict:
    headline, remarks = f"{agents[0]} scores {_cell(results.overall(agents[0]))[0]}.", list[str]()
    for place, (ahead, behind) in enumerate(pairwise(agents)):
        lead = results.lead(ahead, behind)
        if lead is None:
            remark = f"{ahead} and {behind} had different runs, so their scores do not compare."
        elif lead.low > 0:
            remark = f"{ahead} leads {behind} by {_cell(lead)[0]}."
        else:
            remark = f"These runs do not tell {ahead} from {behind}: the gap is {_cell(lead)[0]}."
        headline, remarks = (headline, [*remarks, remark]) if place else (remark, [])
    for agent in agents:
        runs = results.runs_of(agent)
        if unreadable := sum(run.unreadable for run in runs):
            share = percent(unreadable / sum(run.cycles for run in runs))
            remarks.append(
                f"{share} of {agent}'s answers named no move, and were played at random."
            )
    return Verdict(headline, remarks=remarks)


def _ranking(results: Results, agents: list[str]) -> list[Block]:
    rows: list[Any] = []
    for agent in agents:
        runs, breadth = results.runs_of(agent), results.breadth(agent)
        rows.append(
            [
                agent,
                _cell(results.overall(agent)),
                (f"{breadth:.0%}", breadth),
                (f"{len(runs):,}", len(runs)),
                (f"{runs[0].cycles:,}", runs[0].cycles),
                runs[0].autonomy or "not declared",
            ]
        )
    columns = ["Agent", "Score", "Games at 0.5 or more", "Runs", "Moves a run", "Autonomy"]
    legend = (
        "A score is 0 for random play and 1 for par, which is the optimum where one is known. "
        "The second half of each run counts. ± gives a 95% interval."
    )
    return [Listing(columns, rows), Text(legend, quiet=True)]


def _games(results: Results, agents: list[str]) -> list[Block]:
    scores = [results.by_game(agent) for agent in agents]
    rewards = [results.by_game(agent, "reward") for agent in agents]
    runs = {run.title: run for run in results.runs}
    rows: list[Any] = []
    details: list[list[Block]] = []
    for game in dict.fromkeys(game for found in scores for game in found):
        rows.append([game, *(_cell(found.get(game)) for found in scores)])
        chance, par = (runs[game].chance, runs[game].par) if game in runs else (0, 1)
        unit = "an episode" if game in runs and runs[game].episodic else "a move"
        earned = [
            f"{agent} {_cell(found[game])[0]}"
            for agent, found in zip(agents, rewards, strict=True)
            if game in found
        ]
        yardsticks = f"Random play earns {number(chance)}, and par is {number(par)}."
        details.append([Text(f"Reward {unit}: {'; '.join(earned)}. {yardsticks}")])
    return [Listing(["Game", *agents], rows, details)]


def _curves(results: Results, agents: list[str]) -> Picture:
    from typica.report import chart, picture

    panels: dict[str, list[tuple[int, Any]]] = defaultdict(list)
    for place, agent in enumerate(agents):
        units = results.units(agent, "curve")
        means = [np.mean(list(found.values()), axis=0) for found in units.values()]
        panels["Overall"].append((place, np.average(means, axis=0, weights=weights_of(units))))
        for (_, game), mean in zip(units, means, strict=True):
            panels[game].append((place, mean))
    across = min(len(panels), 4)
    down = math.ceil(len(panels) / across)
    with chart(9, 0.7 + 1.8 * down) as figure:
        for position, (game, curves) in enumerate(panels.items()):
            axes = figure.add_subplot(down, across, position + 1)
            for place, curve in curves:
                middles = 100 * (np.arange(len(curve)) + 0.5) / len(curve)
                axes.plot(middles, curve, color=f"C{place}")
            axes.set(title=shortened(game, 28), xlim=(0, 100), xticks=[0, 50, 100])
            axes.update_datalim([(0, 0), (0, 1)])
            axes.autoscale_view()
        labels = [shortened(agent, 30) for agent in agents]
        figure.legend(figure.axes[0].lines, labels, loc="outside upper center", ncols=4)
        figure.supxlabel("per cent of the run", fontsize=9)
    return picture(figure, "The score in each tenth of a run, exploring moves included.")


def _breadth(results: Results, agents: list[str]) -> Picture:
    from typica.report import chart, picture

    depths = np.linspace(0.01, 1, 100)
    with chart(9, 3) as figure:
        axes = figure.subplots()
        for agent in agents:
            scores, weights = results.profile(agent)
            axes.step(depths, 100 * (scores >= depths[:, None]) @ weights, where="post")
        axes.set(xlabel="depth: the score reached", ylabel="breadth: per cent of games")
        axes.set(xlim=(0, 1), ylim=(0, 102))
        axes.legend(axes.lines, [shortened(agent, 30) for agent in agents])
    return picture(figure, "The share of games, by weight, in which each score is reached.")


def _outside(results: Results) -> Listing:
    groups = defaultdict(list)
    for row in results.outside:
        who = "people" if row.kind == PERSON else row.player
        groups[row.task, who, "higher" if row.direction > 0 else "lower"].append(row.score)
    rows: list[Any] = [
        [task, who, _figure(float(np.mean(scores))), _figure(len(scores)), better]
        for (task, who, better), scores in groups.items()
    ]
    return Listing(["Task", "Who", "Mean score", "Results", "Better"], rows)


def _people(results: Results) -> list[Block]:
    standings = {agent: results.standings(agent) for agent in results.entrants}
    levels = {agent: level for agent, own in standings.items() if (level := level_of(own))}
    played = [run for run in results.runs if run.kind == PERSON]
    blocks: list[Block] = []
    if played:
        moves = " or ".join(f"{count:,}" for count in sorted({run.cycles for run in played}))
        people = counted(len({run.player for run in played}), "person", "people")
        blocks.append(Text(f"{people} finished {counted(len(played), 'run')} of {moves} moves."))
    if not levels:
        return [*blocks, Text("No level is given: no person has a record on an agent's task.")]
    summary = [
        [agent, level.narrow, level.general or "too few tasks to say"]
        for agent, level in levels.items()
    ]
    rows: list[Any] = [
        [
            *(agent, found.task, _figure(found.result), _figure(found.median)),
            _figure(found.people),
            _figure(found.percentile and math.floor(found.percentile)),
            "not tried" if found.result is None else LEVELS[found.level],
        ]
        for agent in levels
        for found in standings[agent]
    ]
    rule = (
        f"Narrow is the level on the best task. General is the level held on {GENERAL_SHARE:.0%} "
        f"of the tasks that people did, of {GENERAL_TASKS} or more. Expert needs records of 9 "
        "people, virtuoso of 99 and superhuman of 100. A level speaks only of these people."
    )
    columns = ["Agent", "Task", "Result", "People's median", "People", "Percentile", "Level"]
    listings = Listing(["Agent", "Narrow", "General"], summary), Listing(columns, rows)
    return [*blocks, listings[0], Text(rule, quiet=True), listings[1]]
