"""Reads a sidecar: the file `<file>.metadata.json` with a document's attributes, in Bedrock's short or long form."""

import json
import math
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from docweir.errors import Hold
from docweir.model.access import MAX_AUDIENCES
from docweir.model.blocks import Metadata, Value
from docweir.model.chunk_limits import MAX_KEY_LENGTH, MAX_LIST_LENGTH, is_bedrocks
from docweir.model.holds import HoldCode
from docweir.model.visibility import SIDECAR_LABELS, label_named
from docweir.readers.text import decode

# Bedrock's limits.
MAX_SIDECAR_BYTES = 10_240
MAX_ATTRIBUTES = 50
MAX_STRING = 2048

_ATTRIBUTES = "metadataAttributes"
_STRUCTURE = "documentStructureConfiguration"
_STRAIGHT_QUOTES = str.maketrans("'\u2018\u2019\u201c\u201d\u201e", '"' * 6)
_LABEL_NAMES = "|".join(SIDECAR_LABELS)
_LABEL = re.compile(rf'["{{,]\s*({_LABEL_NAMES})"?\s*:\s*', re.IGNORECASE)
_USE_THIS_SHAPE = 'Write it as {"metadataAttributes": {"name": "value"}}.'
# For each type of the long form: the field that has the value, and the Python types that it may have.
_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "STRING": ("stringValue", (str,)),
    "NUMBER": ("numberValue", (int, float)),
    "BOOLEAN": ("booleanValue", (bool,)),
    "STRING_LIST": ("stringListValue", (list,)),
}


@dataclass(frozen=True)
class Sidecar:
    attributes: Metadata = field(default_factory=dict)
    embedded: list[str] = field(default_factory=list)  # the keys whose values are added to the chunk's text
    notes: list[str] = field(default_factory=list)


def read_sidecar(data: bytes) -> Sidecar:
    """Return a valid sidecar. Otherwise raise a Hold that names the line, and never quotes a value."""
    if len(data) > MAX_SIDECAR_BYTES:
        raise Hold(HoldCode.BAD_SIDECAR, f"The sidecar takes {len(data):,} bytes, over Bedrock's 10 KB.", "Shorten it.")
    try:
        text = decode(data)
    except Hold:
        raise _bad(1, "this is not text", "Save it as JSON in UTF-8.") from None

    entries, structure = _top_level(text)
    attributes = {}
    embedded = []
    for key, entry in entries.items():
        try:
            attributes[key], is_embedded = _attribute(key, entry)
        except ValueError as error:
            raise _bad(_line(text, key), f"{_quoted(key)} {error}", "Correct or remove that attribute.") from None
        if is_embedded:
            embedded.append(key)
    return Sidecar(attributes, embedded, _structure_notes(text, structure))


def salvage_attributes(data: bytes) -> Metadata:
    """Return the attributes that can still be read from an invalid sidecar.

    The caller uses them to see whether the sidecar tries to change who may read the document.
    """
    try:
        text = decode(data)
    except Hold:
        return {}
    try:
        sidecar = json.loads(text)
    except (ValueError, RecursionError):
        sidecar = _labels_in_broken_json(text)
    if not isinstance(sidecar, dict):
        return {}
    entries = sidecar.get(_ATTRIBUTES)
    if isinstance(entries, dict):
        sidecar |= entries
    attributes = {}
    for key, entry in sidecar.items():
        with suppress(ValueError):
            attributes[key], _ = _attribute(key, entry)
    return attributes


def _labels_in_broken_json(text: str) -> dict[str, object]:
    """Return the access labels whose own values can be read, despite a mistake elsewhere or the wrong quotes."""
    text = text[:MAX_SIDECAR_BYTES].translate(_STRAIGHT_QUOTES)
    labels: dict[str, object] = {}
    for match in _LABEL.finditer(text):
        with suppress(ValueError, RecursionError):
            labels[match[1]], _ = json.JSONDecoder().raw_decode(text, match.end())
    return labels


def _top_level(text: str) -> tuple[dict[str, Any], object]:
    """Return the entries of "metadataAttributes", and the settings for a CSV's columns."""
    sidecar = _parse(text)
    entries = sidecar.pop(_ATTRIBUTES, None) if isinstance(sidecar, dict) else None
    if not isinstance(entries, dict):
        raise _bad(_line(text, _ATTRIBUTES), f'there is no "{_ATTRIBUTES}" object', _USE_THIS_SHAPE)
    structure = sidecar.pop(_STRUCTURE, None)
    # Another key may be an access list, so it must not be ignored.
    stray = next(iter(sidecar), None)
    if stray is not None:
        raise _bad(_line(text, stray), f'{_quoted(stray)} stands outside "{_ATTRIBUTES}"', _USE_THIS_SHAPE)
    if len(entries) > MAX_ATTRIBUTES:
        line = _line(text, list(entries)[MAX_ATTRIBUTES])
        raise _bad(line, f"there are more than {MAX_ATTRIBUTES} attributes", "Remove some.")
    return entries, structure


def _parse(text: str) -> Any:
    def refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise _bad(_line(text, key, 1), f"{_quoted(key)} is given twice", "Keep one of the two.")
        return dict(pairs)

    try:
        return json.loads(text, object_pairs_hook=refuse_repeated_keys)
    except json.JSONDecodeError as error:
        raise _bad(error.lineno, f"the JSON breaks at column {error.colno} ({error.msg})", _USE_THIS_SHAPE) from None
    except (RecursionError, ValueError):
        raise _bad(1, "the JSON is nested too deeply or has an endless number", _USE_THIS_SHAPE) from None


def _structure_notes(text: str, structure: object) -> list[str]:
    """Return a note if the sidecar has Bedrock's settings for a CSV's columns, which docweir does not use.

    Raises Hold if those settings include or exclude columns.
    """
    # docweir indexes every column, so a sidecar that wants some left out must hold the file.
    if re.search(r'"fieldsTo(?:In|Ex)clude": \[[^\]]', json.dumps(structure)):
        repair = f'Delete unwanted columns from the file, and "{_STRUCTURE}" from the sidecar.'
        raise _bad(_line(text, _STRUCTURE), "columns are chosen, but docweir would index all of them", repair)
    note = f'The sidecar\'s "{_STRUCTURE}" is not used: columns are indexed as text, not as metadata.'
    return [note] if structure else []


def _attribute(key: str, entry: object) -> tuple[Value, bool]:
    """Return an attribute's value, and whether it is embedded with the text.

    Raises ValueError if it is invalid, with a message that is written to follow the key's name.
    """
    if not key.strip() or len(key) > MAX_KEY_LENGTH or not key.isprintable():
        raise ValueError(f"must be a name of 1 to {MAX_KEY_LENGTH} printable characters")
    if is_bedrocks(key):
        raise ValueError("is a name that Bedrock reserves")
    value, is_embedded = _long_form(entry) if isinstance(entry, dict) else (entry, False)
    # The list of audiences never reaches Bedrock, so Bedrock's limit on lists does not apply to it.
    max_members = MAX_AUDIENCES if label_named(key) == "audience" else MAX_LIST_LENGTH
    return _checked(value, max_members), is_embedded


def _long_form(entry: dict[str, Any]) -> tuple[object, bool]:
    match {"includeForEmbedding": False} | entry:
        case {"value": {"type": str(kind), **fields}, "includeForEmbedding": bool(is_embedded), **rest} if not rest:
            if kind not in _TYPES:
                raise ValueError(f"must have one of the types {', '.join(_TYPES)}")
            name, types = _TYPES[kind]
            if list(fields) != [name] or type(fields[name]) not in types:
                raise ValueError(f'has the type {kind}, so it needs "{name}" with a value of that type')
            return fields[name], is_embedded
    raise ValueError('must be a plain value or {"value": {"type": ...}, "includeForEmbedding": true or false}')


def _checked(value: object, max_members: int) -> Value:
    if isinstance(value, str):
        return _checked_string(value)
    if isinstance(value, list):
        if not 1 <= len(value) <= max_members or not all(isinstance(member, str) for member in value):
            raise ValueError(f"must be a list of 1 to {max_members} strings")
        return [_checked_string(member) for member in value]
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, int):
        if abs(value) > 2**53:
            raise ValueError("has more digits than Bedrock keeps, so it must be a string")
        return value
    raise ValueError("must be a string, a number, true, false or a list of strings")


def _checked_string(value: str) -> str:
    has_half_character = re.search("[\ud800-\udfff]", value)
    if not 1 <= len(value) <= MAX_STRING or has_half_character:
        raise ValueError(f"must have 1 to {MAX_STRING:,} whole characters")
    return value


def _line(text: str, key: str, occurrence: int = 0) -> int:
    """Return the number of the line on which a key stands, or 1. `occurrence` chooses among repeats, from 0."""
    starts = []
    for found in re.finditer(r'("(?:[^"\\]|\\.)*")(\s*:)?', text):
        string, colon = found.groups()
        if colon and json.loads(string) == key:
            starts.append(found.start())
    return text.count("\n", 0, starts[occurrence]) + 1 if starts else 1


def _quoted(key: str) -> str:
    return repr(key[:MAX_KEY_LENGTH])


def _bad(line: int, problem: str, repair: str) -> Hold:
    return Hold(HoldCode.BAD_SIDECAR, f"On line {line} of the sidecar, {problem}.", repair)
