"""A checked pair of tables, reduced to the arrays that the models work on."""

from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..normal import Array
from .production import NO_VALUES, Production, describe, in_order, positions

POINTS = 400  # in a fine grid


def cross(*tables: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Every combination of the tables' rows, with the last table's changing fastest."""
    return reduce(partial(pd.merge, how="cross"), tables)


def _distinct(table: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
    """A table's distinct rows in order, and each row's position among them."""
    ranks = [c if c.dtype == float else positions(c, in_order(c)) for _, c in table.items()]
    position = table.groupby(ranks).ngroup().to_numpy()
    first = np.unique(position, return_index=True)[1]
    return table.iloc[first].reset_index(drop=True), position


@dataclass(frozen=True)
class Steps:
    """Stimuli, in order of their continua."""

    x: Array  # step, cue
    continuum: Array  # step
    origin: Array  # cue: the mean of the continua's centres
    offset: Array  # continuum, cue: how far its centre lies from the origin
    offered: Array  # continuum, category

    def only(self, rows: Array | slice) -> "Steps":
        return replace(self, x=self.x[rows], continuum=self.continuum[rows])

    @cached_property
    def spans(self) -> list[slice]:
        """The steps of each continuum."""
        ends = self.continuum.searchsorted(np.arange(len(self.offset) + 1))
        return list(map(slice, ends[:-1], ends[1:]))

    @cached_property
    def terms(self) -> Array:
        """1, each cue, and each product of two cues, as (term, step)."""
        x = (self.x - self.origin).T
        return np.vstack([np.ones_like(x[0]), x, *(x * cue for cue in x)])

    @cached_property
    def excluded(self) -> Array:
        """A log prior that rules out the categories not on offer. 0 times it is still 0."""
        return np.where(self.offered, 0, -1e30)

    @cached_property
    def chance(self) -> Array:
        """The probability of each guess, as (step, category). It is never 0, which has no log."""
        guess = np.where(self.offered, 1 / self.offered.sum(1, keepdims=True), 1e-300)
        return np.asfortranarray(guess[self.continuum])


class Stimuli:
    """A table's distinct steps, continua and cells, and the talkers' Gaussians there."""

    def __init__(self, production: Production, rows: pd.DataFrame) -> None:
        self.production, self.feature = production, production.keys[0]
        self.cues, self.categories = production.cues, production.categories
        self.keys = [key for key in dict.fromkeys([*production.keys, "continuum"]) if key in rows]
        self.table, self.step_of_row = _distinct(rows[self.keys + self.cues])
        self.continua, continuum = _distinct(self.table[self.keys])
        self.cells, self.cell = _distinct(self.continua[production.keys])  # of each continuum
        self.rate = production.locate(self.cells)[1]  # of each cell
        self.offered = production.offered(self.cells)
        self.first_step = np.unique(continuum, return_index=True)[1]

        x = self.table[self.cues].astype(float)
        self.low, self.centre, self.high = (
            x.groupby(continuum).agg(how).to_numpy() for how in ("min", "mean", "max")
        )
        origin = self.centre.mean(0)
        offset = self.centre - origin
        self.steps = Steps(x.to_numpy(), continuum, origin, offset, self.offered[self.cell])
        self.talkers = production.talkers(production.sums[None], self.continua)

    def along(self, low: Array, high: Array) -> Steps:
        """A fine grid on the first cue, for each continuum.

        The other cues move with the first as they do in the stimuli: not at all, in a full grid.
        """
        steps = self.steps
        x = steps.x - self.centre[steps.continuum]
        products = np.add.reduceat(x * x[:, :1], self.first_step)
        lean = products / np.where(products[:, :1], products[:, :1], 1)  # regression slopes
        lean[:, 0] = 1
        grid = (np.linspace(low, high, POINTS) - self.centre[:, 0]).T[..., None]
        x = np.concatenate(self.centre[:, None] + grid * lean[:, None])
        return replace(steps, x=x, continuum=np.arange(len(low)).repeat(POINTS))


class Design(Stimuli):
    """Stimuli, and the listeners' responses to them."""

    def __init__(self, production: Production, responses: pd.DataFrame) -> None:
        self.responses = responses = responses[responses["count"] > 0]
        super().__init__(production, responses)
        self.response_of_row = positions(responses["response"], self.categories)
        continuum = self.steps.continuum[self.step_of_row]
        for row in np.flatnonzero(~self.steps.offered[continuum, self.response_of_row]):
            where = describe(responses[["response", *production.keys]].iloc[row])
            raise ValueError(NO_VALUES.format(self.cues[0], where))
        self.counts = self.unflatten(self.tally(self.step_of_row).sum(0))
        self.trials = self.counts[0].sum(-1, keepdims=True)
        self.varied = np.bincount(self.rate).max() > 1  # whether any rate has several places

    @cached_property
    def one_sided(self) -> Array:
        """The cells at all of whose steps most responses are the same, despite a choice."""
        cell = self.cell[self.steps.continuum]
        answers = pd.Series(self.counts[0].argmax(-1)).groupby(cell).nunique()
        return np.asarray((answers < 2) & (self.offered.sum(1) > 1))

    def by_cell(self) -> "Design":
        """The same responses, with one continuum for each place and rate."""
        finer = self.continua.columns.difference(self.cells.columns)
        return Design(self.production, self.responses.drop(columns=finer))

    def groups(self, column: str) -> tuple[list, Array]:
        """The values of a column of the responses, if it is there, and each row's position."""
        if column not in self.responses:
            return [None], np.zeros_like(self.step_of_row)
        labels = in_order(self.responses[column])
        return labels, positions(self.responses[column], labels)

    def tally(self, group: Array) -> csr_array:
        """Response counts as (group, step x category); sparse, as few hear every stimulus."""
        column = self.step_of_row * len(self.categories) + self.response_of_row
        shape = (group.max() + 1, len(self.table) * len(self.categories))
        return csr_array((self.responses["count"].to_numpy(float), (group, column)), shape)

    def unflatten(self, tallies: Array) -> Array:
        """Rows of a tally, or sums of its rows, as counts: (batch, step, category)."""
        return tallies.reshape(-1, len(self.table), len(self.categories))

    def units(self) -> tuple[str, csr_array]:
        """What was sampled, listeners or failing that steps, and the tally of each."""
        listeners, group = self.groups("listener")
        if len(listeners) > 1 and self.feature != "listener":
            return "listeners", self.tally(group)
        return "steps", self.tally(self.step_of_row)
