"""What differs between languages: the stemmer, the function words and the dangling openers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import count

import numpy as np
import Stemmer
from numpy.typing import NDArray

from typica.base.errors import InputError, did_you_mean

LANGUAGES = dict(
    pair.split(":")
    for pair in """ar:arabic ca:catalan cs:czech da:danish de:german el:greek en:english
    eo:esperanto es:spanish et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish hi:hindi
    hu:hungarian hy:armenian id:indonesian it:italian ja:japanese ko:korean lt:lithuanian ne:nepali
    nl:dutch no:norwegian pl:polish pt:portuguese ro:romanian ru:russian sr:serbian st:sesotho
    sv:swedish ta:tamil tr:turkish yi:yiddish zh:chinese""".split()  # noqa: SIM905
)
"""Codes and names. All have a stemmer but Chinese, Japanese and Korean."""
UNKNOWN = "und"

_FUNCTION_WORDS = {
    "en": """a about above after again against all also although am among an and another any are as
    at be because been before being below between both but by can could did do does doing done down
    during each either even few for from further had has have having he her here hers him his how
    however i if in into is it its itself just may me might more most much must my neither no nor
    not now of off on once one only onto or other our ours out over own per s same shall she should
    since so some such t than that the their them then there therefore these they this those though
    through thus to too under until up upon us very via was we well were what when where whether
    which while who whom whose why will with within without would yet you your""",
    "de": """aber als am an auch auf aus bei bis das dass dem den der des die diese dieser dieses
    durch ein eine einem einen einer eines er es für hat haben hatte ich ihr ihre im in ist kann man
    mit nach nicht noch nur oder sein seine sich sie sind so um und unter vom von vor war waren wenn
    werden wie wir wird wurde wurden zu zum zur über""",
    "fr": """a au aussi aux avec c ce ces cette comme d dans de des du elle elles en est et il ils je
    l la le les leur leurs lui mais même n ne nous on ont ou où par pas plus pour qu que qui s sa
    sans se ses son sont sur tout un une vous y à été était être""",
    "es": """a al como con cuando de del desde el ella en entre era es esta este esto está fue ha han
    hasta hay la las le lo los muy más no o para pero por porque que se ser si sin sobre son su sus
    también un una y ya él""",
    "it": """a ad al alla alle anche che ci come con da dal dalla degli dei del dell della delle di e
    ed era gli ha hanno i il in l la le lo ma nel nella non o per più questa questo se si sono stato
    su sua sul suo tra un una è""",
    "pt": """a ao aos as com como da das de do dos e ela ele em entre era essa esse esta este está
    foi foram já mais mas muito na nas no nos não o os ou para pela pelo por que se sem ser seu sua
    são também tem um uma à é""",
    "nl": """aan al als bij dan dat de deze die dit door een en er had hebben heeft het hij hun ik in
    is kan maar met naar niet nog of om ook op over te tot uit van voor was wat we werd worden wordt
    ze zich zij zijn""",
    "sv": """att av blev de dem den denna det detta efter eller en ett från för hade han har hon i
    inte jag kan man med men när och också om på sig sin ska som så till under var vi vid är""",
    "ru": """а без бы был была были было быть в во все для до его ее если же за и из или их к как
    когда мы на не но о он она они от по после при с со так также то только у уже что это этот я""",
}
_OPENERS = {
    "en": """he she it they his her its their them this these those that such however but and or so
    yet thus hence therefore consequently moreover furthermore also instead nevertheless nonetheless
    otherwise then besides additionally similarly likewise conversely meanwhile""",
    "de": """er sie dies diese dieser dieses aber doch jedoch deshalb daher dabei damit außerdem
    trotzdem dennoch dann und""",
    "fr": """ils elle elles cela ceci ces celui celle mais cependant pourtant toutefois donc ainsi
    néanmoins puis et""",
    "es": "él ella ellos ellas esto eso estos estas pero además entonces así tampoco y",
    "it": "egli ella essi esse ciò questi queste ma però tuttavia inoltre quindi dunque e",
    "pt": "ele ela eles elas isso isto mas porém contudo portanto assim e",
    "nl": "hij zij ze dit deze dat maar toch echter daarom bovendien dus en",
    "sv": "han hon detta dessa men dock därför dessutom och",
    "ru": "он она оно они это эти но однако поэтому также и а",
}
# "This paper shows", "it is known that" and "thus we propose" can be read without what went before.
_SELF_CONTAINED = re.compile(
    r"this (?:\w+ )?(?:paper|article|report|study|work|document|chapter|section|note|book|guide|page"
    r"|manual|thesis|essay|letter|memo|survey|review|post|project|research|year|week|month|morning)\b"
    r"|it (?:is|was|has been|seems|turns out) (?:\w+ ){0,3}(?:that|to)\b"
    r"|(?:thus|therefore|hence|consequently) we (?:propose|introduce|present)\b"
)
_LEANING_PHRASE = re.compile(
    r"(?:for (?:example|instance)|in (?:addition|contrast|other words)|as a result"
    r"|on the other hand|the (?:former|latter))\b(?! (?:to|of)\b)"
)

BREAK = "|"
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff])")  # Here each character counts as a word.
_ASCII = bytes(range(128))
_GAPS = bytes(
    code if code > 127 or code == 10 or chr(code).isalnum() else 32 for code in range(256)
)
_FEW_MARKS = 30


def tokens(text: str) -> list[str]:
    """Return the words in lower case, and `BREAK` for each line break.

    Work on bytes is several times faster here than a regular expression.

    >>> tokens("Naïve “pumps”\\n水泵")
    ['naïve', 'pumps', '|', '水', '泵']
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\xad", "")
        foreign = set(text.encode(errors="ignore").translate(None, _ASCII).decode())
        marks = [mark for mark in foreign if unicodedata.category(mark)[0] not in "LMN"]
        for mark in marks[:_FEW_MARKS]:
            text = text.replace(mark, " ")
        if len(marks) > _FEW_MARKS:
            text = text.translate(dict.fromkeys(map(ord, marks), " "))
        if _UNSPACED.search("".join(foreign)):
            text = " ".join(_UNSPACED.split(text))
    spaced = text.lower().encode(errors="ignore").translate(_GAPS).decode()
    return spaced.replace("\n", f" {BREAK} ").split()


def numbered(words: Sequence[str]) -> tuple[dict[str, int], NDArray[np.intp]]:
    """Number the distinct words in order of appearance, and return each word's number too."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    found = np.fromiter(map(numbers.__getitem__, words), np.intp, len(words))
    return dict(numbers), found


def resolve(language: str | None, sample: str) -> str:
    """Return the code of `language`, or of the one whose function words fill `sample`."""
    if language is not None:
        codes = {name: code for code, name in LANGUAGES.items()}
        asked = re.split("[-_]", language.strip().lower())[0]
        if asked in codes or re.fullmatch("[a-z]{2,3}", asked):
            return codes.get(asked, asked)
        raise InputError(
            f"Unknown language {language!r}. Give a code such as en or de."
            + did_you_mean(asked, codes)
        )
    words = tokens(sample.replace("\n", " "))
    hits = {code: sum(map(function_words(code).__contains__, words)) for code in _FUNCTION_WORDS}
    best = max(hits, key=hits.__getitem__)
    if hits[best] >= 0.15 * len(words) and hits[best] > hits["en"]:
        return best
    return "en" if sample.isascii() or hits["en"] >= 0.15 * len(words) else UNKNOWN


@cache
def function_words(language: str) -> frozenset[str]:
    return frozenset(_FUNCTION_WORDS.get(language, "").split())


def carry_content(words: Sequence[str], language: str) -> list[bool]:
    """Say which words are neither function words nor numbers. Without a list, short ones are not."""
    if listed := function_words(language):
        return [word not in listed and len(word) > 1 and not word.isdigit() for word in words]
    return [len(word) >= _shortest_content(word) and not word.isdigit() for word in words]


def stems(words: Sequence[str], language: str) -> list[str]:
    name = LANGUAGES.get(language)
    # A stemmer must not be shared between threads, and costs next to nothing to make.
    return Stemmer.Stemmer(name, 0).stemWords(words) if name in _stemmers() else list(words)


def dangles(sentence: str, language: str) -> bool:
    """Say whether a sentence opens by leaning on the one before it.

    >>> dangles("However, it leaks.", "en"), dangles("This paper is on leaks.", "en")
    (True, False)
    """
    words = tokens(sentence[:60])
    if not words:
        return False
    opening = " ".join(words)
    if words[0] in _openers(language):
        return not sentence.startswith("IT ") and not _SELF_CONTAINED.match(opening)
    return bool(_LEANING_PHRASE.match(opening))


def _shortest_content(word: str) -> int:
    """Han and Hangul write a syllable as a character; Semitic and Indic scripts omit vowels."""
    return 1 if word >= "\u3400" else 3 if word >= "\u0590" else 4


@cache
def _openers(language: str) -> frozenset[str]:
    return frozenset(_OPENERS.get(language, "").split())


@cache
def _stemmers() -> frozenset[str]:
    return frozenset(Stemmer.algorithms())
