"""From what the network sees in a histogram to evenly spaced bins, and the ends of their bars."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit, softmax

from ..normal import Array
from . import network
from .axes import Window, runs
from .images import Mask, Pixels

BASE = 16  # how many of a window's rows lie below y = 0
NO_BARS = "No bars found, evenly spaced and on y = 0. Check the ticks, bin_width and colour."


class Bins(NamedTuple):
    """Evenly spaced places for bars, in a window's pixels."""

    centres: Array
    pitch: float
    width: float  # of a bar's ink, which may leave a gap or overlap the next

    @property
    def spans(self) -> Array:
        """The left and right end of the part of each bar that no neighbour overlaps."""
        clear = min(self.width, 2 * self.pitch - self.width)
        return self.centres + np.array([[-0.5], [0.5]]) * clear


class Staircase:
    """The bars in a window: all of them, or those that have `colour` in its repainted `pixels`.

    `tops` and `feet` are (row, column) chances, for columns 2 pixels wide. The last row holds the
    chance that the column has no bar.
    """

    def __init__(self, window: Window, colour: Array | None = None, pixels: Pixels | None = None):
        self.all, pixels = colour is None, window.pixels if pixels is None else pixels
        self.alone = self.all or pixels is not window.pixels  # whether it sees no other series
        maps = network.run("bars", network.features(pixels, colour, window.ticked))
        # A cell has two maps for its two rows, or for its two columns.
        ends, sides = maps[:8].reshape(2, 2, 2, *maps.shape[1:])
        ends = ends.swapaxes(1, 2).reshape(2, window.size[1], -1)
        self.window, self.centres = window, np.arange(1, window.size[0], 2)
        ends[0, :, window.in_panel(0, self.centres) < window.panel.wall] -= 4  # labels, most likely
        self.tops, self.feet = softmax(np.pad(ends, [(0, 0), (0, 1), (0, 0)]), axis=1)
        self.sides = expit(np.moveaxis(sides, 1, 3)).reshape(2, -1, window.size[0])  # left, right
        self.inside = maps[8] > 0  # the cells of these bars
        self.others = maps[9, BASE // 2 + 1 :].max(0) > 0  # the columns of other series
        self.token = float(np.ptp(window.position(1, [0, 1])))  # the rows that a count of 1 takes
        self.barred = self.tops[-1] < 0.5
        self.outline = np.where(self.barred, self.tops[:-1].argmax(0), BASE)

    def steps(self) -> tuple[Array, Array, Mask]:
        """Where the bars have sides, how long each is, and whether it is a right one."""
        found = []
        for right, side in enumerate(self.sides):
            length = 2 * (side * (side > 0.05)).sum(0)
            sure = ndimage.convolve1d(side, np.ones(3)).max(0) > 0.5
            for a, b in runs(sure & (length == ndimage.maximum_filter1d(length, 5))):
                near = np.arange(max(a - 1, 0), min(b + 1, len(length)))
                at = np.average(near + 0.5, weights=length[near] + 1e-9)
                found.append((at, length[near].sum(), right))
        at, length, right = np.reshape(found, (-1, 3)).T
        return at, length, right > 0

    def bins(self, pitch: float | None) -> Bins:
        """The widest even bins that explain the bars, or those of a known pitch."""
        at, length, right = self.steps()
        if right.all() or not right.any() or np.ptp(at) < 2:
            raise ValueError(NO_BARS)
        # A side where the outline does not step may be a grid line or hatching, so it counts less.
        beside = (at + np.array([[-3], [3]])).clip(0, self.centres[-1])
        before, after = self.outline[beside.astype(int) // 2]
        weight = np.minimum(length, np.clip((after - before) * (1 - 2 * right), 1, 12))
        trials = 1 / np.arange(1 / (np.ptp(at) + 1), 1 / 3, 0.04 / np.ptp(at))
        trials = pitch * np.linspace(1.02, 0.98, 41) if pitch else trials
        turns = weight * np.exp(2j * np.pi * at / trials[:, None])
        sums = np.array([turns[:, ~right].sum(1), turns[:, right].sum(1)])
        fit = np.abs(sums).sum(0) / weight.sum()
        peaks = np.flatnonzero((fit >= ndimage.maximum_filter1d(fit, 3)) & (fit > 0.45))
        best, found = 0.3, None
        for i in [np.argmax(fit - 5 * np.abs(trials / pitch - 1))] if pitch else peaks[:60]:
            step = trials[i]
            start, stop = np.angle(sums[:, i]) * step / (2 * np.pi)
            spare = min(4.5, 0.42 * step)  # the outlines of touching bars may overlap by this much
            guess = np.array([start, step, (stop - start - spare) % step + spare])
            index = np.round((at - start - guess[2] * right) / step)
            terms = np.column_stack([np.ones_like(at), index, right])
            slack = min(step / 6, 2)
            for limit in (step / 4, 2 * slack, slack):  # the trial settles what sides leave open
                miss = at - terms @ guess
                root = np.sqrt(weight * (np.abs(miss) < limit))
                free = terms * root[:, None] * [1, not pitch or np.ptp(index) > 8, 1]
                guess += np.linalg.lstsq(free, miss * root)[0]
            fits = np.abs(at - terms @ guess) < slack
            if not pitch and len(set(index[fits])) == 1:  # a lone bar shows no spacing
                guess = np.array([guess[0] + index[fits][0] * guess[1], guess[2], guess[2]])
            # Narrower bins always explain as much. They win only if every bar has both its sides.
            complete = fits.sum() > 0.85 * 4 * self.barred.sum() / min(guess[1:])
            score = np.average(fits, weights=weight) + 0.6 * complete * fits.mean()
            phase = (self.centres[self.barred] - guess[0]) % guess[1]
            score -= 1.5 * np.mean((phase > guess[2] + 1) & (phase < guess[1] - 1))  # ink in gaps
            if score > best + 0.22:
                best, found = score, guess
        if found is None:
            raise ValueError(NO_BARS)
        start, step, width = found
        centres = np.arange((start + width / 2) % step, self.window.size[0], step)
        within = np.minimum(centres, self.window.size[0] - centres) > width / 4
        return Bins(centres[within], step, width)

    def middles(self, bins: Bins) -> Array:
        """The column of the network's maps in which each bin's centre lies."""
        return (bins.centres // 2).astype(int).clip(0, len(self.centres) - 1)

    def dodge(self, bins: Bins) -> float:
        """How far the middle of a bin lies from its bar, if the series stand side by side."""
        phase = (self.centres[self.others] - bins.spans[0, 0]) % bins.pitch
        beside = phase[phase > bins.width]
        if bins.width > 0.6 * bins.pitch or len(beside) <= 0.6 * len(phase):
            return 0
        taken = np.sort(np.r_[bins.width, beside, bins.pitch])
        gap = np.diff(taken).argmax()
        if taken[gap + 1] - taken[gap] < 2.5:
            raise ValueError("The series stand side by side with no gap to show where a bin ends.")
        return (taken[gap] + taken[gap + 1] - bins.pitch - bins.width) / 2

    def pooled(self, ends: Array, spans: Array) -> Array:
        """The `tops` or `feet` of whole bars, as (bar, row) chances."""
        inset = np.minimum(self.centres - spans[0, :, None], spans[1, :, None] - self.centres)
        weight = np.exp(3 * inset.clip(-5, 1.5))
        return weight @ ends.T / weight.sum(1, keepdims=True)

    def chances(self, bins: Bins) -> Array:
        """The `tops` of whole bars. Unlike a curve or a label, a top is level and often a count."""
        ink = self.window.ink
        columns = np.linspace(bins.spans[0], bins.spans[1], 9, dtype=int).clip(0, ink.shape[1] - 1)
        level = ndimage.maximum_filter1d(ink[:, columns[1:-1]].min(1).T, 3) > 20  # inked all across
        chances, token = self.pooled(self.tops, bins.spans), self.token
        tops, empty = chances[:, :-1], chances[:, -1:]
        up = np.arange(len(ink)) + 0.5 - BASE - np.linspace(-2, 2, 17)[:, None]  # outlines shift it
        whole = np.exp(-((up - token * np.round(up / token).clip(1)) ** 2))
        counts = np.log(tops @ (0.02 + whole.T * token / np.pi**0.5) + empty).sum(0)  # log odds
        tops *= np.where(level, 1, 0.1)
        tops *= 0.02 + 1.4 * whole[counts.argmax()] if counts.max() > 3 else 1
        return chances / chances.sum(1, keepdims=True)


def peak(chances: Array) -> Array:
    """Where each bar's chances peak, to a fraction of a pixel. NaN if no bar is likelier."""
    near = ndimage.uniform_filter1d(chances[:, :-1], 3).argmax(1)[:, None] + np.arange(-2, 3)
    near = near.clip(0, chances.shape[1] - 2)
    share = np.take_along_axis(chances, near, 1) + 1e-9
    at = ((near + 0.5) * share).sum(1) / share.sum(1)
    return np.where(share.sum(1) > chances[:, -1], at, np.nan)
