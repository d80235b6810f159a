"""The main job on a table that comes with scikit-learn."""

from collections.abc import Callable

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer

from typica.monitor.learning import learn
from typica.report.blocks import Page, Section, Text

_GOOD_ROWS = 250


def demo_page() -> Callable[[bool], Page]:
    """Learn and check; return a maker of the findings page, with or without pictures."""
    data = load_breast_cancer()
    table = pl.DataFrame(data.data, data.feature_names.tolist()).with_row_index("id", 1)
    benign = data.target == 1
    learned = np.zeros(len(table), bool)
    learned[np.random.default_rng(0).choice(np.flatnonzero(benign), _GOOD_ROWS, False)] = True
    findings = learn(table.filter(learned)).check(table.filter(~learned))

    flagged, good = findings.table["flagged"].to_numpy(), benign[~learned]
    opening = Text(
        f"Learned {_GOOD_ROWS} benign samples of the Wisconsin breast-cancer table (Wolberg, Street "
        f"and Mangasarian) and checked the other {len(good)}, with no diagnosis given."
    )
    closing = Text(
        f"Flagged {flagged[~good].sum()} of {(~good).sum()} malignant samples and "
        f"{flagged[good].sum()} of {good.sum()} benign ones."
    )
    own_data = Text(
        "On your own data: typica learn good.csv -o m.typica; typica check m.typica new.csv"
    )

    def page(pictures: bool) -> Page:
        sections = findings.page(pictures).sections
        truth = Section("Against the true diagnoses", [closing, own_data])
        return Page(
            "Findings in the breast-cancer table", [Section("", [opening]), *sections, truth]
        )

    return page
