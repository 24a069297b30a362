"""Read CSV and TSV, whatever the delimiter."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from docweir.errors import Hold
from docweir.model.blocks import Extraction
from docweir.model.holds import HoldCode
from docweir.readers.limits import MAX_TEXT_BYTES, check_cells
from docweir.readers.regions import sheet_blocks
from docweir.readers.tables import Row

_DELIMITERS = "\t;,|"  # on a tie the first wins, because values have commas more often than tabs
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 500_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;]*\n')
_COLUMN_OF_DECIMALS = re.compile(r"[^,\t|\n]*(?:\n+-?[\d.]+(?:,\d+)?)+\n*")

csv.field_size_limit(MAX_TEXT_BYTES)


def read_delimited(text: str) -> Extraction:
    hint = _EXCEL_HINT.match(text)
    delimiter = hint[1] if hint else _find_delimiter(text)
    if hint:
        text = text[hint.end() - 1 :]  # its line break stays, so that messages give the file's own line numbers
    check_cells(max(text.count(delimiter) // 2, text.count("\n")))  # a quick refusal; the exact count follows
    text = text.replace("\xa0", " ")  # padding from web pages
    clean = _without_formula if '="' in text else str.strip
    rows = [list(map(clean, row)) for row in _rows(text, delimiter)]
    filled = [row for row in rows if any(row)]
    if len(rows) >= 2 * len(filled) - 1:  # double line ends, from a Windows program that wrote in text mode
        rows = filled
    return Extraction(sheet_blocks(rows))


def agreement(text: str, delimiter: str) -> float:
    """Return the share of the first rows that this delimiter cuts into one and the same number of fields."""
    widths = Counter(_widths(text, delimiter))
    most = max((count for width, count in widths.items() if width > 1), default=0)
    return most / (widths.total() or 1)


def _widths(text: str, delimiter: str) -> list[int]:
    rows = csv.reader(io.StringIO(text[:_SAMPLE_CHARACTERS]), delimiter=delimiter, skipinitialspace=True)
    return [len(row) for row in islice(rows, _SAMPLE_ROWS) if row]


def _find_delimiter(text: str) -> str:
    if _COLUMN_OF_DECIMALS.fullmatch(text[:5000].rpartition("\n")[0]):
        return ";"  # there is one column, and its commas are decimal
    best = max(_DELIMITERS, key=lambda delimiter: agreement(text, delimiter))
    if best != "," and agreement(text, best) > 0.3:
        return best
    # Many programs leave out a row's empty last cells. Then commas inside the values can be the more regular ones.
    return next((delimiter for delimiter in "\t;|" if _beats_commas(text, delimiter)), ",")


def _beats_commas(text: str, delimiter: str) -> bool:
    """Return whether this delimiter fits the text better than a comma does.

    It must split nearly every row, into no more fields than the row of column names has.
    """
    widths, by_commas = _widths(text, delimiter), _widths(text, ",")
    first = next((number for number, width in enumerate(widths) if width > 1), None)
    if first is None or first > 5 or (first and by_commas[0] > 1 and agreement(text, ",") > 0.9):
        return False
    fitting = sum(1 < width <= widths[first] for width in widths[first:])
    if fitting < 0.8 * len(widths[first:]):
        return False
    sample = text[:5000]
    commas_in_values = len(re.findall(r", |(?<=\d),\d", sample))
    return sum(widths) >= sum(by_commas) or commas_in_values >= 0.8 * sample.count(",")


def _without_formula(cell: str) -> str:
    """Return the cell's value, with ="007" changed to 007. Programs write that so Excel keeps the leading zeros."""
    cell = cell.strip()
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _rows(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    lines_read = 0
    try:
        for row in reader:
            rows.append(row)
            lines_read = reader.line_num
    except csv.Error:
        rows += _rows_with_stray_quote(text, delimiter, lines_read, len(rows[-1]) if rows else None)
    return rows


def _rows_with_stray_quote(text: str, delimiter: str, lines_read: int, width: int | None) -> list[Row]:
    """Return the rows after the first `lines_read` lines, in a file with a misplaced quotation mark.

    Raises Hold if the mark joins rows, or if the first row does not have the expected `width` in cells.
    """
    lines = text.removesuffix("\n").split("\n")[lines_read:]
    if delimiter == "\t":  # most programs that write tabs quote nothing
        rows = [line.split("\t") for line in lines]
    else:
        rows = list(csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True))
    swallowed_rows = len(rows) != len(lines) or "\n" in "".join(rows[-1])
    if swallowed_rows or width not in (None, len(rows[0])):
        reason = f"A quotation mark in the row that starts on line {lines_read + 1} is not closed properly."
        raise Hold(HoldCode.DAMAGED, reason, 'Close it, and write a quotation mark inside a value as "".') from None
    return rows
