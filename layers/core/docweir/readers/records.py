"""Read JSON and JSON Lines. Similar records become a table, and the rest becomes `path: value` lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import TypeGuard

from docweir.chunking import read_plain
from docweir.errors import Hold
from docweir.model.blocks import Block, Extraction
from docweir.model.holds import HoldCode
from docweir.readers.limits import check_cells, check_nesting, too_deep
from docweir.readers.tables import table_blocks

_Fields = list[tuple[str, str]]  # paths and values

_HEADING_LEVELS = 3  # of plain objects; lists of records get a heading at any depth
_LONGEST_CELL = 300  # characters: a longer value is prose, which reads better outside a table
_LONGEST_FLAT_RECORD = 600  # characters: a longer record may be cut between chunks, so its parts must name it
_LONGEST_NAME = 80
_NAME_KEYS = [re.compile(pattern, re.IGNORECASE) for pattern in ("^(name|title|label)$", "(name|title)$", "^.?id$")]
_NOT_SPACE = re.compile(r"\S")


class _Object(list[tuple[str, object]]):
    """A JSON object as a list of pairs, because a dict would lose a repeated key."""


def read_json(text: str) -> Extraction:
    check_cells(text.count('":'))  # a quick refusal, before memory is spent on each field
    # Numbers stay as they were written: 1.10 is not 1.1, and a long id is no float.
    decoder = json.JSONDecoder(
        object_pairs_hook=_Object, parse_float=str, parse_int=str, parse_constant=str, strict=False
    )
    documents = []
    try:
        start = _NOT_SPACE.search(text)
        while start:
            document, end = decoder.raw_decode(text, start.start())
            documents.append(document)
            start = _NOT_SPACE.search(text, end)
        return Extraction(_blocks(documents[0] if len(documents) == 1 else documents, level=1, owner=""))
    except json.JSONDecodeError as error:
        raise broken_json(error) from None
    except RecursionError:
        raise too_deep() from None


def read_json_or_plain(text: str) -> Extraction:
    """Read text that starts like JSON, but whose file name does not promise it."""
    try:
        return read_json(text)
    except Hold:
        return Extraction(read_plain(text))


def broken_json(error: json.JSONDecodeError) -> Hold:
    reason = f"The JSON breaks on line {error.lineno}, column {error.colno} ({error.msg})."
    return Hold(HoldCode.DAMAGED, reason, "Correct that line, or rename the file to .txt to index it as text.")


def _blocks(value: object, level: int, owner: str) -> list[Block]:
    """Return the blocks of a JSON value, with headings from `level` down.

    `owner` names the records that contain the value. Headings repeat it, so that each chunk says which record it is
    from.
    """
    check_nesting(level)
    if _is_records(value):
        return _record_blocks(value, level, owner)
    if not isinstance(value, _Object):
        return _paragraph(list(_fields(value)))
    plain, sections = _Object(), _Object()
    for pair in value:
        is_section = _has_records(pair[1]) or (level <= _HEADING_LEVELS and isinstance(pair[1], _Object) and pair[1])
        (sections if is_section else plain).append(pair)
    # The plain fields come first, or they would fall under the last heading.
    blocks = _paragraph(list(_fields(plain)))
    for key, part in sections:
        title = _shown(key) or '""'
        blocks.append(Block("heading", f"{owner}: {title}" if owner else title, min(level, 6)))
        blocks += _blocks(part, level + 1, owner)
    return blocks


def _is_records(value: object) -> TypeGuard[list[object]]:
    """Return whether the value is an array that holds objects or arrays."""
    return type(value) is list and any(isinstance(member, list) for member in value)


def _has_records(value: object) -> bool:
    return any(_has_records(part) for _, part in value) if isinstance(value, _Object) else _is_records(value)


def _record_blocks(members: list[object], level: int, owner: str) -> list[Block]:
    rows = [member for member in members if type(member) is list and not _is_records(member)]
    if len(rows) == len(members) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1:
        return table_blocks([list(map(_shown, row)) for row in rows])
    check_cells(len(members))
    records = [list(_fields(member)) for member in members]
    if any(_is_long(record) and _has_records(member) for member, record in zip(members, records, strict=True)):
        return _record_sections(members, level, owner)
    table = _table(records) if all(isinstance(member, _Object) for member in members) else None
    if table:
        return [table]
    return list(chain.from_iterable(map(_paragraph, records)))


def _is_long(record: _Fields) -> bool:
    return sum(len(path) + len(value) for path, value in record) > _LONGEST_FLAT_RECORD


def _record_sections(members: list[object], level: int, owner: str) -> list[Block]:
    """Return the blocks of each record, under a heading with its name. `owner` names the records that contain them."""
    blocks = []
    for number, member in enumerate(members, 1):
        name = _name(member) or f"[{number}]"
        path = f"{owner}, {name}"[-3 * _LONGEST_NAME :] if owner else name
        blocks.append(Block("heading", path, min(level, 6)))
        blocks += _blocks(member, level + 1, path)
    return blocks


def _name(record: object) -> str:
    """Return the value that best names a record: its name, title or id, or else its first short value."""
    if not isinstance(record, _Object):
        return ""
    short = [(key, value) for key, value in record if isinstance(value, str) and 0 < len(value) <= _LONGEST_NAME]
    for pattern in _NAME_KEYS:
        short_named = [pair for pair in short if pattern.search(pair[0])]
        if short_named:
            short = short_named
            break
    if not short:
        return ""
    key, value = map(_shown, short[0])
    return " ".join((value if any(map(str.isalpha, value)) else f"{key} {value}").split())


def _table(records: list[_Fields]) -> Block | None:
    """Return the records as a table, or None if they differ too much, repeat a key or have a long value.

    At least half of the table's cells must have a value.
    """
    names = list(dict.fromkeys(name for name, _ in chain.from_iterable(records)))
    cells = len(names) * len(records)
    if len(records) < 2 or not 0 < cells <= 2 * sum(map(len, records)):
        return None
    check_cells(cells)
    rows = [names]
    for record in records:
        values = dict(record)
        if len(values) < len(record) or any(len(value) > _LONGEST_CELL for value in values.values()):
            return None
        rows.append([values.get(name, "") for name in names])
    return Block("table", rows=rows, header_rows=1)


def _fields(value: object, path: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    check_nesting(depth)
    if isinstance(value, _Object) and value:
        for key, member in value:
            yield from _fields(member, f"{path}.{_shown(key)}" if path else _shown(key), depth + 1)
    elif _is_records(value):
        for number, member in enumerate(value, 1):
            yield from _fields(member, f"{path}[{number}]", depth + 1)
    elif isinstance(value, list):
        yield path, ", ".join(map(_shown, value))
    else:
        yield path, _shown(value)


def _shown(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    return value.encode(errors="replace").decode().replace("\r\n", "\n").strip()  # JSON can spell half a character


def _paragraph(fields: _Fields) -> list[Block]:
    text = "\n".join(f"{name}: {value}".strip() if name else value for name, value in fields)
    return [Block("paragraph", text)] if text.strip() else []
