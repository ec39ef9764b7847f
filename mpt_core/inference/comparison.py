"""The result of a nested test."""

from dataclasses import dataclass
from typing import Any, Self

from mpt_core.inference.significance import Method, Verdict
from mpt_core.inference.solved import Solved
from mpt_core.inference.wording import verdicts
from mpt_core.report import Report, Result


class Tested(Result):
    """A result with a p value."""

    verdict: Verdict

    @property
    def p(self) -> float | None:
        """The p value to report. None if there is nothing to test."""
        return self.verdict.p

    @property
    def p_chi2(self) -> float | None:
        """The plain χ² value, even where that is the wrong reference."""
        return self.verdict.p_chi2

    @property
    def p_method(self) -> Method:
        """Where `p` comes from."""
        return self.verdict.method


@dataclass(frozen=True, repr=False)
class Comparison(Tested):
    """The ΔG² test of a restricted model within a more general one."""

    hypothesis: str
    g2: float
    """Of the restricted model, as is `df`."""
    df: int
    converged: bool
    verdict: Verdict

    @classmethod
    def of(cls, hypothesis: str, null: Solved, general: Solved, at: int, verdict: Verdict) -> Self:
        """The comparison in one data set of a batch."""
        converged = bool(null.converged[at] and general.converged[at])
        df = int(null.cells[at] - null.rank[at])
        return cls(hypothesis, float(null.g2[at]), df, converged, verdict)

    @property
    def delta_g2(self) -> float:
        """How much worse the restricted model fits."""
        return self.verdict.statistic

    @property
    def delta_df(self) -> int:
        """How many fewer dimensions it has."""
        return self.verdict.df

    def apa(self) -> str:
        """The test as a sentence for a paper."""
        return verdicts.apa_test(self)

    def report(self) -> Report:
        """The test in words, and as a table of one row."""
        return Report("Test of a restriction", verdicts.test_report(self))

    def summary(self) -> dict[str, Any]:
        """The numbers under their JSON keys."""
        return {
            "hypothesis": self.hypothesis,
            "delta_g2": self.delta_g2,
            "delta_df": self.delta_df,
            **self.verdict.summary(),
            "g2": self.g2,
            "df": self.df,
            "converged": self.converged,
        }
