"""Who will respond, judged early: a score, a cross-validated cutoff and a check on survival."""

from pyitr.responders import _evaluation_report, report  # noqa: F401  They register their words.
from pyitr.responders._evaluation_result import ResponderEvaluation
from pyitr.responders.result import ResponderResult
from pyitr.responders.scans import tumor_sizes
from pyitr.responders.segment import segment_responders

__all__ = ["ResponderEvaluation", "ResponderResult", "segment_responders", "tumor_sizes"]
