"""Reading the bars of a printed histogram."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage

from ..normal import Array
from .axes import Panel, Show, Ticks, Window
from .checks import check_axes, check_bars
from .images import Colour, Picture, open_image
from .network import fitting
from .series import Series
from .staircase import BASE, NO_BARS, Bins, Staircase, peak

OVERVIEW, CLOSE_UP = (480, 384), (2048, 1056)  # the most pixels that the network is shown


def _window(panel: Panel, columns: ArrayLike, ceiling: float, size: ArrayLike) -> Window:
    """A window whose row `BASE` is at y = 0."""
    zero = float(panel.position(1, 0))
    below = BASE * (ceiling - zero) / (fitting(size)[1] - BASE)
    return Window(panel, np.array([columns, (zero - below, ceiling)]), size)


def _overview(panel: Panel) -> Window:
    zero = float(panel.position(1, 0))
    lowest = max(panel.bounds[1, 0] - 2, min(panel.ground, panel.ruled[1, 0]) - 6)
    if not lowest <= zero < panel.bounds[1, 1] - 20:
        raise ValueError("Bars must stand on y = 0, but by these ticks the axis stops short of 0.")
    columns, ceiling = panel.extent[0], max(panel.extent[1, 1], zero + 20)
    size = np.minimum(1.3 * np.array([np.ptp(columns), ceiling - zero]), OVERVIEW)
    return _window(panel, columns, ceiling, size)


def _close_up(rough: Staircase) -> Window:
    """A window on the bars that an overview found, as fine as their heights and widths need."""
    far, panel = rough.window, rough.window.panel
    if not rough.barred.any():
        raise ValueError(NO_BARS)
    bars = far.in_panel(0, rough.centres[rough.barred][[0, -1]])
    ends = np.r_[bars + np.ptp(bars) * np.array([-0.08, 0.08]), np.add(panel.ruled[0], [-6, 6])]
    columns = np.clip([ends.min(), ends.max()], *panel.extent[0])
    reached = np.flatnonzero((rough.tops[:-1] > 0.1).any(1)).max(initial=0)
    zero = float(panel.position(1, 0))
    ceiling = max(float(far.in_panel(1, min(1.08 * reached + 16, far.size[1]))), zero + 80)
    # Nearly every row of the image counts, but a bar needs only about 8 columns.
    width = 2 * rough.barred.sum() / max((np.abs(np.diff(rough.outline)) > 2).sum(), 1)
    across = min(max(2.2, np.ptp(columns) / 768), width * far.scale[0] / 8)
    shrink = np.minimum(far.scale, [across, 1.2]).clip([0.45, 0.7])
    size = [np.ptp(columns), ceiling - zero] / shrink + [0, BASE]
    return _window(panel, columns, ceiling, np.minimum(size, CLOSE_UP))


def _top_chances(fine: Staircase, rough: Staircase, bins: Bins) -> Array:
    """The chances of each bar's top in the close-up, weighed by what the overview makes of them."""
    near, far = fine.window, rough.window
    chances = fine.chances(bins)
    if bins.width * near.scale[0] < 3.5 * far.scale[0]:  # the overview cannot tell the bars apart
        return chances
    first = rough.pooled(rough.tops, far.position(0, near.value(0, bins.spans)))
    first[:, BASE] += first[:, -1]
    first = ndimage.convolve1d(first[:, :-1], np.ones(5))
    rows = far.position(1, near.value(1, np.r_[np.arange(near.size[1]) + 0.5, BASE]))
    chances *= first[:, rows.astype(int).clip(0, far.size[1] - 1)] + 0.02  # it has no veto
    return chances / chances.sum(1, keepdims=True)


def _measure(stairs: Staircase, bins: Bins, chances: Array) -> Array:
    """Each bar's height in the window's pixels, from its foot to the middle of its outline."""
    across, up = stairs.window.scale
    feet = peak(stairs.feet.T[stairs.outline > BASE + 4]) - BASE
    lifted = np.median(feet[np.abs(feet) < BASE / 2]) if any(np.abs(feet) < BASE / 2) else 0
    # An outline in the fill's colour raises a bar, and one in the paper's colour lowers it.
    rim = (bins.width - bins.pitch) / 2 * across / up
    thin = -2 * rim * up < 0.006 * np.ptp(stairs.window.panel.ruled[0])
    if rim < 0 and not (thin and (bins.width > 0.91 * bins.pitch or abs(lifted / rim + 1) < 0.4)):
        rim = 0  # a true gap
    # The feet are a second opinion on the tick, unless something covers them.
    trust = (rim * up > -0.4 and abs(lifted * up) < 1.2) / 2 + (lifted * up < -1.2 and stairs.all)
    height = peak(chances) - BASE - trust * lifted - rim
    return np.nan_to_num(height - _offset(height[height > 3], stairs.token)).clip(0)


def _offset(height: Array, token: float) -> float:
    """How far all bars stand above whole counts, if they plainly are counts."""
    turns = np.exp(2j * np.pi * height / token)
    offset, *spread = np.angle([turns.sum(), *turns * turns.sum().conj()]) * token / (2 * np.pi)
    # Rayleigh's test, at about p = 0.001. Percentages of about 100 tokens pass it, but spread more.
    plain = abs(turns.sum()) ** 2 > 7 * len(height) and np.quantile(np.abs(spread), 0.75) < 0.75
    return offset if plain and abs(offset) < min(6, token / 3) else 0


def _among_others(stairs: Staircase, bins: Bins, height: Array, stacked: bool | None) -> Array:
    """Heights that allow for the opaque series that a bar stands on, or behind."""
    shared = stairs.others[stairs.middles(bins)]
    foot = peak(stairs.pooled(stairs.feet, bins.spans)) - BASE
    beneath = np.where((foot > 3) & shared & (height > 0), foot, 0)
    if stacked is None and (beneath > 0.1 * height.max()).any():
        raise ValueError(
            "These bars rise from behind or above another series, and the picture cannot tell "
            "which. Pass stacked=True if they stand on it, or stacked=False if it covers them."
        )
    if stacked is False:  # a bar next to those seen may be wholly covered
        hidden = ndimage.binary_dilation(height > 0, mask=shared, iterations=0)
        return np.where(hidden & (height == 0), np.nan, height)
    return (height - beneath * bool(stacked)).clip(0)


def digitize_histogram(
    image: Picture,
    x: Ticks,
    y: Ticks,
    bin_width: float | None = None,
    *,
    colour: Colour | None = None,
    stacked: bool | None = None,
    region: Sequence[float] | None = None,
    page: int = 1,
    dpi: float = 150,
    show: Show = False,
    check: bool = True,
) -> pd.DataFrame:
    """Read the bars of a histogram: filled, hollow or hatched, on a page tilted by up to 2 degrees.

    The axes must be linear, and the bars upright, of one width, and standing on zero. The result
    has the ``left``, ``right`` and ``height`` of each bin, from the first bar to the last.

    Parameters
    ----------
    image
        A PNG, JPEG, TIFF or PDF file, a Pillow image or an array, of up to 50 million pixels.
    x, y
        Two ticks of each axis, as ``{pixel: value}``. Pixels count from 0 at the top left. Give
        the column of an x tick and the row of a y tick, read on the axis line, or ``(x, y)``
        points. The ticks also say which panel of a page is meant.
    bin_width
        In the units of x. Without it, bins are as wide as the steps between bars allow.
    colour
        The series to read, roughly: a name, ``"#rrggbb"`` or RGB. It is followed under translucent
        overlaps. Without it, the outline of all series together is read.
    stacked
        Whether the series stands on another, or is partly covered by it. Only opaque series need
        it. A bar that may be wholly covered has a missing height.
    region
        ``(left, top, right, bottom)`` in pixels: look only here.
    page, dpi
        The page of a PDF or TIFF, from 1, and the resolution at which a PDF's pixels are counted.
    show
        Draw the reading over the image, in a new figure or on these Matplotlib axes.
    check
        Refuse a reading that does not fit the picture, or that the picture leaves in doubt.

    Examples
    --------
    >>> picture = np.full((200, 200), 255, np.uint8)
    >>> picture[120:180, 20:60] = picture[30:180, 60:100] = picture[150:180, 100:140] = 0
    >>> digitize_histogram(picture, x={19.5: 10, 179.5: 50}, y={179.5: 0, 29.5: 5}).round(1)
       left  right  height
    0  10.0   20.0     2.0
    1  20.0   30.0     5.0
    2  30.0   40.0     1.0
    """
    panel = Panel(open_image(image, page, dpi), x, y, region)
    if check:
        check_axes(panel)
    unit = [np.ptp(panel.position(axis, [0, 1])) for axis in (0, 1)]
    if bin_width is not None and not 2 <= bin_width * unit[0] < max(panel.image.size):
        raise ValueError(f"bin_width={bin_width!r} is not between 2 pixels and the image's width.")
    rough = Staircase(_overview(panel))
    window = _close_up(rough)
    if colour is None or (series := Series(rough, colour)).alone:
        fine = Staircase(window)
    else:
        rough, fine = series.staircase(rough.window), series.staircase(window)
    bins = fine.bins(bin_width and bin_width * unit[0] / window.scale[0])
    chances = _top_chances(fine, rough, bins)
    height = _measure(fine, bins, chances)
    if height.max() < 4:
        raise ValueError(NO_BARS)
    centres = window.value(0, bins.centres + fine.dodge(bins))
    if check:
        check_bars(fine, rough, bins, chances, bool(bin_width))
    height = _among_others(fine, bins, height, stacked) * window.scale[1] / unit[1]

    first, last = np.flatnonzero(height)[[0, -1]]
    height, width = height[first : last + 1], bin_width or bins.pitch * window.scale[0] / unit[0]
    sides = centres[[first, last]].mean() + width * (np.arange(len(height) + 1) - len(height) / 2)
    if show:
        panel.draw(show, sides.repeat(2), np.r_[0, height.repeat(2), 0], linewidth=1)
    return pd.DataFrame({"left": sides[:-1], "right": sides[1:], "height": height})
