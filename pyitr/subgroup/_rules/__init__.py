"""The language of rules: conditions, boxes and trees, their text and their exports."""
