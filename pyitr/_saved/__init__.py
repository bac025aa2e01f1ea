"""The saved form of a result. Nothing outside this package knows of an earlier format."""
