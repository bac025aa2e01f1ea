"""Installs what the Makefile needs and pip cannot give. It uses the standard library only.

provide.py build                    Python's venv module and headers
provide.py tests                    R, its packages, the rpy2 that suits it, and Chromium
provide.py emulator                 qemu-user
provide.py requirements KIND        prints those of pyproject.toml: build, run, dev or wheels
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parents[1]
R_PACKAGES = (
    "survival",
    "cluster",
    "reticulate",
    "tibble",
    "haven",
    "broom",
    "knitr",
    "ggplot2",
    "survey",
    "cmprsk",
    "sandwich",
    "MASS",
)
BROWSERS = ("chromium", "chromium-browser")


def provide_build() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before pip can check)
        sys.exit("pyitr needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")
    python = f"python3.{sys.version_info.minor}"
    missing = [] if find_spec("ensurepip") else [f"{python}-venv"]
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing.append(f"{python}-dev")
    if missing and not apt_install(missing):
        sys.exit(
            f"Install {' and '.join(missing)} (these are Debian's names), then run make again."
        )


def provide_tests() -> None:
    if missing := missing_from_r():
        apt_install(missing)
    if missing_from_r():
        conda_install_r()
    if not has_browser():
        apt_install(["chromium"])
    if shutil.which("Rscript"):
        install_rpy2()
    if missing := missing_from_r() + ([] if has_browser() else ["chromium"]):
        message = f"Could not install {', '.join(missing)} (these are Debian's names)."
        if os.environ.get("CI") == "true":
            sys.exit(message)
        print(message, "The tests that need them will be skipped.", file=sys.stderr)


def provide_emulator() -> None:
    if not shutil.which("qemu-x86_64") and not apt_install(["qemu-user"]):
        sys.exit("Install qemu-user (that is Debian's name), then run make again.")


def has_browser() -> bool:
    return any(map(shutil.which, BROWSERS))


def missing_from_r() -> list[str]:
    if not shutil.which("Rscript"):
        return ["r-base-core", *(f"r-cran-{name.lower()}" for name in R_PACKAGES)]
    absent = "cat(Filter(function(name) !nzchar(system.file(package = name)), commandArgs(TRUE)))"
    names = subprocess.check_output(["Rscript", "-e", absent, *R_PACKAGES], text=True).split()
    return [f"r-cran-{name.lower()}" for name in names]


def apt_install(packages: list[str]) -> bool:
    if not shutil.which("apt-get"):
        return False
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-oDPkg::Lock::Timeout=300"]
    if os.geteuid() != 0:
        if not shutil.which("sudo"):
            return False
        # With no terminal, nobody could answer a request for a password.
        apt = ["sudo", *([] if sys.stdin.isatty() else ["--non-interactive"]), *apt]
    print(f"Installing {', '.join(packages)} with apt-get.", flush=True)
    succeeds([*apt, "update"])  # One unreachable source fails it, and need not fail the install.
    return succeeds([*apt, "install", "--yes", "--no-install-recommends", *packages])


def conda_install_r() -> None:
    """Needs no root. It goes inside the virtual environment, where the Makefile looks for it."""
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if conda:
        place = ["--prefix", str(Path(sys.prefix, "r")), "--override-channels", "-c", "conda-forge"]
        succeeds(
            [conda, "create", "--yes", *place, "r-base", *(f"r-{p.lower()}" for p in R_PACKAGES)]
        )


def install_rpy2() -> None:
    sys.path.insert(0, str(ROOT))
    from pyitr.rbridge._installation import rpy2_install_command

    if subprocess.run(
        [sys.executable, "-c", "import rpy2.rinterface"], capture_output=True
    ).returncode:
        subprocess.run(rpy2_install_command(), shell=True, check=True)


def succeeds(command: list[str]) -> bool:
    return subprocess.run(command, check=False).returncode == 0


def print_requirements(kind: str) -> None:
    import tomllib

    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    project, extras = settings["project"], settings["project"]["optional-dependencies"]
    kinds = {
        "build": [*settings["build-system"]["requires"], "cmake", "ninja"],
        "run": project["dependencies"],
        "dev": project["dependencies"] + extras["dev"] + extras["dask"],
        "wheels": settings["dependency-groups"]["wheels"],
    }
    print(*kinds[kind], sep="\n")


if __name__ == "__main__":
    tasks = {
        "build": provide_build,
        "tests": provide_tests,
        "emulator": provide_emulator,
        "requirements": print_requirements,
    }
    tasks[sys.argv[1]](*sys.argv[2:])
