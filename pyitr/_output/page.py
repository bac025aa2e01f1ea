"""A report as HTML: a page that needs nothing else, or a notebook's output."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from pyitr._output.figures import svg
from pyitr._output.layout import Figure, Report

_TEMPLATES = Environment(
    loader=PackageLoader("pyitr._output"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.tests["figure"] = lambda block: isinstance(block, Figure)


def render_page(report: Report) -> str:
    return _TEMPLATES.get_template("page.html").render(report=report, svg=svg)


def render_fragment(report: Report) -> str:
    return _TEMPLATES.get_template("findings.html").render(report=report, svg=svg)
