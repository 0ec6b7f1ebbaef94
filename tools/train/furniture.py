"""What surrounds the data in a figure: paper, grid, frame, ticks, labels and legend."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .page import Page, boxes, strokes


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float


class Theme:
    """One random house style, which every panel of a page shares. It lays down the paper."""

    def __init__(self, page: Page):
        self.page, chance = page, page.chance
        self.grey = chance(0.3)
        self.paper = self.panel = np.ones(3)
        self.ink = page.grey(0, 0.35) * chance(0.4)
        if chance(0.04):
            self.paper = self.panel = page.grey(0, 0.2)
            self.ink = page.grey(0.8, 1)
        elif chance(0.35):
            self.panel = self.tint(0.88 if chance(0.85) else page.pick([0.5, 0.7]))
            self.paper = page.pick([self.paper, self.paper, self.panel])
        elif chance(0.18):
            self.paper = self.tint(0.7)
        shaded = 0.3 < self.panel.mean() < 0.97
        rules = [page.grey(0.65, 0.93)] * 3 + [self.ink, page.grey(0.3, 0.7)]
        self.rule = np.ones(3) if shaded and chance(0.5) else page.pick(rules)
        self.grid = page.pick(
            ["", "", "", "y", "xy", "xy"] if not shaded else ["", "y", "xy", "xy"]
        )
        self.grid_style = {"weight": page.between(0.4, 1.6), "dashes": page.dashes(0.3)}
        self.grid_above, self.minor = chance(0.3), chance(0.3)
        self.frame = page.pick(["", "b", "lb", "lb", "lbrt", "lbrt", "lbrt", "trimmed"])
        self.frame_ink = page.pick([self.ink] * 5 + [self.rule, self.panel, self.paper])
        self.weight = page.between(0.5, 2.2)
        self.tick = page.pick([0, 1, 1, 1, -1]) * page.between(2, 7)
        self.strip = page.pick([None] * 8 + ["top", "right"])
        page.draw(boxes(-1, page.width + 1, -1, page.height + 1), self.paper)

    def tint(self, darkest: float) -> np.ndarray:
        grey = self.page.grey(darkest, 0.96)
        return (
            grey if self.grey or self.page.chance(0.6) else grey * (0.9 + self.page.colour() / 10)
        )

    def colour(self) -> np.ndarray:
        """An ink that shows against the panel."""
        while True:
            shade = self.grey or self.page.chance(0.2)
            ink = self.page.grey(-0.25, 0.9).clip(0) if shade else self.page.colour()
            if np.abs(ink - self.panel).max() > 0.12:
                return ink

    def colours(self, count: int, apart: float = 0.28) -> list[np.ndarray]:
        while True:
            inks = np.array([self.colour() for _ in range(count)])
            if (np.abs(inks - inks[:, None]).max(2) + np.eye(count)).min() > apart:
                return list(inks)
            apart *= 0.98

    def _grid(self, box: Box, xs: np.ndarray, ys: np.ndarray) -> None:
        page = self.page
        for share, weight in [(0, 1), (0.5, 0.55)][: 1 + self.minor]:
            style = self.grid_style | {"weight": weight * self.grid_style["weight"]}
            x = page.snap(0, xs + share * (xs[1] - xs[0]))
            y = page.snap(1, ys + share * (ys[1] - ys[0]))
            if "x" in self.grid:
                x = x[x < box.right]
                page.draw(strokes(x, x, box.bottom, box.top), None, self.rule, **style)
            if "y" in self.grid:
                y = y[y < box.top]
                page.draw(strokes(box.left, box.right, y, y), None, self.rule, **style)

    def draw(self, box: Box, ys: np.ndarray, data: Callable[[], None]) -> np.ndarray:
        """A panel around whatever `data` draws, with y ticks at `ys`. Returns its x ticks."""
        page, ink = self.page, self.ink
        left, right = page.snap(0, box[:2])
        bottom, top = page.snap(1, box[2:])
        step = (right - left) / page.rng.uniform(2.2, 9)
        xs = np.arange(left + step * page.rng.random() * page.chance(0.8), right, step)
        page.draw(boxes(*box), self.panel)
        if not self.grid_above:
            self._grid(box, xs, ys)
        data()
        if self.grid_above:
            self._grid(box, xs, ys)
        walls = {"l": (left, left, bottom, top), "r": (right, right, bottom, top)}
        walls |= {"b": (left, right, bottom, bottom), "t": (left, right, top, top)}
        trimmed = [(left, left, ys[0], ys[-1]), (xs[0], xs[-1], bottom, bottom)]
        for wall in trimmed if self.frame == "trimmed" else [walls[side] for side in self.frame]:
            page.draw(strokes(*wall), None, self.frame_ink, self.weight)
        x, y = page.snap(0, xs), page.snap(1, ys)
        marks = [(x, x, bottom, bottom - self.tick), (left, left - self.tick, y, y)]
        if self.tick < 0 and self.frame == "lbrt":
            marks += [(x, x, top, top + self.tick), (right, right + self.tick, y, y)]
        if self.tick and self.minor:
            x = np.arange(xs[0], right, step / 5)
            marks += [(x, x, bottom, bottom - self.tick / 2)]
        for mark in marks:
            page.draw(strokes(*mark), None, ink, min(self.weight, 1.4))
        pad, unit = max(self.tick, 0) + page.between(2, 7), page.pick([1, 5, 10, 20, 0.2, 0.25])
        for i, at in enumerate(xs):
            page.write(f"{10 * i}", at, bottom - pad - 0.75 * page.points, ink, 0.5)
        if page.chance(0.85):
            for i, at in enumerate(ys):
                page.write(
                    f"{unit * i:{'g' if unit > 0.3 else '.2f' if unit > 0.2 else '.1f'}}",
                    left - pad,
                    at - 0.35 * page.points,
                    ink,
                    1,
                )
            page.write(
                page.word(), left - pad - 2.6 * page.points, (bottom + top) / 2, ink, 0.5, 90
            )
        thick = 1.7 * page.points
        strips = {"top": (left, right, top, top + thick), "right": (right, right + thick, *box[2:])}
        if self.strip:
            page.draw(
                boxes(*strips[self.strip]), self.tint(0.7), ink if "t" in self.frame else None
            )
        page.write(page.word(), (left + right) / 2, bottom - pad - 2 * page.points, ink, 0.5)
        if self.strip == "top" or page.chance(0.6):
            page.write(page.word(), (left + right) / 2, top + 0.5 * page.points, ink, 0.5)
        return xs

    def legend(self, x: float, y: float, keys: Sequence[Callable[[float, float], None]]) -> Box:
        """A legend that hangs from its top left corner, and what it covers.

        Each key draws itself around a point.
        """
        page, size = self.page, self.page.points
        box = self.legend_box(x, y, len(keys))
        if boxed := page.chance(0.7):
            edge = page.pick([None, self.ink, page.grey(0.7, 0.85)])
            page.draw(boxes(*box), self.paper, edge, 0.8, alpha=page.pick([0.8, 1]))
        for i, key in enumerate(keys):
            key(x + 1.6 * size, y - (0.9 + 1.4 * i) * size)
            page.write(
                page.word(),
                x + page.between(2.8, 3.4) * size,
                y - (1.25 + 1.4 * i) * size,
                self.ink,
            )
        return box if boxed else Box(x, x, y, y)

    def legend_box(self, x: float, y: float, keys: int) -> Box:
        return Box(x, x + 8.5 * self.page.points, y - (0.4 + 1.4 * keys) * self.page.points, y)
