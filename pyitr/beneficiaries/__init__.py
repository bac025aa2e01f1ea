"""Whose good response is likely to last? Latent group effectiveness modelling (LGEM)."""

from pyitr.beneficiaries import report  # noqa: F401  It registers the results' words.
from pyitr.beneficiaries.find import find_beneficiaries
from pyitr.beneficiaries.result import BeneficiariesEvaluation, BeneficiariesResult

__all__ = ["BeneficiariesEvaluation", "BeneficiariesResult", "find_beneficiaries"]
