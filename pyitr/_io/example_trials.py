"""The real trials that come with pyitr. examples/NOTICE gives their origin and terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pyitr._data.arguments import listing
from pyitr._errors import InputError
from pyitr._io.paths import PathLike


@dataclass(frozen=True)
class Example:
    file: Path
    source: str
    labels: Mapping[str, str]


_EXAMPLES = {
    "example:gbsg2": Example(
        Path(__file__).with_name("examples") / "gbsg2.csv",
        "German Breast Cancer Study Group trial 2 (Schumacher et al., 1994)",
        {
            "horTh": "Hormonal therapy",
            "age": "Age (years)",
            "menostat": "Menopausal status",
            "tsize": "Tumour size (mm)",
            "tgrade": "Tumour grade",
            "pnodes": "Positive nodes",
            "progrec": "Progesterone receptor (fmol)",
            "estrec": "Oestrogen receptor (fmol)",
            "time": "Recurrence-free survival (days)",
            "cens": "Recurrence or death",
        },
    )
}


def is_example(path: PathLike) -> bool:
    return str(path).startswith("example:")


def find(name: PathLike) -> Example:
    if str(name) not in _EXAMPLES:
        raise InputError(f"There is no {name!r}. The examples are {listing(_EXAMPLES)}.")
    return _EXAMPLES[str(name)]
