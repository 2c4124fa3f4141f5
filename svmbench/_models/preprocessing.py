"""What was done to the training rows before the solver saw them, to be done to new rows too."""

from dataclasses import dataclass
from typing import Literal

from svmbench._problem import Matrix
from svmbench.datasets import Scaling, Schema, landmark_features, paraboloid_features


@dataclass(frozen=True, eq=False)
class Preprocessing:
    schema: Schema  # from a file's columns to features
    scaling: Scaling | None = None
    feature_map: Literal["landmarks", "paraboloid"] | None = None
    landmarks: Matrix | None = None
    landmark_gamma: float | None = None

    @property
    def n_features(self) -> int:
        return self.schema.n_features - len(self.schema.dropped)

    def apply(self, X: Matrix) -> Matrix:
        """From the features as they were read, to those that the kernel takes."""
        return self.map(X if self.scaling is None else self.scaling.apply(X))

    def map(self, scaled: Matrix) -> Matrix:
        if self.landmark_gamma is not None:
            return landmark_features(scaled, self.landmarks, self.landmark_gamma)
        return paraboloid_features(scaled) if self.feature_map == "paraboloid" else scaled
