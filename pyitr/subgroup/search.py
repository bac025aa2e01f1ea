"""`search_rules`: the bare search, for users who bring their own scores."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyitr._data.arguments import number, whole_number
from pyitr._data.arms import Exclusions
from pyitr._data.columns import Floats, Integers, Label, check_patients
from pyitr._data.covariates import Names, read_covariates
from pyitr._data.scores import as_table, read_scores
from pyitr._output.charts import Bars, Chart
from pyitr._output.document import Document, Section
from pyitr._output.result import Result
from pyitr._output.settings import plain_settings
from pyitr._output.text import format_number
from pyitr._run import Work, progress_bar, thread_count
from pyitr.subgroup._rules.rule import Rule
from pyitr.subgroup._search.cost import refuse_if_too_large
from pyitr.subgroup._search.engine import MOST_TOP, Engine
from pyitr.subgroup._search.grid import make_grid
from pyitr.subgroup._search.importance import COST_IN_SEARCHES, variable_importance

GAPS_FAIL = 'A missing or unseen value fails every condition on its covariate, and goes to "else".'
_NO_ONE_EXCLUDED = Exclusions(0).table()
_SHOWN = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SearchResult(Result):
    """The best rules for the given scores. Their values are apparent."""

    rule: Rule
    """The rule of highest mean score."""
    value: float
    """The mean score under the rule."""
    importance: pd.Series | None
    """For each covariate, the share of the top boxes that use it. None unless it was asked for."""
    _rules: tuple[Rule, ...]
    _values: Floats
    _sizes: Integers
    _remarks: tuple[str, ...]

    @property
    def top(self) -> pd.DataFrame:
        """The best rules, best first: rule, value and size."""
        rules = np.fromiter(self._rules, object)
        columns = {"rule": rules, "value": self._values.copy(), "size": self._sizes.copy()}
        return pd.DataFrame(columns, copy=False)

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """Each patient's arm under the rule."""
        return self.rule.assign(as_table(data, "data"))

    def _document(self) -> Document:
        verdict = (
            f"The best rule has an apparent mean score of {format_number(self.value)}; "
            "whether it is real has not been tested."
        )
        sections = [
            Section("Rule", (str(self.rule), GAPS_FAIL, *self._remarks)),
            Section("Best rules (apparent values)", (self.top.head(_SHOWN),)),
        ]
        if self.importance is not None:
            sections.append(Section("Importance", (self.importance.head(_SHOWN).to_frame(),)))
        methods = "Every rule of the given shape and depth was scored by its mean score."
        return Document("Rule search", verdict, tuple(sections), methods)

    def _charts(self) -> list[Chart]:
        shown = self.top.head(_SHOWN)
        charts: list[Chart] = [
            Bars(
                title="The best rules",
                x_label="apparent mean score",
                labels=[f"rule {rank + 1}" for rank in range(len(shown))],
                series={"value": shown["value"].to_numpy()},
            )
        ]
        if self.importance is not None:
            labels, shares = list(map(str, self.importance.index)), self.importance.to_numpy()
            charts.append(Bars(title="Importance", labels=labels, series={"top rules": shares}))
        return charts


def search_rules(
    X: pd.DataFrame,
    scores: pd.DataFrame,
    *,
    depth: int = 2,
    shape: str = "box",
    inside: Label = "any",
    cuts: Any = 9,
    min_share: float = 0,
    max_share: float = 1,
    top: int = 10,
    importance: float | None = None,
    id: Hashable | None = None,
    nominal: Names = (),
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> SearchResult:
    """Find the rule with the highest mean score, exactly. Its value is apparent, not validated.

    Parameters
    ----------
    X
        The covariates, a row per patient. A matrix's columns are called x1, x2, ...
    scores
        A table or matrix of patients by arms, in which higher is better. The arms are the
        columns' labels, and the first is the control.
    depth
        The most conditions in a box, or levels in a tree: 0 to 3.
    shape
        "box" for one arm inside and another outside, or "tree" for an arm in each leaf.
    inside
        The only arm allowed inside a box, or "any".
    cuts
        A number of quantiles, a list of cuts, "all", or a dict of those by column.
    min_share
        The least share of patients on each side of a box, or in each leaf.
    max_share
        The greatest share of patients not given the control. For boxes only.
    top
        How many of the best rules to list.
    importance
        The top share of all boxes in which to count each covariate, such as 0.01.
    id
        The column of X that names the patient. It is no covariate, and repeats are refused.
    nominal
        Number columns that are really codes.
    seed
        Has no effect, as the search is exact.
    threads
        How many threads to use. By default all. The result does not depend on it.
    progress
        Whether to show a bar. By default, for long work in a terminal.

    Returns
    -------
    SearchResult
        With `rule`, `value`, `top` and `importance`.
    """
    table = as_table(X, "X")
    check_patients(table, id)
    matrix, arms = read_scores(scores, table.index)
    names = [name for name in table.columns.tolist() if id is None or name != id]
    grid = make_grid(read_covariates(table, names, nominal, "X"), cuts)
    search = {"depth": depth, "shape": shape, "inside": inside}
    search |= {"min_share": min_share, "max_share": max_share}
    engine = Engine.from_arguments(grid, arms, **search)
    listed = whole_number("top", top, 1, MOST_TOP)
    share = top_share(importance)
    with progress_bar(progress, "Searching") as advance:
        work = Work.start(thread_count(threads), advance)
        searches = 1 + COST_IN_SEARCHES * bool(share)
        refuse_if_too_large(engine, searches, work)
        ranking = engine.search(matrix, listed, work.stage(0, 1 / searches))
        rest = work.stage(1 / searches, 1)
        shares = variable_importance(engine, matrix, share, rest) if share else None
    return SearchResult(
        n=grid.n,
        excluded=_NO_ONE_EXCLUDED,
        settings=plain_settings(
            search
            | {"cuts": cuts, "top": top, "importance": importance, "id": id, "nominal": nominal}
        ),
        rule=ranking.rules[0],
        value=float(ranking.values[0]),
        importance=shares,
        _rules=ranking.rules,
        _values=ranking.values,
        _sizes=ranking.sizes,
        _remarks=grid.remarks(),
    )


def top_share(importance: Any) -> float:
    """The `importance` argument, with 0 for none."""
    return 0.0 if importance is None else number("importance", importance, 0, 1)
