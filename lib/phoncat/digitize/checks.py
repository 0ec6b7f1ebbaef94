"""Checks on a reading. The axes must be linear, and the reading, drawn back, must fit the ink."""

import numpy as np
from scipy import ndimage
from scipy.special import pdtrc

from ..normal import Array
from .axes import Panel, Window, slope
from .images import Mask, distance
from .staircase import BASE, Bins, Staircase, peak

STEPS = (0.1, 0.2, 0.25, 0.3, 0.5, 1, 2, 2.5, 5)  # between ticks, in units of a power of ten
DIGITS = (range(1, 10), (1, 2, 5), (1, 3))  # of the ticks in each decade of a log scale
ANYWAY = "Use WebPlotDigitizer, or pass check=False and judge the reading with show=True."


def _evidence(marked: Mask, low: float, high: float, power: float) -> float:
    """The best log odds that a row marks round values, if distance goes with this power of them."""
    unit = 10 ** np.floor(np.log10(high - low))
    chance = marked.mean(1, keepdims=True).clip(0.03, 0.9)
    odds = np.log(np.where(marked, 0.9 / chance, 0.1 / (1 - chance)))
    sets = [step * unit * np.arange(low // (step * unit), high / (step * unit)) for step in STEPS]
    sets += [np.linspace(0, high, count) for count in range(3, 8)]  # even steps, if not round
    sets += [np.outer(unit / 10.0 ** np.arange(4), digits).ravel() for digits in DIGITS]
    shares = [(values**power - low**power) / (high**power - low**power) for values in sets]
    inner = [share[np.abs(share - 0.5) < 0.48] for share in shares]
    return max(odds[:, (share * odds.shape[1]).astype(int)].sum(1).max() for share in inner)


def check_axes(panel: Panel) -> None:
    """Refuse an axis whose tick marks or grid lines are spaced as on a log or square root scale."""
    window = Window.whole(panel, 700)
    for axis, grey in enumerate([window.pixels.min(0), window.pixels.min(0).T]):
        line = int((panel.lines[axis] - window.origin[1 - axis]) / window.scale[1 - axis])
        rows = np.vstack([grey[max(line - 6, 0) : line + 15], np.median(grey, 0)])  # and the grid
        marked = np.abs(rows - ndimage.median_filter(rows, (1, 9))) > 1.5 * panel.faint
        (low, high), ends = panel.values[axis], window.position(axis, panel.values[axis])
        marked = ndimage.maximum_filter1d(marked, 3)[:, slice(*ends.round().astype(int).clip(0))]
        if low >= 0 and marked.size:
            linear, root, log = (_evidence(marked, low, high, power) for power in (1, 0.5, 1e-6))
            # Ticks such as 10 and 1000 are a sign of a log scale in themselves.
            decades = low > 0 and np.log10(high / low).round(6).is_integer()
            if max(root, log, 9 * decades) > max(linear, 2.5) + 3:
                raise ValueError(f"The {'xy'[axis]} axis seems log scaled, or not linear. {ANYWAY}")


def _on_frame(rough: Staircase, columns: Array, tops: Array) -> Array:
    """Which bars end with the picture or with its upright lines, or have sides that go on."""
    window = rough.window
    upright = ndimage.maximum_filter1d(window.panel.faint < abs(slope(window.pixels.min(0).T)).T, 3)
    top, tallest = int(tops.max()), tops > tops.max() - 2
    # A y axis that stands apart from the x axis, as in R, ends at a tick and cuts nothing off.
    ground = (window.panel.ground - window.origin[1]) / window.scale[1]
    lines = upright[int(ground if 0 < ground < BASE - 8 else BASE) + 3] & upright[top - 3]
    apart = np.abs(np.arange(len(lines))[:, None] - columns[tops > top - 8]).min(1)
    lines &= (upright[BASE:top].mean(0) > 0.7) & (apart > np.ptp(columns[:2]) / 2 + 8)
    ended = lines.any() and (upright[top + 3 : top + 6, lines].sum(0) == 3).sum() < 3
    go_on = (rough.sides[:, top // 2 + 1 : top // 2 + 9] > 0.5).sum() > 3
    cropped = top > 0.96 * window.size[1] and window.panel.extent[1, 1] == window.panel.bounds[1, 1]
    return tallest & (ended or go_on or cropped)


def _sides_above(rough: Staircase, columns: Array, tops: Array) -> Array:
    """Which bars have a side that rises well above the outline, as that was read."""
    window, (width, rows) = rough.window, rough.window.size
    beside = np.abs(np.arange(width) - columns[:, None]) < np.ptp(columns[:2]) / 2 + 3
    above = np.arange(0, rows, 2)[:, None] > (beside * tops[:, None]).max(0).clip(BASE) + 5
    spare = ((rough.sides.max(0) > 0.5) & above).sum(0) > 10
    sky = window.ink[min(int(tops.max()) + 5, rows - 1)]
    spare &= ndimage.maximum_filter1d(sky, 5) < 80  # an axis, or a line at the mean, goes on
    return (beside & spare).any(1)


def _undivided(fine: Staircase, bins: Bins, height: Array, stated: bool) -> Array:
    """Which bars seem to be only part of a wider one: level with the next, with no line between."""
    lower = np.minimum(height, np.r_[height[1:], 0]).astype(int)
    level = (np.abs(np.diff(height, append=0)) < 1) & (lower > 8)
    line = np.zeros(len(height))
    for bar in np.flatnonzero(lower > 8):  # the median up a column leaves out hatching and curves
        columns = bins.centres[bar] + bins.pitch * np.linspace(0.25, 0.75, 25)
        strip = fine.window.pixels[:, BASE : BASE + lower[bar], columns.astype(int)]
        line[bar] = np.ptp(np.median(strip, 1), axis=1).max()
    if any(others := (lower > 8) & ~level) and np.quantile(line[others], 0.2) > 25:
        return level & (line < np.quantile(line[others], 0.2) / 3)
    # With no lines, level bars are likely only where they hold a few tokens each, and then only
    # as often as two Poisson counts agree. The lowest bar holds at least one token.
    lowest = height[height > 3].min()
    many = lowest > 2.5 * fine.token and level.sum() > max(1, (lower > 8).sum() / 5)
    token = min(fine.token, lowest)
    agree = max(1, 2 / token) / np.sqrt(4 * np.pi * lower[lower > 8] / token)
    return level & ((many or pdtrc(level.sum() - 1, agree.sum()) < 0.04) and not stated)


def _too_low(ink: Array, height: Array, pixel: float, on_axis: Mask) -> Array:
    """Which bars only thicken the axis, if one more pixel in each would move the SD."""
    ink = ink[BASE // 2 : BASE + round(6 * pixel)]
    line = (ink - ink[[0, -1]].max(0)).clip(0)  # without ticks, or ink that goes on upwards
    thickness, low = line.sum(0) / max(ink.max(), 50), height < 4 * pixel
    bare = np.quantile(thickness[free], 0.2) if any(free := low & on_axis & (ink[-1] < 20)) else 99
    seen = low & ((height > 0) | (thickness > bare + 0.35 * pixel))
    low &= seen | ndimage.binary_fill_holes(height > 0)  # still lower ones may lie between
    read, raised = (np.cov(range(len(low)), aweights=height + h * low, ddof=0) for h in (0, pixel))
    return seen & (np.sqrt(raised / read.clip(0.25)) > 1.03)


def _overlooked(fine: Staircase, bins: Bins, ink: Array, pixel: float) -> Array:
    """Which bins, if they were read as empty, may yet hold a bar.

    A curve may cover all but a trace of a low one, so even a faint sign counts where there is ink.
    A grid line or a label may spoil the top of a tall one, which then needs no ink. Neither
    sign means anything among the bars of other series.
    """
    up = np.arange(len(ink)) + 0.5 - BASE
    inked = ndimage.maximum_filter1d(ink, 3, axis=0).T > 30
    low = (fine.chances(bins)[:, :-1] * inked) @ (up > 4 * pixel)
    tall = fine.pooled(fine.tops, bins.spans)[:, :-1] @ (up > 25)
    tall *= _between_ticks(fine.window, bins)  # beyond them may be a legend, or another panel
    inside = fine.inside[:, fine.middles(bins)].sum(0)
    return ((low > 0.035) | (tall > np.where(inside > 10, 0.01, 0.07))) & fine.alone


def _between_ticks(window: Window, bins: Bins) -> Array:
    return window.ticked[:, bins.centres.astype(int).clip(0, window.size[0] - 1)].sum(0) > 0


def check_bars(fine: Staircase, rough: Staircase, bins: Bins, tops: Array, stated: bool) -> None:
    """Refuse bars, given as the chances of their `tops`, that the picture does not bear out."""
    window, pixel = fine.window, 1 / fine.window.scale[1]
    height = np.nan_to_num((peak(tops) - BASE).clip(0.01))
    x, y = window.value(0, bins.centres), window.value(1, BASE + height)
    columns = np.linspace(bins.spans[0], bins.spans[1], 9, dtype=int).clip(0, window.size[0] - 1)
    seen = np.median(window.pixels[:, :, columns[1:-1]], 2).astype(np.uint8)  # channel, row, bar
    inks = window.ink[:, columns]  # row, column, bar
    ink, across = np.quantile(inks, 0.25, 1), inks[:, 1:-1].min(1)
    up = np.arange(len(ink))[:, None] + 0.5 - BASE
    fill = np.median(seen[:, (up > 0) & (up < height)], 1)
    spare = (distance(seen, fill) < 12) & (ink > 24) & (up > height + 2) & (up < height + 16)
    other = np.vstack([up, [0]]).clip(0)  # every height that a bar might have, and then no bar
    astray = (np.abs(other - height) > max(3 * pixel, 2.5)) & (other.clip(height) > 4 * pixel)
    doubt, wide = tops.T * astray, bins.pitch * window.scale[0] > 6
    unclear = doubt.sum(0) > (0.25 if wide else 0.4)
    # The network often doubts that a bar is there, but its height only if the top is covered.
    unclear |= (doubt[:-1].sum(0) > 0.04) & (height > 0) & (wide and fine.all)
    ticked = _between_ticks(window, bins)
    drawn = rough.window.position(0, x), rough.window.position(1, y)
    problems = {
        "reaches the top of the axes, or a taller one has lost its top": _on_frame(rough, *drawn),
        "is in uneven bins, or needs a bin_width": _undivided(fine, bins, height, stated),
        "is too low to measure, and could move the SD": _too_low(ink, height, pixel, ticked),
        "leaves ink unexplained above it": (spare.sum(0) > 11) | _sides_above(rough, *drawn),
        "has no clear top": unclear,
        "may be hidden by other ink": (height == 0) & _overlooked(fine, bins, across, pixel),
    }
    for problem, bars in problems.items():
        if bars.any():
            raise ValueError(f"The bar at x = {x[bars][bars.sum() // 2]:.3g} {problem}. {ANYWAY}")
