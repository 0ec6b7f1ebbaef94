"""A series' typical marker, drawn back over the picture: where it fits, and where it does not."""

from itertools import product

import numpy as np
from scipy import ndimage

from ..normal import Array
from .axes import Window
from .network import likeness


class Stamps:
    """The ink of a series in a square around each marker that was `read`, and the `typical` one."""

    def __init__(self, window: Window, colour: Array, radius: float, x: Array, y: Array):
        self.window, self.radius, self.x, self.y = window, radius, x, y
        self.reach = round(1.4 * radius / window.scale[0])
        self.square = np.indices((2 * self.reach + 1,) * 2).reshape(2, -1) - self.reach
        self.ink = likeness(window.pixels, colour)
        self.read = self._around(self.ink, x, y)
        self.typical = np.median(self.read, 0)

    def _around(self, image: Array, x: Array | float, y: Array) -> Array:
        centres = np.broadcast_arrays(self.window.position(1, y), self.window.position(0, x))
        at = np.array(centres)[..., None] - 0.5 + self.square[:, None]
        return ndimage.map_coordinates(image, at, order=1)

    def alternate(self, alone: bool) -> bool:
        """Whether the markers are two series in turn: they zigzag, or every other one differs.

        They may differ by what covers them, unless the series is `alone` at its steps.
        """
        travel, rise = np.abs(np.diff(self.y)).sum(), np.ptp(self.y)
        looks = np.array([np.median(self.read[first::2], 0) for first in (0, 1)])
        within = np.median(((self.read - np.resize(looks, self.read.shape)) ** 2).sum(1))
        unlike = (np.diff(looks, axis=0) ** 2).sum() / (within + (looks**2).sum() / 100)
        zigzag = travel - 2 * rise > np.ptp(self.window.panel.values[1]) / 2
        return len(self.x) > 5 and (zigzag or (alone and unlike * len(self.x) * travel > 25 * rise))

    def on_frame(self, x: float) -> tuple[float, float]:
        """The y at which a marker cut by the frame best fits the ink at `x`, and how well."""
        panel, stamp = self.window.panel, self.typical
        y = np.interp(x, self.x, self.y) + np.ptp(self.y) * np.linspace(-0.25, 0.25, 200)
        at = np.column_stack(np.broadcast_arrays(panel.position(0, x), panel.position(1, y)))
        edges = np.column_stack([panel.lines[::-1], panel.ruled, panel.ticks])  # where it may lie
        inside = ((at > edges[:, 0] - 2) & (at < edges[:, 2] + 2)).all(1)
        y = y[inside & (np.abs(at[..., None] - edges) < self.radius).any((1, 2))]
        if not len(y):
            return np.nan, 0
        # The frame and the grid are longer than any marker, and hide what is under them.
        lengths = 4 * self.reach * np.eye(2, dtype=int) + 1
        lines = np.max([ndimage.grey_opening(self.ink, size) for size in lengths], 0)
        # Ink that stands beside both ticks of the y axis is their labels.
        if self._around(self.ink - lines, x, panel.values[1]).sum(1).min() > 0.1 * stamp.sum():
            return np.nan, 0
        ink, clear = self._around(self.ink, x, y), self._around(lines, x, y) < 0.3
        # What is left lies towards the middle of the panel, from about the marker's centre on.
        inward = np.sign([self.y.mean() - y.mean(), self.x.mean() - x])[:, None] * self.square
        kept = [[offset >= start for start in (-np.inf, 0, self.reach / 4)] for offset in inward]
        parts = np.array([stamp * rows * columns for rows, columns in product(*kept)])
        due, miss = clear @ parts.T**2, (clear[:, None] * (ink[:, None] - parts) ** 2).sum(2)
        fit = ((due - miss) / (due + 0.03 * stamp @ stamp)).max(1)
        return y[fit.argmax()], fit.max()
