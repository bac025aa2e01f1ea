"""A result's charts as images for R's graphics devices."""

from typing import Any

from pyitr._data.arguments import as_list, whole_number
from pyitr._io.r_vectors import INTEGER
from pyitr._output.drawing.paging import paged
from pyitr._output.figures import pixels
from pyitr._output.result import Result
from pyitr.rbridge._memory import Vector
from pyitr.rbridge._to_r import texts


def pictures(
    result: Result, inches: tuple[float, float], dots_per_inch: float, which: Any = None
) -> list[Vector]:
    """A nativeRaster for each page of each chart, or of those that `which` counts from 1."""
    charts = result._charts()
    if which is not None:
        charts = [charts[whole_number("which", at, 1, len(charts)) - 1] for at in as_list(which)]
    rasters = []
    for page in (page for chart in charts for page in paged(chart)):
        rgba = pixels(page, inches, dots_per_inch)
        attributes = {"dim": Vector(INTEGER, rgba.shape[:2]), "class": texts(["nativeRaster"])}
        rasters.append(Vector(INTEGER, rgba.view("<i4").ravel(), attributes))
    return rasters
