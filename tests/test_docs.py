"""Every example in the README and the manual runs, and the reference keeps step with the code."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path

import pytest

import pyitr
from docs import write_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# tests/rbridge runs these: that page's R in both hosts, and commands that install or await input.
R_PAGE = ROOT / "docs" / "r.md"
NOT_RUN_HERE = re.compile(r"pyitr r( --install)?\s*(#.*)?")


def blocks(page, languages):
    fenced = rf"^ *```(?:{languages})\n(.*?)^ *```"
    found = re.findall(fenced, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return list(map(textwrap.dedent, found))


def commands(page):
    lines = "".join(blocks(page, "sh|shell|bash|console")).replace("\\\n", " ").splitlines()
    found = (re.fullmatch(r"(?:\$ )?(?:\S*/)?(pyitr .*)", line) for line in lines)
    return [match[1] for match in found if match and not NOT_RUN_HERE.fullmatch(match[1])]


def pages_with(examples):
    pages = [page for page in PAGES if examples(page)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def require_r():
    if not (shutil.which("Rscript") and find_spec("rpy2")):
        pytest.skip("needs R and rpy2")


@pytest.fixture
def run(tmp_path):
    """Runs a script in a new process and an empty folder, and gives what it printed."""
    paths = [str(Path(pyitr.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "PYTHONUTF8": "1",
        "MPLBACKEND": "agg",
    }

    def run(command, parts, needs_r=False):
        (tmp_path / "example").write_text("\n".join([*parts, ""]), encoding="utf-8")
        if needs_r:
            require_r()
            environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
        options = {"cwd": tmp_path, "env": environment, "stdin": subprocess.DEVNULL}
        done = subprocess.run([*command, "example"], capture_output=True, **options)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return run


@pages_with(lambda page: blocks(page, "python"))
def test_python_examples_run_and_print_what_the_page_shows(page, run):
    code = blocks(page, "python")
    if any("distributed" in block for block in code):
        pytest.importorskip("distributed")
    printed = run([sys.executable], code, needs_r=any("rbridge" in block for block in code))
    for shown in blocks(page, "output"):
        assert " ".join(shown.split()) in " ".join(printed.split())


@pages_with(commands)
def test_commands_run(page, run):
    program = f'set -e; pyitr() {{ {shlex.quote(sys.executable)} -m pyitr "$@"; }}'
    needs_r = any(command.startswith("pyitr r ") for command in commands(page))
    assert run(["sh"], [program, *commands(page)], needs_r).strip()


@pages_with(lambda page: page != R_PAGE and blocks(page, "r"))
def test_r_examples_run(page, run):
    printed = run([sys.executable, "-m", "pyitr", "r"], [*blocks(page, "r"), "cat('<end>')"], True)
    assert printed.endswith("<end>")


@pages_with(lambda page: "](" in page.read_text(encoding="utf-8"))
def test_links_lead_to_a_file_and_a_heading(page):
    def anchors(file):
        headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_reference_is_up_to_date():
    current = write_reference.PAGE.read_text(encoding="utf-8") == write_reference.page()
    assert current, "Run python -m docs.write_reference."
