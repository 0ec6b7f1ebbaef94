"""The entry points: from tables to Gaussians, to the gain, and to the whole comparison."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import number
from ..encodings import AAF, AAF_WIDE, BLEND, EAR, GAIN, VO, Combination, Encoding
from ..io import LIMITS
from ..io.pairing import pair, prepare_production
from ..io.sheets import Source, key
from . import estimates
from .design import Design, cross
from .gain import Gain
from .observers import FREE, IDEAL, NOISY, Observer, fit_listener
from .production import Production, add_up, check_spread, estimate, sizes
from .result import RESERVED, Comparison

MAX_RESAMPLES = 100_000


def gaussians(
    production: Source, cues: Sequence[str] = ("vot",), by: Sequence[str] = ()
) -> pd.DataFrame:
    """Fit a Gaussian to each category and cue, by maximum likelihood.

    AAF's Gaussians are those with ``by=["place"]``, and VO's are those with no ``by``. The latter
    also serve as the ``start`` of a simulation.

    Parameters
    ----------
    production
        Tokens, histograms or summaries: a path or a DataFrame.
    cues
        The cues to fit.
    by
        Columns whose groups are kept apart. Everything else is pooled.

    Returns
    -------
    DataFrame
        Columns ``category``, the ``by`` columns, ``cue``, ``n``, ``mean`` and ``sd``.
        ``.attrs["notes"]`` says what was dropped or converted.

    Examples
    --------
    >>> tokens = pd.DataFrame({"category": ["voiced"] * 2, "vot": [10, 20]})
    >>> gaussians(tokens)
      category  cue    n  mean   sd
    0   voiced  vot  2.0  15.0  5.0
    """
    cues, by = _listed(cues), _listed(by)
    table = prepare_production(production, cues, by)
    groups = table.groupby(["category", *by], observed=True)
    labels = groups.size().index.to_frame(index=False)
    sums, origin = add_up(table, cues, groups.ngroup().to_numpy(), len(labels), independent=True)
    check_spread(labels, cues, sums, origin)
    mean, variance, _ = estimate(sums, origin)
    fitted = cross(labels, pd.Series(cues, name="cue")).assign(
        n=sizes(sums).ravel(), mean=mean.ravel(), sd=np.sqrt(variance).ravel()
    )
    fitted = fitted[fitted["n"] > 0].reset_index(drop=True)
    fitted.attrs["notes"] = table.attrs["notes"]
    return fitted


def compare(
    production: Source,
    responses: Source,
    cues: Sequence[str] = ("vot",),
    feature: str = "place",
    hold_out: str | None = None,
    *,
    encodings: Sequence[Encoding | Combination] = (),
    observers: Sequence[str | Observer] = ("ideal", "noisy"),
    range_term: bool = False,
    independent: bool = False,
    resamples: int = 0,
    seed: int = 0,
) -> Comparison:
    """Say how much listeners use a feature, and score each encoding against their responses.

    The encodings are AAF, VO, EAR and their ``blend``. Beside them stand three yardsticks:
    ``AAF-wide`` (AAF's means with VO's variances), ``range`` (one curve over position within each
    continuum, blind to the feature) and ``ceiling`` (a free logistic curve for each continuum).

    Parameters
    ----------
    production, responses
        Paths or DataFrames, as for `read_production` and `read_responses`. The responses may hold
        up to 20,000 distinct stimuli in 500 continua.
    cues
        The cues that listeners judge. Boundaries and plots follow the first.
    feature
        The column that AAF keeps apart and VO pools over.
    hold_out
        The column of the responses whose values are left out in turn, in at most 12 folds. By
        default ``listener``; failing that ``continuum``; failing that every fifth step.
    encodings
        Your own, each a `phoncat.encodings.Encoding`, to be scored beside the others.
    observers
        ``"ideal"`` is the paper's. ``"noisy"`` adds fitted perceptual noise, a shift and lapses.
        An `Observer` of your own may stand among them.
    range_term
        Also let the noisy observer's boundary, and the gain's, follow each continuum's mean.
    independent
        Ignore the correlations between cues, even where tokens or a summary give them.
    resamples, seed
        How often to redraw talkers and listeners (or else the ``hold_out`` groups) for
        ``intervals``. The gain has its interval without them.

    Examples
    --------
    >>> import phoncat as pc
    >>> result = pc.compare(pc.load("jeong_production"), pc.load("jeong_responses"), ["vot", "f0"])
    >>> result.verdict, bool(0 < result.gain["low"] < result.gain["high"] < 1)
    ('uses', True)
    """
    resamples = number("resamples", resamples, 0, MAX_RESAMPLES, whole=True)
    seed = number("seed", seed, 0, 2**64, whole=True)
    if 0 < resamples < 100:
        raise ValueError(f"A 95% interval takes at least 100 resamples, not {resamples}.")
    noisy, free = (replace(o, free=(*o.free, "range")) if range_term else o for o in (NOISY, FREE))
    yours = _listed(encodings)
    entrants, chosen = _encodings(yours), _observers(_listed(observers), noisy)
    design, column, remarks = _design(production, responses, cues, feature, hold_out, independent)
    settings = {
        "cues": design.cues,
        "feature": design.feature,
        "hold_out": column,
        "encodings": [encoding.name for encoding in yours],
        "observers": [observer.name for observer in chosen],
        "range_term": bool(range_term),
        "independent": bool(independent),
        "resamples": resamples,
        "seed": seed,
    }
    contest = estimates.Contest(design, entrants, chosen, design.counts, design.talkers)
    return Comparison(contest, free, settings, remarks)


def fit_gain(
    production: Source,
    responses: Source,
    cues: Sequence[str] = ("vot",),
    feature: str = "place",
    hold_out: str | None = None,
    *,
    observer: str | Observer = FREE,
    independent: bool = False,
) -> pd.Series:
    """Fit only the gain, under any observer. That is quick, for trying many analyses or studies.

    The arguments are those of `compare`. The default `observer` is the one behind its gain:
    ``Observer("free", ("scale", "bias", "lapse"), shared=True)``.

    Returns
    -------
    Series
        The gain's ``estimate``, ``low`` and ``high``, the model's ``held_out`` bits per step, and
        the share of the free curves' saving over base rates that it has ``explained``. Unlike
        `compare`, it gives the gain however small that share is. Other failed checks give NaN.

    Examples
    --------
    >>> import phoncat as pc
    >>> found = pc.fit_gain(pc.load("allen_miller_exp1"), pc.load("clapp_groups"))
    >>> bool(found["low"] > 0)
    True
    """
    (observer,) = _observers([observer], NOISY)
    design, column, _ = _design(production, responses, cues, feature, hold_out, independent)
    found = Gain(design, observer)
    design, folds = found.design, estimates.Folds(found.design, column)
    trained = fit_listener(GAIN, observer, design, design.talkers, folds.train, {}, found.model)
    scores = {"held_out": folds.score(trained)[0].mean(), "explained": found.explained}
    return pd.Series(found.interval(least=-np.inf) | scores)


def _listed(given: Any) -> list:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _design(
    production: Source,
    responses: Source,
    cues: Sequence[str],
    feature: str,
    hold_out: str | None,
    independent: bool,
) -> tuple[Design, str | None, list[str]]:
    """Both tables as arrays, the column to hold out by, and notes on reading them."""
    cues = _listed(cues)
    if taken := RESERVED & {key(name) for name in [*cues, feature]}:
        raise ValueError(f"The results use the name {taken.pop()!r}, so rename that column.")
    hold_out = None if hold_out == estimates.FIFTHS else hold_out  # as stored settings name it
    said, heard, remarks = pair(production, responses, cues, feature, hold_out)
    keys = [key(feature)]
    if "rate" in said and "rate" in heard and "rate" not in keys:
        keys.append("rate")
    chosen = set(heard["response"][heard["count"] > 0].unique())
    design = Design(Production(said, [*map(key, cues)], keys, chosen, independent), heard)
    for name, table, advice in (
        ("stimuli", design.table, f"Round the values in {design.cues}"),
        ("continua", design.continua, f"Check the columns {design.keys}"),
    ):
        if len(table) > LIMITS[name]:
            raise ValueError(
                f"The responses table has {len(table):,} distinct {name}, and the limit is "
                f"{LIMITS[name]:,}. {advice}."
            )
    return design, key(hold_out) if hold_out else None, list(remarks)


def _encodings(yours: list) -> list[Encoding | Combination]:
    """The paper's encodings and yours, each after any that it combines, and then AAF-wide."""
    found: dict[str, Encoding | Combination] = {}
    for given in [AAF, VO, EAR, BLEND, *yours]:
        if not isinstance(given, Encoding | Combination):
            raise TypeError(f"encodings takes a list of phoncat.encodings.Encoding, not {given!r}.")
        for encoding in [*given.parts, given]:
            name = encoding.name
            if found.setdefault(name, encoding) != encoding or name in estimates.YARDSTICKS:
                raise ValueError(f"There is already an encoding called {name!r}. Rename yours.")
        if isinstance(given, Encoding) and (unknown := given.contains.keys() - found.keys()):
            raise ValueError(f"{name!r} contains {unknown}, but only {[*found]} come before it.")
    return [*found.values(), AAF_WIDE]


def _observers(given: list, noisy: Observer) -> list[Observer]:
    known = {observer.name: observer for observer in (IDEAL, noisy)}
    yours = [observer for observer in given if observer not in [*known]]
    if not given or not all(isinstance(observer, Observer) for observer in yours):
        raise ValueError(f"observers must be among {[*known]}, or an Observer, not {given}.")
    chosen = [known[name] for name in known if name in given] + yours
    if len({observer.name for observer in chosen}) < len(chosen):
        raise ValueError(f"Each of observers needs a name of its own, unlike {given}.")
    return chosen
