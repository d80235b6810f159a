"""The 39 ARPAbet phones of the dictionary, and what can be read off a string of them."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Self

from typica.base.errors import InputError
from typica.base.wording import quoted


def _table(text: str) -> dict[str, str]:
    words = text.split()
    return dict(zip(words[::2], words[1::2], strict=True))


VOWELS = _table("AA ɑ AE æ AH ʌ AO ɔ AW aʊ AY aɪ EH ɛ ER ɝ EY eɪ IH ɪ IY i OW oʊ OY ɔɪ UH ʊ UW u")
CONSONANTS = _table(
    "B b CH tʃ D d DH ð F f G ɡ HH h JH dʒ K k L l M m N n NG ŋ P p R ɹ S s SH ʃ T t TH θ V v W w "
    "Y j Z z ZH ʒ"
)
SYMBOLS = (*CONSONANTS, *(vowel + stress for vowel in VOWELS for stress in ("", "0", "1", "2")))
_KNOWN = frozenset(SYMBOLS)
_IPA = VOWELS | CONSONANTS | {"AH0": "ə", "ER0": "ɚ"}
_STRESS_MARKS = {"1": "ˈ", "2": "ˌ"}
_CLUSTERS = {
    "R": "P,B,T,D,K,G,F,TH,SH,S P,S T,S K",
    "L": "P,B,K,G,F,S,S P",
    "W": "T,D,K,G,S,TH,HH,S K",
    "Y": "P,B,K,G,F,V,M,HH,S P,S K",
    **dict.fromkeys("PTKMNF", "S"),
}
_ONSETS = {f"{head} {last}" for last, heads in _CLUSTERS.items() for head in heads.split(",")}
_ONSETS |= {"", *CONSONANTS} - {"NG"}


class Pronunciation(tuple[str, ...]):
    """A tuple of phones; a vowel ends in its stress: 1 primary, 2 secondary, 0 none.

    >>> word = Pronunciation("P R AH0 N AW1 N S")
    >>> word.ipa, word.stress, word.syllables
    ('pɹəˈnaʊns', '01', [('P', 'R', 'AH0'), ('N', 'AW1', 'N', 'S')])
    """

    guessed = False
    """True where it comes from the spelling, not from a dictionary."""
    probability: float | None = None
    """For a guess, its share among the guesses that the model weighed."""

    def __new__(cls, phones: str | Iterable[str] = ()) -> Self:
        return super().__new__(cls, phones.split() if isinstance(phones, str) else phones)

    @classmethod
    def guess(cls, phones: Iterable[str], probability: float | None) -> Self:
        guess = cls(phones)
        guess.guessed, guess.probability = True, probability
        return guess

    def __str__(self) -> str:
        return " ".join(self)

    @property
    def stress(self) -> str:
        """One digit for each vowel."""
        return "".join([phone[-1] for phone in self if phone[-1] in "012"])

    @property
    def unstressed(self) -> tuple[str, ...]:
        return tuple(phone.rstrip("012") for phone in self)

    @property
    def syllables(self) -> list[tuple[str, ...]]:
        """Each syllable begins with the longest run of consonants that can begin an English word."""
        cuts = [0]
        for vowel, following in pairwise(self._vowel_places()):
            cuts.append(following - _onset_length(self[vowel + 1 : following]))
        return [self[start:end] for start, end in pairwise([*cuts, len(self)])]

    @property
    def rhyme(self) -> tuple[str, ...]:
        """The phones from the last stressed vowel on, or from the last vowel if none is stressed."""
        vowels = self._vowel_places()
        stressed = [place for place in vowels if self[place][-1] in "12"]
        return self[(stressed or vowels or [0])[-1] :]

    @property
    def ipa(self) -> str:
        """General American, with a stress mark before each stressed syllable."""
        return "".join(map(_syllable_ipa, self.syllables))

    def _vowel_places(self) -> list[int]:
        return [place for place, phone in enumerate(self) if phone[:2] in VOWELS]


@lru_cache(4096)
def _onset_length(consonants: tuple[str, ...]) -> int:
    starts = range(len(consonants) + 1)
    return len(consonants) - next(at for at in starts if " ".join(consonants[at:]) in _ONSETS)


@lru_cache(32768)
def _syllable_ipa(syllable: tuple[str, ...]) -> str:
    sounds = [_IPA.get(phone) or _IPA.get(phone[:2], phone) for phone in syllable]
    return _STRESS_MARKS.get(Pronunciation(syllable).stress, "") + "".join(sounds)


def checked(phones: str | Iterable[str], place: str) -> str:
    """Return ARPAbet phones in upper case with single spaces, or say what is wrong at `place`."""
    symbols = (phones if isinstance(phones, str) else " ".join(phones)).upper().split()
    if not symbols:
        raise InputError(f"{place}: there are no phones. Write them like this: pump P AH1 M P")
    if not _KNOWN.issuperset(symbols):
        wrong = next(symbol for symbol in symbols if symbol not in _KNOWN)
        raise InputError(
            f"{place}: {quoted(wrong)} is not an ARPAbet phone. The consonants are "
            f"{' '.join(CONSONANTS)}; the vowels, which may end in 0, 1 or 2, are {' '.join(VOWELS)}."
        )
    return " ".join(symbols)
