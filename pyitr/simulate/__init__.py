"""Simulated trials: the scenarios of the four papers, and look-alikes of their private data."""
