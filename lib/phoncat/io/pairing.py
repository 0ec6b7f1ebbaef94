"""The checks that tables must pass, alone and together, before a model sees them."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import combinations, product

import numpy as np
import pandas as pd

from .columns import BARS, PARTS, VOICING, choose_people, one_case, stop_letter
from .opening import open_sheet
from .reading import production_sheet, response_sheet
from .sheets import Options, Sheet, Source, fold, key
from .values import refuse_totals

FORMS = " A summary has n, vot_mean and vot_sd instead, and a histogram left, right and height."


def prepare_production(source: Source, cues: Sequence[str], by: Sequence[str]) -> pd.DataFrame:
    """A production table in one form: tokens if it has the cues, or a summary, or a histogram.

    A token has NaN for a cue that it lacks. A summary has `_n`, `_mean` and `_sd` for each cue,
    all 0 where it lacks that cue, and any correlations as `A_B_r`, in the order of `cues`.
    """
    _check_names(cues, by)
    table = _production(source, cues, by)
    for name, part in product([*cues, *by], ("", *PARTS)):  # also as the caller spelled them
        if key(name) + part in table:
            table.cells[name + part] = table[key(name) + part]
    return table.frame()


def prepare_stimuli(source: Source, cues: Sequence[str], by: Sequence[str]) -> pd.DataFrame:
    """Stimuli that nobody has answered, every row in order and with each value that it needs."""
    table = open_sheet(source, "stimuli", Options(cues=cues, by=by))
    table.require(*(needed := [key(name) for name in [*cues, *by]]))
    for name in [*needed, *_labels(table, "rate", "continuum")]:
        table.refuse(name, table[name].isna(), "is missing. Fill it in, or delete the row.")
    _labels(table, *map(key, by))
    return table.frame()


def pair(
    production: Source,
    responses: Source,
    cues: Sequence[str],
    feature: str,
    hold_out: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Both tables, complete and agreeing in labels and scales, and notes on what that took."""
    _check_names(cues, [feature])
    names = [key(cue) for cue in cues]
    asked = [feature, hold_out] if hold_out and key(hold_out) not in names else [feature]
    by = [key(name) for name in asked]
    heard = response_sheet(responses, Options(cues=cues, by=asked))
    choose_people(heard, "listener")
    heard.require(by[0], advice=" To group by another column, pass feature= to compare.")
    said = _production(production, cues, [feature])
    if "talker" in said:
        said.refuse_dittos("talker")
    heard.drop_missing(*names, *by)
    labels = _labels(heard, *by, "rate", "continuum", "listener")
    heard.drop_missing(*labels)
    _check_counts(heard, [*labels, *names])
    _match(heard, "response", said, "category")
    for name in (name for name in (by[0], "rate") if name in heard and name in said):
        said.drop_missing(name)
        _match(heard, name, said, name)
    for cue in names:
        _check_scale(cue, said, heard)
    return said.frame(), heard.frame(), said.attrs["notes"] + heard.attrs["notes"]


def _labels(table: Sheet, *names: str) -> list[str]:
    """Those columns that are there, now with one spelling for each label. A blank one goes."""
    for name in names:
        if table.levels(name):
            one_case(table, name)
        elif name in table:
            del table.cells[name]
    return [name for name in dict.fromkeys(names) if name in table]


def _check_names(cues: Sequence[str], by: Sequence[str]) -> None:
    if not cues or len(set(map(key, [*cues, *by]))) < len([*cues, *by]):
        raise ValueError(f"Name one or more cues, and no column twice, not {[*cues, *by]}.")


def _production(source: Source, cues: Sequence[str], by: Sequence[str]) -> Sheet:
    table = production_sheet(source, Options(cues=cues, by=by))
    cues, by = [key(cue) for cue in cues], [key(name) for name in by]
    choose_people(table, "talker")
    table.drop_missing(*by)
    _labels(table, *by, "rate", "talker")
    if cues[0] not in table and f"{cues[0]}_mean" in table:
        _summary(table, cues)
    elif cues[0] not in table and all(name in table for name in BARS):
        _histogram(table, cues)
    else:
        _tokens(table, cues)
    for cue in cues:
        _check_span(table, cue)
    return table


def _span(table: Sheet, cue: str) -> tuple[str, pd.Series]:
    """A cue's main column in a table of any form, and values that span its range."""
    if cue in table:
        return cue, table[cue].dropna()
    if (mean := f"{cue}_mean") in table:
        rows = table.cells[table[f"{cue}_n"] > 0]
        return mean, pd.concat(rows[mean] + z * rows[f"{cue}_sd"] for z in (-2, 0, 2))
    return "left", (table["left"] + table["right"])[table["height"] > 0] / 2


def _check_span(table: Sheet, cue: str) -> None:
    name, values = _span(table, cue)
    if values.empty:
        raise ValueError(f"{table.column(name)} has no value in any row that counts a token.")
    if cue == "vot" and (usual := values[values != 0].abs().median()) < 1:
        raise ValueError(
            f"{table.column(name)} has VOTs such as {usual:g}, which look like seconds. "
            f"Pass units={{'vot': 's'}} to read_{table.kind}, or head the column 'VOT (s)'."
        )


def _tokens(table: Sheet, cues: list[str]) -> None:
    """A token that lacks one cue still counts for the others."""
    table.require(*cues, advice=FORMS)
    table.drop(table.cells[cues].isna().all(axis=1), f"with no {' or '.join(cues)}")
    for cue in cues:
        table.note(f"{{}} tokens have no {cue}, and count for other cues", table[cue].isna())
    # Means, or the centres of bars, must not pass for one token apiece.
    cue, numbers = cues[0], {key(name): name for name in table.cells.select_dtypes("number")}
    odd = set() if {"mean", f"{cue}_mean"} & set(numbers) else {"sd", f"{cue}_sd"} & set(numbers)
    if weights := numbers.keys() & {"n", "count", "frequency", "freq", "height", "density"}:
        labels = list(table.cells.select_dtypes(exclude="number"))
        steps = table.cells.sort_values(cue).groupby(labels, dropna=False)[cue].diff().dropna()
        if len(steps) > 3 and steps.min() > 0 and np.isclose(steps, steps.min()).mean() >= 0.7:
            odd |= weights  # bars are evenly spaced, and tokens are not
    if odd:
        raise ValueError(
            f"{table.name} has a column {cue!r}, as tokens do, but also {numbers[min(odd)]!r}. If "
            f"the rows are tokens, rename that.{FORMS}"
        )
    table.cells = table.cells.drop(columns=[f"{cue}_mean" for cue in cues], errors="ignore")


def _summary(table: Sheet, cues: list[str]) -> None:
    for cue in cues:
        count = f"{cue}_n" if f"{cue}_n" in table else "n"
        table.require(f"{cue}_mean", f"{cue}_sd", count)
        n, mean, sd = table.number(count), table[f"{cue}_mean"], table[f"{cue}_sd"]
        table.refuse(count, (n < 0) | (n % 1 > 0), "is no number of tokens. Correct it.")
        table.refuse(f"{cue}_sd", sd < 0, "is negative, which no SD can be. Correct it.")
        n = n.mask(n.isna(), table.number("n")) if "n" in table else n
        sd = sd.mask(n == 1, 0)  # one token has no sample SD
        full = (n > 0) & mean.notna() & sd.notna()
        table.note(f"dropped {{}} rows for {cue}: each needs a count, a mean and an SD", ~full)
        for part, x in zip(PARTS, (n, mean, sd), strict=True):
            table.cells[cue + part] = x.where(full, 0)
    for a, b in combinations(cues, 2):
        for name in [name for name in table.cells if key(name) in (f"{a}_{b}_r", f"{b}_{a}_r")]:
            table.refuse(name, table.number(name).abs() > 1, "is no correlation, from -1 to 1.")
            table.cells[f"{a}_{b}_r"] = table.cells.pop(name)
    table.cells = table.cells.drop(columns=cues, errors="ignore")  # or they would pass for tokens
    refuse_totals(table, ["category"], table[f"{cues[0]}_n"], table[f"{cues[0]}_mean"])


def _histogram(table: Sheet, cues: list[str]) -> None:
    if len(cues) > 1:
        raise ValueError(f"{table.name} is a histogram, which describes one cue, not {cues}.")
    table.refuse("right", table.number("right") <= table.number("left"), "is not above 'left'.")
    table.number("height", count=True)
    table.drop_missing(*BARS)
    refuse_totals(table, ["category", "left"], table["height"], table["left"])


def _check_counts(heard: Sheet, keys: list[str]) -> None:
    """Every response must be counted, and counts must not pass for one trial apiece."""
    count, shares = heard["count"], heard.attrs.get("proportions")
    if not count.any():
        raise ValueError(f"{heard.column('count')} is 0 in every row.")
    if shares or ("total" in heard and (count != 1).any() and (heard.number("total") > 0).all()):
        share = count if shares else count / heard["total"]
        sums = share.groupby([heard[name] for name in keys]).transform("sum")
        problem = "has responses whose shares do not add up to 1. Give a row to every response."
        heard.refuse(keys[-1], np.abs(sums - sums.round()) > 0.1 * sums.round(), problem)
    others = [name for name in heard.cells.select_dtypes("number") if name not in [*keys, "count"]]
    if others and (count == 1).all():
        rows = heard.cells.head(10_000).drop(columns=others)
        stimuli = rows.drop(columns="response").duplicated(keep=False)
        if stimuli.sum() > max(len(rows) / 4, 4) and not rows.duplicated().any():
            raise ValueError(
                f"{heard.name} lists each response once for each stimulus, as a table of counts "
                f"does. Name the counts, as in columns={{'count': {others[-1]!r}}}."
            )


def _match(heard: Sheet, name: str, said: Sheet, column: str) -> None:
    """Spell each of the listeners' labels as the production table does."""
    known = {fold(label): label for label in said.levels(column)}
    new = {}
    for label in heard.levels(name):
        bare = label if fold(label) in known or name != "response" else label.removeprefix("not ")
        match = known.get(fold(bare)) or known.get(VOICING.get(stop_letter(bare), ""))
        # Responses read with one_means are a category and "not" that category.
        found = [other for other in known.values() if match and (other == match) == (bare == label)]
        if len(found) != 1:
            problem = "is no category" if name == "response" else "has no production data"
            problem += (
                f". {said.column(column)} has {list(known.values())[:20]}. Pass labels="
                f"{{{name!r}: {{{label!r}: ...}}}} to read_responses to rename it, or "
                f"missing=[{label!r}] to drop those rows."
            )
            heard.refuse(name, heard[name] == label, problem)
        new[label] = found[0]
    heard.recode(name, new.get)
    for label in (label for label in known.values() if label not in new.values()):
        # A label that listeners never met is legitimate, unless it is a rare slip for another.
        rows = said[column] == label
        near = get_close_matches(label, new.values(), 1, 0.8) if not label[-1].isdigit() else []
        if near and rows.sum() < max(said[column].isin(near).sum() / 5, 2):
            said.refuse(column, rows, f"looks like a slip for {near[0]!r}. Correct it.")


def _check_scale(cue: str, said: Sheet, heard: Sheet) -> None:
    """Refuse a cue that the two tables plainly measure in different ways."""
    _check_span(heard, cue)
    (name, spoken), played = _span(said, cue), np.sort(heard[cue].unique())
    whole = len(played) > 2 and not (played % 1).any() and np.diff(played).min() <= 2
    counting = played[0] in (0, 1) and played[-1] <= min(40, 1.5 * len(played))
    steps = whole and (counting or (played[0] <= 3 and np.abs(played).max() <= 20))
    if cue == "vot" and steps and heard.attrs.get("outliers") != "keep":
        raise ValueError(
            f"{heard.column(cue)} has whole numbers from {played[0]:g} to {played[-1]:g}, like "
            "step numbers. Give each step's VOT in ms. If you have, pass outliers='keep'."
        )
    units = {table.unit(n) for table, n in ((said, name), (heard, cue))}
    small, large = sorted(np.sqrt(np.mean(values**2)) for values in (spoken, played))
    gap = max(played[0] - spoken.max(), spoken.min() - played[-1])
    apart = gap > (0 if large > 3 * small else np.ptp(spoken))
    unlike = np.ptp(spoken) and (apart or (len(played) > 1 and large > 10 * small))
    if unlike or units == {"Hz", "semitones"}:
        raise ValueError(
            f"{cue} is on different scales. {said.column(name)} runs from {spoken.min():.4g} to "
            f"{spoken.max():.4g}. {heard.column(cue)} runs from {played[0]:.4g} to "
            f"{played[-1]:.4g}. The usual causes are Hz against semitones, and seconds against ms."
        )
