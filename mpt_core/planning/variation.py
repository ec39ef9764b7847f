"""Parameters that vary between people, within a model's restrictions."""

from collections.abc import Mapping
from functools import reduce
from graphlib import TopologicalSorter

import numpy as np

from mpt_core.arrays import Floats
from mpt_core.errors import MptError
from mpt_core.model import Model

_ROUNDING = 1e-9


class Variation:
    """Independent beta distributions with given means and SDs (Smith & Batchelder, 2010).

    A parameter that must stay below another is drawn as a share of the room left under it, so it
    also varies with the larger one. A mean on a bound leaves no room to vary.
    """

    def __init__(self, model: Model, means: Mapping[str, float], sds: Mapping[str, float]) -> None:
        self._bounds, self._larger = model.space.bounds, model.space.larger
        self._shares: dict[str, float] = {}
        self._shapes: dict[str, Floats] = {}
        self.sds: dict[str, float] = {}
        """The SD of each free parameter that varies."""
        for name, (low, high) in self._bounds.items():
            room = min([high, *(means[above] for above in self._larger[name])]) - low
            share = self._shares[name] = min((means[name] - low) / room, 1) if room > 0 else 0
            if (sd := sds.get(name, 0)) > _ROUNDING and _ROUNDING < share < 1 - _ROUNDING:
                widest = room * (share * (1 - share)) ** 0.5
                if sd >= widest:
                    raise MptError(
                        f"With a mean of {means[name]:g}, the SD of {name} must be below "
                        f"{widest:.3g}, not {sd:g}."
                    )
                self._shapes[name] = np.array([share, 1 - share]) * ((widest / sd) ** 2 - 1)
                self.sds[name] = sd

    def __bool__(self) -> bool:
        return bool(self.sds)

    def draw(self, people: int, random: np.random.Generator) -> Floats:
        """Each person's free parameters."""
        drawn: dict[str, Floats] = {}
        for name in TopologicalSorter(self._larger).static_order():
            low, high = self._bounds[name]
            tops = (drawn[above] for above in self._larger[name])
            top = reduce(np.minimum, tops, np.full(people, high))
            shape = self._shapes.get(name)
            share = self._shares[name] if shape is None else random.beta(shape[0], shape[1], people)
            drawn[name] = low + (top - low) * share
        return np.reshape([drawn[name] for name in self._bounds], (-1, people)).T
