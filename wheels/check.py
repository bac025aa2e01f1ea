"""`make check-wheels`: the core's brute-force tests and the demo, on the wheels in dist/.

Each wheel gets a new Python from conda-forge, with no compiler on the path. This machine must be
Linux on x86-64. ARM needs qemu-user, and Windows needs wine.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from wheels.build import (
    BUILD,
    PLATFORMS,
    ROOT,
    STABLE_ABI,
    chosen_wheels,
    conda_create,
    run,
)

TESTS = ("tests/subgroup/test_engine.py", "tests/glm/test_glm.py", "tests/output/test_paths.py")
DEMO = (
    "-m pyitr subgroup example:gbsg2 --outcome time --event cens --horizon 1825 --treatment horTh "
    "--control no --better higher --covariates age,menostat,tsize,tgrade,pnodes,progrec,estrec"
)
UV_PLATFORMS = {
    "linux-x86_64": "x86_64-manylinux_2_28",
    "linux-aarch64": "aarch64-manylinux_2_28",
    "windows-x86_64": "x86_64-pc-windows-msvc",
}


def install(name: str, python: str, place: Path) -> None:
    platform, prefix = PLATFORMS[name], place / "python"
    if not prefix.exists():
        # The oldest C library that the wheel's tag promises.
        system = ["sysroot_linux-aarch64=2.28"] if name == "linux-aarch64" else []
        conda_create(prefix, platform, f"python={python}", *system)
    # Python 3.12's platform module asks WMI if it can, on which wine 8 aborts.
    (prefix / "DLLs" / "_wmi.pyd").unlink(missing_ok=True)
    abi = "abi3" if python == STABLE_ABI else "cp311"
    wheels = (ROOT / "dist").glob(f"*-{abi}-{platform.wheel_tag}.whl")
    wheel = max(wheels, key=os.path.getmtime)
    packages = "Lib" if name == "windows-x86_64" else f"lib/python{python}"
    target = ["--target", str(prefix / packages / "site-packages"), "--python-version", python]
    target += ["--python-platform", UV_PLATFORMS[name], "--only-binary", ":all:"]
    wanted = ["--reinstall-package", "pyitr", str(wheel), "pytest", "hypothesis", "statsmodels"]
    run("uv", "pip", "install", "--quiet", "--python", sys.executable, *target, *wanted)
    # The tests are copied, so that they cannot import the checkout's pyitr.
    shutil.rmtree(place / "tests", ignore_errors=True)
    shutil.copytree(ROOT / "tests", place / "tests")
    shutil.copy(ROOT / "pyproject.toml", place)


def launcher(name: str, prefix: Path) -> tuple[list[str | Path], dict[str, str]]:
    """The command that starts the platform's Python, and its whole environment."""
    environment = {"PATH": "", "HOME": str(prefix.parent), "OPENBLAS_NUM_THREADS": "1"}
    if name == "linux-x86_64":
        return [prefix / "bin/python"], environment
    if name == "linux-aarch64":
        system = prefix / "aarch64-conda-linux-gnu/sysroot"
        # Apple's and Amazon's processors have NEON and no SVE, as this one.
        return [
            emulator("qemu-aarch64"),
            "-cpu",
            "neoverse-n1",
            "-L",
            system,
            prefix / "bin/python",
        ], environment
    # Microsoft's C library, from conda-forge, in place of wine's, which lacks what numpy needs.
    wine = {
        "WINEPREFIX": str(BUILD / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b",
    }
    wine |= {"PATH": os.defpath, "WINEPATH": f"Z:{prefix / 'Library/bin'}", "LC_ALL": "C.UTF-8"}
    return [emulator("wine"), prefix / "python.exe"], environment | wine


def emulator(program: str) -> str:
    return shutil.which(program) or sys.exit(f"Install {program}, or leave out its platform.")


def check(name: str, python: str) -> str:
    """Gives what the demo printed."""
    print(f"Checking the wheel for {name} and Python {python}.", flush=True)
    place = BUILD / f"check-{name}-{python}"
    install(name, python, place)
    command, environment = launcher(name, place / "python")

    def printed(*arguments: str) -> str:
        done = subprocess.run(
            [*command, "-X", "utf8", *arguments],
            cwd=place,
            env=environment,
            input="",
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
        return done.stdout

    print(printed("-m", "pytest", "-q", *TESTS).splitlines()[-1], flush=True)
    return printed(*DEMO.split())


def main() -> None:
    demos = {wheel: check(*wheel) for wheel in chosen_wheels(__doc__)}
    for wheel, demo in demos.items():
        (BUILD / f"demo-{'-'.join(wheel)}.txt").write_text(demo, encoding="utf-8")
    if len(set(demos.values())) > 1:
        sys.exit(f"The demo differs between wheels. Compare the files demo-*.txt in {BUILD}.")
    print(*set(demos.values()))


if __name__ == "__main__":
    main()
