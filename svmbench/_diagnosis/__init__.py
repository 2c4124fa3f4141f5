"""What is wrong with an answer, in words."""

from svmbench._diagnosis.certification import certify, explain
from svmbench._diagnosis.diagnosis import diagnose, diagnose_not_finite
from svmbench._diagnosis.evidence import Finding

__all__ = ["Finding", "certify", "diagnose", "diagnose_not_finite", "explain"]
