"""A simulated sample that keeps its random numbers while the probabilities move.

Trial i always draws the same uniform number, a hash of the seed and i. So a sample changes only
as far as the probabilities do, more trials extend it, and a page and Python agree on it.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

from mpt_core.checks import in_range
from mpt_core.errors import MptError
from mpt_core.expr import Expr, Operand, call, evaluate_all
from mpt_core.expr.functions import at, count_up, floor, running
from mpt_core.expr.nodes import as_expr

MOST_TRIALS = 10_000
LARGEST_SEED = 2**32 - 1


def _scramble(word: Operand) -> Expr:
    # The constants are those of the hash "lowbias32" (C. Wellons, 2018, Prospecting for Hash
    # Functions). Dividing by 2^k and rounding down shifts right by k bits.
    result = as_expr(word)
    for shift, multiplier in [(16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)]:
        result = call("mul32", call("xor32", result, floor(result / 2**shift)), multiplier)
    return result


def uniforms(seed: Operand, length: Operand, stream: Operand = 0) -> Expr:
    """A list of uniform numbers between 0 and 1. Each stream of a seed is independent."""
    key = _scramble(_scramble(seed) + stream)
    return (_scramble(call("xor32", _scramble(count_up(length)), key)) + 0.5) / 2**32


def counts(draws: Expr, chances: Sequence[Expr], start: Operand, stop: Expr) -> list[Expr]:
    """How many of the draws from `start` to before `stop` land in each category.

    The categories divide the line from 0 to 1 in order. Lists of starts and stops give a list of
    counts per category.
    """
    tallies = [running(draws < edge) for edge in accumulate(chances[:-1])]
    below = [as_expr(0), *(at(tally, stop) - at(tally, start) for tally in tallies), stop - start]
    return [upper - lower for lower, upper in pairwise(below)]


def sample(
    probabilities: Mapping[str, float], trials: int, seed: int, *, tree: int = 0
) -> dict[str, int]:
    """The counts that an explorer shows for one tree's category probabilities.

    `tree` is the tree's position in its model, so that each tree has its own random numbers.
    """
    in_range("trials", trials, 1, MOST_TRIALS, whole=True)
    in_range("seed", seed, 0, LARGEST_SEED, whole=True)
    chances = [float(in_range(name, p, 0, 1 + 1e-9)) for name, p in probabilities.items()]
    if abs(sum(chances) - 1) > 1e-9:
        raise MptError(f"One tree's probabilities must sum to 1, not {sum(chances):.6g}.")
    drawn = counts(uniforms(seed, trials, tree), list(map(as_expr, chances)), 0, as_expr(trials))
    return dict(zip(probabilities, map(int, evaluate_all(drawn, {})), strict=True))
