"""From two ticks per axis to a panel: its tilt, its extent, and the value at each pixel."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage

from ..normal import Array
from .images import Mask, Pixels, distance
from .network import fitting, paper_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Ticks = Mapping[Any, float]  # a pixel, or an (x, y) point: its value
Show: TypeAlias = "bool | Axes"


def _ticks(ticks: Ticks, axis: int, size: tuple[int, int]) -> tuple[Array, Array]:
    """Two ticks as (x, y) points, with NaN for what was not given, and their rising values."""
    name, points = "xy"[axis], np.full((2, 2), np.nan)
    try:
        (first, low), (second, high) = sorted(ticks.items(), key=lambda tick: float(tick[1]))
        for point, pixel in zip(points, (first, second), strict=True):
            point[slice(None) if np.ndim(pixel) else axis] = pixel
        values = np.array([low, high], float)
        apart = abs(points[1, axis] - points[0, axis]) >= 5 and 0 < values[1] - values[0] < np.inf
    except (AttributeError, TypeError, ValueError):
        apart = False
    if not apart:
        raise ValueError(f"{name} needs two ticks far apart, as {{pixel: value}}, not {ticks!r}.")
    if (points < -0.5).any() or (points > size).any():
        raise ValueError(f"{name}={ticks!r} is off the image, which is {size[0]} x {size[1]} px.")
    return points, values


def slope(pixels: np.ndarray, along: int = 3) -> np.ndarray:
    """The fall in value from each row's one neighbour to its other, smoothed along the row."""
    wide = np.pad(pixels, [(1, 1), (along // 2, along // 2)], "edge").astype(np.int16)
    fall = wide[:-2] - wide[2:]
    return np.asarray(sum(fall[:, i : i + pixels.shape[1]] for i in range(along))) // along


def runs(mask: Mask) -> np.ndarray:
    """The start and stop of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _tilt(grey: Image.Image) -> float:
    """The slope at which the picture's edges line up best in rows and in columns."""
    edges = []
    for sign, picture in ((1, grey), (-1, grey.transpose(Image.Transpose.TRANSPOSE))):
        stride = max(picture.width // 200, 5)  # an average along the row brings out a faint grid
        fall = np.abs(np.diff(np.asarray(picture.reduce((stride, 1)), np.int16), axis=0))
        row, column = np.nonzero(fall > max(3, 4 * np.median(fall[::7])))
        edges.append((row, sign * stride * column, np.sqrt(fall[row, column], dtype=float)))

    def sharpness(tilt: float) -> float:
        total = 0.0
        for row, column, weight in edges:
            # Quarter pixels, smoothed, so that the pixel grid itself does not favour no tilt.
            line = (4 * (row - tilt * column + max(grey.size))).astype(int)
            total += (np.convolve(np.bincount(line, weight, 1), np.hanning(11)) ** 2).sum()
        return total

    best, reach = 0.0, np.radians(3)  # a little beyond the tilt that we promise to read
    for count in (12, 4, 4, 4):
        best = max(best + reach * np.arange(-count, count + 1) / count, key=sharpness)
        reach /= count
    return best if abs(best) * max(grey.size) > 0.7 and sharpness(best) > sharpness(0) else 0.0


class Panel:
    """A panel set upright. Its coordinates (u, v) are in pixels, and grow with x and y.

    For each axis, it is `ruled` with lines over one range, and may have data over a wider `extent`.
    The x axis lies at `ground` and the y axis at `wall`, if they are clearly drawn.
    """

    def __init__(self, image: Image.Image, x: Ticks, y: Ticks, region: Sequence[float] | None):
        self.image = image
        points, values = zip(_ticks(x, 0, image.size), _ticks(y, 1, image.size), strict=True)
        given, self.values = np.array([points[0][:, 0], points[1][:, 1]]), np.array(values)
        low, high = given.min(1), given.max(1)
        box = np.clip([low - (high - low) / 2, high + (high - low) / 2], 0, image.size)
        grey = image.crop(tuple(box.round().astype(int).ravel().tolist())).convert("L")
        grey = grey.reduce(1 + max(grey.size) // 2000)
        # A change of colour smaller than this is the grain of the paper.
        self.faint = max(6, 6 * np.quantile(np.abs(slope(np.asarray(grey)[:600]))[::3, ::3], 0.35))
        self.tilt = _tilt(grey)
        cos, sin = np.cos(self.tilt), np.sin(self.tilt)
        self.turn = np.sign(np.diff(given)) * [[cos, sin], [-sin, cos]]

        corners = np.array((0, 0, *image.size) if region is None else region, float)
        corners = corners.clip(0, np.resize(image.size, corners.shape) - 1)
        if corners.shape != (4,) or not (corners[2:] - corners[:2] >= 8).all():
            raise ValueError(f"region must be (left, top, right, bottom) in pixels, not {region}.")
        turned = np.sort(self.turn @ [corners[[0, 0, 2, 2]], corners[[1, 3, 1, 3]]])
        self.bounds = turned[:, [0, -1]].round().astype(int)

        # A tick given as one number lies on its axis line, wherever that turns out to be.
        self.ticks, self.lines, unruled = np.zeros((2, 2)), np.zeros(2), [False, False]
        for axis, ends in enumerate(points):
            if np.isnan(ends).any():
                across, unruled[axis] = self._axis_line(axis, given)
                ends = np.where(np.isnan(ends), across[:, None], ends)
            placed = self.turn @ ends.T
            self.ticks[axis], self.lines[axis] = placed[axis], placed[1 - axis].mean()
        self.ruled, self.extent = map(np.array, zip(self._extent(0), self._extent(1), strict=True))
        # With no such line, it lies where the grid ends. One deep in the panel is part of the grid.
        for axis in (axis for axis, ends in enumerate(points) if np.isnan(ends).any()):
            further = self.ruled[1 - axis, 0] - self.lines[axis]
            depth = -further / np.ptp(self.ruled[1 - axis])
            unruled[axis] |= axis == 1 and 0.15 < depth < 0.45
            if unruled[axis] and abs(depth) < 0.45:
                self.lines[axis] += further
                self.ticks[axis] -= further * self.turn[1 - axis, axis] / self.turn[axis, axis]
        self.ground, self.wall = np.where(unruled, -np.inf, self.lines)
        if region is not None:  # in a blank margin, since the network doubts what touches its edge
            self.image = Image.new(image.mode, image.size, image.getpixel((0, 0)))
            self.image.paste(image.crop(box := tuple(corners.round().astype(int).tolist())), box)
            self.extent = self.bounds + np.diff(self.bounds) * [-0.05, 0.05]

    def _axis_line(self, axis: int, given: Array) -> tuple[Array, bool]:
        """The other coordinate of both ticks, where each has a mark, and whether that is faint."""
        near, far = given[1 - axis]
        depth = np.arange(-0.1, 3 if axis else 1, 1 / abs(far - near)) * (near - far) + near
        lean = (1 - 2 * axis) * self.tilt * (given[axis] - given[axis, 0])
        across = depth + lean[:, None]
        share, page = np.linspace(0, 1, 25)[:, None], np.asarray(self.image.convert("L"))

        def grey(along: Array, across: Array) -> Array:
            at = np.broadcast_arrays(across, along)[:: 1 - 2 * axis]
            return ndimage.map_coordinates(page, at, float, order=1, mode="nearest")

        def dark(values: Array) -> Array:
            sides = np.sort(values[::2], axis=0)
            return np.abs(values[1] - values[1].clip(*sides)) ** 0.5

        reach = np.array([-1, 0, 1])[:, None, None] * max(3, abs(far - near) / 150)
        # A sharp tick may be a pixel from where it was given. On a tilted page that would mislead.
        at, offsets = given[axis, :, None] + reach, [0] if self.tilt else [-1, 0, 1]
        marks = np.max([dark(grey(at + d, across)) for d in offsets], axis=0).min(0)
        between = given[axis, 0] + share * np.diff(given[axis])
        line = dark(grey(between, across[0] + share * lean[1] + reach))
        line = np.quantile(line, 0.2, axis=0)
        score = ndimage.maximum_filter1d(marks, 9) * (6 + line) + marks
        best = np.argmax((score + 1) / (1 + np.abs(depth - near) / abs(far - near)))
        return across[:, best], max(line[best], marks[best]) < 7

    def value(self, axis: int, at: ArrayLike) -> Array:
        (a, b), (low, high) = self.ticks[axis], self.values[axis]
        return low + (np.asarray(at) - a) * (high - low) / (b - a)

    def position(self, axis: int, value: ArrayLike) -> Array:
        (a, b), (low, high) = self.ticks[axis], self.values[axis]
        return a + (np.asarray(value) - low) * (b - a) / (high - low)

    def view(self, ranges: Array, size: tuple[int, int]) -> Pixels:
        """A range of u (columns) and of v (rows, so the lowest comes first), at a new size."""
        low, extent = np.floor(ranges[:, 0] + 0.5) - 0.5, np.ptp(ranges, axis=1).clip(1)
        shrink = max(int((extent / size).min() + 0.05), 1)  # whole steps are quick
        corners = self.turn.T @ [ranges[0, [0, 0, 1, 1]], ranges[1, [0, 1, 0, 1]]]
        first = np.clip(corners.min(1) - 3 * shrink, 0, np.array(self.image.size) - 1).astype(int)
        last = np.clip(corners.max(1) + 3 * shrink, first + 1, self.image.size).astype(int)
        origin = (self.turn.T @ low + 0.5 - first) / shrink
        box = np.r_[ranges[:, 0] - low, ranges[:, 0] - low + extent] / shrink
        view = self.image.reduce(shrink, tuple(np.r_[first, last].tolist())).transform(
            tuple(np.ceil(box[2:]).astype(int).tolist()),
            Image.Transform.AFFINE,
            tuple(np.column_stack([self.turn.T, origin]).ravel()),
            Image.Resampling.BILINEAR if self.tilt or shrink > 1 else Image.Resampling.NEAREST,
            fillcolor=self.image.getpixel((0, 0)),
        )
        view = view.resize(size, Image.Resampling.BICUBIC, tuple(box))
        return np.array([np.asarray(channel) for channel in view.convert("RGB").split()])

    def _extent(self, axis: int) -> tuple[Array, Array]:
        """How far the panel's lines run, and how far its data might, short of the next panel."""
        (start, stop), (first, last) = self.bounds[axis], self.ticks[axis]
        shrink = max(np.round(np.ptp(self.ticks, axis=1).max() / 550), 1.0)
        band = np.r_[self.lines[axis], self.ticks[1 - axis]]
        ranges = np.array([(start, stop), (band.min() - 4 * shrink, band.max() + 4 * shrink)])
        ranges = ranges[::-1] if axis else ranges
        size = np.ceil(np.ptp(ranges, axis=1) / shrink).astype(int)
        grey = self.view(ranges, tuple(size.tolist())).min(0)
        fall = slope(grey.T if axis else grey, 5)
        edges = np.vstack([fall > 0.8 * self.faint, fall < -0.8 * self.faint])

        def pieces(shortest: int) -> Array:
            drawn = ndimage.minimum_filter1d(edges, shortest).any(0)
            return start + shrink * runs(ndimage.maximum_filter1d(drawn, shortest + 2))

        lines, marks = pieces(25), pieces(9)
        own = lines[(lines[:, 1] > first) & (lines[:, 0] < last)]
        low, high = own.min(initial=first), own.max(initial=last)
        unbroken = np.ptp(own, axis=1).max(initial=0) > 0.8 * (last - first)
        reach = (high - low) * (0.35 if unbroken else 0.8)  # the ticks alone say little
        near = marks[(marks[:, 0] > low - reach) & (marks[:, 1] < high + reach)]
        ends = np.array([near.min(initial=low), near.max(initial=high)])
        ends += np.array([-1, 1]) * (high - low) * 0.35 / 8
        return np.clip([low, high], start, stop), ends.clip(start, stop)

    def draw(self, show: Show, x: Array, y: Array, **style: Any) -> None:
        """Draw values, and the ticks as given, over the image."""
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(7, 5))[1] if isinstance(show, bool) else show
        reading = self.turn.T @ [self.position(0, x), self.position(1, y)]
        u = [*self.ticks[0], self.lines[1], self.lines[1]]
        ticks = self.turn.T @ [u, [self.lines[0], self.lines[0], *self.ticks[1]]]
        ax.imshow(self.image, cmap="gray", vmin=0, vmax=255)
        ax.plot(*reading, color="#FF00C8", **style)
        ax.plot(*ticks, "o", color="#0072B2", fillstyle="none")
        columns, rows = np.sort(self.turn.T @ self.extent)
        ax.set(xlim=columns, ylim=rows[::-1])
        ax.set_axis_off()


class Window:
    """Part of a panel, at about `size`, for the network to read. Pixel i runs from i to i + 1."""

    def __init__(self, panel: Panel, ranges: Array, size: ArrayLike):
        self.panel, self.size = panel, fitting(size)
        self.pixels, self.origin = panel.view(ranges, self.size), ranges[:, 0]
        self.scale = np.ptp(ranges, axis=1) / self.size  # the image's pixels in one of ours
        x, y = (self.position(i, panel.values[i]).clip(0).astype(int) for i in (0, 1))
        self.ticked = np.zeros(self.pixels.shape[1:], np.float32)  # says which panel is meant
        self.ticked[slice(*y), slice(*x)] = 1

    @classmethod
    def whole(cls, panel: Panel, side: float) -> "Window":
        extent = np.ptp(panel.extent, axis=1)
        return cls(panel, panel.extent, extent * min(side / extent.max(), 2))

    @cached_property
    def ink(self) -> Pixels:
        """How far each pixel is from the paper's colour."""
        return distance(self.pixels, paper_of(self.pixels)[0])

    def in_panel(self, axis: int, at: ArrayLike) -> Array:
        return self.origin[axis] + self.scale[axis] * np.asarray(at)

    def value(self, axis: int, at: ArrayLike) -> Array:
        return self.panel.value(axis, self.in_panel(axis, at))

    def position(self, axis: int, value: ArrayLike) -> Array:
        return (self.panel.position(axis, value) - self.origin[axis]) / self.scale[axis]
