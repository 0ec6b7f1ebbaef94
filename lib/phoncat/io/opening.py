"""From files or a DataFrame to a sheet, with labels as text and cues as numbers in our units."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from . import LIMITS, files
from .columns import BARS, CUES, LABELS, LOWER, PARTS, label, one_case
from .sheets import ERROR, Options, Sheet, Source, fold, key, parse_header, trim
from .values import measure


def open_sheet(source: Source, kind: str, options: Options, counts: Sequence[str] = ()) -> Sheet:
    """A table in which we look for these `counts`, beside the usual cues and labels."""
    cues, by = ([key(name) for name in names] for names in (options.cues, options.by))
    columns, labels, units = map(_keyed, (options.columns, options.labels, options.units))
    named = {*LABELS, *by, *labels}
    timed = [*units, *(ours for ours, theirs in columns.items() if parse_header(str(theirs))[1])]
    timed = [name.removesuffix("_mean").removesuffix("_sd") for name in timed if name not in counts]
    measures = {c + s: c for c in [*CUES, *cues, *timed] for s in ("", "_mean", "_sd")}
    text = {*named, *counts} - set(BARS)
    wanted = {*text, *counts, *measures, *(f"{cue}_n" for cue in measures.values())}
    table = _load(source, kind, options._replace(columns=columns), text, wanted)
    if not any(name in table for name in measures) and all(name in table for name in BARS):
        measures |= dict.fromkeys(BARS[:2], next(iter(units), "vot"))
    table.require(*labels, *units.keys() - {measures.get(name) for name in table.cells})
    for name in table.cells:
        if name in measures and name not in by:
            measure(table, name, units.get(name) or units.get(measures[name]))
        elif name in named:
            label(table, name, labels.get(name))
            for error in filter(ERROR.fullmatch, table.levels(name)):
                table.refuse(name, table[name] == error, "is a formula's error. Correct it.")
            if name in LOWER:
                one_case(table, name)
        elif table.from_file and table[name].dtype.kind == "O":
            if name in counts:  # where a blank may stand for 0, a failed formula must not
                table.refuse(name, table[name].isin({"#N/A"} - table.missing), "is no count.")
            try:
                table.number(name)
            except ValueError:  # a column that we do not know is numbers if it can be
                label(table, name)
    table.cells = table.cells.dropna(how="all") if table.from_file else table.cells
    if table.cells.empty:
        raise ValueError(f"{table.name} has no rows below its header.")
    if guess := table.attrs.pop("guess", None):
        shown = [text for name in LOWER for text in table.levels(name) if not text.isascii()]
        table.note(f"with no encoding= given, guessed {guess}, and read {shown[:20] or 'it'}")
    return table


def _keyed(option: Mapping | None) -> dict[str, Any]:
    return {key(name): value for name, value in (option or {}).items()}


def _load(source: Source, kind: str, options: Options, text: set[str], wanted: set[str]) -> Sheet:
    """The raw cells of a DataFrame, or of files one below the other, under our names."""
    for option, allowed in {"decimal": (".", ","), "outliers": ("keep", "drop")}.items():
        if getattr(options, option) not in (None, *allowed):
            raise ValueError(f"{option} must be one of {allowed}, or None.")
    name = f"The {kind} table"
    if isinstance(source, pd.DataFrame):
        indexed = set(source.index.names) & wanted - set(source)
        parts = {name: source.reset_index() if indexed else source}
    else:
        ours = {key(theirs): name for name, theirs in (options.columns or {}).items()}
        text = text | {theirs for theirs in ours if ours[theirs] in text}
        parts = files.read(source, wanted | set(ours), text, options)
    attrs: dict[str, Any] = {"notes": []}
    shapes = []
    for file, part in parts.items():
        attrs |= part.attrs
        parts[file], headers = _rename(file, part, wanted, options)
        shapes.append({ours: parse_header(typed)[1] for ours, typed in headers.items()})
        if shapes[-1] != shapes[0]:
            raise ValueError(f"{file} has the columns {list(part)}, unlike the files before it.")
    name, cells = (name, pd.concat(parts)) if len(parts) > 1 else parts.popitem()
    cells.attrs = {}  # or pandas would copy them at every step
    files.check_size(name, len(cells), LIMITS["rows"], "rows")
    attrs |= {"outliers": options.outliers} if options.outliers else {}
    missing = set(map(trim, marks if is_list_like(marks := options.missing) else [marks]))
    from_file = not isinstance(source, pd.DataFrame)
    return Sheet(kind, name, cells, headers, from_file, missing, options.decimal, attrs)


def _rename(
    name: str, cells: pd.DataFrame, wanted: set[str], options: Options
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The cells with our name for each column that we look for, and those columns' own headers.

    Where two headers give one name, as f0 and f0_hz do, the one spelled as asked for has it.
    """
    typed, given = [trim(header) for header in cells.columns], options.columns or {}
    asked = [a + part for a in (*options.cues, *options.by) for part in ("", *PARTS)]
    spelled = {key(header): header for header in [*sorted(wanted), *asked]}
    chosen: dict[int, str] = {}
    for ours, theirs in [*given.items(), *((k, v) for k, v in spelled.items() if k not in given)]:
        found = [i for i, h in enumerate(typed) if key(h) == key(theirs) and i not in chosen]
        for same in (fold, trim) if ours in given else (fold,):
            found = [i for i in found if same(typed[i]) == same(theirs)] or found
        if len(found) > 1 or (ours in given and not found):
            raise ValueError(
                f"{name} has {'two columns' if found else 'no column'} for {ours!r}, among "
                f"{typed}. Choose one, with columns={{{ours!r}: 'your header'}}."
            )
        chosen |= dict.fromkeys(found, ours)
    names: list[str] = []
    for i, header in enumerate(typed):
        header = f"{header} (unused)" if fold(header) in chosen.values() else header
        names.append(chosen.get(i, f"{header} ({i + 1})" if header and header in names else header))
    cells = cells.set_axis(names, axis=1).drop(columns="", errors="ignore")
    return cells, {ours: typed[i] for i, ours in chosen.items()}
