"""Judging answers, whether they are a `Solution` or a model made elsewhere."""

from svmbench._models.certification import certify, explain
from svmbench._models.diagnosis import diagnose
from svmbench._models.evidence import Finding
from svmbench._models.files import read_model
from svmbench._models.model import Model

__all__ = ["Finding", "Model", "certify", "diagnose", "explain", "read_model"]
