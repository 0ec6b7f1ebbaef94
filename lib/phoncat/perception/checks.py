"""Whether a design can answer the question, whether responses follow the cues, and cautions."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..normal import Array, pool
from .design import Design
from .observers import log_likelihood
from .production import describe, tokens

MISFIT = 0.13  # of cumulative probability; the skew in the book's histograms stays below it
BACKWARDS, GUESSES = "runs backwards", "guesses"


def some(items: Iterable[str], most: int = 3) -> str:
    items = list(items)
    return "; ".join(items[:most]) + (f"; and {len(items) - most} more" if items[most:] else "")


def agreement(design: Design) -> pd.DataFrame:
    """How responses go with the cues, in each listener's trials at each place.

    A trial scores above 0 if its stimulus and its response lie on the same side of their averages,
    as the talkers' categories are laid out. Guesses score 0 on average, whatever their bias.
    """
    step, who, talkers = design.step_of_row, design.groups("listener")[1], design.talkers
    continuum, count = design.steps.continuum[step], design.responses["count"].to_numpy(float)
    block, blocks = pd.factorize(who * len(design.cells) + design.cell[continuum])
    trials, score = np.bincount(block, count), np.zeros(len(count))
    pull = talkers.apart.mean[0] @ np.linalg.inv(talkers.within.covariance[0, 0, 0])
    for d in range(len(design.cues)):
        pair = design.steps.x[step, d], pull[continuum, design.response_of_row, d]
        x, answer = (v - (np.bincount(block, count * v) / trials)[block] for v in pair)
        score += x * answer
    sums = {"trials": trials, "sum": np.bincount(block, count * score)}
    sums["square"] = np.bincount(block, count * score**2)
    index = pd.MultiIndex.from_arrays(divmod(blocks, len(design.cells)), names=["who", "cell"])
    return pd.DataFrame(sums, index).sort_index()


def doubts(sums: pd.DataFrame) -> pd.Series:
    """For each row of summed `agreement`, what is clearly wrong with it, or "".

    A few trials prove nothing: guessing takes a score that is both within chance, and well under
    that of a poor listener (0.5 a trial, where clean curves give about 0.8).
    """
    z = sums["sum"] / np.sqrt(sums["square"] + 1e-12)  # 0 where the answer never changes
    guesses = (z < 3) & (z < 0.5 * np.sqrt(sums["trials"]) - 2.5)
    return pd.Series(np.select([z < -3, guesses], [BACKWARDS, GUESSES], ""), sums.index)


def screen(design: Design) -> tuple[Design, dict[object, str], str]:
    """The design without its doubtful listeners, the doubt about each, and any obstacle."""
    sums, (names, who) = agreement(design), design.groups("listener")
    cues = " and ".join(design.cues)
    at_place, doubt = doubts(sums.groupby("cell").sum()), doubts(sums.groupby("who").sum())
    backwards = at_place == BACKWARDS
    doubt[(doubts(sums) == BACKWARDS).groupby("who").any()] = BACKWARDS
    if design.one_sided.any():  # then even good listeners have nothing to follow
        doubt[doubt == GUESSES] = ""
    if backwards.any() and (not backwards.all() or (doubt == BACKWARDS).all()):
        raise ValueError(
            f"In the responses table, column 'response' goes with {cues} in the opposite way to "
            f"production for {_places(design, backwards.to_numpy())}. Check one_means, the "
            "response keys, and the order of the steps."
        )
    left_out = {names[i]: why for i, why in doubt[doubt != ""].items() if len(names) > 1}
    if len(left_out) > len(names) / 5:
        raise ValueError(
            f"The responses of {len(left_out)} of {len(names)} listeners do not follow {cues} as "
            f"production does: {some((f'{str(n)!r} {why}' for n, why in left_out.items()), 20)}. "
            "Check their response keys, or leave them out."
        )
    if left_out:
        design = Design(design.production, design.responses[(doubt == "").to_numpy()[who]])
        at_place = doubts(agreement(design).groupby("cell").sum())
    return design, left_out, _obstacle(design, at_place.to_numpy(), cues)


def _places(design: Design, which: Array) -> str:
    return some((describe(cell) for _, cell in design.cells[which].iterrows()), 12)


def _obstacle(design: Design, doubt_at_place: Array, cues: str) -> str:
    if not design.varied:
        return f"Listeners heard only one {design.feature}, which cannot test an effect of it."
    if (bad := design.one_sided).any():
        return (
            f"Most responses are the same at every step for {_places(design, bad)}: the steps lie "
            f"on one side of the boundary, or the responses do not follow {cues}."
        )
    steps, talkers = design.steps, design.talkers
    score = log_likelihood(steps, talkers.pooled.mean, talkers.within.covariance, np.zeros(1))
    if np.ptp(score.argmax(-1)) == 0:
        return f"The steps lie on one side of the talkers' boundary. Is {cues} in step numbers?"
    if (bad := (doubt_at_place != "") & (design.offered.sum(1) > 1)).any():
        return f"The responses do not follow {cues} for {_places(design, bad)}."
    return ""


def _misfit(table: pd.DataFrame, cue: str) -> bool:
    """Whether some tokens, bars or summaries are plainly not one Gaussian."""
    n, x, spread = tokens(table, cue)
    if not n.any():
        return False
    total, mean, variance = pool(n, x, spread)
    if f"{cue}_mean" in table:  # a summary hides the shape, but a wide VOT astride zero tells
        return bool(cue == "vot" and variance > 20**2 and mean**2 < 2.5**2 * variance and mean < 20)
    values, position = np.unique(x, return_inverse=True)
    share = np.bincount(position, n) / total
    gap = np.abs(share.cumsum() - share / 2 - ndtr((values - mean) / (variance**0.5 or 1))).max()
    # Among tokens, sampling alone can give the 1% point of Kolmogorov's statistic.
    by_chance = 1.63 / np.sqrt(total) if cue in table else 0
    return bool(gap > max(MISFIT, by_chance))


def cautions(design: Design, range_term: bool) -> Iterator[str]:
    """What a reader should know before trusting a result."""
    production, feature = design.production, design.feature
    table, by = production.table, ["category", *production.keys]
    centres = pd.DataFrame(design.centre).groupby(design.continua[feature], sort=False).mean()
    differ = np.ptp(centres, axis=0) > 0.05 * (design.high - design.low).mean(0)
    if differ.any():
        cue = differ.argmax()
        where = some(f"{label} {centre:.3g}" for label, centre in centres[cue].items())
        advice = "" if range_term else " Try range_term=True."
        yield (
            f"These data cannot fully tell {feature} from range: the continua centre on different "
            f"values of {design.cues[cue]} ({where}), and listeners may put a boundary near the "
            f"middle of what they hear.{advice}"
        )
    x = pd.DataFrame(design.steps.x - design.centre[design.steps.continuum])
    if np.linalg.eigvalsh(x.loc[:, x.std() > 0].corr()).min(initial=1) < 0.1:
        yield "The cues covary in the stimuli, so the responses hardly show which of them is used."
    poor = [
        f"{cue} for {describe(pd.Series(key, by))}"
        for key, rows in table.groupby(by)
        for cue in design.cues
        if _misfit(rows, cue)
    ]
    if poor:
        yield (
            f"One Gaussian fits badly: {some(poor)}. Prevoiced and short-lag tokens in one "
            "category do this, as do outliers. Look at the histograms before trusting a score."
        )
    if not production.sums[..., 0, :, :].any((0, 1, 2)).all():
        yield "Cues are taken as independent, as asked or because the summary has no correlations."
    for name, rows in (("production", table), ("responses", design.responses)):
        if "rate" not in by and "rate" in rows and rows["rate"].nunique() > 1:
            yield f"Only the {name} table has rates, so they are pooled."
    if unused := sorted(set(table["category"].unique()) - set(design.categories)):
        yield f"No listener answered {some(unused)}, so the models do not offer it either."
