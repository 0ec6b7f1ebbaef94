"""One series of bars among several, told apart by colour even where translucent bars overlap."""

from itertools import permutations

import numpy as np
from scipy import ndimage
from scipy.cluster.vq import vq

from ..normal import Array
from .axes import Window
from .images import Colour, Mask, Pixels, match, names, palette
from .network import likeness, paper_of
from .staircase import Staircase


def _layers(colour: Array, others: Array) -> tuple[int, ...]:
    """The two or three of `others` that blend to `colour`, all measured from the paper's colour.

    The top layer shows as it does alone, and lets through a share of each one below.
    """
    for count, tolerance in ((2, 7), (3, 4)):
        blends = []
        for top, *below in permutations(range(len(others)), count):
            under, rest = others[below].T, colour - others[top]
            share = np.linalg.lstsq(under, rest)[0].clip(0.06, 0.85)
            blends.append((np.abs(under @ share - rest).max(), (top, *below)))
        if blends and min(blends)[0] < tolerance:
            return min(blends)[1]
    return ()


def _flat(pixels: Pixels) -> tuple[Mask, float]:
    """Where a picture has an even colour, and how far two samples of one colour may differ."""
    change = ndimage.morphological_gradient(pixels, (1, 3, 3)).max(0)
    grain = np.median(change[::3, ::3])
    return change <= max(6, 2 * grain), 14 if grain < 2 else 22


class Series:
    """The bars that are meant by a rough `colour`, given the staircase of every series.

    `shade` is their colour in the figure, and `own` says which of its `fills` they are part of.
    They own none if that is a line's colour, and are `alone` if the figure has no other bars.
    """

    def __init__(self, every: Staircase, colour: Colour):
        pixels = every.window.pixels
        (flat, within), paper = _flat(pixels), paper_of(pixels)[0]
        flat &= every.inside.repeat(2, 0).repeat(2, 1)
        fills = palette(pixels[:, flat], max(12, flat.sum() / 1000), within)
        tints = fills - paper
        inked = np.abs(tints).max(1) > 14
        pure, parts = list(np.argsort(np.abs(tints).sum(1))), {}
        for i in pure[::-1]:  # a blend is deeper than its top layer, so the deepest go first
            others = [j for j in sorted(pure) if j != i and inked[j]][:7]
            if inked[i] and (layers := _layers(tints[i], tints[others])):
                parts[i] = {others[j] for j in layers}
                pure.remove(i)
        ink = every.window.ink  # an outline's colour is that of the middle of a bar's side
        core = (ink >= ndimage.maximum_filter1d(ink, 5)) & (ink > 30)
        core &= ndimage.maximum_filter1d(every.sides.max(0) > 0.3, 3).repeat(2, 0)
        outlines = palette(pixels[:, core], max(core.sum() / 60, 4), 30)
        shades = np.vstack([fills[pure], outlines])
        # Of two that match, a common fill is likelier than a rare one, and a fill than an outline.
        chosen = match(colour, shades, np.r_[3 * np.array(pure), np.full(len(outlines), 40)])
        own = set(pure[chosen : chosen + 1])
        for i in reversed(parts):
            own |= {i} if own & parts[i] else set()
        self.shade, self.fills = shades[chosen], np.vstack([fills, paper])
        self.own = np.isin(range(len(self.fills)), list(own))
        if own and np.sort(np.r_[np.abs(fills[pure] - self.shade).max(1), 255])[1] < 36:
            raise ValueError(f"Two colours are too close to tell apart, of {names(fills[pure])}.")
        self.alone = len(fills) <= 1 and (inked.all() if own else len(outlines) == 1)

    def staircase(self, window: Window) -> Staircase:
        stairs = Staircase(window, self.shade, self._unmixed(window))
        if not self.own.any():  # where outlines cross, only their colour says which one goes on
            ours = ndimage.maximum_filter(likeness(window.pixels, self.shade), 3)
            stairs.tops[:-1] *= 0.03 + ours[:, ::2] ** 2
            stairs.tops /= stairs.tops.sum(0)
            stairs.sides *= ours[::2] > 0.3
            stairs.others[:] = False  # an outline stands on nothing
        return stairs

    def _unmixed(self, window: Window) -> Pixels:
        """The window's pixels, or if the series blends with others, a picture of it alone."""
        pixels, paper = window.pixels, self.fills[-1]
        if self.own.sum() < 2:
            return pixels
        label = vq(pixels.reshape(3, -1).T, self.fills)[0].astype(np.uint8).reshape(pixels[0].shape)
        flat, within = _flat(pixels)
        flat &= np.abs(self.fills.astype(np.int16).T[:, label] - pixels).max(0) < 1.5 * within
        sure = flat * (label + 1)
        ours, theirs = (ndimage.maximum_filter(sure * (self.own[label] == i), 11) for i in (1, 0))
        share = np.where((ours > 0) == (theirs > 0), self.own[label], ours > 0).astype(np.float32)
        # On a border, a pixel is a mixture of the fills on its two sides, or else part of a line.
        border = (ours > 0) & (theirs > 0) & (sure == 0)
        outer = self.fills[theirs[border] - 1]
        step, seen = self.fills[ours[border] - 1] - outer, pixels[:, border].T - outer
        mixed = ((seen * step).sum(1) / (step**2).sum(1)).clip(0, 1)
        share[border] = np.where(np.abs(seen - mixed[:, None] * step).max(1) < 25, mixed, 0.5)
        return (paper[:, None, None] + share * (self.shade - paper)[:, None, None]).astype(np.uint8)
