CLASSES = {"Surrogate": "model:Surrogate"}
