"""A treatment rule as a policy: its value, its gain and its tables, however it was come by."""
