"""The result of `evaluate_rule`."""

from dataclasses import dataclass

from pyitr._output.result import Finding
from pyitr._stats.levels import LEVEL
from pyitr.subgroup._policy.gain import Gain
from pyitr.subgroup._rule_result import RuleResult


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Evaluation(RuleResult):
    """A rule that was fixed in advance, judged on a confirming trial."""

    gain: Gain
    """What the rule gains over the best single arm, with its 95% interval."""
    p_interaction: float | None = None
    """Tests that the effect on `scale` is the same in the rule's groups. None if only one of them
    has both arms."""
    _only_group: str | None = None
    """The group that the rule treats, if the trial enrolled no other."""
    _guard_gains: tuple[Gain, ...] = ()
    """The same claim on each further outcome: under competing risks, the time free of any event."""

    @property
    def finding(self) -> Finding:
        """The verdict in a word: "supported", "varies", "none" or "undetermined".

        It is "supported" if the rule gains, or if the trial enrolled only the group and the arm
        works there, and "varies" if only `p_interaction` is small.
        """
        if self._trial.shortage:
            return "undetermined"
        if self._claim_holds and not self._owed_to_competing_events:
            return "supported"
        varies = self.p_interaction is not None and self.p_interaction <= LEVEL
        return "varies" if varies else "none"

    @property
    def _claim_holds(self) -> bool:
        if self._only_group is None:
            return bool(self.rule.box) and self.gain.lower > 0
        return self._works_in(self._only_group) and self._beats_margin(self._only_group)

    @property
    def _owed_to_competing_events(self) -> bool:
        return any(gain.estimate <= 0 for gain in self._guard_gains)

    def _row(self, group: str) -> dict:
        """Of `contrasts`, for the arm that the rule gives this group, which is not the control."""
        rows = self.contrasts.loc[[group if self.rule.box else "all"]]
        return rows[rows["arm"] == self.effects["arm"][group]].to_dict("records")[0]

    def _benefit(self, group: str, column: str) -> float:
        """On the link scale, and positive is good."""
        sign = self._trial.scale.benefit_sign(self._trial.sign)
        return float(sign * self._trial.scale.link(self._row(group)[column]))

    def _works_in(self, group: str) -> bool:
        return self._benefit(group, "lower") > 0 and self._benefit(group, "upper") > 0

    def _beats_margin(self, group: str) -> bool:
        """True if there is none. The average effect is none in a trial of the group alone."""
        row = self.effects.loc[group]
        cost = self._policy.costs[self._trial.arms.index(row["arm"])] - self._policy.costs[0]
        return cost <= 0 or self.settings["margin"] == "average" or bool(row["lower"] > cost)
