"""Writes the R package's functions, NAMESPACE and help pages. `make r-package` runs it."""

import json
import re
import textwrap
from pathlib import Path

from pyitr import __version__
from pyitr.rbridge._catalogue import Export, exports
from pyitr.rbridge._help_pages import help_page
from pyitr.rbridge._installation import package_source

NOTICE = "Generated from the Python source by `make r-package`. Do not edit."

# These are in the other files of R/.
_BY_HAND = ("augment", "figure_data", "glance", "report", "save_result", "tidy")
_OF_BROOM = ("augment", "glance", "tidy")
_METHODS_BY_HAND = {
    "pyitr_object": ("as.character", "format", "print", '"$<-"', '"[<-"', '"[[<-"'),
    "pyitr_result": (
        *("as.data.frame", "confint", "nobs", "plot", "predict", "summary", "knitr::knit_print"),
        *(f"{package}{verb}" for verb in _OF_BROOM for package in ("", "generics::")),
    ),
    "pyitr_rule": ("predict",),
    "pyitr_summary": ("print",),
}


def generated_files(package: Path) -> dict[Path, str]:
    wanted = exports()
    generics = sorted({export.name for export in wanted if export.is_s3} - {"predict"})
    code = [f'{name} <- function(object, ...) UseMethod("{name}")\n' for name in generics]
    columns = sorted({name for export in wanted for name in export.column_arguments})
    listed = textwrap.fill(", ".join(map(json.dumps, columns)), 98)
    code.insert(0, f"COLUMN_ARGUMENTS <- c(\n{textwrap.indent(listed, '  ')}\n)\n")
    description = (package / "DESCRIPTION").read_text(encoding="utf-8")
    files = {
        "DESCRIPTION": re.sub(r"(?m)^Version: .*", f"Version: {__version__}", description),
        "NAMESPACE": f"# {NOTICE}\n{_namespace(wanted, generics)}",
        "R/generated.R": "\n".join([f"# {NOTICE}\n", *code, *map(_definition, wanted)]),
    }
    examples: dict[type | None, str] = {}
    for export in wanted:
        # A method has the example of the function that makes its object.
        example = _example(export, package / "examples") or examples.get(export.owner, "")
        if isinstance(export.returns, type):
            examples.setdefault(export.returns, example)
        page = help_page(export, example)
        files[f"man/{export.full_name}.Rd"] = f"% {NOTICE}\n{page}"
    return {package / name: text for name, text in files.items()}


def existing_files(package: Path) -> dict[Path, str]:
    """Those that an earlier run wrote."""
    texts = {f: f.read_text(encoding="utf-8") for f in package.rglob("*") if f.is_file()}
    return {f: text for f, text in texts.items() if NOTICE in text or f.name == "DESCRIPTION"}


def _definition(export: Export) -> str:
    subject = f", {export.subject}" if export.subject else ""
    terms = f', terms = "{export.terms}"' if export.terms else ""
    opening = export.signature(f"{export.full_name} <- function", " {")
    return f'{opening}\n  forward("{export.path}"{subject}{terms})\n}}\n'


def _namespace(wanted: list[Export], generics: list[str]) -> str:
    names = [*_BY_HAND, *generics, *(export.name for export in wanted if not export.is_s3)]
    methods = [export.full_name.rsplit(".", 1) for export in wanted if export.is_s3]
    methods += [[name, cls] for cls, listed in _METHODS_BY_HAND.items() for name in listed]
    lines = [
        "importFrom(stats, confint, nobs, predict)",
        *(f"export({name})" for name in sorted(names)),
    ]
    return "\n".join([*lines, *(f"S3method({name}, {cls})" for name, cls in sorted(methods)), ""])


def _example(export: Export, folder: Path) -> str:
    for name in (export.full_name, export.name.partition(".")[0]):
        if (file := folder / f"{name}.R").exists():
            return file.read_text(encoding="utf-8")
    return "" if None in export.defaults.values() else f"head({export.name}())"


def main() -> None:
    package = package_source()
    files = generated_files(package)
    for stale in existing_files(package).keys() - files.keys():
        stale.unlink()
    for file, text in files.items():
        file.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
