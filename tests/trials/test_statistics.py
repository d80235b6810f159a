import numpy as np
import pytest
from scipy import stats

from typica.trials import statistics
from typica.trials.scores import Outcome, score


@pytest.mark.parametrize(("wins", "games"), [(0, 9), (21, 41), (9, 9), (100, 215), (3, 200)])
def test_exact_figures_match_scipy(wins, games):
    test = stats.binomtest(wins, games)
    assert statistics.exact_interval(wins, games) == pytest.approx(tuple(test.proportion_ci()))
    assert statistics.difference_p(wins, games) == pytest.approx(test.pvalue)
    sides = [(0.4, "greater"), (0.6, "less")]
    worst = max(stats.binomtest(wins, games, rate, side).pvalue for rate, side in sides)
    assert statistics.equivalence_p(wins, games) == pytest.approx(worst)


def test_games_needed_give_the_power_and_one_fewer_does_not():
    def power(games):
        passing = [k for k in range(games + 1) if statistics.equivalence_p(k, games) <= 0.05]
        return stats.binom.pmf(passing, games, 0.5).sum()

    needed = statistics.trials_needed(0.1)
    assert power(needed - 1) < 0.8 <= min(map(power, range(needed, needed + 30)))


def test_holm_by_hand():
    assert statistics.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_equal_clusters_give_students_test_of_their_means():
    values = np.random.default_rng(0).normal(0.3, size=(7, 4))
    test, clusters = stats.ttest_1samp(values.mean(axis=1), 0), np.repeat(range(7), 4).tolist()
    interval = statistics.cluster_interval(values.ravel(), clusters)
    assert interval == pytest.approx(tuple(test.confidence_interval()))
    assert statistics.cluster_p(values.ravel(), clusters) == pytest.approx(test.pvalue)


def test_resampling_by_judge_covers_where_the_exact_interval_does_not():
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        judges = np.repeat(range(12), rng.integers(2, 25, 12))
        wins = rng.random(len(judges)) < rng.beta(1.6, 2.4, 12)[judges]
        counts = (wins.sum(), len(wins)), statistics.effective_count(wins, judges.tolist())
        covered.append(
            [low <= 0.4 <= high for low, high in (statistics.exact_interval(*c) for c in counts)]
        )
    exact, by_judge = np.mean(covered, axis=0)
    assert exact < 0.85 and by_judge > 0.93


@pytest.mark.parametrize(
    ("wins", "games", "finding"),
    [(21, 41, "undecided"), (150, 300, "passes"), (20, 100, "told apart"), (73, 100, "preferred")],
)
def test_findings(wins, games, finding):
    outcomes = [Outcome("m", f"judge {i}", i < wins) for i in range(games)]
    assert score(outcomes)["m"].finding == finding


def test_one_judge_cannot_pass_a_machine():
    assert score(Outcome("m", "judge", i % 2 == 0) for i in range(900))["m"].finding == "undecided"
