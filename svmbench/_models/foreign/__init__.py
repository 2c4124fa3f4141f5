"""Models made elsewhere: by scikit-learn, LIBSVM or LIBLINEAR."""

from svmbench._models.foreign.files import read_model
from svmbench._models.foreign.model import ForeignModel

__all__ = ["ForeignModel", "read_model"]
