CLASSES = {"Monitor": "monitor:Monitor"}
