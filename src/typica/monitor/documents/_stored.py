CLASSES = {
    "Bags": "words:Bags",
    "DocumentsNormal": "normal:DocumentsNormal",
    "Fields": "reading:Fields",
    "Topics": "topics:Topics",
    "Vocabulary": "words:Vocabulary",
}
