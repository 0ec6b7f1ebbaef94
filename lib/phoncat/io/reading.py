"""Production and response tables, from the forms that phoneticians keep to the library's own."""

import os
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from .columns import BARS, CUES, VOICING, code_stops, people
from .opening import open_sheet
from .sheets import Options, Renaming, Sheet, Source, key, trim
from .values import refuse_named_totals, refuse_totals, screen, sign

OPPOSITE = {"voiced": "voiceless", "voiceless": "voiced"}
WIDE = (*OPPOSITE, "fortis", "lenis", "aspirated")
AMOUNTS = ("count", "proportion", "percent")
BINARY = {"1": True, "true": True, "0": False, "false": False}


def read_production(
    source: Source,
    columns: Mapping[str, str] | None = None,
    *,
    labels: Renaming | None = None,
    units: Mapping[str, str] | None = None,
    missing: Iterable[object] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    outliers: str | None = None,
) -> pd.DataFrame:
    """Read tokens, a histogram or a summary of what talkers said.

    Parameters
    ----------
    source
        A CSV, TSV, .txt or .xlsx file, or a DataFrame, which is left as it is. A list of files, or
        a pattern such as ``"data/*.csv"``, is one table with a person in each file.
    columns
        Our names for your headers, as in ``{"vot": "Lag (ms)"}``.
    labels
        New labels for yours, by column, as in ``{"place": {"dorsal": "velar"}}``.
    units
        Units that no header states, as in ``{"vot": "s"}``. Seconds become milliseconds.
    missing
        Further marks of a missing value, as in ``[-999, "creak"]``.
    decimal, sheet, encoding, delimiter
        Needed only where the file is ambiguous, and then the error asks for them.
    outliers
        Impossible values, mixed units and lone outliers are errors. ``"drop"`` counts them as
        missing, and ``"keep"`` trusts them, here and wherever the table is used.

    Returns
    -------
    DataFrame
        `category` and your other columns, with a column per cue (tokens), `left`, `right` and
        `height` (a histogram) or `n`, `vot_mean` and `vot_sd` (a summary).
        ``.attrs["notes"]`` says what was dropped or converted.

    Examples
    --------
    >>> import pandas as pd
    >>> read_production(pd.DataFrame({"Stop": ["b", "k"], "VOT (s)": ["−0,085", "0,07"]}))
      stop   vot   place   category
    0    b -85.0  labial     voiced
    1    k  70.0   velar  voiceless
    """
    form = missing, decimal, sheet, encoding, delimiter, outliers
    return production_sheet(source, Options(columns, labels, units, *form)).frame()


def read_responses(
    source: Source,
    columns: Mapping[str, str] | None = None,
    *,
    one_means: str | None = None,
    counts: Sequence[str] | None = None,
    labels: Renaming | None = None,
    units: Mapping[str, str] | None = None,
    missing: Iterable[object] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    outliers: str | None = None,
) -> pd.DataFrame:
    """Read trials, counts or proportions of what listeners heard.

    Parameters
    ----------
    source, columns, labels, units, missing, decimal, sheet, encoding, delimiter, outliers
        As in `read_production`.
    one_means
        The category that is meant by a `response` of 1 (against 0), by a `proportion`, or by a
        `count` out of a `total`.
    counts
        The headers of a table that has a column of counts for each category.

    Returns
    -------
    DataFrame
        Your columns, with `response` and `count` (1 for a trial). Proportions with no `total`
        stand in for counts, and ``.attrs["proportions"]`` is then true.

    Examples
    --------
    >>> import pandas as pd
    >>> curve = pd.DataFrame({"vot": [10, 40], "proportion": [0.25, 1]})
    >>> read_responses(curve, one_means="voiceless")
        vot   response  count
    0  10.0  voiceless   0.25
    1  10.0     voiced   0.75
    2  40.0  voiceless   1.00
    3  40.0     voiced   0.00
    """
    form = missing, decimal, sheet, encoding, delimiter, outliers
    return response_sheet(source, Options(columns, labels, units, *form, one_means, counts)).frame()


def production_sheet(source: Source, options: Options) -> Sheet:
    table = open_sheet(source, "production", options, ["n", *BARS])
    if "vot" in table:
        sign(table)
    if "stop" not in table:
        table.require("category", advice=" A column 'stop' of b d g p t k will do too.")
    code_stops(table, "category")
    table.drop_missing("category")
    return _finish(table, "talker", options.cues)


def response_sheet(source: Source, options: Options) -> Sheet:
    wide, one = [key(name) for name in options.counts or ()], options.one_means
    numbers = [*AMOUNTS, "total", "n", *WIDE, *VOICING, *wide]
    table = open_sheet(source, "responses", options, numbers)
    if not wide and not one and not {"response", "count", "proportion"} & set(table.cells):
        words = set(WIDE) & set(table.cells)  # beside which a p or a t is no count of stops
        wide = [name for name in table.cells if name in (words or VOICING)]
    if (cues := [*map(key, options.cues or CUES)])[0] in table:
        idle = table.cells.filter(cues).isna().all(axis=1)  # totals, instructions, fixations
        if not wide and not set(AMOUNTS) & set(table.cells):  # a trial may be of another cue
            idle &= pd.isna(table.cells.get("place"))
        table.drop(idle & ~idle.all(), "that are no trials")
    if len(wide) > 1:
        table.require(*wide)
        given = pd.concat([table.number(name, count=True) for name in wide], axis=1)
        given = given.fillna(0).mask(given.isna().all(axis=1), axis=0)  # beside a count, blank is 0
        if (given % 1 > 0).any(axis=None) or table.unit(wide[0]) == "%":
            table.attrs["proportions"] = True
            given = given.div(given.sum(axis=1).replace(0, 1), axis=0)  # they may be in per cent
        _lengthen(table, [trim(name).lower() for name in options.counts or wide], given, wide)
    else:
        _tally(table, one and trim(one).lower())
    table.drop_missing("response", "count")
    if (table["count"] != 1).any():
        by = ["response", *table.cells.filter(cues), *table.cells]  # a cue, or failing that any
        refuse_totals(table, by, table["count"], 0)
    code_stops(table, "response")
    return _finish(table, "listener", options.cues)


def _finish(table: Sheet, person: str, cues: Sequence[str]) -> Sheet:
    """Take each of several files for a person, and screen the labels and the cues in use."""
    refuse_named_totals(table)
    if table.from_file and table.cells.index.nlevels > 1 and not people(table, person, "either"):
        table.cells[person] = table.cells.index.get_level_values(0)
        table.recode(person, lambda file: os.path.splitext(file)[0])
        table.note(f"took each of {table[person].nunique():,} files for one {person}")
    for cue in map(key, cues or (CUES if table.attrs.get("outliers") else ["vot"])):
        for name in {cue, f"{cue}_mean"} & set(table.cells):
            screen(table, name)
    return table


def _amounts(table: Sheet, name: str, total: str | None) -> pd.Series:
    """How often each row's response was given, from a column of counts, shares or per cent."""
    count = table.number(name, count=True)
    percent = name == "percent" or table.unit(name) == "%"
    if name == "count" and not percent and (count.max() > 1 or not (count % 1 > 0).any()):
        return count
    if percent and count.max() > 1:
        count = count / 100  # a cell typed as 45% is 0.45 already
    table.refuse(name, count > 1, "is too large. For per cent, pass columns={'percent': ...}.")
    table.attrs["proportions"] = not total
    return (count * table.number(total, count=True)).round(9) if total else count


def _tally(table: Sheet, one: str | None) -> None:
    """Turn trials, counts, counts out of a total, or proportions into `response` and `count`."""
    name, total = (next((n for n in ns if n in table), None) for ns in (AMOUNTS, ("total", "n")))
    levels = set(table.levels("response"))
    if "n" in table and len(levels) > 1:
        table.require("count", advice=" 'n' may count each response, or be a stimulus's 'total'.")
    if not name:
        table.require("response", advice=" A 'proportion', or a 'count' and 'total', will do too.")
    count = _amounts(table, name, total) if name else pd.Series(1.0, table.cells.index)
    coded = levels and (levels <= set(BINARY) or (one and levels & set(BINARY)))
    if not one and (coded or not levels):
        raise ValueError(
            f"{table.column('response' if levels else str(name))} does not say which category it "
            "counts. Pass, for example, one_means='voiceless' to read_responses."
        )
    one = next(iter(levels)) if len(levels) == 1 and not coded else one
    both = [str(one), OPPOSITE.get(str(one), f"not {one}")]
    if coded:
        problem = "is neither 0 nor 1. Blank it, or name the codes with labels={'response': {...}}."
        table.refuse("response", table["response"].isin(levels - set(BINARY)), problem)
        table.recode("response", lambda code: both[not BINARY[code]])
    shares = table.attrs.get("proportions")
    unanimous = len(levels) == 1 and not total and not shares and count.nunique() == 1
    if not name or coded or len(levels) > 1 or unanimous:
        table.cells["count"] = count
        return
    table.require(*[] if shares else [total or "total"], advice=" It counts one response at most.")
    rest = (table.number(total, count=True) if total else 1) - count  # gave the other response
    table.refuse(name, rest < 0, f"is more than the row's {total}. Correct it.")
    rest = rest.mask(pd.isna(table.cells.get("response", rest)))
    _lengthen(table, both, pd.concat([count, rest], axis=1), [name, total, "response"])


def _lengthen(table: Sheet, responses: list[str], counts: pd.DataFrame, used: list) -> None:
    """Give each row's counts, one for each response, a row apiece."""
    table.drop(gaps := counts.isna().any(axis=1), "with no count")
    rows, which = np.divmod(np.arange(len(table.cells) * len(responses)), len(responses))
    table.cells = table.cells.drop(columns=used, errors="ignore").iloc[rows]
    table.cells["response"] = which
    table.recode("response", lambda i: responses[i])
    table.cells["count"] = counts[~gaps].to_numpy().ravel()
