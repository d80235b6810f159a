CLASSES = {
    "Backtest": "model:Backtest",
    "Group": "normal:Group",
    "Model": "model:Model",
    "SeriesNormal": "normal:SeriesNormal",
    "Sketch": "sketch:Sketch",
    "TimeColumn": "clock:TimeColumn",
}
