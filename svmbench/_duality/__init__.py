"""The two objectives, the bounds that they give, and the way from α back to ω and γ."""

from svmbench._duality.bounds import Bounds, measure
from svmbench._duality.centring import on_centred_features
from svmbench._duality.recovery import recover

__all__ = ["Bounds", "measure", "on_centred_features", "recover"]
