CLASSES = {
    "CategoryColumn": "columns:CategoryColumn",
    "DateColumn": "columns:DateColumn",
    "DistanceRatio": "likeness:DistanceRatio",
    "Feature": "features:Feature",
    "Group": "normal:Group",
    "Lessons": "lessons:Lessons",
    "Likeness": "likeness:Likeness",
    "NumberColumn": "columns:NumberColumn",
    "Reviewed": "lessons:Reviewed",
    "Schema": "schema:Schema",
    "TableNormal": "normal:TableNormal",
    "TextColumn": "columns:TextColumn",
}
