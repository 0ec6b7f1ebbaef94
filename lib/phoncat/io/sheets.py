"""Cells as people type them, turned into labels and numbers, or into an error that finds them."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Source: TypeAlias = Paths | pd.DataFrame
Renaming: TypeAlias = Mapping[str, Mapping[Any, str]]

# R, Excel, jsPsych (null) and Praat (? for any empty cell) write these where there is no value.
NO_LABEL = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"}
NO_LABEL |= {"--undefined--", "--UNDEFINED--", "undefined", "<NA>"}
NO_NUMBER = {*map(str.lower, NO_LABEL), "none", "-", "."}
ERROR = re.compile(r"#\S+[!?]|#NV|#\w/\w|Err:\d+")  # a spreadsheet's, in any language
UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "seconds"], "s"),
    **dict.fromkeys(["ms", "msec", "milliseconds"], "ms"),
    **dict.fromkeys(["st", "semitones"], "semitones"),
    **dict.fromkeys(["%", "percent"], "%"),
    "hz": "Hz",
}
# Invisible characters go, and the full-width forms of East Asian keyboards become plain ones.
PLAIN = dict.fromkeys([0x200B, 0xFEFF]) | {code + 0xFEE0: code for code in range(33, 127)}
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


def trim(cell: object) -> str:
    """A cell as text, without stray spaces, and with one spelling of each accent or syllable."""
    text = str(cell).replace("\0", "")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(PLAIN))
    text = " ".join(text.split())
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def fold(label: object) -> str:
    """What two labels share if they differ only in case or spacing."""
    return trim(label).lower().replace(" ", "")


@lru_cache(4096)
def parse_header(header: str) -> tuple[str, str | None]:
    """A header's name and unit: 'Mean VOT (s)' is ('vot_mean', 's')."""
    words = re.findall(r"[^\s_.()\[\]/-]+", trim(header).lower())
    unit = next((UNITS[word] for word in words[1:] if word in UNITS), None)
    words[1:] = [word for word in words[1:] if word not in UNITS and not (unit and word == "in")]
    if words[:1] in (["mean"], ["sd"]):
        words = words[1:] + words[:1]
    return "_".join(words), unit


def key(header: object) -> str:
    return parse_header(str(header))[0]


class Options(NamedTuple):
    """What an analysis needs from a table, and what a user says of it in `read_responses`."""

    columns: Mapping[str, str] | None = None
    labels: Renaming | None = None
    units: Mapping[str, str] | None = None
    missing: Iterable[object] = ()
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    outliers: str | None = None
    one_means: str | None = None
    counts: Sequence[str] | None = None
    cues: Sequence[str] = ()
    by: Sequence[str] = ()


@dataclass
class Sheet:
    """One table while it is read, and what a message needs to point into it."""

    kind: str  # production, responses or stimuli
    name: str
    cells: pd.DataFrame  # under our names; a file's rows are numbered as in a spreadsheet
    headers: dict[str, str]  # as they were typed
    from_file: bool
    missing: set[str]
    decimal: str | None
    attrs: dict[str, Any]  # notes, and the choices that must outlive this reading

    def __contains__(self, name: str) -> bool:
        return name in self.cells

    def __getitem__(self, name: str) -> pd.Series:
        return self.cells[name]

    def column(self, name: str) -> str:
        return f"{self.name}, column {self.headers.get(name, name)!r}"

    def unit(self, name: str) -> str | None:
        return parse_header(self.headers.get(name, ""))[1]

    def levels(self, name: str) -> list[str]:
        """A column's labels, in the order in which they come."""
        return pd.factorize(self[name].array)[1].tolist() if name in self else []

    def require(self, *names: str, advice: str = "") -> None:
        if absent := [name for name in names if name not in self]:
            raise ValueError(
                f"{self.name} has no column {absent[0]!r}. Its columns are {list(self.cells)}. If "
                f"it goes by another name, pass columns={{{absent[0]!r}: 'your header'}} to "
                f"read_{self.kind}.{advice}"
            )

    def refuse(self, name: str, bad: pd.Series, problem: str) -> None:
        """Stop if any cell is `bad`, and name the first few."""
        if bad.any():
            found, cell = self.cells.index[bad].unique(), self[name].iloc[bad.argmax()]
            rows = [f"{r[1]} of {r[0]}" if type(r) is tuple else str(r) for r in found[:9]]
            where = f"{self.column(name)}, {'row' if self.from_file else 'index'} {rows[0]}"
            value = "a blank" if pd.isna(cell) else repr(trim(cell)[:80])
            more = f" There are {len(found):,} such rows, starting with {', '.join(rows)}."
            raise ValueError(f"{where}: {value} {problem}{more * (len(rows) > 1)}")

    def note(self, text: str, rows: pd.Series | None = None) -> None:
        """Say what was done, with {} for how many `rows`. Notes are exported, so name nobody."""
        if rows is None or rows.any():
            text = text if rows is None else text.replace("{}", f"{rows.sum():,} of {len(rows):,}")
            line = f"{self.kind.capitalize()}: {text}."
            self.attrs["notes"] = list(dict.fromkeys([*self.attrs["notes"], line]))

    def drop(self, rows: pd.Series, which: str) -> None:
        if rows.any():
            self.note("dropped {} rows " + which, rows)
            self.cells = self.cells[~rows]

    def blank(self, name: str, rows: pd.Series, why: str) -> None:
        self.note(f"took {name} for missing in {{}} rows, {why}", rows)
        self.cells[name] = self[name].mask(rows)

    def drop_missing(self, *names: str) -> None:
        """Drop the rows that lack any of these values, and say how many."""
        self.require(*names)
        for name in names:
            if not self[name].count():
                raise ValueError(f"{self.column(name)} has no value in any row.")
            if self[name].dtype == "category" and name != "response":
                self.refuse_dittos(name)
            self.drop(self[name].isna(), f"with no {name}")

    def refuse_dittos(self, name: str) -> None:
        """Stop if a label is given only at the head of each block of rows."""
        gaps = self[name].isna().to_numpy()
        if gaps.sum() > 2 and not gaps[0] and (gaps[1:] | gaps[:-1]).all() and not self.missing:
            self.refuse(name, gaps, "seems to stand for the label above it. Fill it in.")

    def recode(self, name: str, new: Callable[[Any], str | None], to: str | None = None) -> None:
        """Make a column, or the column `to`, the `new` label of each cell that has a value."""
        codes, found = pd.factorize(self[name])
        ours, labels = pd.factorize(np.array([*map(new, found.tolist()), None], object))
        self.cells[to or name] = pd.Categorical.from_codes(ours[codes], pd.Index(labels, "str"))
        self.headers.setdefault(to or name, to or name)

    def number(self, name: str, count: bool = False) -> pd.Series:
        """Make a column floats, with NaN where it is missing."""
        typed = self[name].dtype.kind not in "iufb"
        x = self._parse(name, count) if typed else self[name].to_numpy(float, na_value=np.nan)
        self.refuse(name, np.isinf(x), "is not finite. Correct it, or leave the cell blank.")
        marks = [float(cell.replace(",", ".")) for cell in self.missing if NUMBER.fullmatch(cell)]
        self.cells[name] = x = np.where(np.isin(x, marks), np.nan, x)
        self.refuse(name, (x < 0) & count, "is negative. Correct it, or leave the cell blank.")
        return self[name]

    def _parse(self, name: str, count: bool) -> np.ndarray:
        """Numbers as typed in any locale. 1,234 is read only where it cannot mean two things."""
        codes, found = pd.factorize(self[name].to_numpy(object))
        blank = NO_NUMBER | {_bare(cell) for cell in self.missing if not NUMBER.fullmatch(cell)}
        decimals = set(".," if name.startswith(("vot", "f0", "proportion")) else "")
        values, doubtful = np.full(len(found) + 1, np.nan), {}
        for i, cell in enumerate(found):
            if type(cell) in (float, int):
                values[i] = cell
            elif (text := _bare(cell)) not in blank:
                text, scale = text.removesuffix("%").strip(), 100 if text.endswith("%") else 1
                if not (grouped := GROUPED.fullmatch(text)) and not NUMBER.fullmatch(text):
                    advice = f"pass missing=[{trim(cell)[:80]!r}] to read_{self.kind}"
                    self.refuse(name, codes == i, f"is not a number. Correct it, or {advice}.")
                elif not grouped:
                    decimals.add("," if "," in text else "." if "." in text else "")
                elif grouped[1] not in ".," or any(grouped.groups()[1:]):
                    text = text.replace(grouped[1], "")
                else:
                    doubtful[i] = grouped[1]
                values[i] = float(text.replace(",", ".")) / scale
        # Among counts, 1,214 beside 14 or 201 is a thousand, but 33,333 beside 100 is per cent.
        whole = np.fmax.reduce(np.delete(values, list(doubtful)), initial=-1) if count else -1
        always = name in ("n", "total") or name.endswith("_n")
        for i, mark in doubtful.items():
            point = mark == self.decimal if self.decimal else mark in decimals
            counted = whole > 100 or (whole >= 0 and mark == "," and values[i] < 10)
            if not (always or point or self.decimal or counted):
                advice = "Pass decimal='.' or decimal=',' to say which is the decimal mark."
                self.refuse(name, codes == i, f"may be a decimal or thousands. {advice}")
            values[i] = values[i] if point and not always else round(values[i] * 1000)
        return values[codes]

    def frame(self) -> pd.DataFrame:
        """The table for a user, with our labels as plain text."""
        table = self.cells.reset_index(drop=True)
        for name in table.columns[table.dtypes == "category"]:
            if {name, key(name)} & set(self.headers):
                table[name] = table[name].astype("str")
        table.attrs = self.attrs
        return table


def _bare(cell: object) -> str:
    if type(cell) is str and NUMBER.fullmatch(cell):  # most are, and this is far quicker
        return cell
    return re.sub("^[−–‑] ?", "-", trim(cell).lower())
