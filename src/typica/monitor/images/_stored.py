CLASSES = {
    "Backbone": "backbone:Backbone",
    "Camera": "camera:Camera",
    "ImageNormal": "normal:ImageNormal",
    "PatchBank": "bank:PatchBank",
}
