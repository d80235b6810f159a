CLASSES = {
    "SessionModel": "model:SessionModel",
    "SessionNormal": "normal:SessionNormal",
    "Weighing": "weighing:Weighing",
}
