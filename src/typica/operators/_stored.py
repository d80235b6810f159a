CLASSES = {"Layout": "layout:Layout", "OperatorRegressor": "regressor:OperatorRegressor"}
