CLASSES = {"Spelling": "chunk:Spelling"}
