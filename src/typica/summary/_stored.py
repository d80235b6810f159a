CLASSES = {"Corpus": "corpus:Corpus", "Summarizer": "summarizer:Summarizer"}
