CLASSES = {
    "Alignment": "alignment:Alignment",
    "Combiner": "judges:Combiner",
    "Convolutions": "convolutions:Convolutions",
    "CurvesNormal": "normal:CurvesNormal",
    "DenseJudge": "judges:DenseJudge",
    "Ridge": "views:Ridge",
    "SparseJudge": "judges:SparseJudge",
    "Views": "views:Views",
}
