CLASSES = {
    "AutoDetector": "auto:AutoDetector",
    "Encoding": "guarded.encoding:Encoding",
    "GuardedModel": "guarded.model:GuardedModel",
    "NoveltyGuard": "guarded.novelty:NoveltyGuard",
    "Precision": "guarded.precision:Precision",
    "RangeGuard": "guarded.ranges:RangeGuard",
    "TwoViews": "guarded.views:TwoViews",
}
