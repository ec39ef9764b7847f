"""What a user can ask of a Bayesian fit."""

from dataclasses import dataclass
from typing import Literal, TypedDict, get_args

from mpt_core.checks import in_range, known
from mpt_core.errors import MptError
from mpt_core.inference.options import Names, Options

Link = Literal["logit", "probit"]


class BayesChoices(TypedDict, total=False):
    """The keywords of `fit_bayes`. `BayesOptions` explains them."""

    person: str | None
    by: Names | None
    share: Names
    restrict: Names
    merge: Names
    pool: bool
    predictors: Names
    correlated: bool
    link: Link
    priors: Names
    chains: int
    draws: int | None
    warmup: int
    target_accept: float | None
    level: float
    seed: int


@dataclass(frozen=True)
class BayesOptions:
    """The choices of one analysis, checked."""

    person: str | None = None
    """The column that tells people apart. By default the data's own, or else a row is a person."""
    by: Names | None = None
    """Columns of conditions. Each condition gets its own mean and person effects: `b[few]`."""
    share: Names = ()
    """Parameters that are the same in all conditions."""
    restrict: Names = ()
    """Further restrictions, which may name conditions: `b[few] = b[many]`."""
    merge: Names = ()
    """Columns that look like conditions, but over which rows may be summed."""
    pool: bool = False
    """Give everyone the same parameters, and sum all rows that `by` does not keep apart."""
    predictors: Names = ()
    """Numeric columns that shift parameters: "age" for all of them, or "age: Pi, Pb"."""
    correlated: bool = False
    link: Link = "logit"
    priors: Names = ()
    """Such as "sd = halfnormal(1)" or "mean Pi = normal(2, 1)", on the link scale."""
    chains: int = 4
    draws: int | None = None
    """Of each chain, after its warm-up. By default 2,000, and up to 8,000 if they are needed."""
    warmup: int = 600
    target_accept: float | None = None
    """Nearer to 1, steps are smaller and diverge less. By default 0.9, then 0.99 if need be."""
    level: float = 0.95
    seed: int = 0

    def __post_init__(self) -> None:
        Options(level=self.level, seed=self.seed)  # checks both
        known("link", self.link, get_args(Link))
        for name, low, high in ("chains", 2, 64), ("draws", 10, 10**6), ("warmup", 40, 10**6):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, int(in_range(name, given, low, high, whole=True)))
        if self.target_accept is not None:
            in_range("target_accept", self.target_accept, 0.5, 0.9999)
        if self.share and not self.by:
            raise MptError("Parameters can be shared only between conditions: add --by COLUMN.")
        if self.correlated and self.pool:
            raise MptError("A pooled fit has no person effects that could be correlated.")

    @property
    def first_draws(self) -> int:
        """The length of a chain when its convergence is first judged."""
        return self.draws or 2000

    @property
    def iterations(self) -> int:
        """The work of all chains until then."""
        return self.chains * (self.warmup + self.first_draws)
