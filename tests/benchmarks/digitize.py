"""How long the digitizers take on an A4 page, and how well they read figures drawn at random."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.stats import gaussian_kde

import phoncat as pc
from tests.digitize.figures import STEPS, bars, curve, draw, errors, on_axis_lines, scan

A4 = {"size": (8.27, 11.69), "dpi": 300}
SEED = 16180  # kept for measuring: develop the digitizers on other seeds
THEMES = ["default", "ggplot", "bmh", "fivethirtyeight", "grayscale", "classic", "seaborn-v0_8"]
LOOKS = [
    {},
    {"edgecolor": "white"},
    {"facecolor": "none", "edgecolor": "black"},
    {"facecolor": "white", "edgecolor": "black", "hatch": "xx"},
    {"rwidth": 0.8, "color": "0.6", "edgecolor": "black"},
    {"histtype": "step", "color": "black"},
]
INKS = {"red": "#d62728", "blue": "#1f77b4", "black": "black", "grey": "0.55"}


def hatched(ax):
    bars(ax, fill=False, hatch="//")


def markers(ax):
    ax.plot(STEPS, curve(35), "ro-")


def overlapping(ax):
    markers(ax)
    ax.plot(STEPS, curve(42), "bs-")


def printed(paint, rng, **ticks):
    """A figure in a random theme and resolution, which half the time is then scanned."""
    image, at = draw(paint, theme=rng.choice(THEMES), dpi=rng.choice([100, 150, 300]), **ticks)
    if rng.random() < 0.5:
        image, at = scan(image, at, rng.uniform(-2, 2), rng.integers(1000))
    return image, at


def random_histogram(rng):
    """An image, its ticks, and its true edges and heights."""
    tokens = np.r_[rng.normal(15, 7, 150), rng.normal(70, 18, 200)]
    edges = np.arange(-20, 141, rng.choice([5, 10]))
    heights = np.histogram(tokens, edges)[0]
    top = heights.max() // 10 * 10

    def paint(ax):
        drawn = ax.hist(tokens, edges, label="Tokens", **rng.choice(LOOKS))[2]
        ax.set(xlabel="VOT (ms)", xticks=[0, 50, 100], yticks=[0, top / 2, top])
        ax.set_ymargin(0.05)  # "classic" has none, and a bar that touches the frame is refused
        if rng.random() < 0.5:
            ax.legend()
        if rng.random() < 0.4:
            vot = np.linspace(-20, 140, 200)
            density = gaussian_kde(tokens)(vot) * len(tokens) * (edges[1] - edges[0])
            ax.plot(vot, density, color=rng.choice(["C3", "black"]))
        if rng.random() < 0.15 and len(drawn) > 1:
            ax.bar_label(drawn, fontsize=7)

    return *printed(paint, rng, x=(0, 100), y=(0, top)), edges, heights


def histogram_trial(image, ticks, edges, heights):
    """Whether a histogram is read well, and whether it is misread."""
    table = pc.digitize_histogram(image, **on_axis_lines(ticks))
    pixels, sds = errors(table, ticks, edges, heights)
    return pixels <= 1.5 and sds <= 0.01, pixels > 3 or sds > 0.03


def random_curves(rng):
    """An image of two curves, its ticks, the colour and values of one, and the other's values."""
    names = rng.choice(list(INKS), 2, replace=False)
    ys = [(curve(rng.uniform(22, 50)) + rng.normal(0, 0.025, 9)).clip(0, 1) for _ in names]

    def paint(ax):
        hollow, whiskers, band = rng.random(3) < [0.25, 0.35, 0.2]
        for name, y, marker in zip(names, ys, rng.permutation(list("os^D")), strict=False):
            ink = INKS[name]
            look = {"color": ink, "mec": ink, "mfc": "white" if hollow else ink, "mew": 1.2}
            error = 0.05 if whiskers else None
            ax.errorbar(STEPS, y, error, marker=marker, ms=7, label=name, **look)
            if band:
                ax.fill_between(STEPS, y - 0.07, y + 0.07, color=ink, alpha=0.2, linewidth=0)
        ax.set(xlabel="VOT (ms)", xlim=(-5, 85), ylim=(-0.05, 1.05), xticks=STEPS[::2])
        ax.legend(loc="lower right", fontsize=8)

    image, ticks = printed(paint, rng, y=(0, 1))
    own = rng.integers(2)
    return image, ticks, names[own], ys[own], ys[1 - own]


def curve_trial(image, ticks, colour, own, other):
    """The same for a curve. In a good reading, only a marker that another touches is missing."""
    table = pc.digitize_curve(image, **on_axis_lines(ticks), colour=colour)
    if len(table) != len(STEPS) or np.abs(table["x"] - STEPS).max() > 1.5:
        return False, True
    miss, touched = np.abs(table["y"] - own), np.abs(own - other) < 0.05
    return ((miss <= 0.02) | (miss.isna() & touched)).all(), (miss > 0.02).any()


def accuracy(seed=SEED):
    kinds = [
        (200, "histograms", random_histogram, histogram_trial, "1.5 px and 1%", "3 px or 3%"),
        (100, "curves", random_curves, curve_trial, "0.02", "0.02, or by a marker"),
    ]
    accepted = 0
    for count, kind, figure, trial, closely, badly in kinds:
        results = []
        for i in range(count):
            drawn = figure(np.random.default_rng([seed, i]))
            with suppress(ValueError):  # a refusal
                results.append(trial(*drawn))
        read, (good, wrong) = 100 * len(results) / count, 100 * np.sum(results, 0) / count
        what = f"Of {count} {kind} in random styles,"
        accepted += len(results)
        yield f"{what} read and not refused", read, "%", "–", True
        yield f"{what} read within {closely}", float(good), "%", "–", True
        yield f"{what} silently off by over {badly}", float(wrong), "%", "none", not wrong
    yield "Of all 300, read and not refused", accepted / 3, "%", "at least 90%", accepted >= 270


def measure():
    histogram, points = pc.digitize_histogram, pc.digitize_curve
    wide = {"size": (8.27, 5.85), "dpi": 300}
    cases = [
        ("one histogram of six", histogram, draw(hatched, grid=(3, 2), **A4), 0, {}),
        ("one histogram of six, scanned", histogram, draw(hatched, grid=(3, 2), **A4), 2, {}),
        ("a half-page histogram, by colour", histogram, draw(bars, **wide), 0, {"colour": "blue"}),
        ("a full-page histogram", histogram, draw(bars, **A4), 0, {}),
        ("one curve of six", points, draw(markers, y=(0, 1), grid=(3, 2), **A4), 0, {}),
        ("a curve under another", points, draw(overlapping, y=(0, 1), **wide), 0, {"colour": "r"}),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for what, read, (image, ticks), tilt, options in cases:
            if tilt:
                image, ticks = scan(image, ticks, tilt)
            path = Path(folder) / ("page.jpg" if tilt else "page.png")
            image.save(path)
            times = []
            for _ in range(3):
                start = time.process_time()
                read(path, **on_axis_lines(ticks), **options)
                times.append(time.process_time() - start)
            yield f"Digitize {what} (A4, 300 dpi)", min(times), "s", "under 1 s", min(times) < 1
    yield from accuracy()
