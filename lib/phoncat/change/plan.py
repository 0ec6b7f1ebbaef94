"""A simulation's settings: checked, and turned into arrays by (category, cue)."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import number
from ..normal import Array
from .kernel import VARIANTS

COLUMNS = ["category", "cue", "mean", "sd"]
MAX_CUES = 24  # a product of that many variances still fits in a float
MAX_CATEGORIES, MAX_EXEMPLARS, MAX_ROWS = 100, 5_000_000, 20_000_000


def arrays(name: str, table: pd.DataFrame) -> tuple[list[Any], list[Any], Array, Array]:
    """A table's categories and cues in order of appearance, and its means and SDs by both."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"{name} must be a DataFrame of {COLUMNS}, not {type(table).__name__}.")
    for column in COLUMNS:
        if list(table).count(column) != 1:
            raise ValueError(f"{name} needs one column {column!r}; it has {list(table)}.")
    cells = {}
    for category, cue, mean, sd in table[COLUMNS].itertuples(index=False, name=None):
        where = f"category {category!r}, cue {cue!r}"
        if pd.isna(category) or pd.isna(cue):
            raise ValueError(f"{name} has a row with a blank label: {where}.")
        if (category, cue) in cells:
            raise ValueError(f"{name} has several rows for {where}: pool them, or keep one.")
        cells[category, cue] = (
            number(f"In {name}, the mean of {where}", mean, -1e100, 1e100),
            number(f"In {name}, the sd of {where}", sd, 1e-100, 1e100),
        )
    if not cells:
        raise ValueError(f"{name} has no rows.")
    categories, cues = (list(dict.fromkeys(labels)) for labels in zip(*cells, strict=True))
    try:
        values = np.array([[cells[category, cue] for cue in cues] for category in categories])
    except KeyError as missing:
        raise ValueError(f"{name} has no row for the category and cue {missing}.") from None
    return categories, cues, values[..., 0], values[..., 1]


class Plan:
    """The arguments of `simulate`, ready to run with any seed."""

    def __init__(self, start: pd.DataFrame, target: pd.DataFrame | None, **given: Any) -> None:
        self.categories, self.cues, mean, sd = arrays("start", start)
        number("The number of categories in start", len(self.categories), 2, MAX_CATEGORIES, True)
        number("The number of cues in start", len(self.cues), 1, MAX_CUES, True)
        for cue, means, sds in zip(self.cues, mean.T, sd.T, strict=True):
            if sds.min() < 1e-3 * sds.max() or np.ptp(means) > 1e6 * sds.max():
                raise ValueError(
                    f"In start, cue {cue!r} has SDs that differ over a thousandfold, or means over"
                    " a million SDs apart. Give every category in the same units."
                )
        names = [given["variants"]] if isinstance(given["variants"], str) else given["variants"]
        if not isinstance(names, Collection) or any(name not in VARIANTS for name in names):
            raise ValueError(f"variants must be among {VARIANTS}, not {given['variants']!r}.")
        agents = number("agents", given["agents"], 2, 1000, True)
        among = f"With {agents:,} agents, " if agents > 2 else ""
        memories = 2 * len(mean), min(10**6, MAX_EXEMPLARS // agents)
        records = 1, 2 * MAX_ROWS // (agents * mean.size)
        self.settings = {
            "iterations": number("iterations", given["iterations"], 0, 10**9, True),
            "enhancement": number("enhancement", given["enhancement"], 0, 1e6),
            "memory": number(f"{among}memory", given["memory"], *memories, True),
            "step": number("step", given["step"], 0, 100),
            "variants": sorted(names),
            "records": number(f"{among}records", given["records"], *records, True),
            "lexicon": number("lexicon", given["lexicon"], 0, 1),
            "agents": agents,
        }
        # What `converse` needs: the same settings, with arrays in place of labels.
        self.job = self.settings | {"mean": mean, "sd": sd}
        backwards = np.linspace(self.job.pop("iterations"), 0, self.job.pop("records"))
        self.job["stops"] = np.unique(backwards.round().astype(np.int64))
        self._read_bias({} if given["bias"] is None else given["bias"], mean, sd)
        self._read_sharpness(given["sharpness"])
        self.target: Any = None
        if target is not None:
            categories, cues, mean, sd = arrays("target", target)
            cells = [[self._cell("target", (c, cue)) for cue in cues] for c in categories]
            self.target = (*np.moveaxis(np.array(cells), -1, 0), mean, sd**2)

    def _cell(self, name: str, key: Any) -> tuple[int, int]:
        pair = isinstance(key, tuple) and len(key) == 2
        if not pair or key[0] not in self.categories or key[1] not in self.cues:
            raise ValueError(
                f"{name} names {key!r}, which is no (category, cue) of start. The categories are"
                f" {self.categories} and the cues are {self.cues}."
            )
        return self.categories.index(key[0]), self.cues.index(key[1])

    def _read_bias(self, bias: Any, mean: Array, sd: Array) -> None:
        if not isinstance(bias, Mapping):
            raise TypeError(f"bias must look like {{(category, cue): amount}}, not {bias!r}.")
        amounts, grid = {}, np.zeros_like(mean)
        for key, amount in bias.items():
            c, d = self._cell("bias", key)
            limit = 1000 * sd[:, d].max()
            grid[c, d] = amounts[key] = number(f"bias {key!r}", amount, -limit, limit)
            blocked = ((mean[:, d] - mean[c, d]) * amount > 0).any()
            if "fading bias" in self.settings["variants"] and amount and not blocked:
                raise ValueError(f"bias {key!r} cannot fade: no category lies in its way.")
        self.settings["bias"], self.job["bias"] = amounts, grid

    def _read_sharpness(self, given: Any) -> None:
        if isinstance(given, Mapping):
            if unknown := [cue for cue in given if cue not in self.cues]:
                raise ValueError(f"sharpness names {unknown}, but the cues are {self.cues}.")
            sharpness: Any = {c: number(f"sharpness of {c!r}", given[c], 0, 1000) for c in given}
            by_cue = [sharpness.get(cue, 1.0) for cue in self.cues]
        else:
            endless = np.isscalar(given) and given in (math.inf, "inf")  # JSON holds it as text
            sharpness = math.inf if endless else number("A finite sharpness", given, 0, 1000)
            by_cue = [sharpness] * len(self.cues)
        self.settings["sharpness"], self.job["sharpness"] = sharpness, np.array(by_cue)
