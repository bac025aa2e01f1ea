"""The parts of `screen_harms`, in the order of use: events, tests, step-down, estimates, tables."""
