"""Validates a table once, into typed arrays. Nothing below this package checks again."""
