CLASSES = {"ContextTree": "context_tree:ContextTree", "PolynomialMDL": "polynomial:PolynomialMDL"}
