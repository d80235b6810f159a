import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from typica.oneclass import PUClassifier

METHODS = ["elkan-noto", "spy-em"]


def partly_labelled(share, frequency, count=2000):
    rng = np.random.default_rng(0)
    positive = rng.random(count) < share
    rows = rng.normal(size=(count, 3)) + 2.5 * positive[:, None]
    return rows, positive, positive & (rng.random(count) < frequency)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("share", "frequency"), [(0.15, 0.5), (0.4, 0.2), (0.7, 0.3)])
def test_recovers_the_classes_and_their_share(method, share, frequency):
    rows, positive, labelled = partly_labelled(share, frequency)
    model = PUClassifier(method=method).fit(rows, np.where(labelled, 1, -1))
    assert model.class_share_ == pytest.approx(positive.mean(), abs=0.05)
    assert model.label_frequency_ == pytest.approx(frequency, rel=0.2)
    assert np.mean((model.predict(rows) == 1) == positive) > 0.95
    assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(share, abs=0.06)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "inner", [KNeighborsClassifier(25), LinearSVC(), ExtraTreesClassifier(10, min_samples_leaf=10)]
)
def test_wraps_classifiers_without_weights_or_probabilities(inner, method):
    rows, positive, labelled = partly_labelled(0.4, 0.3)
    model = PUClassifier(inner, method=method).fit(rows, labelled)
    assert np.mean(model.predict(rows) == positive) > 0.9


def test_takes_text_through_a_pipeline():
    rng = np.random.default_rng(0)
    words = [["lunch", "menu", "soup", "the"], ["pump", "seal", "leak", "the"]]
    texts = [" ".join(rng.choice(words[i % 2], 6)) for i in range(400)]
    model = PUClassifier(make_pipeline(CountVectorizer(), MultinomialNB()), method="spy-em")
    model.fit(texts, [int(i % 6 == 1) for i in range(400)])
    assert model.predict(["the seal has a leak", "soup for lunch"]).tolist() == [1, 0]
    assert model.class_share_ == pytest.approx(0.5, abs=0.05)
