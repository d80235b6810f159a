CLASSES = {
    "AIXI": "aixi.agent:AIXI",
    "AIXICoding": "aixi.coding:Coding",
    "AIXIModel": "aixi.model:Model",
}
