"""Statistics that more than one method uses."""
