"""What each operation computes. `assets/js/evaluate.js` holds the page's copy of this table."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np


def _divide(top: Any, bottom: Any) -> Any:
    # 0/0 is 0: no candidates out of none is an empty branch, not an error.
    return np.where(np.equal(top, 0), 0.0, np.divide(top, bottom))[()]


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: reduce(np.add, terms),
    "*": lambda *factors: reduce(np.multiply, factors),
    "-": np.subtract,
    "/": _divide,
    "^": np.float_power,
    "neg": np.negative,
}
