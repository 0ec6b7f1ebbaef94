"""What a cue's numbers mean: their unit, their sign, and which of them cannot belong."""

import re

import numpy as np
import pandas as pd

from ..normal import Array
from .columns import LABELS, role
from .sheets import UNITS, Sheet, fold

CODES = (0, -1, 999, -999, 9999, -9999)  # what trackers and people write for "not measured"
TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average", "all", "overall")
SUMS_UP = "seems to sum up other rows. Delete such rows."
LONG_LAG, USUAL_VOT, LONGEST_VOT = 40, 150, 500  # ms


def measure(table: Sheet, name: str, given: str | None) -> None:
    """Read a cue's values, means, SDs or bin edges, without the codes that cannot be values."""
    x, stated = table.number(name), table.unit(name)
    unit = UNITS.get(given.lower()) if given else stated
    if given and (not unit or stated not in (None, unit)):
        advice = f"It is in {stated}" if unit else "Use 's', 'ms', 'Hz' or 'semitones'"
        raise ValueError(f"{table.column(name)} cannot be in {given!r}. {advice}.")
    if (coded := np.isin(x, CODES)).any():
        hertz = _is_pitch(table, name) and x[~coded].quantile(0.1) > 40  # 0 semitones is a pitch
        far = x.abs() > max(1.5 * x[~coded].abs().max(), 1)
        table.blank(name, coded & (far | (x <= 0) & hertz), "where it is a code like 0 Hz or -999")
    if unit == "s":
        table.cells[name] = (table[name] * 1000).round(9)
        table.note(f"converted {name} from seconds to ms")


def _is_pitch(table: Sheet, name: str) -> bool:
    return bool(re.search(r"f[0-4](?!\d)|pitch", name)) or table.unit(name) == "Hz"


def sign(table: Sheet) -> None:
    """Dr.VOT and AutoVOT give each VOT's size, and say more of it in another column."""
    for name, cells in table.cells.items():
        tagged = name not in LABELS and {*map(fold, cells.head(20))} & {"pos_vot", "neg_vot"}
        if not tagged and fold(name) != "confidence":
            continue
        marks, measured = cells.astype(str).str.lower().str.strip(), table["vot"].notna()
        negative = marks.str.startswith("neg")
        if tagged:
            unsigned = measured & ~marks.isin(["pos_vot", "neg_vot"])
            table.refuse(name, unsigned, "is neither POS_VOT nor NEG_VOT. Correct it.")
        elif negative.any() or "wav_file" in table:
            failed = marks.str.fullmatch(r"(neg ?|-)?0(\.0*)?")
            table.blank("vot", failed & measured, "where AutoVOT found no stop")
            flagged = marks.str.startswith("-") & ~failed
            table.note("AutoVOT flags unmeasured prevoicing in {} rows", flagged)
        flip = negative & (table["vot"] > 0)
        table.cells["vot"] *= np.where(flip, -1, 1)
        table.note(f"made vot negative in {{}} rows, as {name} says", flip)


def screen(table: Sheet, name: str) -> None:
    """Refuse the values of a cue that cannot belong, unless told to keep or drop them."""
    choice = table.attrs.get("outliers")
    advice = f"Correct it, or pass outliers='drop' or 'keep' to read_{table.kind}."
    for rule, problem in RULES.items() if choice != "keep" else []:
        odd = rule(table, name, table[name])
        table.refuse(name, odd & (choice != "drop"), f"{problem}. {advice}")
        table.blank(name, odd, f"where it {problem}")


def _impossible(table: Sheet, name: str, x: pd.Series) -> pd.Series:
    if name in ("vot", "vot_mean"):
        odd = x.abs() >= LONGEST_VOT
        for category in table.levels("category"):
            own = x.where(table["category"] == category)
            odd |= _codes(own) & (own.median() > LONG_LAG)
        return odd
    if _is_pitch(table, name) and x[x >= 25].min() > 40:
        return x < 25  # such as semitones among hertz
    return _codes(x)


def _codes(x: pd.Series) -> pd.Series:
    """0, -1, and -99 or less, if the other values keep well clear of zero."""
    coded = (x == 0) | (x == -1) | (x <= -99)
    rest = np.unique(x[~coded].dropna())
    return coded & (len(rest) > 4 and rest[0] > np.median(rest) * (0.2 + 2 / len(rest)) > 0)


def _other_unit(table: Sheet, name: str, x: pd.Series) -> pd.Series:
    """Values about 1,000 times smaller than the rest, unless they are part of a tail near 0."""
    size = x.abs() / x.abs().max()
    tiny, small = size.between(1e-5, 0.003), size.between(0.003, 0.1)
    if not tiny.any() or len(rest := np.unique(x[size > 0.003])) < 4:
        return tiny & False
    many = x[tiny].nunique() > 3 + x[small].nunique() / 5  # by chance, 1 is tiny for 30 small
    # Even one stands out, by its decimals or in a category that comes nowhere near 0.
    rounded, positive = np.allclose(rest, rest.round(1)), name.startswith("vot") or x.min() > 0
    apart = positive and "category" in table and ~small.groupby(table["category"]).transform("any")
    return tiny & (many | ~np.isclose(x, x.round(1)) & (rounded | apart))


def _lone(table: Sheet, name: str, x: pd.Series) -> pd.Series:
    """A few distinct values beyond a gap much wider than the range of all the rest.

    Prevoicing, creak and a pitch that is an octave out are too usual to count.
    """
    vot = name.startswith("vot")
    values = np.unique(x[x >= 0] if vot else x.dropna())
    top, bottom = _past_gap(values, 1.5), -_past_gap(-values[::-1], 4)
    high = (x >= top) & (x > 2 * x[x < top].max())
    low = (x <= bottom) & (x < x[x > bottom].min() / 2)
    odd = high & (x > USUAL_VOT) if vot else high | low
    for group in (g for g in table.cells if odd.any() and (g == "category" or role(g))):
        own = odd.groupby(table[group], dropna=False)  # unless a category or a person is like that
        odd = odd & (own.transform("sum") <= np.ceil(own.transform("size") / 2))
    return odd


def _past_gap(values: Array, width: float) -> float:
    """The first of the last few sorted values to follow a gap of `width` times the range."""
    if not (few := min(max(3, len(values) // 20), len(values) // 4)):
        return np.inf
    top = values[-few - 1 :]
    gaps = np.diff(top) > (width + 30 / len(values)) * (top[:-1] - values[few])
    return top[1:][gaps].min(initial=np.inf)


RULES = {
    _impossible: "is impossible, so may be a failed measurement or in another unit",
    _other_unit: "seems to be in another unit than the rest, such as seconds among ms",
    _lone: "lies far beyond all the rest",
}


def refuse_named_totals(table: Sheet) -> None:
    """Refuse rows whose label says that they sum up the others. A rate may be "average"."""
    for name in (name for name in table.cells if name != "rate" and (name in LABELS or role(name))):
        for word in (word for word in table.levels(name) if fold(word) in TOTALS):
            rows = table[name] == word
            table.refuse(name, rows & (rows.mean() < 0.4), SUMS_UP)


def refuse_totals(table: Sheet, by: list[str], count: pd.Series, x: pd.Series | float) -> None:
    """Refuse rows that sum up the others, in any language.

    Their label has in fewer rows the same `count` and mean of `x` as all the other labels
    together, for each value of the first other column among `by`.
    """
    for name, cells in table.cells.select_dtypes(["category", "str"]).items():
        within = next((table[other] for other in by if other != name), count * 0)
        group = pd.factorize(within)[0]
        label, words = pd.factorize(cells, use_na_sentinel=False)
        sums = np.zeros((len(words), group.max() + 1, 2))
        np.add.at(sums, (label, group), np.column_stack([count, count * x]))
        gap = np.abs(2 * sums - sums.sum(0))
        total = (gap <= sums[..., :1] * [1e-9, 0.51]).all((1, 2))  # means may be rounded
        total &= np.bincount(label) < 0.4 * len(label)
        table.refuse(name, total[label] & (count > 0), SUMS_UP)
