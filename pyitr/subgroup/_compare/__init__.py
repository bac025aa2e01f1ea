"""Subgroups that were fixed in advance: the parts of `compare_subgroups`."""
