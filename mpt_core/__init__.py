"""Multinomial processing tree models: write, explore, fit, test and plan them."""

from mpt_core.errors import MptError
from mpt_core.model import Model

__all__ = ["Model", "MptError"]
