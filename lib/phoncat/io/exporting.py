"""Results as files that other programs read."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from . import LIMITS
from .columns import role
from .files import FORMULA
from .sheets import fold, key

FORMAT = 1  # raised only if a file written today would be read differently
MAX_CELL = 32_767  # characters
MENTION = re.compile(r"""\b(\w+) ('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
DESIGN = {"every fifth step", "place", "rate", "continuum", "vowel", "block", "session", "list"}
CONTACT = re.compile(r"mail|ip_?address|(first|last|full|sur)_?name|(session|assignment)_?id")


def export(
    result: Any, path: str | os.PathLike[str], overwrite: bool = False, *, ids: bool = False
) -> list[Path]:
    """Write a result's tidy tables, with its settings, its seed and the library's version.

    Parameters
    ----------
    result
        What `compare`, `simulate` or `sweep` returned, or any DataFrame.
    path
        ``NAME.xlsx`` gives a workbook with a sheet for each table and one for ``settings``.
        ``NAME.csv`` gives the main table, with the rest beside it as ``NAME.TABLE.csv``.
    overwrite
        Whether to replace an earlier export, all of it. Otherwise nothing at all is written.
    ids
        Whether talkers and listeners keep their own labels. Otherwise they are renumbered.

    Returns
    -------
    list of Path
        The files written.

    Examples
    --------
    >>> import phoncat as pc
    >>> run = pc.simulate(pc.load("korean_start"), iterations=100)
    >>> [file.name for file in pc.export(run, "run.csv")]
    ['run.csv', 'run.final.csv', 'run.start.csv', 'run.settings.csv']
    """
    path = Path(path).expanduser()
    if isinstance(result, pd.DataFrame):
        tables, settings = {"table": result}, result.attrs.get("settings", {})
    elif hasattr(result, "tables"):
        tables, settings = result.tables(), result.settings
    else:
        raise TypeError(f"export takes a result or a DataFrame, not a {type(result).__name__}.")
    about = {"format": FORMAT, "phoncat": __version__, "tables": list(tables)} | settings
    numbers: dict[str, int] = {}
    tables = {n: _flat(t) if ids else _renumber(t, numbers, settings) for n, t in tables.items()}
    tables["settings"] = _settings(about)
    workbook = path.suffix.lower() == ".xlsx"
    if not workbook and path.suffix.lower() != ".csv":
        raise ValueError(f"{path.name} must end in .xlsx or .csv.")
    files = [path] if workbook else _files(path, list(tables))
    for file in files:
        if file.is_dir() or (os.path.lexists(file) and not overwrite):
            raise FileExistsError(f"{file} exists. Choose another name, or pass overwrite=True.")

    # Files take their names only once all are whole, so a failure spoils no earlier export.
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as drafts:
        if workbook:
            _write_workbook(tables, Path(drafts, path.name))
        else:
            for file, table in zip(files, tables.values(), strict=True):
                _write_csv(table, Path(drafts, file.name))
            for file in set(_earlier(path, files[-1])) - set(files):
                file.unlink(missing_ok=True)
        return [Path(drafts, file.name).replace(file) for file in files]


def _files(path: Path, tables: list[str]) -> list[Path]:
    return [path, *(path.with_suffix(f".{name}{path.suffix}") for name in tables[1:])]


def _earlier(path: Path, settings: Path) -> list[Path]:
    """The files that an earlier export lists as its own. No other file is ours to delete."""
    text = settings.read_text("utf-8", "replace") if settings.is_file() else ""
    listed = re.search(r"(?m)^tables[,;](.*)", text)
    return _files(path, re.findall(r"\w+", listed[1]) if listed else [])


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """A copy with the index as columns, unless it only numbers the rows."""
    return table.reset_index(drop=table.index.name is None and table.index.dtype.kind == "i")


def _renumber(table: pd.DataFrame, numbers: dict[str, int], settings: Mapping) -> pd.DataFrame:
    """A table with each person's number, the same in every column and note of an export."""

    def number(person: object) -> int:
        return numbers.setdefault(fold(person), len(numbers) + 1)

    def mention(found: re.Match[str]) -> str:
        return f"{found[1]} '{number(found[2][1:-1])}'" if role(found[1]) else found[0]

    for level in filter(role, table.columns.names):  # as after a pivot
        table = table.rename(columns=number, level=level)
    table, feature = _flat(table), settings.get("feature")
    # A group may be a person under a header of the lab's own, unless we know better.
    design = {*map(key, [*settings.get("cues", ()), feature, *DESIGN])}
    for i, (name, cells) in enumerate(table.items()):
        header = feature if name in ("from", "to") else name
        named = pd.Series(bool(role(header) or CONTACT.search(key(header))), cells.index)
        if name in ("group", "unit") and "by" in table:
            named = ~table["by"].map(key).isin(design) | table["by"].map(role).notna()
        if named.any():
            codes, people = pd.factorize(cells.where(named))
            new = np.array([*map(number, people), None], object)[codes]
            table.isetitem(i, cells.astype(object).mask(named, new))
        else:
            table.isetitem(i, _edit(cells, MENTION, mention))
    return table


def _edit(cells: pd.Series, pattern: re.Pattern[str], to: str | Callable) -> pd.Series:
    """A column with a pattern replaced in each distinct text."""
    texts = {c for c in cells.tolist() if isinstance(c, str)} if cells.dtype.kind == "O" else ()
    new = {text: pattern.sub(to, text) for text in texts if pattern.search(text)}
    return cells.astype(object).map(lambda c: new.get(str(c), c)) if new else cells


def _plain(value: Any) -> Any:
    """A setting as JSON can hold it. A mapping keyed by tuples becomes a list of rows."""
    if isinstance(value, pd.DataFrame):
        return _plain(value.to_dict("list"))
    if isinstance(value, Mapping) and any(isinstance(k, tuple) for k in value):
        return [_plain([*(k if isinstance(k, tuple) else [k]), item]) for k, item in value.items()]
    if isinstance(value, Mapping):
        return {str(k): _plain(item) for k, item in value.items()}
    if pd.api.types.is_list_like(value):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return str(value) if isinstance(value, float) and not np.isfinite(value) else value


def _settings(about: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each setting, whose JSON runs on into further rows if one cell cannot hold it."""
    rows = []
    for name, value in about.items():
        text = json.dumps(_plain(value), ensure_ascii=False, allow_nan=False, default=str)
        rows += [(name, text[i : i + MAX_CELL]) for i in range(0, len(text), MAX_CELL)]
    return pd.DataFrame(rows, columns=["setting", "value"])


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    table = table.rename(columns=lambda name: FORMULA.sub("'", str(name)))
    for i, (_, cells) in enumerate(table.items()):
        table.isetitem(i, _edit(cells, FORMULA, "'"))
    table.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\n")


def _write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        for name, table in tables.items():
            too_much = f"The table {name!r} overfills a sheet or a cell. Export it as .csv."
            if len(table) > LIMITS["sheet_rows"]:
                raise ValueError(too_much)
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
            for r, row in enumerate([list(table.columns), *rows]):
                for c, cell in enumerate(row):
                    # Text stays text, and so does what Excel would round, such as a long seed.
                    exact = isinstance(cell, int | float) and abs(cell) < 1e15
                    write = sheet.write if exact else sheet.write_string
                    if cell is not None and write(r, c, cell if exact else str(cell)):
                        raise ValueError(too_much)
