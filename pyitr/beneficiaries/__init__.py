"""Whose good response is likely to last? Latent group effectiveness modelling (LGEM)."""

from pyitr.beneficiaries.find import find_beneficiaries
from pyitr.beneficiaries.result import BeneficiariesResult

__all__ = ["BeneficiariesResult", "find_beneficiaries"]
