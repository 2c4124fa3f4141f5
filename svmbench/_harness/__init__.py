"""The harness: it runs solvers fairly and safely, has them judged, and stores the records."""

from svmbench._harness.reference import reference_bound
from svmbench._harness.worker import Attempt, Worker

__all__ = ["Attempt", "Worker", "reference_bound"]
