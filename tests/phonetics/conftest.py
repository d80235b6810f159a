from itertools import islice

import pytest

from typica.phonetics import Dictionary, LetterToSound


@pytest.fixture(scope="session")
def cmu():
    return Dictionary()


@pytest.fixture(scope="session")
def sample(cmu):
    """Every twentieth word."""
    return {word: cmu[word] for word in islice(cmu, 0, None, 20) if word.isalpha()}


@pytest.fixture(scope="session")
def model(sample):
    return LetterToSound().fit(sample)


@pytest.fixture
def cache(monkeypatch, tmp_path, model):
    """A cache folder that holds the small model, so that nothing trains on the whole dictionary."""
    from typica.phonetics.cached import cache_file

    monkeypatch.setenv("TYPICA_CACHE", str(tmp_path))
    model.save(cache_file())
    return cache_file()
