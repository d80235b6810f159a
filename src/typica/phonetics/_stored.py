CLASSES = {
    "LetterToSound": "letters.model:LetterToSound",
    "NGrams": "letters.ngrams:NGrams",
}
