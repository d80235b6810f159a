CLASSES = {
    "Among": "conditions:Among",
    "Column": "frames:Column",
    "LogicLearningClassifier": "estimators:LogicLearningClassifier",
    "LogicLearningRegressor": "estimators:LogicLearningRegressor",
    "Range": "conditions:Range",
    "Rule": "model:Rule",
    "RuleSet": "model:RuleSet",
    "TableRules": "tables:TableRules",
    "Validation": "validation:Validation",
}
