"""Draws each kind of chart on an axis. Series differ in shape too, so that grey loses nothing."""

from pyitr._output.drawing import curves, forest, kinds  # noqa: F401  They register with `draw`.
from pyitr._output.drawing.canvas import draw, size

__all__ = ["draw", "size"]
