"""A result's charts as images for R's graphics devices."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from pyitr._data.arguments import as_list, whole_number
from pyitr._output.result import Result
from pyitr.rbridge.memory import INTEGER, Vector
from pyitr.rbridge.to_r import texts


def pictures(result: Result, which: Any = None) -> list[Vector]:
    """A nativeRaster for each chart, or for those that `which` counts from 1."""
    from matplotlib.image import imread

    from pyitr._output.figures import plot

    charts = result._charts()
    if which is not None:
        charts = [charts[whole_number("which", at, 1, len(charts)) - 1] for at in as_list(which)]
    rasters = []
    with TemporaryDirectory() as folder:
        for chart in charts:
            plot([chart], file := Path(folder, "chart.png"))
            rgba = np.rint(imread(file) * 255).astype(np.uint8)
            attributes = {"dim": Vector(INTEGER, rgba.shape[:2]), "class": texts(["nativeRaster"])}
            rasters.append(Vector(INTEGER, rgba.view("<i4").ravel(), attributes))
    return rasters
