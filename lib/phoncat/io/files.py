"""A saved file as raw cells, each row under the number that a spreadsheet gives it."""

import csv
import glob
import io
import os
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

import pandas as pd

from . import LIMITS
from .sheets import Options, Paths, key

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
ENCODINGS += ["cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030"]
TOP = 50  # the header is among this many rows
FORMULA = re.compile(r"^(?=\s*[=+@'-])")  # an export puts ' here, so that the text does not run
GUARD = re.compile(FORMULA.pattern.replace("^", "^'"))
NO_VALUE = re.compile(rb'(<c r="\w+")[^>]*><f[^<]*</f>(<v ?/>|<v>0?</v>)?</c>')  # in a sheet's XML
NO_TABLE = (
    "{} is empty, or is no table with a header that we can read. Save it as CSV UTF-8 or .xlsx: "
    "from R with write.csv(x, 'x.csv'), or from Praat as a table with a row for each token. "
    "Or pass its encoding= or delimiter=."
)


def check_size(name: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(
            f"{name} has {size:,} {unit}, and the limit is {limit:,}. Leave out what you do not "
            "need, or give a summary of the tokens and counts of the responses."
        )


def read(source: Paths, known: set, text: set, options: Options) -> dict[str, pd.DataFrame]:
    """Each file's table, whose header names `known` columns. Those of `text` stay as typed."""
    paths: dict[Path, Path] = {}
    for given in [source] if isinstance(source, str | os.PathLike) else source:
        path = Path(given).expanduser()
        found = [str(path)] if path.is_file() else sorted(glob.glob(str(path), recursive=True))
        if not any(map(os.path.isfile, found)):
            raise FileNotFoundError(f"There is no file {path}. For a folder, add /*.csv.")
        paths |= {Path(file).resolve(): Path(file) for file in found}
    if not paths:
        raise ValueError("The list of files is empty.")
    name = path.name if len(paths) == 1 else "The list of files"
    check_size(name, sum(path.stat().st_size for path in paths), LIMITS["bytes"], "bytes")
    tables, alike = {}, len({path.stem for path in paths}) < len(paths)
    for path in paths.values():
        name = path.as_posix() if alike else path.name
        if path.suffix.lower() in WORKBOOKS:
            tables[name] = _workbook(path, known, options.sheet)
        else:
            tables[name] = _delimited(path, known, text, options)
    return tables


def _header(rows: Sequence[Sequence[object]], known: set[str]) -> tuple[int, int]:
    """How many of the columns that we look for the likeliest header names, and its row."""
    named = [len(known & {*map(key, row)}) if sum(map(bool, row)) > 1 else -1 for row in rows]
    return max(named), named.index(max(named))


def _unpack(path: Path) -> Path | io.BytesIO:
    """A workbook in which a formula with no saved value is an error, and not a blank or 0."""
    with ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        check_size(path.name, size, LIMITS["bytes"], "bytes unpacked")
        # openpyxl and XlsxWriter compute nothing, and so ask the spreadsheet to.
        if b'fullCalcOnLoad="1"' not in archive.read("xl/workbook.xml"):
            return path
        error = rb'\1 t="str"><v>#FORMULA_WITH_NO_SAVED_VALUE!</v></c>'
        with ZipFile(copy := io.BytesIO(), "w") as marked:
            for part in archive.namelist():
                marked.writestr(part, NO_VALUE.sub(error, archive.read(part)))
    return io.BytesIO(copy.getvalue())


def _workbook(path: Path, known: set[str], sheet: str | None) -> pd.DataFrame:
    """The one visible sheet that holds a table. An error cell is its text, such as #REF!."""
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_object(_unpack(path) if is_zipfile(path) else path) as book:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            asked = [name for name in book.sheet_names if name.lower() == str(sheet).lower()]
            names = shown if sheet is None else asked
            pages = {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in names}
    except (CalamineError, BadZipFile, KeyError) as error:
        raise ValueError(f"{path.name} is no workbook ({error}). Save it again.") from None
    tops = {n: _header(p.to_python(False, TOP), known) for n, p in pages.items() if p.height}
    tables = [name for name, (named, _) in tops.items() if named > 1] or list(tops)
    if len(tables) != 1:
        problem = "several tables" if tables else f"no table in the sheet {sheet or shown!r}"
        raise ValueError(f"{path.name} has {problem}. Choose from {tables or shown} with sheet=.")
    page, top = pages[tables[0]], tops[tables[0]][1]
    rows = page.to_python(False, preserve_errors=True)
    cells = [[c.value if isinstance(c, CellError) else c for c in row] for row in rows]
    for (first, left), (last, _) in page.merged_cell_ranges or []:
        for row in cells[first : last + 1] if first > top else []:
            row[left : left + 1] = cells[first][left : left + 1]  # a label merged down a block
    return pd.DataFrame(cells[top + 1 :], range(top + 2, len(cells) + 1), cells[top], dtype=object)


def _detect(path: Path) -> str:
    """A text file's encoding. Garbled labels may merge, so a weak guess will not do."""
    import chardet

    data = path.read_bytes()
    guess = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
    name = guess["encoding"]
    if not name:  # a binary file
        raise ValueError(NO_TABLE.format(path.name))
    # Lone accents, as in café, say little about the code page, but are safe to read as Western.
    western = data.decode(name, "replace") == data.decode("cp1252", "replace")
    if guess["confidence"] < 0.05 and (not western or re.search(rb"[\x80-\xdf][\x80-\xff]", data)):
        raise ValueError(
            f"{path.name} is in an encoding that is unclear. Save it as CSV UTF-8 or .xlsx, or "
            "pass encoding='cp1252' (Western), 'cp949' (Korean) or the like."
        )
    return name


def decode(path: Path, encoding: str | None) -> str:
    """A text file with plain line ends."""
    try:
        return path.read_text(encoding or _detect(path)).lstrip("\ufeff")
    except (UnicodeError, LookupError):
        raise ValueError(NO_TABLE.format(path.name)) from None


def _delimited(path: Path, known: set[str], as_text: set[str], options: Options) -> pd.DataFrame:
    """A text file's table, parted by the separator that gives the likeliest header."""
    name, encoding = path.name, options.encoding or _detect(path)
    text = decode(path, encoding)
    check_size(name, text.count("\n") - 1, LIMITS["rows"], "rows")
    lines = [f"{line}\n" for line in text[:100_000].split("\n", TOP)[:TOP]]
    marks = options.delimiter or "\t;|, "
    splits = {m: list(csv.reader(lines, delimiter=m, skipinitialspace=True)) for m in marks}
    heads = {mark: _header(rows, known) for mark, rows in splits.items()}
    # Any title splits at its spaces, so they part the cells only if nothing else does.
    sep = max(heads, key=lambda mark: min(heads[mark][0], 0.5) if mark == " " else heads[mark][0])
    named, top = heads[sep]
    if named < 0 or path.suffix.lower() in (".textgrid", ".json"):
        raise ValueError(NO_TABLE.format(name))
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    header = [GUARD.sub("", column) for column in next(islice(reader, top, None))]
    text = "".join(text.split("\n", reader.line_num)[reader.line_num :])
    if text.startswith(f'"1"{sep}') and len(splits[sep][top + 1]) > len(header):
        header.insert(0, "")  # R's write.table gives its row names no header
    # Where semicolons part the cells, 1.234 may be a thousand, so no number is taken on trust.
    doubt = sep == ";" or options.decimal == ","
    typed = [i for i, column in enumerate(header) if doubt or key(column) in as_text]
    try:
        body = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=sep,
            names=range(len(header) + 1),  # a spare column shows up the rows that run over
            dtype=dict.fromkeys(typed, object),
            keep_default_na=False,
            na_values=[""] if sep == " " else ["", "NA", "--undefined--"],
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        found = re.search(r"(line|row) (\d+)", str(error))  # lines count from 1, and rows from 0
        row = top + 1 + (int(found[2]) + (found[1] == "row") if found else 0)
    else:
        if (at := _misaligned(body, text, sep)) is None:
            body = body.iloc[:, :-1].replace(GUARD, "") if "'" in text else body.iloc[:, :-1]
            if not options.encoding and not encoding.lower().startswith(("ascii", "utf")):
                body.attrs["guess"] = encoding
            return body.set_axis(body.index + top + 2).set_axis(header, axis=1)
        row = top + 2 + at
    raise ValueError(
        f"{name}, row {row}: the cells do not line up with the header. Look for a cell left out, "
        f"a stray quotation mark, a {sep!r} inside a cell, or a column with no name."
    )


def _misaligned(body: pd.DataFrame, text: str, sep: str) -> int | None:
    """The first row with too many cells or too few, unless nearly all stop short of a remark."""
    if not isinstance(body.index, pd.RangeIndex):  # pandas makes an index of a long first row
        return 0
    bad = body.iloc[:, -1].notna()
    if (short := body.iloc[:, -2].isna()).any() and sep != " ":  # or is its last cell just blank?
        csv.field_size_limit(LIMITS["bytes"])
        rows = csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=True)
        widths = pd.Series(map(len, rows)).clip(upper=body.shape[1] - 1)
        short = (widths < widths.quantile(0.8)) & (body.count(axis=1) > 1)  # one is a footnote
    bad[short] |= body[short].notna().any(axis=1)
    for _, cells in body.select_dtypes(exclude="number").items() if '"' in text else []:
        for cell in map(str, cells.unique()):  # two stray quotes swallow whole rows
            if 0 < cell.count("\n") * (body.shape[1] - 2) <= cell.count(sep):
                bad |= cells == cell
    return int(bad.argmax()) if bad.any() else None
