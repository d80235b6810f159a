CLASSES = {
    "Bilinear": "bilinear:Bilinear",
    "COMET": "comet:COMET",
    "CosineIndex": "cosine:CosineIndex",
    "HDSL": "hdsl:HDSL",
    "ITML": "itml:ITML",
    "LMNN": "lmnn:LMNN",
    "Mahalanobis": "mahalanobis:Mahalanobis",
    "MinHashIndex": "minhash:MinHashIndex",
    "PairClassifier": "pairs:PairClassifier",
    "PairRegressor": "pairs:PairRegressor",
    "TripletMetric": "triplets:TripletMetric",
}
