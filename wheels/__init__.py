"""Builds and checks the portable wheels."""
