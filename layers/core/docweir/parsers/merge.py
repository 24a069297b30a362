"""Combines a parser's reading with our own, and decides for each page whose text is used. No I/O."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from docweir.model.blocks import Block, Extraction, HardPage
from docweir.model.gate import AUTO_INDEX
from docweir.parsers.alphabets import unreadable_pages
from docweir.parsers.splice import cut_tables, splice
from docweir.parsers.words import loses_words


def merge(ours: Extraction, reply: Extraction, pages: Sequence[int] | None = None) -> Extraction:
    """Return our reading with the parser's reply merged in.

    `pages` are the pages that were sent, so the reply's page 1 is `pages[0]`. None means the whole file.
    """
    saw_first_page = (not pages or pages[0] == 1) and not ours.has_inner_scans
    merged = replace(
        ours,
        title=ours.title or (reply.title if saw_first_page else None),
        modality=reply.modality if ours.modality == "image" else ours.modality,  # a photo of text is a document
        seconds=ours.seconds or reply.seconds,
        parser=reply.parser,
        notes=ours.notes + reply.notes,
        attributes=ours.attributes | reply.attributes,
        harms=ours.harms + reply.harms,
    )
    if not ours.pages:  # a recording, or a format that only the parser lays out in pages
        merged.parts = ours.parts + reply.parts
        if loses_words(ours.blocks, reply.blocks):
            return replace(merged, notes=[*merged.notes, "The parser lost words, so our own reading is kept."])
        unread = [HardPage(page, "lost-text") for page in reply.unread_pages]
        return replace(merged, blocks=reply.blocks, scores=reply.scores, hard_pages=unread)

    sent = list(pages or range(1, ours.pages + 1))
    reply = _renumbered(reply, sent, keep_summaries=len(sent) == ours.pages)
    answered = set(sent) - set(reply.unread_pages)
    kept = _better_in_ours(ours, reply, answered)
    taken = answered - kept
    merged.notes += [f"Page {page}: the parser lost or doubted words, so our reading is kept." for page in sorted(kept)]
    if ours.has_inner_scans:
        merged.blocks = _put_scans_in_place(ours.blocks, reply.blocks, taken)
    else:
        merged.blocks = splice(ours.blocks, reply.blocks, taken, kept)
    described = {block.page for block in reply.blocks if block.kind == "figure" and block.text}
    read = taken | (kept & described)
    merged.hard_pages = [replace(hard, read_by=reply.parser) if hard.page in read else hard for hard in ours.hard_pages]
    merged.scores = [score for score in ours.scores if score.page not in taken]
    merged.scores += [score for score in reply.scores if score.page in taken]
    merged.parts = ours.parts + reply.parts
    return merged


def merge_second_look(first: Extraction, reply: Extraction, pages: Sequence[int]) -> Extraction:
    """Use the model's reading of a scan where it shows letters that the first parser lacks.

    On other pages the first reading stays, with its score. The model gives no score, so a blurred page would pass.
    A page that the model did not answer may be in any script, so it counts as unread.
    """
    first_parsers = {hard.page: hard.read_by for hard in first.hard_pages if hard.read_by}
    beyond = {parser: unreadable_pages(parser, reply.blocks) for parser in set(first_parsers.values())}
    unanswered, doubtful = set(reply.unread_pages), set(first.latin_only_pages)
    misread, unused = set(), []
    for number, page in enumerate(pages, 1):
        if page in doubtful and (number in unanswered or number in beyond[first_parsers[page]]):
            misread.add(page)
        else:
            unused.append(HardPage(number, "scan"))
    if not misread:
        return first

    is_title_misread = any(block.text == first.title and block.page in misread for block in first.blocks)
    without_misread = replace(
        first,
        title=None if is_title_misread else first.title,
        # A summary has no page, and came from the misreading. A message's own text has no page either.
        blocks=[block for block in first.blocks if block.page or first.has_inner_scans],
        hard_pages=[replace(hard, read_by=None) if hard.page in misread else hard for hard in first.hard_pages],
    )
    return merge(without_misread, replace(reply, hard_pages=reply.hard_pages + unused), pages)


def _put_scans_in_place(ours: list[Block], theirs: list[Block], taken: set[int]) -> list[Block]:
    """Return a message's or an archive's blocks, with the parser's text where each scanned page is marked."""
    by_page: dict[int | None, list[Block]] = {page: [] for page in taken}
    for block in cut_tables(theirs, taken):
        if block.page in by_page:
            by_page[block.page].append(block)
    placed = []
    member, level = None, 0  # of the last member's own heading
    for mark in ours:
        if mark.member != member:
            member, level = mark.member, mark.level if mark.kind == "heading" else level
        if mark.page not in taken:
            placed.append(mark)
        for block in by_page.pop(mark.page, []):
            lower = min(block.level + level, 6) if block.kind == "heading" else block.level
            placed.append(replace(block, member=member, member_pages=mark.member_pages, level=lower))
    for blocks in by_page.values():  # an earlier parser found nothing on these pages, so their marks are gone
        placed += blocks
    return placed


def _renumbered(reply: Extraction, sent: list[int], keep_summaries: bool) -> Extraction:
    """Return the reply in the file's own page numbers. `sent` has the pages that were sent, in order.

    Blocks with no page, such as a summary, stay only with `keep_summaries`. A summary of some pages would mislead.
    """

    def in_file(page: int) -> int:
        return sent[min(page, len(sent)) - 1]

    def optional(page: int | None) -> int | None:
        return in_file(page) if page else page

    blocks = []
    for block in reply.blocks:
        if block.page or keep_summaries:
            row_pages = block.row_pages and list(map(in_file, block.row_pages))
            blocks.append(
                replace(block, page=optional(block.page), page_end=optional(block.page_end), row_pages=row_pages)
            )
    parts = []
    for part in reply.parts:
        fields = [replace(field, page=optional(field.page)) for field in part.fields]
        parts.append(replace(part, pages=list(map(in_file, part.pages)), fields=fields))
    scores = [replace(score, page=optional(score.page)) for score in reply.scores]

    unread = list(map(in_file, reply.unread_pages))
    if reply.pages is not None:
        unread += sent[reply.pages :]  # the reply ends early
    hard_pages = [HardPage(page, "scan") for page in unread]
    return replace(reply, blocks=blocks, parts=parts, scores=scores, hard_pages=hard_pages)


def _better_in_ours(ours: Extraction, reply: Extraction, answered: set[int]) -> set[int]:
    """Return the pages that have a usable text layer, and that the parser read worse than we did."""
    usable = answered - set(ours.unread_pages)
    own, theirs = _by_page(ours.blocks, usable), _by_page(reply.blocks, usable)
    doubted = {score.page for score in reply.scores if score.score is not None and score.score < AUTO_INDEX}
    better = set()
    for page in usable:
        only_on_this_page = [block for block in own[page] if len(block.pages) == 1]
        if own[page] and (page in doubted or loses_words(only_on_this_page, theirs[page])):
            better.add(page)
    # A block of the parser's that covers several pages cannot be cut, so if we keep one of them, we keep them all.
    spans = [answered.intersection(block.pages) for block in reply.blocks if block.page_end and not block.row_pages]
    for span in spans + spans[::-1]:
        if span & better:
            better |= span
    return better


def _by_page(blocks: list[Block], pages: set[int]) -> dict[int, list[Block]]:
    found = defaultdict(list)
    for piece in cut_tables(blocks, pages):
        for page in piece.pages:
            found[page].append(piece)
    return found
