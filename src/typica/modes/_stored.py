CLASSES = {
    "Basis": "basis:Basis",
    "Decomposition": "decomposition:Decomposition",
    "Form": "forms:Form",
    "FunctionalModes": "estimators:FunctionalModes",
    "Modes": "estimators:Modes",
}
