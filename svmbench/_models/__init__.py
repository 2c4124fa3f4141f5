"""Judging answers, whether they are a `Solution` or a model made elsewhere."""

from svmbench._judge import certify

__all__ = ["certify"]
