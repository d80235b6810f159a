from .auto import AutoDetector as AutoDetector
