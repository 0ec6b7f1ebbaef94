"""Many conversations: every combination of some settings, each with many seeds."""

import copy
import inspect
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import number
from .plan import COLUMNS, MAX_ROWS, Plan
from .running import run_all
from .simulation import simulate

DEFAULTS = {name: p.default for name, p in inspect.signature(simulate).parameters.items()}
del DEFAULTS["seed"]
RESULTS = ("run", "seed", "collapse", "iteration", *COLUMNS, "weight", "error", "kl")
MAX_RUNS = 1_000_000


def sweep(
    start: pd.DataFrame,
    vary: Mapping[str, Any] | None = None,
    seeds: int | Iterable[int] = 20,
    *,
    n_jobs: int = -1,
    progress: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Run `simulate` for every combination of the varied settings, with every seed.

    Parameters
    ----------
    start
        As for `simulate`.
    vary
        For each setting, a list of numbers or a dict of labelled values, such as
        ``{"bias": {"none": {}, "lenis up": {("lenis", "vot"): 1}}}``. Under a name of your own,
        a label stands for several settings: ``{"who": {"keen": {"enhancement": 9, "step": 2}}}``.
        No two entries may set the same thing.
    seeds
        How many, counting from 0, or distinct seeds. Every combination gets the same ones.
    n_jobs
        joblib's number of workers, which never changes the results. They are threads unless
        `joblib.parallel_config` names another backend, such as "dask".
    progress
        Whether to show a progress bar once a sweep has taken two seconds.
    **settings
        Settings of `simulate`, which `vary` overrides. `records` is 1 unless it is given.

    Returns
    -------
    DataFrame
        The trajectories of up to a million runs, in up to 20 million rows, with a column for each
        name in `vary`, a `run` number, the `seed`, and `collapse` (what happened, or "").

    Examples
    --------
    >>> import phoncat as pc
    >>> runs = pc.sweep(pc.load("korean_start"), {"enhancement": [0, 5]}, seeds=3, iterations=500)
    >>> runs.groupby("enhancement")["run"].nunique().tolist()
    [3, 3]
    """
    if not isinstance(vary, Mapping | None):
        raise TypeError(f"vary must look like {{'memory': [300, 3000]}}, not {vary!r}.")
    axes = {name: _levels(name, values) for name, values in (vary or {}).items()}
    if not isinstance(seeds, Iterable):
        seeds = range(number("seeds", seeds, 1, MAX_RUNS, whole=True))
    seeds = [number("Each of seeds", s, 0, 2**63 - 1, True) for s in islice(seeds, MAX_RUNS + 1)]
    if repeated := _repeated(seeds):
        raise ValueError(f"seeds repeats {repeated[0]}, which would count one run twice.")
    runs = len(seeds) * math.prod(map(len, axes.values()))
    number("The number of runs (seeds times the combinations in vary)", runs, 1, MAX_RUNS, True)
    fixed: dict[str, Any] = DEFAULTS | {"start": start, "records": 1} | _known(settings)
    table, lengths, collapses = run_all(_plans(fixed, axes, len(seeds)), seeds, n_jobs, progress)

    heads = pd.DataFrame(list(product(*axes.values(), seeds)), columns=[*axes, "seed"])
    heads = heads.assign(run=np.arange(runs), collapse=[str(end or "") for end in collapses])
    table = heads.loc[heads.index.repeat(lengths)].reset_index(drop=True).join(table)
    table = table[[*axes, *(name for name in RESULTS if name in table)]]
    vary = {name: {k: _noted(level) for k, level in axis.items()} for name, axis in axes.items()}
    table.attrs["settings"] = _noted(fixed) | {"vary": vary, "seeds": seeds}
    return table


def _plans(fixed: dict[str, Any], axes: dict[str, dict[Any, Any]], seeds: int) -> list[Plan]:
    """Check every combination before any is run."""
    sets = {name: set().union(*axis.values()) for name, axis in axes.items()}
    if repeated := _repeated(key for keys in sets.values() for key in keys):
        one, other, *_ = (name for name in sets if repeated[0] in sets[name])
        raise ValueError(f"vary[{one!r}] and vary[{other!r}] both set {repeated[0]}: keep one.")
    plans, rows = [], 0
    for levels in product(*(axis.values() for axis in axes.values())):
        plan = Plan(**fixed | {key: value for level in levels for key, value in level.items()})
        plans.append(plan)
        rows += seeds * len(plan.job["stops"]) * plan.job["mean"].size
        if rows > MAX_ROWS:
            raise ValueError(f"The table would pass {MAX_ROWS:,} rows: use fewer seeds or records.")
    if len({plan.target is None for plan in plans}) > 1:
        raise ValueError("Give a target to every combination in vary, or to none.")
    if set(axes.get("sharpness", ())) & set(plans[0].cues):
        raise ValueError("vary['sharpness'] takes labels, not cues: {'a label': {cue: number}}.")
    return plans


def _repeated(values: Iterable[Any]) -> list[Any]:
    return [value for value, times in Counter(values).items() if times > 1]


def _known(settings: Mapping[str, Any]) -> dict[str, Any]:
    for name in settings:
        if name not in DEFAULTS:
            raise TypeError(f"{name!r} is no setting of a sweep: use seeds, or {list(DEFAULTS)}.")
    return dict(settings)


def _levels(name: str, values: Any) -> dict[Any, dict[str, Any]]:
    """One entry of `vary`, as label -> settings."""
    if isinstance(values, Iterable) and not isinstance(values, Mapping | str):
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
        if all(map(np.isscalar, values)):
            values = {value: value for value in values}
    if not isinstance(values, Mapping):
        raise TypeError(f"vary[{name!r}] must be a list of numbers or a dict of labelled values.")
    if name in DEFAULTS or not all(isinstance(value, Mapping) for value in values.values()):
        return {label: _known({name: value}) for label, value in values.items()}
    if name in RESULTS:
        raise ValueError(f"vary[{name!r}] has the name of a result column: call it something else.")
    return {label: _known(value) for label, value in values.items()}


def _noted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with tables as lists, since pandas compares the notes of tables that it joins."""
    tables = {k: v[COLUMNS] for k, v in settings.items() if isinstance(v, pd.DataFrame)}
    return copy.deepcopy({**settings, **{k: table.to_dict("list") for k, table in tables.items()}})
