"""Renders the text, tables and charts that it is handed. It knows no method."""
