"""Kirby's telephone model, from a table of categories to a table of their history."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..arguments import number
from .plan import COLUMNS, Plan
from .running import Collapse, run_all

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Run:
    """One simulated conversation.

    Attributes
    ----------
    trajectory
        A row per recorded `iteration`, `category` and `cue`, over all agents' exemplars: `mean`,
        `sd`, the cue's `weight` against the category's nearest rival, the agents' `error` rate
        and, given a target, the divergence `kl` from it in bits.
    settings
        The arguments that repeat the run, beside the tables in `given`.
    collapse
        None, or a collapse's iteration, category and cause. The trajectory ends just before it.
    given
        The `start` table and any `target`, by name.
    """

    trajectory: pd.DataFrame = field(repr=False)
    settings: dict[str, Any]
    collapse: Collapse | None
    given: dict[str, pd.DataFrame] = field(repr=False)

    @property
    def final(self) -> pd.DataFrame:
        """The last state, in the four columns of a start."""
        iteration = self.trajectory["iteration"]
        return self.trajectory.loc[iteration == iteration.max(), COLUMNS].reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The run as tidy tables, by name."""
        tables = {"trajectory": self.trajectory, "final": self.final} | self.given
        return tables | ({"collapse": pd.DataFrame([self.collapse])} if self.collapse else {})

    def plot(self) -> "Figure":
        """Draw each cue's means and SDs, the cue weights, the error rate and any divergence."""
        from .plot import plot_run

        return plot_run(self.trajectory, self.collapse)


def simulate(
    start: pd.DataFrame,
    iterations: int = 50_000,
    bias: Mapping[tuple[str, str], float] | None = None,
    enhancement: float = 0,
    memory: int = 3000,
    seed: int = 0,
    *,
    step: float = 1,
    target: pd.DataFrame | None = None,
    variants: Collection[str] = (),
    records: int = 101,
    sharpness: float | Mapping[str, float] = 1,
    lexicon: float = 0,
    agents: int = 2,
) -> Run:
    """Let agents produce, perceive and memorize utterances. Ctrl-C stops a long run.

    Parameters
    ----------
    start
        `category`, `cue`, `mean` and `sd`, for 2 to 100 categories and up to 24 cues. Each agent's
        first exemplars are sampled from it. Other columns are ignored.
    iterations
        The number of utterances, up to a billion.
    bias
        What transmission adds to each token, by (category, cue), in the cue's units.
    enhancement
        A token's chance of being enhanced is this times the speaker's error rate, at most 1.
    memory
        Exemplars per agent, from two a category to a million. Small memories drift by themselves.
    seed
        The same seed gives the same run.
    step
        How far an enhanced cue moves from the nearest rival, in SDs.
    target
        A table like `start`, for some or all of its cues. The divergence from it is summed over
        those cues and averaged over its categories.
    variants
        Rival readings of the model. "narrowing": enhancing also halves the cue's deviation from
        the mean. "uniform cue": every cue is enhanced equally often. "all pairs": cues are drawn by
        their mean d' over all pairs of categories. "fading bias": a bias shrinks with the gap to
        the first category in its way. "stored priors": priors follow the counts of exemplars.
    records
        How many evenly spaced states to keep. With 1, only the last is kept.
    sharpness
        A number from 0 to 1,000, or ``{cue: number}``: the power to which each cue's likelihood
        is raised before a label is drawn. 1 is Kirby's Eq. 1, and holds for unlisted cues.
        ``math.inf``, alone, takes the most probable label. The error rate stays that of Eq. 1.
    lexicon
        The chance that the listener knows the word, and so stores the label that was meant.
    agents
        Two take turns. With more, each utterance has a random speaker and another random listener,
        so each agent hears fewer. Up to 1,000 agents, with five million exemplars among them.

    Examples
    --------
    >>> import phoncat as pc
    >>> run = pc.simulate(pc.load("korean_start"), 5000, bias={("lenis", "vot"): 2})
    >>> list(run.final), run.collapse
    (['category', 'cue', 'mean', 'sd'], None)
    """
    given = dict(locals())
    seed = number("seed", given.pop("seed"), 0, 2**63 - 1, whole=True)
    plan = Plan(**given)
    trajectory, _, (collapse,) = run_all([plan], [seed])
    tables = {name: given[name][COLUMNS] for name in ("start", "target") if given[name] is not None}
    return Run(trajectory, plan.settings | {"seed": seed}, collapse, tables)
