"""How a column of events was read, so that a reversed coding shows in the summary."""

import pandas as pd

from pyitr._data.columns import Mask, labels


def events_in_words(flags: pd.Series, happened: Mask) -> str:
    """From the column as the user gave it, and the patients taken to have had an event."""
    if not happened.any():
        found = " or ".join(map(str, labels(flags)[1]))
        return f"No patient had an event: all have {flags.name} = {found}."
    coding = " or ".join(map(str, labels(flags[happened])[1]))
    return (
        f"An event is {flags.name} = {coding}: {happened.sum():,} of {len(flags):,} patients "
        "had one."
    )
