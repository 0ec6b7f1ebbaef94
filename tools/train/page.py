"""A page to draw on, and what printing and scanning then do to it."""

import io
from functools import cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike
from PIL import Image, ImageFilter

FONTS = ["DejaVu Sans", "DejaVu Sans", "DejaVu Serif", "STIXGeneral", "cmss10", "cmb10"]
WORDS = (
    "VOT (ms)|Count|Frequency|Tokens|voiced|Group A|n = 120|Mean|/b/|slow|Model fit|Data|(a)|"
    "% /p/ responses|Proportion|Quiet, 68 dB|Step|O|The title"
)
GRAIN = np.random.default_rng(0).standard_normal(4_000_000, np.float32)


@cache
def _letters(text: str, font: str) -> tuple[Path, float]:
    path = TextPath((0, 0), text, 10, FontProperties(family=font))
    return path, float(np.max(np.asarray(path.vertices)[:, 0]))


def boxes(left: ArrayLike, right: ArrayLike, low: ArrayLike, high: ArrayLike) -> Path:
    a, b, c, d = np.broadcast_arrays(*np.atleast_1d(left, right, low, high))
    return Path.make_compound_path_from_polys(np.array([[a, b, b, a], [c, c, d, d]]).T)


def strokes(x0: ArrayLike, x1: ArrayLike, y0: ArrayLike, y1: ArrayLike) -> Path:
    a, b, c, d = np.broadcast_arrays(*np.atleast_1d(x0, x1, y0, y1))
    return Path(np.array([[a, b], [c, d]]).T.reshape(-1, 2), [Path.MOVETO, Path.LINETO] * len(a))


def line(x: ArrayLike, y: ArrayLike) -> Path:
    return Path(np.column_stack([x, y]))


class Page:
    """Drawn at any resolution, in the units of the pixels that the network will see, y upwards."""

    def __init__(self, rng: np.random.Generator, width: int, height: int, squeezed: bool):
        self.rng, self.width, self.height = rng, width, height
        self.bold, zoom = 1.0, self.between(0.65, 1.9) * np.array([1, self.between(0.96, 1.04)])
        if squeezed and self.chance(0.4):  # a close look at the heights of a large figure
            self.bold = self.between(1, 2.4)
            zoom = np.array([self.between(1.1, 3), self.between(0.6, 1.2)])
        elif squeezed:
            zoom *= self.between(0.6, 1.7) ** np.array([0.5, -0.5])
        self.size = (zoom * [width, height]).round().astype(int)
        self.zoom = self.size / [width, height]
        self.renderer = RendererAgg(
            self.size[0], self.size[1], round(self.between(40, 150) * self.bold * self.zoom.min())
        )
        self.font, self.points = self.pick(FONTS), self.between(5, 15) * self.bold**0.7
        self.crisp = self.chance(0.4)  # straight lines lie on whole pixels
        self.smooth = not self.crisp or self.chance(0.75)

    def chance(self, p: float) -> bool:
        return self.rng.random() < p

    def between(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.rng.random())

    def pick(self, options: Any) -> Any:
        return options[self.rng.integers(len(options))]

    def grey(self, low: float, high: float) -> np.ndarray:
        return np.full(3, self.rng.uniform(low, high))

    def colour(self) -> np.ndarray:
        hue = np.abs((6 * self.rng.random() + np.array([0, 4, 2])) % 6 - 3).clip(1, 2) - 1
        return (1 - self.rng.uniform(0.3, 1) * (1 - hue)) * self.rng.uniform(0.45, 1)

    def snap(self, axis: int, at: ArrayLike, offset: float = 0.5) -> np.ndarray:
        if not self.crisp:
            return np.asarray(at, float)
        return ((np.asarray(at) * self.zoom[axis] - offset).round() + offset) / self.zoom[axis]

    def thickness(self, weight: float) -> float:
        """How many of the page's own pixels a line covers."""
        return max(weight * self.bold * self.zoom.min(), 0.6 if self.smooth else 1)

    def draw(
        self, path: Path, fill: Any = None, ink: Any = None, weight: float = 1, **more: Any
    ) -> None:
        """`more` may hold the fill's `alpha`, a `hatch`, `dashes`, and a `place` to move it to."""
        pen = self.renderer.new_gc()
        point = 72 / self.renderer.dpi
        thickness = self.thickness(weight)
        pen.set_snap(False)
        pen.set_antialiased(self.smooth or "place" in more)
        pen.set_joinstyle("miter")
        pen.set_linewidth(0 if ink is None else thickness * point)
        if ink is not None:
            pen.set_foreground(tuple(ink))
        if more.get("dashes"):
            pen.set_dashes(0, [n * max(thickness, 1) * point for n in more["dashes"]])
        if more.get("hatch"):
            pen.set_hatch(more["hatch"])
            pen.set_hatch_color(pen.get_rgb())
            pen.set_hatch_linewidth(min(thickness, self.renderer.dpi / 70) * point)
        face = None if fill is None else (*fill, more.get("alpha", 1))
        place = more.get("place", Affine2D()).frozen().scale(*self.zoom)
        self.renderer.draw_path(pen, path, place, face)

    def write(
        self, text: str, x: float, y: float, ink: Any, align: float = 0, turn: int = 0
    ) -> None:
        path, width = _letters(text, self.font)
        place = Affine2D().translate(-align * width, 0).scale(self.points / 10).rotate_deg(turn)
        self.draw(path, ink, place=place.scale(*self.zoom.min() / self.zoom).translate(x, y))

    def word(self) -> str:
        return str(self.pick(WORDS.split("|")))

    def dashes(self, p: float) -> Any:
        return self.pick([(4, 2), (1, 2), (6, 2, 1, 2), (4, 4)]) if self.chance(p) else None

    def ticked(self, xs: np.ndarray, ys: np.ndarray, bottom: float) -> np.ndarray:
        """1 between the ticks that a reader might give, who often takes the outermost."""
        first, last = xs[[0, -1]] if self.chance(0.5) else np.sort(self.rng.choice(xs, 2, False))
        top = ys[-1] if self.chance(0.7) else self.pick(ys[1:])
        ticked = np.zeros((self.height, self.width), np.float32)
        ticked[int(bottom) : int(top), int(first) : int(last)] = 1
        return ticked

    def scanned(self, grey: bool) -> tuple[np.ndarray, np.ndarray]:
        """The page as the network gets it, and what its colours were multiplied by."""
        rng, tone = self.rng, np.ones(3)
        image = Image.fromarray(np.asarray(self.renderer.buffer_rgba())[::-1, :, :3])
        if scan := self.chance(0.5):
            image = image.convert("L") if grey else image
            image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.4, 1.2)))
            if grey and self.chance(0.15):  # a fax or a halftone
                dither = self.pick([Image.Dither.NONE, Image.Dither.FLOYDSTEINBERG])
                image = image.convert("1", dither=dither).convert("L")
                image = image.filter(ImageFilter.GaussianBlur(1))
            pixels = np.atleast_3d(np.asarray(image, np.float32))
            if self.chance(0.3):
                tone = rng.uniform(0.85, 1) * (
                    1 - rng.uniform(0, 0.12) * np.r_[0, 0.3, 1] * (not grey)
                )
                pixels *= tone[: pixels.shape[2]].astype(np.float32)
            grain = GRAIN[rng.integers(10**6) :][: self.size.prod()].reshape(*self.size[::-1], 1)
            pixels += rng.uniform(0, 9) * grain
            dust = rng.integers(0, self.size, (int(self.between(1e-5, 8e-3) * grain.size), 2))
            pixels[dust[:, 1], dust[:, 0]] = 255 * rng.integers(0, 2, (len(dust), 1))
            image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8).squeeze())
        if self.chance(0.8 if scan else 0.15):
            image.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(35, 92)))
            image = Image.open(file)
        if scan and self.chance(0.6):  # what setting a tilted page upright does
            image = image.filter(ImageFilter.BoxBlur(rng.uniform(0.1, 0.35)))
        image = image.resize((self.width, self.height), Image.Resampling.BICUBIC).convert("RGB")
        return np.ascontiguousarray(np.asarray(image).transpose(2, 0, 1)), tone
