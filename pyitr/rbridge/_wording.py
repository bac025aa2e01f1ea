"""Messages and help, with Python's notation turned into R's."""

import re

_WORDS = {
    "None": "NULL",
    "True": "TRUE",
    "False": "FALSE",
    "NaN": "NA",
    "nan": "NA",
    "pandas DataFrame": "data frame",
    "DataFrame": "data frame",
    "Series": "vector",
    "dict": "named list",
    "tuple": "vector",
    "boolean": "logical",
    "InputError": "error",
    "an ordered Categorical": "an ordered factor",
    "an ordered categorical": "an ordered factor",
    "Categorical": "factor",
    "pyitr.read_trial": "read_trial",
    "pyitr.load": "load_result",
    "`load`": "`load_result`",
}
_METHODS = {name: name for name in ("predict", "evaluate", "plot", "report", "summary")}
_METHODS |= {"figure_data": "figure_data", "save": "save_result"}
_QUOTED = re.compile(r"""(?<!\w)'[^']*'(?!\w)|"[^"]*\"""")
_HELD = "\0"
"""Stands for quoted text, which is the user's own, while the rest is reworded."""
_VALUE = rf"(?:{_HELD}|-?\d[\d.e-]*|\.\.\.)"
_ENGLISH = r"(?<=None) of\b|(?<=False)[- ](?:flag|discover|positive|negative)"
"""What follows where the word is not Python's."""
_REWRITES = (
    (r",? or a\s+scikit-learn\s+classifier", ""),
    (r" and any\s+scikit-learn\s+model| \(scikit-learn's [^)]*\)", ""),
    (r"`(?:data)?\.attrs\[(\0)\]`", r"`attr(x, \1)`"),
    (rf"(?<![\w\]])\[({_VALUE}(?:, {_VALUE})*)\]", r"c(\1)"),
    (r"\[\((\0(?:, \0)+)\)\]", r"list(c(\1))"),
    (r"(?<!\S)\.(assign|contains)\(data\)", r"Rule.\1(rule, data)"),
    (r"labels in the index", "row names"),
    (r"two-dimensional array", "matrix"),
    (r"\ba str\b", "text"),
    (r"\ban? (?:int|float)\b", "a number"),
    (r"\ba bool\b", "a logical value"),
    (r"\ba NoneType\b", "NULL"),
)


def in_r(text: str) -> str:
    quoted = iter(_QUOTED.findall(text := text.replace(_HELD, " ")))
    text = _QUOTED.sub(_HELD, text)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"\{([^{}]+: [^{}]+)\}", lambda it: f"list({it[1].replace(': ', ' = ')})", text)
    methods = rf"(?<![\w.)\0])\.({'|'.join(_METHODS)})\b(?:\(\)|(?!\())"
    text = re.sub(methods, lambda it: f"{_METHODS[it[1]]}()", text)
    text = re.sub(r"(?<=`)\.(?=[a-z_]+[`.])(?!(?:html|docx|json|png|pdf|svg|csv)`)", "$", text)
    words = rf"(?<![\w.])({'|'.join(map(re.escape, _WORDS))})(?!\w|{_ENGLISH})"
    text = re.sub(words, lambda it: _WORDS[it[1]], text)
    return re.sub(_HELD, lambda _: next(quoted), text)
