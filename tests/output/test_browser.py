"""Each report as Chromium lays it out, at the width of a printed page."""

import shutil
from itertools import combinations

import pytest

from tests.kinds import KINDS, analysis
from tests.output.sample import AWKWARD, sample

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
A4_TEXT_PIXELS = 672
BOXES = "found => found.map(one => [one.textContent.trim(), one.getBoundingClientRect().toJSON()])"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


def overlap(one, other, start, end):
    return min(one[end], other[end]) - max(one[start], other[start])


@pytest.mark.parametrize("kind", [*KINDS, "long names"])
def test_nothing_is_clipped_overlapping_or_requested(browser, kind, tmp_path):
    file = tmp_path / "report.html"
    result = analysis(kind)[1] if kind in KINDS else sample(f"{AWKWARD} and a long name" * 2)
    result.report(file)
    page = browser.new_page(viewport={"width": A4_TEXT_PIXELS, "height": 900})
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))  # A blocked request too.
    page.emulate_media(media="print")
    page.goto(file.as_uri())

    assert (requests, complaints) == ([file.as_uri()], [])
    for text, box in page.locator("h1, p, table, svg").evaluate_all(BOXES):
        assert box["right"] <= A4_TEXT_PIXELS + 1, text
    figures = page.locator("svg").all()
    assert figures
    for figure in figures:
        frame = figure.evaluate_all(BOXES)[0][1]
        labels = figure.locator("text").evaluate_all(BOXES)
        for text, box in labels:
            assert overlap(box, frame, "left", "right") > box["width"] - 1, text
            assert overlap(box, frame, "top", "bottom") > box["height"] - 1, text
        # A line's box includes its leading, so neighbouring lines share a pixel or two.
        for (text, box), (other_text, other) in combinations(labels, 2):
            shared = overlap(box, other, "left", "right"), overlap(box, other, "top", "bottom")
            assert min(shared) < 3, (text, other_text)
    page.close()
