"""Groups blocks into sections."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from docweir.chunking.headings import Found
from docweir.model.blocks import Block, Metadata

_MOST_STACKED = 4  # headings with no text of their own that may open one section; more are a list of contents
_LONGEST_TITLE = 300  # characters in a path; the heading itself stays whole in the text


class Heading(NamedTuple):
    level: int
    title: str  # empty for one that only ends a section
    is_titled: bool = True  # False for a bare number, such as "4.2"
    is_found: bool = False  # found in plain text by `headings`, and not marked up in the file


@dataclass(slots=True)
class Section:
    """The text from one heading up to the next. The heading is part of the first block."""

    path: tuple[Heading, ...]
    blocks: list[Block]
    metadata: Metadata | None = None  # a record's named groups


def sections(blocks: list[Block], found: list[Found]) -> Iterator[Section]:
    """Yield the sections. One starts at each heading block, and at each heading that was `found` in plain text."""
    return gather(_with_headings(blocks, found))


def gather(stream: Iterable[tuple[Heading | None, Block]]) -> Iterator[Section]:
    """Group the blocks into sections, and yield them. A section starts at each block that comes with a heading."""
    section = Section((), [])
    for heading, block in stream:
        if heading:
            path = _path_under(section.path, heading)
            if _has_no_text_yet(section):
                section.path = path  # headings that follow each other directly open one section together
            else:
                yield section
                section = Section(path, [])
        section.blocks.append(block)
    if section.blocks:
        yield section


def _path_under(path: tuple[Heading, ...], heading: Heading) -> tuple[Heading, ...]:
    """Return the path of the section that this heading starts."""
    above = tuple([each for each in path if each.level < heading.level])
    if len(heading.title) > _LONGEST_TITLE:
        heading = heading._replace(title=heading.title[:_LONGEST_TITLE] + "…")
    return (*above, heading) if heading.title else above


def _has_no_text_yet(section: Section) -> bool:
    return len(section.blocks) < _MOST_STACKED and all(_is_title(block, section) for block in section.blocks)


def _is_title(block: Block, section: Section) -> bool:
    """Return whether the block is a heading, or a short title line above the first heading."""
    if block.kind == "paragraph" and not section.path:
        return len(block.text) < 60 and not block.text.endswith((".", "。", "!", "?"))
    return block.kind == "heading"


def _with_headings(blocks: list[Block], found: list[Found]) -> Iterator[tuple[Heading | None, Block]]:
    """Yield each block with the heading that it starts, if any."""
    found_in = {index: list(group) for index, group in groupby(found, lambda each: each.block)}
    for index, block in enumerate(blocks):
        if index in found_in:
            yield from _split(block, found_in[index])
        elif block.kind == "heading" and block.text.strip():
            yield Heading(block.level, " ".join(block.text.split())), block
        else:
            yield None, block


def _split(block: Block, found: list[Found]) -> Iterator[tuple[Heading | None, Block]]:
    """Cut a block at the headings that were found inside it."""
    before = block.text[: found[0].start].strip()
    if before:
        yield None, block.with_text(before)
    ends = [*(each.start for each in found[1:]), len(block.text)]
    for each, end in zip(found, ends, strict=True):
        text = block.text[each.start : end].strip()
        is_only_heading = len(text) <= each.end - each.start + 1
        part = block.with_text(text)
        if is_only_heading:
            part.kind = "heading"
        yield Heading(each.level, each.title, each.is_titled, is_found=True), part
