"""Cross-compiles the wheels into dist/, and packs the R package beside them. `make wheels` runs it.

Each platform gets two wheels. nanobind supports the stable ABI from Python 3.12, so one serves
3.12 and every later Python, and the other 3.11. The target Python's headers come from conda-forge.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tarfile
import tomllib
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
BUILD = ROOT / "build" / "wheels"
STABLE_ABI = "3.12"
PYTHONS = ("3.11", STABLE_ABI)


@dataclass(frozen=True)
class Platform:
    zig_target: str
    conda_subdir: str
    wheel_tag: str
    suffix_311: str
    """How a module's name ends for Python 3.11."""
    suffix_stable: str = ".abi3.so"


# glibc 2.28 is that of RHEL 8, Debian 10 and numpy's own wheels.
PLATFORMS = {
    "linux-x86_64": Platform(
        "x86_64-linux-gnu.2.28",
        "linux-64",
        "manylinux_2_28_x86_64",
        ".cpython-311-x86_64-linux-gnu.so",
    ),
    "linux-aarch64": Platform(
        "aarch64-linux-gnu.2.28",
        "linux-aarch64",
        "manylinux_2_28_aarch64",
        ".cpython-311-aarch64-linux-gnu.so",
    ),
    "windows-x86_64": Platform(
        "x86_64-windows-gnu", "win-64", "win_amd64", ".cp311-win_amd64.pyd", ".pyd"
    ),
}


def conda_create(prefix: Path, platform: Platform, *arguments: str) -> None:
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if conda is None:
        sys.exit("Other platforms' Pythons come from conda-forge. Install micromamba or conda.")
    command = [conda, "create", "--yes", "--quiet", "--prefix", str(prefix)]
    subprocess.run(
        [*command, "--override-channels", "--channel", "conda-forge", *arguments],
        env=os.environ | {"CONDA_SUBDIR": platform.conda_subdir},
        check=True,
    )


def python_headers(platform: Platform, python: str) -> Path:
    prefix = BUILD / f"python-{python}-{platform.conda_subdir}"
    if not any(prefix.glob("include/**/Python.h")):
        conda_create(prefix, platform, "--no-deps", f"python={python}")
    return prefix


def build_wheel(name: str, python: str, folder: Path) -> None:
    platform, is_stable = PLATFORMS[name], python == STABLE_ABI
    defines = {
        "CMAKE_TOOLCHAIN_FILE": HERE / "zig.cmake",
        "CMAKE_MODULE_PATH": HERE,
        "PYITR_TARGET": platform.zig_target,
        "PYITR_PYTHON_PREFIX": python_headers(platform, python),
        "PYITR_PYTHON_VERSION": python,
        "PYITR_MODULE_SUFFIX": platform.suffix_stable if is_stable else platform.suffix_311,
        "PYITR_WERROR": "ON",
    }
    # A platform's two wheels share a build folder, so its kernels are compiled once.
    settings = {"build-dir": BUILD / name, "install.strip": "false"}
    settings |= {f"cmake.define.{key}": value for key, value in defines.items()}
    with TemporaryDirectory() as draft:
        options = [f"--config-settings={key}={value}" for key, value in settings.items()]
        run("pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "-w", draft, *options, ROOT)
        # The backend has tagged the wheel for the Python that is running.
        tag = f"cp{python.replace('.', '')}"
        tags = [f"--python-tag={tag}", f"--abi-tag={'abi3' if is_stable else tag}"]
        tags += [f"--platform-tag={platform.wheel_tag}"]
        run("wheel", "tags", "--remove", *tags, *Path(draft).glob("*.whl"))
        (wheel,) = Path(draft).glob("*.whl")
        shutil.move(wheel, folder / wheel.name)


def pack_r_package(folder: Path) -> None:
    """It has nothing to compile, so its source installs on every platform."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    with tarfile.open(folder / f"pyitr_{project['version']}.tar.gz", "w:gz") as archive:
        for part in sorted((ROOT / "r-bridge").iterdir()):
            if part.name not in ("examples", ".Rbuildignore"):
                archive.add(part, f"pyitr/{part.name}")


def run(module: str, *arguments: str | Path) -> None:
    if subprocess.run([sys.executable, "-m", module, *arguments]).returncode:
        sys.exit(f"{module} failed. Its message is above.")


def chosen_wheels(description: str) -> list[tuple[str, str]]:
    """The platform and Python of each wheel that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--platform", action="append", choices=PLATFORMS, help="default: all")
    parser.add_argument("--python", action="append", choices=PYTHONS, help="default: both")
    options = parser.parse_args()
    return list(product(options.platform or PLATFORMS, options.python or PYTHONS))


def main() -> None:
    wheels, folder = chosen_wheels(__doc__), ROOT / "dist"
    folder.mkdir(exist_ok=True)
    for name, python in wheels:
        build_wheel(name, python, folder)
    pack_r_package(folder)


if __name__ == "__main__":
    main()
