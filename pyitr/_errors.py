"""The one error that pyitr raises for bad input."""


class InputError(ValueError):
    """A refusal. Its message names the column or argument, the cause and the remedy."""
