"""What a user can ask of a fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict, get_args

from mpt_core import limits
from mpt_core.checks import in_range, known
from mpt_core.data.counts import Counts
from mpt_core.engine import Effort
from mpt_core.errors import MptError

Intervals = Literal["auto", "profile", "wald", "bootstrap"]
Resample = Literal["model", "trials", "people"]
Names = str | Sequence[str]


class Choices(TypedDict, total=False):
    """The keywords of `fit` and `fit_each`. `Options` explains them."""

    pool: bool
    across: str | None
    share: Names
    merge: Names
    tests: Names
    intervals: Intervals | None
    level: float
    bootstrap: int | None
    resample: Resample | None
    fia: bool
    seed: int


@dataclass(frozen=True)
class Options:
    """The choices of one analysis, checked."""

    pool: bool = False
    """Sum all rows and treat the trials as independent, as the classic programs do."""
    across: str | None = None
    """A column of conditions, each of which gets its own parameters: `b[few]`, `b[many]`."""
    share: Names = ()
    """Parameters that are the same in all those conditions."""
    merge: Names = ()
    """Columns that look like conditions, but over which rows may be summed."""
    tests: Names = ()
    """Restrictions to test, one test each. A semicolon joins several in one test."""
    intervals: Intervals | None = "auto"
    """By default profile intervals, but none for many thousands of fits."""
    level: float = 0.95
    bootstrap: int | None = None
    """The number of samples. None bootstraps only a p that χ² would get wrong; 0 never does."""
    resample: Resample | None = None
    """What a bootstrap draws from: by default people if the fit allows for them, else the model."""
    fia: bool = False
    seed: int = 0
    default_samples: int = 2000
    """The most samples for a p that needs a bootstrap, where none was asked for."""
    effort: Effort = "full"
    """How far to search in the further fits that a test makes."""

    def __post_init__(self) -> None:
        if not 0 < in_range("The level", self.level, 0, 100) < 1:
            raise MptError(f"The level must lie between 0 and 1, such as 0.95, not {self.level:g}.")
        in_range("The seed", self.seed, 0, whole=True)
        if self.bootstrap is not None:
            most = limits.BOOTSTRAP_SAMPLES
            in_range("The number of bootstrap samples", self.bootstrap, 0, most, whole=True)
        if self.intervals is not None:
            known("kind of interval", self.intervals, get_args(Intervals))
        if self.resample is not None:
            known("way to resample", self.resample, get_args(Resample))
        if self.bootstrap == 0 and (self.resample or self.intervals == "bootstrap"):
            raise MptError("A bootstrap needs more than 0 samples.")
        if self.share and not self.across:
            raise MptError("Parameters can be shared only across conditions: add --across COLUMN.")

    def keeps_apart(self, data: Counts) -> bool:
        """Whether the data are separate data sets, as in an MDT file, and nothing joins them."""
        return data.separate and len(data) > 1 and not (self.pool or self.across or self.merge)

    @property
    def samples(self) -> int:
        """The size of the bootstrap that was asked for; 0 if none was."""
        implied = self.resample is not None or self.intervals == "bootstrap"
        return int(self.bootstrap or (1000 if implied else 0))


def check_each(each: bool, by: Names | None, pool: bool) -> None:
    """Refuse a fit for each person together with another way to group the rows."""
    if each and (by or pool):
        raise MptError(f"Choose either --each or {'--pool' if pool else '--by'}.")


def several(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """One name, several or none, as a tuple."""
    return (names,) if isinstance(names, str) else tuple(names or ())
