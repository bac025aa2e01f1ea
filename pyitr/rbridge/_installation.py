"""Finds R, and installs the R package. It needs the standard library only."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pyitr._errors import InputError

_HERE = Path(__file__).parent
_FIRST_FOR_RPY2_36 = (4, 5)

_PREPARE_USER_LIBRARY = r"""
place <- .libPaths()[1]
if (file.access(place, 2) != 0) {
  place <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1])
  dir.create(place, recursive = TRUE, showWarnings = FALSE)
  .libPaths(c(place, .libPaths()))
}
has_reticulate <- function() nzchar(system.file(package = "reticulate"))
if (!has_reticulate()) {
  repos <- sub("@CRAN@", "https://cloud.r-project.org", getOption("repos"), fixed = TRUE)
  try(install.packages("reticulate", place, repos = repos))
}
cat("", place, has_reticulate(), sep = "\n")
"""


def package_source() -> Path:
    """r-bridge/ in a checkout. The wheel has it beside this file."""
    checkout = _HERE.parents[1] / "r-bridge"
    return checkout if (checkout / "DESCRIPTION").exists() else _HERE / "r-package"


def r_program() -> str:
    """The R of R_HOME, of PATH or of Windows' registry, in the order in which rpy2 chooses."""
    home = os.environ.get("R_HOME")
    program = shutil.which("R", path=str(Path(home, "bin")) if home else None)
    if program is None and not home and (registered := _registered_r_home()):
        program = shutil.which("R", path=str(Path(registered, "bin")))
    if program is None:
        where = f"in R_HOME, {home}" if home else "on PATH"
        raise InputError(
            f"There is no R {where}. Install it (on Debian or Ubuntu: sudo apt-get install "
            "r-base-core), or set R_HOME to the folder that R.home() gives in R."
        )
    return program


def _registered_r_home() -> str | None:
    """R's installer for Windows leaves PATH alone, and records its folder here."""
    if sys.platform == "win32":
        import winreg

        for hive in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            with suppress(OSError), winreg.OpenKey(hive, r"Software\R-core\R") as key:
                return winreg.QueryValueEx(key, "InstallPath")[0]
    return None


def r_version() -> tuple[int, ...]:
    printed = _run_r("cat('', format(getRversion()))", "--vanilla")
    return tuple(map(int, printed.split()[-1].split(".")))


def rpy2_install_command() -> str:
    """A shell command for the rpy2 that suits this R.

    rpy2 3.6 calls functions that came with R 4.5. It is three distributions that share their files
    with 3.5, so installing one over the other breaks both. ABI mode needs none of R's headers.
    """
    wanted = "rpy2>=3.6" if r_version() >= _FIRST_FOR_RPY2_36 else "rpy2==3.5.17"
    if sys.platform == "win32":
        pip, wanted, abi_mode = (
            f'"{sys.executable}" -m pip',
            f'"{wanted}"',
            'set "RPY2_CFFI_MODE=ABI" &&',
        )
    else:
        pip, wanted, abi_mode = (
            f"{shlex.quote(sys.executable)} -m pip",
            shlex.quote(wanted),
            "RPY2_CFFI_MODE=ABI",
        )
    return (
        f"{pip} uninstall -qqy rpy2 rpy2-rinterface rpy2-robjects && "
        f"{abi_mode} {pip} install -q --no-cache-dir {wanted}"
    )


def private_library(r_release: str) -> Path:
    """A library that holds this very R package. It is kept, since installing takes seconds."""
    digest = hashlib.sha256(f"{r_release}{sys.executable}".encode())
    for file in sorted(path for path in package_source().rglob("*") if path.is_file()):
        digest.update(file.read_bytes())
    caches = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    cache = Path(caches or Path.home() / ".cache", "pyitr")
    library = cache / f"r-{digest.hexdigest()[:16]}"
    if (library / "pyitr").exists():
        return library
    try:
        library.mkdir(parents=True, exist_ok=True)
        # The rename is atomic, so sessions that start together never see half a package.
        with TemporaryDirectory(dir=cache) as draft:
            _install_into(Path(draft))
            Path(draft, "pyitr").rename(library / "pyitr")
    except OSError as error:
        if not (library / "pyitr").exists():
            raise InputError(
                f"Cannot write to '{cache}': {error.strerror}. Set XDG_CACHE_HOME to a folder "
                "that you may write to."
            ) from None
    return library


def install() -> None:
    """Put the R package in the user's R library, for `library(pyitr)` in RStudio or Rscript."""
    *_, library, has_reticulate = _run_r(_PREPARE_USER_LIBRARY).splitlines()
    if has_reticulate != "TRUE":
        raise InputError(
            "R's reticulate package is needed, and could not be installed from CRAN. Install it "
            "(on Debian or Ubuntu: sudo apt-get install r-cran-reticulate), and try again."
        )
    _install_into(Path(library))
    print(f"Installed the R package pyitr in {library}. It will use {sys.executable}.")


def _install_into(library: Path) -> None:
    with TemporaryDirectory() as folder:
        # Under rpy2 the package never calls reticulate, so R must not insist on it.
        source = Path(
            shutil.copytree(package_source(), Path(folder, "pyitr"), copy_function=shutil.copyfile)
        )
        description = source / "DESCRIPTION"
        description.write_bytes(description.read_bytes().replace(b" reticulate,", b""))
        _run(
            [
                "CMD",
                "INSTALL",
                "--no-test-load",
                f"--library={library.as_posix()}",
                source.as_posix(),
            ]
        )
    (library / "pyitr" / "python").write_text(f"{sys.executable}\n", encoding="utf-8")


def _run_r(code: str, *options: str) -> str:
    return _run(["--no-echo", "--no-save", "--no-restore", *options], f"{code}\n")


def _run(arguments: list[str], given: str = "") -> str:
    # R writes text as Python names files: in the locale's encoding, and on Windows in UTF-8.
    done = subprocess.run(
        [r_program(), *arguments],
        input=given,
        capture_output=True,
        encoding=sys.getfilesystemencoding(),
        errors="replace",
    )
    if done.returncode:
        raise InputError(f"R failed while pyitr was being set up. It said:\n{done.stderr.strip()}")
    return done.stdout
