"""Turns a file's blocks into entries that a person can edit, and the edited entries back into blocks. No I/O.

There is one entry for each page or utterance, and one for each field. Text that is not edited keeps its block, and
edited text keeps its page or time.
"""

import json
import re
from copy import deepcopy
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby

from docweir.errors import UsageError
from docweir.model import fields
from docweir.model.blocks import Block, Extraction, Field, Part
from docweir.model.gate import ANY_TYPE, GateSettings
from docweir.review.plain_text import BLOCK_SEPARATOR, read_blocks, write_block

_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?")


@dataclass
class Entry:
    """One box of text that a reviewer edits."""

    label: str
    text: str
    place: Block  # an empty block with the page, time and speaker of the text
    blocks: list[Block]
    field: Field | None = None


class CorrectionEditor:
    """Holds the entries of one file, and applies a reviewer's edits to its blocks and fields."""

    def __init__(self, extraction: Extraction, gate: GateSettings) -> None:
        self.extraction = extraction
        self.gate = gate
        self._parts = deepcopy(extraction.parts)
        _add_missing_fields(self._parts, extraction, gate)
        self.entries = _text_entries(extraction)
        for part in self._parts:
            self.entries += map(_field_entry, part.fields)

    def edited(self, texts: dict[int, str]) -> Extraction:
        """Return the extraction with these texts in place of the entries that have those numbers."""
        blocks: list[Block] = []
        changed_fields: dict[int, Field] = {}
        for number, entry in enumerate(self.entries):
            text = texts.get(number, entry.text)
            if text.strip() == entry.text.strip():
                blocks += entry.blocks
            elif entry.field:
                value = _typed_value(entry.field, text)
                changed_fields[id(entry.field)] = replace(entry.field, value=value, confidence=None)
            else:
                blocks += _edited_blocks(entry, text)
        if not changed_fields:
            return replace(self.extraction, blocks=blocks)

        parts = []
        for part in self._parts:
            parts.append(replace(part, fields=[changed_fields.get(id(field), field) for field in part.fields]))
        return replace(self.extraction, blocks=blocks, parts=parts)


def _place_of(block: Block) -> Block:
    return Block(
        "paragraph",
        page=block.page,
        page_end=block.pages[-1] if len(block.pages) > 1 else None,
        start_seconds=block.start_seconds,
        end_seconds=block.end_seconds,
        speaker=block.speaker,
        member=block.member,
        member_pages=block.member_pages,
    )


def _text_entries(extraction: Extraction) -> list[Entry]:
    """Return an entry for each page or utterance. A page with no text gets an empty one, to type into."""
    groups = [(place, list(blocks)) for place, blocks in groupby(extraction.blocks, _place_of)]
    empty_pages = set(range(1, (extraction.pages or 0) + 1))
    for place, _ in groups:
        empty_pages.difference_update(place.pages)

    at = 0
    for page in sorted(empty_pages):
        while at < len(groups) and (groups[at][0].page or 0) < page:
            at += 1
        groups.insert(at, (Block("paragraph", page=page), []))

    entries = []
    for place, blocks in groups or [(Block("paragraph"), [])]:
        text = BLOCK_SEPARATOR.join(filter(None, map(write_block, blocks)))
        entries.append(Entry(_label(place), text, place, blocks))
    return entries


def _label(place: Block) -> str:
    if place.page:
        return f"pages {place.page}-{place.page_end}" if place.page_end else f"page {place.page}"
    if place.start_seconds is None:
        return "text"
    minutes, seconds = divmod(int(place.start_seconds), 60)
    return " ".join([f"at {minutes}:{seconds:02}", *(place.speaker or "").split()])


def _edited_blocks(entry: Entry, text: str) -> list[Block]:
    """Return the blocks of an edited entry.

    Plain text cannot say where a block is on the page, or that it is a figure. So each typed block is matched with
    the block that it replaces, and takes those facts from it.
    """
    # One block can read back as several pieces, such as a table and its caption.
    pieces: list[Block] = []
    owners: list[Block] = []
    for block in entry.blocks:
        for piece in read_blocks(write_block(block)):
            pieces.append(piece)
            owners.append(block)
    typed = read_blocks(text)

    blocks: list[Block] = []
    matcher = SequenceMatcher(None, list(map(repr, pieces)), list(map(repr, typed)), autojunk=False)
    for change, start, end, typed_start, typed_end in matcher.get_opcodes():
        for at, new in enumerate(typed[typed_start:typed_end], start):
            if at >= end or new.kind != pieces[at].kind:
                blocks.append(_placed(new, entry.place))
            elif change != "equal" or not _lies_within(owners, at, start, end):
                blocks.append(_in_place_of(_placed(new, entry.place), owners[at], pieces[at]))
            elif not blocks or blocks[-1] is not owners[at]:
                blocks.append(owners[at])  # none of its pieces was edited

    # A figure with no text was not shown, so it cannot have been deleted.
    return blocks + [block for block in entry.blocks if block.kind == "figure" and not block.text]


def _lies_within(owners: list[Block], at: int, start: int, end: int) -> bool:
    """Return whether all pieces of the block `owners[at]` are in `owners[start:end]`.

    `owners` has each piece's block.
    """
    begins_earlier = start > 0 and owners[start - 1] is owners[at]
    ends_later = end < len(owners) and owners[end] is owners[at]
    return not begins_earlier and not ends_later


def _placed(typed: Block, place: Block) -> Block:
    return replace(
        place,
        kind=typed.kind,
        text=typed.text,
        level=typed.level,
        rows=typed.rows,
        header_rows=typed.header_rows,
        language=typed.language,
    )


def _in_place_of(new: Block, old: Block, shown_as: Block) -> Block:
    """Copy to the edited block `new` what plain text cannot hold, such as the box of `old`. Return `new`.

    `shown_as` is the old block as it reads back from the editor's text.
    """
    new.box = old.box
    if shown_as.kind == "heading" and old.kind != "heading":
        # The line only looked like a heading, as in "# of items".
        new.text = write_block(new)
        new.kind = "paragraph"
        new.level = 0
    if old.kind in ("figure", "utterance"):
        new.kind = old.kind
        new.crop = old.crop
    if new.rows and old.rows and len(new.rows) == len(old.rows):
        new.row_pages = old.row_pages
    return new


def _add_missing_fields(parts: list[Part], extraction: Extraction, gate: GateSettings) -> None:
    """Add an empty field for each required one that the parser did not find, so that it can be typed."""
    always_required = gate.required_fields.get(ANY_TYPE, [])
    if not parts and always_required:
        parts.append(Part(extraction.parser or "ocr"))
    for name in always_required:
        if not any(fields.named(part.fields, name) for part in parts):
            parts[0].fields.append(Field(name, ""))
    for part in parts:
        required = gate.required_fields.get(part.document_type or "", [])
        part.fields += [Field(name, "") for name in required if not fields.named(part.fields, name)]


def _field_entry(field: Field) -> Entry:
    label = " ".join(["field", *field.name.split()])
    text = field.value if isinstance(field.value, str) else json.dumps(field.value)
    return Entry(label, text, Block("paragraph", page=field.page), [], field)


def _typed_value(field: Field, text: str) -> bool | int | float | str:
    """Return the typed text as a value of the field's own type, because filters depend on the type."""
    text = text.strip()
    if isinstance(field.value, str) or not text:
        return text
    if isinstance(field.value, bool):
        if text.lower() not in ("true", "false"):
            raise UsageError(f"The field {field.name} is true or false.")
        return text.lower() == "true"
    if not _NUMBER.fullmatch(text):
        raise UsageError(f"The field {field.name} is a number, written as in 1250.50.")
    return float(text) if "." in text else int(text)
