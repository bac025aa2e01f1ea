"""The one description of the interface, for the command line, R and the reference."""
