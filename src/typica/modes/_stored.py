CLASSES = {
    "Basis": "basis:Basis",
    "Curves": "curves:Curves",
    "Decomposition": "decomposition:Decomposition",
    "Form": "forms:Form",
    "FunctionalModes": "estimators:FunctionalModes",
    "Modes": "estimators:Modes",
}
