"""A small convolutional network (a U-Net) that tells bars and markers from the rest of a figure.

It sees a panel with its lowest row first, and gives maps of log odds for cells of 2 by 2 pixels.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import sgemm

from ...normal import Array

MAPS = {"bars": 10, "markers": 9}  # `staircase` and `markers` say what each holds
WIDTHS = (24, 32, 48, 64, 64)  # channels at each scale, from a half to a 32nd
BLOCK = 2 ** len(WIDTHS)  # a picture's sides must be multiples of this


def fitting(size: ArrayLike) -> tuple[int, int]:
    """The nearest width and height that the network can take."""
    width, height = BLOCK * np.round(np.divide(size, BLOCK)).clip(4).astype(int)
    return int(width), int(height)


def paper_of(rgb: np.ndarray) -> tuple[np.ndarray, np.float32]:
    """A panel's own colour, and the factor that turns a fall from it into ink, from 0 to 1."""
    paper = np.median(rgb[:, rgb.shape[1] // 2 :: 4, ::4], axis=(1, 2)).astype(np.float32)
    return paper, np.float32((1 if paper.mean() > 110 else -1) / 255)


def features(rgb: np.ndarray, colour: Array | None, cue: np.ndarray) -> np.ndarray:
    """A picture as the network sees it: its ink, the caller's `cue`, and where it has `colour`."""
    paper, factor = paper_of(rgb)
    ink = (paper[:, None, None] - rgb) * factor
    out = np.zeros((8, *cue.shape), np.float32)
    out[:3], out[3] = 2.6 * ink / (np.abs(ink) + 0.3), cue  # faint ink counts for more
    if colour is not None:
        tint = (paper - colour).astype(np.float32) * factor
        share = np.einsum("c,cij->ij", tint / (tint @ tint + 0.003), ink)  # of the tint, in the ink
        apart, astray = (np.abs(ink - part * tint[:, None, None]).max(0) for part in (1, share))
        out[4], out[5], out[7] = 2 / (1 + (apart / 0.1) ** 2), share.clip(-0.5, 1.5), 0.5
        out[6] = 2 * (out[5] / (1 + (astray / 0.06) ** 2))
    return out


def likeness(rgb: np.ndarray, colour: Array) -> np.ndarray:
    """1 where a picture has a colour, and 0 on paper, on other hues and on far deeper shades."""
    return np.interp(features(rgb, colour, rgb[0])[6] / 2, [0, 1, 1.3, 1.5], [0, 1, 1, 0])


def unet(kind: str, x: Any, convolve: Callable, enlarge: Callable, rectify: Callable) -> Any:
    """The network's wiring, for NumPy's arrays and, in training, for PyTorch's."""

    def layer(name: str, x: Any, channels: int, size: int = 3, stride: int = 1) -> Any:
        return rectify(convolve(name, x, channels, size, stride))

    skips = []
    for i, width in enumerate(WIDTHS):
        x = layer(f"down{i}", x, width, 4 if i == 0 else 3, 2)
        if i:  # whole rows and columns tell a grid line from a bar's top or side
            x = x + convolve(f"rows{i}", x.mean(-1, keepdims=True), width, 1, 1)
            x = x + convolve(f"columns{i}", x.mean(-2, keepdims=True), width, 1, 1)
        x = x + layer(f"think{i}", x, width)
        skips.append(x)
    for i in reversed(range(len(WIDTHS) - 1)):
        x = skips[i] + enlarge(convolve(f"narrow{i}", x, WIDTHS[i], 1, 1))
        x = x + layer(f"up{i}", x, WIDTHS[i])
        if i:
            x = x + layer(f"again{i}", x, WIDTHS[i])
    return convolve("out", layer("last", x, 32, 1), MAPS[kind], 1, 1)


@cache
def _weights(kind: str) -> dict[str, np.ndarray]:
    with np.load(Path(__file__).with_name(f"{kind}.npz")) as file:
        return {name: file[name].astype(np.float32) for name in file}


def run(kind: str, x: np.ndarray) -> np.ndarray:
    """The maps that the network for "bars" or "markers" draws from a picture's `features`."""
    weights = _weights(kind)

    def convolve(name: str, x: np.ndarray, channels: int, size: int, stride: int) -> np.ndarray:
        x = np.pad(x, [(0, 0), (1, 1), (1, 1)]) if size > 1 else x
        windows = np.lib.stride_tricks.sliding_window_view(x, (size, size), (1, 2))
        patches = windows[:, ::stride, ::stride].transpose(0, 3, 4, 1, 2)
        kernel = weights[name].reshape(channels, -1)
        y, band = np.empty((channels, *patches.shape[3:]), np.float32), 1 + 2000 // x.shape[2]
        for row in range(0, y.shape[1], band):  # a few rows at a time, to stay in the cache
            part = patches[..., row : row + band, :].reshape(kernel.shape[1], -1)
            # SciPy's product, because NumPy in a browser has no BLAS.
            y[:, row : row + band] = sgemm(1, part.T, kernel.T).T.reshape(channels, -1, y.shape[2])
        return np.add(y, weights[f"{name}_bias"][:, None, None], out=y)

    return unet(
        kind, x, convolve, lambda x: x.repeat(2, 2).repeat(2, 1), lambda x: x.clip(0, out=x)
    )
