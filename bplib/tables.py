"""Rows from a file, whatever holds them: JSON Lines, JSON, delimited text or a workbook."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from bplib.errors import InputError
from bplib.files import MAX_BYTES, check_size, decode, parse_json, parse_json_lines, read_bytes

Row = tuple[str, dict[str, Any]]
Record = TypeVar("Record")

MAX_COLUMNS = 1000
_MAX_SHEET_ROWS = 1_048_576
_HEADER_WITHIN_ROWS = 20
_DELIMITERS = (",", "\t", ";", "|")
_JSON_START = re.compile(r"\s*(?:\{|\[\s*(?:[\[{\]]|$))")
_NEXT_OBJECT = re.compile(r"\s*\{[^\r\n]*(?:\}[ \t]*[\r\n]\s*\S|[\r\n]+\{)")


def read_rows(path: Path, known: Collection[str]) -> Iterator[Row]:
    """Yield (where in the file, row).

    A column whose name is in `known` apart from letter case and spacing is given that name.
    """
    content, names = read_bytes(path), frozenset(known)
    if content.startswith(b"PK\x03\x04"):
        rows = _workbook_rows(path, content, names)
    else:
        text = decode(path, content)
        if not text or text.isspace():
            raise InputError(f"{path}: the file is empty")
        rows = _json_rows(path, text) if _JSON_START.match(text) else _text_rows(path, text, names)
    del content
    for where, row in rows:
        renamed = dict(zip(_renamed(tuple(row), names), row.values(), strict=True))
        if len(renamed) < len(row):
            raise InputError(f"{path}, {where}: two of the columns {list(row)} have one name")
        yield where, renamed


def convert_rows(
    path: Path, rows: Iterable[Row], convert: Callable[[dict[str, Any]], Record]
) -> list[Record]:
    """Every row converted, or an error with the file, the place and the cause."""
    records = []
    for where, row in rows:
        try:
            records.append(convert(row))
        except ValueError as error:
            raise InputError(f"{path}, {where}: {str(error)[:300]}") from None
    if not records:
        raise InputError(f"{path}: the file has no rows")
    return records


def column_name(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


@lru_cache(maxsize=256)
def _renamed(headings: tuple[str, ...], known: frozenset[str]) -> list[str]:
    by_letters = {name.replace("_", ""): name for name in known}
    return [by_letters.get(column_name(heading).replace("_", ""), heading) for heading in headings]


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    if _NEXT_OBJECT.match(text):
        yield from ((f"line {line}", row) for line, row in parse_json_lines(path, text))
    else:
        yield from _rows_within(path, parse_json(path, text))


def _rows_within(path: Path, value: Any, keys: tuple[str, ...] = ()) -> Iterator[Row]:
    """Rows in a list, under ids, under splits, or in the one list that a wrapping object holds."""
    if isinstance(value, list):
        for number, row in enumerate(value, start=1):
            where = " ".join([*keys, f"item {number}"])
            if not isinstance(row, dict):
                raise InputError(f"{path}, {where}: expected a JSON object")
            yield where, _with_keys(row, keys)
        return
    lists = [key for key, item in value.items() if _is_list_of_rows(item)]
    if all(isinstance(item, dict) or _is_list_of_rows(item) for item in value.values()) and not (
        lists and len(lists) < len(value)
    ):
        for key, item in value.items():
            yield from _rows_within(path, item, (*keys, key))
    elif len(lists) == 1 and not keys and not {"question", "target"} & set(value):
        yield from _rows_within(path, value[lists[0]])
    else:
        yield "entry " + "/".join(keys) if keys else "line 1", _with_keys(value, keys)


def _is_list_of_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _with_keys(row: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    """The keys above a row can say which split it belongs to."""
    return row | {"listed_under": "/".join(keys)} if keys else row


def _is_header(cells: Sequence[str], known: frozenset[str]) -> bool:
    return len(known.intersection(_renamed(tuple(cells[: MAX_COLUMNS + 1]), known))) >= 2


def _text_rows(path: Path, text: str, known: frozenset[str]) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES - 1)
    opening = list(islice(io.StringIO(text[:200_000], newline=""), _HEADER_WITHIN_ROWS))
    for skipped, line in enumerate(opening):
        for delimiter in _DELIMITERS:
            if _is_header(next(csv.reader([line], delimiter=delimiter), []), known):
                body = text[sum(map(len, opening[:skipped])) :]
                return _under_header(path, _records(path, body, delimiter, skipped))
    raise _no_header(path, opening[0])


def _records(path: Path, body: str, delimiter: str, skipped: int) -> Iterator[tuple[str, list]]:
    lines = (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", body))
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield f"line {line}", cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quotation mark is out of place ({error})"
        ) from None


def _under_header(
    path: Path, records: Iterator[tuple[str, list[str]]], ragged: bool = False
) -> Iterator[Row]:
    where, header = next(records)
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path}, {where}: more than {MAX_COLUMNS:,} columns")
    while not header[-1].strip():
        header.pop()
    header = [name if name.strip() else f"column {n}" for n, name in enumerate(header, start=1)]
    if len(set(header)) < len(header):
        raise InputError(f"{path}, {where}: two of the columns {header} have one name")
    width = len(header)
    for where, cells in records:
        if not "".join(cells).strip():
            continue
        if "".join(cells[width:]).strip() or (len(cells) < width and not ragged):
            raise InputError(f"{path}, {where}: {len(cells)} cells, but the header has {width}")
        yield where, dict(zip(header, cells + [""] * (width - len(cells)), strict=False))


def _workbook_rows(path: Path, content: bytes, known: frozenset[str]) -> Iterator[Row]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(path, len(content), sum(part.file_size for part in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        tables = {}
        for sheet in book.worksheets:
            opening = islice(_sheet_records(path, sheet), _HEADER_WITHIN_ROWS)
            headers = [n for n, (_, cells) in enumerate(opening) if _is_header(cells, known)]
            if headers:
                tables[sheet.title] = islice(_sheet_records(path, sheet), headers[0], None)
        if len(tables) > 1:
            raise InputError(f"{path}: the sheets {list(tables)} all hold tables; keep one")
        if not tables:
            raise _no_header(path, "")
        (records,) = tables.values()
        yield from _under_header(path, records, ragged=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise InputError(f"{path}: not a readable xlsx workbook ({error})") from None


def _sheet_records(path: Path, sheet: Any) -> Iterator[tuple[str, list[str]]]:
    sheet.reset_dimensions()  # the stated size can be wrong, and would cut rows off
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        if number > _MAX_SHEET_ROWS or len(values) > MAX_COLUMNS:
            limit = f"{_MAX_SHEET_ROWS:,} rows or {MAX_COLUMNS:,} columns"
            raise InputError(f"{path}, row {number}: the sheet has more than {limit}")
        yield f"row {number}", ["" if value is None else str(value) for value in values]


def _no_header(path: Path, first_line: str) -> InputError:
    opening = f" It starts with {first_line.strip()[:80]!r}." if first_line.strip() else ""
    return InputError(
        f"{path}: not JSON, and no header with known column names in its first "
        f"{_HEADER_WITHIN_ROWS} rows.{opening}"
    )
