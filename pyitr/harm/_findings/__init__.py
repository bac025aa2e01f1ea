"""What `find_harm` makes of its model: the groups, the test of harm and the tables."""
