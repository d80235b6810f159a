from .corpus import Corpus as Corpus
from .document import Document as Document
from .heuristics import HEURISTICS as HEURISTICS
from .languages import LANGUAGES as LANGUAGES
from .result import Sentence as Sentence
from .result import Summary as Summary
from .summarizer import Summarizer as Summarizer
from .summarizer import summarize as summarize
