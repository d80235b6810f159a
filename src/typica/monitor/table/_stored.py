CLASSES = {
    "CategoryColumn": "columns:CategoryColumn",
    "DateColumn": "columns:DateColumn",
    "Feature": "features:Feature",
    "Group": "normal:Group",
    "NumberColumn": "columns:NumberColumn",
    "Schema": "schema:Schema",
    "TableNormal": "normal:TableNormal",
    "TextColumn": "columns:TextColumn",
}
