SETTLED_ERRORS = 3.0
"""Resampling goes on while a verdict lies within this many Monte Carlo errors of changing."""
