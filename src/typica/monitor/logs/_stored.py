CLASSES = {
    "Content": "content:Content",
    "KeyedNormal": "keyed:KeyedNormal",
    "Layout": "reader:Layout",
    "LineModel": "lines:LineModel",
    "LogNormal": "normal:LogNormal",
    "Ranges": "ranges:Ranges",
    "Rhythm": "rhythm:Rhythm",
    "Templates": "merging:Templates",
}
