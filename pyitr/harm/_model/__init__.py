"""The outcome model of `find_harm`: its columns, its fit and its bootstrap."""
