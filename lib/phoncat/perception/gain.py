"""How far listeners' categories move with the feature, how sure we are, and the verdict."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.sparse import csr_array
from scipy.special import fdtrc, stdtrit, xlogy

from ..encodings import GAIN
from ..normal import Array
from . import checks
from .boundaries import Curves, fit_curves
from .design import Design
from .fitting import chunks, leave_out
from .observers import Listener, Observer, fit_listener
from .production import Units

NEGLIGIBLE = 0.2  # a gain this near to 0 ignores the feature
SIGNIFICANT = 0.05  # the largest p at which talkers differ reliably
DESCRIBED = 0.75  # the least share of the free curves' saving that the gain's model must reach


class Gain:
    """The gain with its 95% interval, the numbers behind its checks, and the verdict."""

    @np.errstate(divide="ignore", invalid="ignore")
    def __init__(self, design: Design, observer: Observer, curves: Curves | None = None) -> None:
        design, self.doubts, self.obstacle = checks.screen(design)
        self.design, steps, counts = design, design.steps, design.counts
        self.model = model = fit_listener(GAIN, observer, design, design.talkers, counts, {})
        self.estimate = model.own["gain"].item()

        said, (heard, tally) = design.production.units(design.cells), design.units()
        self.units = {said.name: said.size, heard: tally.shape[0]}
        gains, means = _from_talkers(design, said, model)
        tally = csr_array(tally * observer.trial_weight(design).repeat(len(design.categories)))
        changes = leave_out(model, steps, tally)[:, -1]  # the gain is the last parameter
        variances = [said.weight @ (gains - self.estimate) ** 2, (len(changes) - 1) * changes.var()]
        margin = _margin(np.array(variances), [said.freedom, len(changes) - 1])
        self.low, self.high = self.estimate - margin, self.estimate + margin

        curves = curves if curves and not self.doubts else fit_curves(design, counts)
        base = xlogy(counts, counts.sum(1) / counts.sum()).sum()
        ours, free = ((counts * m.log_p(steps)).sum() - base for m in (model, curves))
        self.explained = ours / free if free > 1e-6 else np.nan  # or there is nothing to explain
        self.talkers_p = _talkers_p(design, said, means)
        if not self.obstacle and not self.talkers_p < SIGNIFICANT:
            self.obstacle = (
                f"The talkers do not reliably differ by {design.feature}, so there is no known "
                "shift for listeners to follow. More talkers may show one."
            )
        if np.isnan(margin) or abs(self.estimate) == GAIN.parameters["gain"].high:
            self.obstacle = self.obstacle or "The responses are too few to determine the gain."

    def interval(self, least: float = DESCRIBED) -> dict[str, float]:
        """The estimate and its ends, which are NaN if a check fails."""
        ends = {"estimate": self.estimate, "low": self.low, "high": self.high}
        return dict.fromkeys(ends, np.nan) if self.obstacle or self.explained < least else ends

    def judge(self) -> tuple[str, str]:
        """The verdict and its reason."""
        low, high = self.low, self.high
        if self.obstacle:
            return "cannot tell", self.obstacle
        if self.explained < DESCRIBED:
            return "cannot tell", "The gain's model does not describe the responses: see .plot()."
        move = f"Listeners' categories move with {self.design.feature}"
        little = f"{NEGLIGIBLE:.0%} of the talkers' shift"
        if low >= -NEGLIGIBLE and high <= NEGLIGIBLE:
            way = "with production, slightly" if low > 0 else "slightly against production"
            ending = "." if low <= 0 <= high else f": {way}."
            return "ignores", f"{move} by at most {little}{ending}"
        if low > 0:
            reason = f"{move} by about {self.estimate:.0%} of the talkers' shift"
            differs = f", which is clearly {'less' if high < 1 else 'more'} than all of it."
            return "uses", reason + ("." if low <= 1 <= high else differs)
        if high < 0:
            return "cannot tell", f"{move}, but against production: the opposite way to talkers'."
        return "cannot tell", (
            f"The interval includes 0, but also over {little}. More talkers or listeners would "
            "narrow it."
        )

    def evidence(self) -> Iterator[str]:
        """The numbers from which the verdict follows, a line for each that there is."""
        gain = f"{self.estimate:z.2f} (95% interval {self.low:z.2f} to {self.high:z.2f})"
        units = " and ".join(f"{n:,} {name}" for name, n in self.units.items())
        yield f"Gain: {'undefined' if np.isnan(self.interval()['low']) else gain}, from {units}"
        if not np.isnan(self.talkers_p):
            p = "p < 0.001" if self.talkers_p < 0.001 else f"p = {self.talkers_p:.3f}"
            yield f"Talkers differ by {self.design.feature}: {p} (needs under {SIGNIFICANT})"
        if not np.isnan(self.explained):
            share = f"{self.explained:.0%} of free curves' saving"
            yield f"The gain's model reaches {share} (needs {DESCRIBED:.0%})"

    def notes(self) -> Iterator[str]:
        if doubts := [f"listener {str(name)!r} {why}" for name, why in self.doubts.items()]:
            yield f"Left out of the gain: {checks.some(doubts, 12)}."
        for people, unit in ("talkers", "tokens"), ("listeners", "steps"):
            if unit in self.units:
                yield (
                    f"No column tells several {people} apart at each {self.design.feature}, so the "
                    f"interval takes {unit} as its units, and omits how {people} differ."
                )


def _margin(variances: Array, freedoms: list[float]) -> float:
    """Half of a 95% interval, from independent variances that add as in Welch's t test."""
    variances = variances + 1e-20  # so that an exact result has degrees of freedom too
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()
    return float(stdtrit(freedom, 0.975) * np.sqrt(variances.sum()))


def _from_talkers(design: Design, units: Units, model: Listener) -> tuple[Array, Array]:
    """The gain, refitted after each unit's change to production, and the categories' means."""
    production, gains, means = design.production, [], []
    for rows in chunks(len(units.weight), design.counts.size):
        sums = np.stack(list(islice(units.sums, len(rows))))
        talkers = production.talkers(sums, design.continua)
        counts = design.counts.repeat(len(rows), 0)
        again = fit_listener(GAIN, model.observer, design, talkers, counts, {}, model)
        gains.append(again.own["gain"][:, 0])
        means.append(talkers.apart.mean)
    return np.concatenate(gains), np.concatenate(means)


def _talkers_p(design: Design, units: Units, means: Array) -> float:
    """Test whether any category differs on any cue between the cells heard at one rate.

    Each has an F test, with Box's degrees of freedom, and Simes's rule combines them.
    """
    if not design.varied:
        return np.nan
    first = np.unique(design.cell, return_index=True)[1]  # a continuum of each cell
    means = np.vstack([design.talkers.apart.mean, means])[:, first]
    means = np.where(design.offered[..., None], means, np.nan)
    for cells in (design.rate == rate for rate in np.unique(design.rate)):
        means[:, cells] -= np.ma.masked_invalid(means[:, cells]).mean(1, keepdims=True).filled(0)
    effects = np.nan_to_num(means).reshape(*means.shape[:2], -1).T  # test, cell, all and each unit
    errors = (effects[..., 1:] - effects[..., :1]) * np.sqrt(units.weight)
    # The variance along each principal axis of the errors. Without any, no effect still has p = 1.
    spread = np.linalg.svd(errors, compute_uv=False) ** 2 + 1e-20
    freedom = spread.sum(1) ** 2 / (spread**2).sum(1)
    p = fdtrc(freedom, freedom * units.freedom, (effects[..., 0] ** 2).sum(1) / spread.sum(1))
    return float(np.min(np.sort(p) * len(p) / np.arange(1, len(p) + 1)))
