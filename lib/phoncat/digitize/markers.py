"""Reading the markers of a printed identification curve."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import expit

from ..normal import Array
from . import network
from .axes import Panel, Show, Ticks, Window
from .checks import ANYWAY, check_axes
from .images import Colour, Picture, Pixels, match, names, open_image
from .stamps import Stamps

RGB = ["red", "green", "blue"]
SIDE, RADII = 448, (4.5, 8)  # in pixels: the panel, and the markers, that the network reads best
FAINT, SURE = 0.25, 0.55  # a marker is suspected above the one, and read above the other
ASKED = {None: 0, True: 1, False: -1}  # tells the network to find all markers, open or filled ones
NO_MARKERS = "No series of markers found: it takes three shapes, each 5 pixels across or more."
CHOOSE = "Choose one series with colour= or hollow=, or leave out a legend with region=."


def _maps(
    window: Window, colour: Array | None = None, hollow: bool | None = None, mirror: tuple = ()
) -> np.ndarray:
    """What the network makes of a window, which it may see with x (0) or y (1) in a `mirror`.

    Maps 0 to 2 are the centres of the series' markers, of any marker, and of the series' hidden
    ones. Then come the way (x, y) from a cell to the first two, a marker's size, and if it is open.
    """
    seen = network.features(window.pixels, colour, 0.7 * window.ticked + ASKED[hollow])
    axes = tuple(2 - axis for axis in mirror)
    maps = np.flip(network.run("markers", np.ascontiguousarray(np.flip(seen, axes))), axes)
    for axis in mirror:
        maps[[3 + axis, 5 + axis]] *= -1
    return maps


def _peaks(window: Window, odds: np.ndarray, way: np.ndarray, **traits: np.ndarray) -> pd.DataFrame:
    """Each marker in a map, from left to right: where, how sure, and its other traits."""
    heat = expit(odds)
    mass = ndimage.uniform_filter(heat, 5, mode="constant") * 25 / (2 * np.pi)  # 1 for a sure one
    smooth = ndimage.gaussian_filter(heat, 0.7)
    at = np.nonzero((smooth == ndimage.maximum_filter(smooth, 5)) & (mass > FAINT))

    def around(values: np.ndarray) -> Array:
        return np.divide(*(ndimage.uniform_filter(v * heat**2, 3)[at] for v in (values, 1)))

    cells = np.indices(heat.shape)[::-1] + way
    found = {name: window.value(i, 2 * around(cells[i]) + 1) for i, name in enumerate("xy")}
    found |= {"sure": mass[at]} | {name: around(trait) for name, trait in traits.items()}
    return pd.DataFrame(found).sort_values("x", ignore_index=True)


def inks(pixels: Pixels, centres: Array, radius: float, hollow: ArrayLike) -> Array:
    """The colour of each marker at (column, row): its middle if filled, and its rim if open."""
    rays = np.linspace(0.1, 1.4, 14)[:, None] * np.exp(2j * np.pi * np.arange(16) / 16)
    at = (centres @ [1, 1j])[:, None, None] + radius * rays
    rows, columns = at.imag.clip(0, pixels.shape[1] - 1), at.real.clip(0, pixels.shape[2] - 1)
    around = pixels[:, rows.astype(int), columns.astype(int)]  # channel, marker, distance, angle
    depth = np.abs(around - network.paper_of(pixels)[0][:, None, None, None]).sum(0, keepdims=True)
    rim = np.take_along_axis(around, depth.argmax(2, keepdims=True), 2)
    return np.array(np.where(hollow, np.median(rim, (2, 3)), np.median(around[:, :, :5], (2, 3)))).T


def _survey(panel: Panel) -> tuple[pd.DataFrame, float]:
    """The markers of every series with their colours, and their radius in the image's pixels."""
    for side in (SIDE, 2 * SIDE):  # small markers need a closer look
        maps = _maps(window := Window.whole(panel, side))
        every = _peaks(window, maps[1], maps[5:7], radius=maps[7], hollow=maps[8])
        every = every[every["sure"] > SURE].assign(hollow=lambda rows: rows["hollow"] > 0)
        radius = 5 * np.exp(every["radius"].median()) if len(every) > 2 else 0
        if radius > 3 or window.scale[0] < 0.6:
            break
    if len(every) < 3:
        raise ValueError(NO_MARKERS)
    centres = np.column_stack([window.position(0, every["x"]), window.position(1, every["y"])])
    every[RGB] = inks(window.pixels, centres, radius, every["hollow"])
    return every, radius * window.scale[0]


def _series(every: pd.DataFrame, colour: Colour | None, hollow: bool | None) -> pd.DataFrame:
    """Those of the markers that belong to the series that is meant."""
    if hollow is not None:
        every = every[every["hollow"] == hollow]
    if len(every) < 3:
        raise ValueError(NO_MARKERS)
    tree = linkage(every[RGB], "average", "chebyshev")
    for apart in (45, 15):  # filled markers that often share an x may be of two close colours
        groups = every.groupby(fcluster(tree, apart, "distance"))
        if (groups["x"].diff() < np.ptp(every["x"]) / 100).sum() < 3 or sum(every["hollow"]) > 3:
            break
    # A few markers in a shade of their own are most likely partly covered ones.
    most = groups.size().max()
    series = [rows for _, rows in groups if len(rows) >= min(3, most) or colour is not None]
    rarity = np.array([40 * max(0.6 - len(rows) / most, 0) for rows in series])
    shades = np.array([rows[RGB].median() for rows in series])
    if colour is None and len(series) > 1:
        raise ValueError(f"Say which series to read, with colour=. Found: {names(shades)}.")
    thin = np.array([[rows["hollow"].mean() > 0.5] for rows in series])  # blur pales a thin rim
    deepened = (shades - thin * (255 - shades) / 4).clip(0)
    own = series[0 if colour is None else match(colour, deepened, rarity)]
    if len(own) < 2:
        raise ValueError(f"Only one marker in the colour {colour!r} is clear. Others may cover it.")
    fewer, more = sorted((own[own["hollow"]], own[~own["hollow"]]), key=len)
    if len(fewer) >= max(3, len(more) / 3):
        raise ValueError("This colour has both open and filled markers. Choose with hollow=.")
    return more


def _apart(panel: Panel, these: pd.DataFrame, those: pd.DataFrame) -> Array:
    """How many pixels lie between each of these markers and the nearest of those."""
    a, b = (panel.position(0, t["x"]) + 1j * panel.position(1, t["y"]) for t in (these, those))
    return np.abs(a[:, None] - b).min(1, initial=np.inf)


def _alongside(these: Array, those: Array, near: float) -> Array:
    """Which of these values of x are also among those."""
    return (np.abs(these[:, None] - those) < near).sum(1) > 0


def _leading(peaks: pd.DataFrame, claim: pd.Series, near: float, share: float) -> pd.DataFrame:
    """The markers whose `claim` to their x is at least this share of the best one's."""
    x = peaks["x"].to_numpy()
    best = (claim.to_numpy() * (np.abs(x[:, None] - x) < near)).max(1, initial=0)
    return peaks[claim >= share * best]


def _rows(stamps: Stamps, suspected: Array, shared: Array, near: float, check: bool) -> pd.Series:
    """The y at each x: of markers that were read, that are hidden, and that the frame cuts.

    A marker may be hidden where the network `suspected` one, or at a step `shared` with others.
    """
    rows, seen = dict(zip(stamps.x, stamps.y, strict=True)), np.sort(np.r_[stamps.x, shared])
    seen = seen[np.diff(seen, prepend=-np.inf) > near]
    beats = np.diff(seen) / np.median(np.diff(seen))
    even = np.abs(beats - 1) < 0.1
    skipped = (np.abs(beats - 2) < 0.1) & np.r_[False, even[:-1]] & np.r_[even[1:], False]
    hidden = np.r_[shared, suspected, (seen[1:] + seen[:-1])[skipped] / 2]
    pace = np.ptp(seen) / round(beats.sum())
    for x in np.r_[hidden, seen[0] + pace * np.r_[: beats.sum() + 9, -1:-9:-1]]:
        gap = np.abs([*rows] - x).min()
        if gap > max(2 * near, pace / 3) and (x in hidden or gap < 1.5 * pace):
            y, fit = (np.nan, 0) if x in hidden and len(shared) else stamps.on_frame(x)
            if fit > 0.6 or x in hidden:
                rows[x] = y if fit > 0.6 else np.nan
            elif fit > 0.1 and check:
                raise ValueError(f"The axes seem to cut off a marker at x = {x:.3g}. {ANYWAY}")
    return pd.Series(rows).sort_index()


def digitize_curve(
    image: Picture,
    x: Ticks,
    y: Ticks,
    colour: Colour | None = None,
    *,
    hollow: bool | None = None,
    steps: Sequence[float] | None = None,
    region: Sequence[float] | None = None,
    page: int = 1,
    dpi: float = 150,
    show: Show = False,
    check: bool = True,
) -> pd.DataFrame:
    """Read the markers of one series: filled or open shapes, past lines, error bars and a legend.

    The result has columns ``x`` and ``y``. Where a marker is hidden or unclear, ``y`` is missing.
    One that has left next to no trace has no row, unless ``steps`` lists it.

    Parameters
    ----------
    image, x, y, region, page, dpi, show, check
        As for `digitize_histogram`.
    colour
        The markers' colour, roughly. It may be left out if there is only one.
    hollow
        Whether to read the open markers or the filled ones, where one colour has both.
    steps
        The x values at which markers should stand. The result then has exactly these.

    Examples
    --------
    >>> from PIL import Image, ImageDraw
    >>> page = Image.new("RGB", (300, 300), "white")
    >>> for centre in [(50, 250), (150, 150), (250, 70)]:
    ...     ImageDraw.Draw(page).circle(centre, 6, "firebrick")
    >>> digitize_curve(page, x={50: 1, 250: 3}, y={300: 0, 50: 1}, colour="red").round(1)
         x    y
    0  1.0  0.2
    1  2.0  0.6
    2  3.0  0.9
    """
    panel = Panel(open_image(image, page, dpi), x, y, region)
    if check:
        check_axes(panel)
    every, radius = _survey(panel)
    series = _series(every, colour, hollow)
    longest, shade = np.ptp(panel.extent, axis=1).max(), series[RGB].median().to_numpy()
    window = Window.whole(panel, min(np.clip(SIDE, *np.divide(RADII, radius) * longest), 2 * SIDE))
    look = partial(_maps, window, shade, series["hollow"].all())
    maps = look()
    own, hidden = _peaks(window, maps[0], maps[3:5]), _peaks(window, maps[2], 0 * maps[3:5])
    own = own[_apart(panel, own, every) < 2 * radius]  # both looks must find something there

    near = np.ptp(panel.value(0, [0, max(radius, 3)]))
    claim = own["sure"] * np.where(_apart(panel, own, series) < radius / 2, 1, 0.6)
    table = _leading(own, claim, near, 0.7).query("sure > @SURE")
    if len(table) < 3:
        raise ValueError(NO_MARKERS)
    stamps = Stamps(window, shade, radius, *table[["x", "y"]].to_numpy().T)
    spare = series["x"][_apart(panel, series, table) > radius].to_numpy()  # left unexplained
    rivalled = _alongside(stamps.x, spare, near)  # as by a series that has much the same colour
    twice = np.r_[False, np.diff(stamps.x) < near] | rivalled & (check and rivalled.sum() > 1)
    for at in np.r_[stamps.x[twice], spare if len(spare) > 3 else []]:
        raise ValueError(f"Two markers stand at x = {at:.3g}. {CHOOSE}")
    others = every.drop(series.index)
    shared = others["x"].to_numpy()
    if _alongside(stamps.x, shared, near).sum() <= min(len(table), len(shared)) / 2:
        shared = shared[:0]  # the other series have steps of their own
    if check and steps is None and stamps.alternate(alone=not len(shared)):
        raise ValueError(f"Two series alternate, in two shapes or close colours. {CHOOSE} {ANYWAY}")
    found = _rows(stamps, np.r_[own["x"], hidden["x"]], shared, near, check and steps is None)
    found[stamps.x[rivalled & check]] = np.nan
    touched = _apart(panel, table, others) < 2.5 * radius
    # A marker that another covers in part is unclear, unless it keeps its place in a mirror.
    for maps in map(look, [(0,), (1,)] if check and touched.any() else []):
        again = _peaks(window, maps[0], maps[3:5])
        moved = _apart(panel, table, _leading(again, again["sure"], near, 1)) > radius / 4
        found[stamps.x[touched & moved]] = np.nan
    if steps is not None:
        for at in stamps.x[~_alongside(stamps.x, np.asarray(steps, float), near)]:
            raise ValueError(f"The marker at x = {at:.3g} is at no step.")
        found = found.dropna().reindex(np.asarray(steps, float), method="nearest", tolerance=near)
    if show:
        panel.draw(show, found.index, found, marker="+", markersize=10, linestyle="")
    return pd.DataFrame({"x": found.index, "y": found.to_numpy()})
