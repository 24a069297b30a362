"""Decides which pages of a paid reply can be used again, and cuts the reply down to them. No I/O.

A page cannot be used if the parser read hidden text on it, or if it is a scan that its archive now leaves out.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from docweir.model.blocks import Extraction, Part
from docweir.model.record import digest
from docweir.parsers.words import all_text, words_of


def scan_names(ours: Extraction) -> dict[int, str]:
    """Return a lasting name for each scan inside a message or an archive, by its page number.

    The number changes when a member before it is left out, but the name does not.
    """
    if not ours.has_inner_scans:
        return {}
    places = {block.page: (block.member, *(block.member_pages or [])) for block in ours.blocks if block.page}
    totals = Counter(places.values())  # two members may have the same path
    seen: Counter[object] = Counter()
    names = {}
    for page, place in places.items():
        seen[place] += 1
        names[page] = digest(ascii(place), seen[place], totals[place])
    return names


def telltale_words(passages: list[str], visible_text: str) -> set[str]:
    """Return the words by which a page's hidden passages can be found in a parser's reply.

    A word that the page also shows is no sign, unless its passage has no other words.
    """
    visible = "".join(words_of(visible_text))
    telltale: set[str] = set()
    for passage in passages:
        words = words_of(passage)
        telltale.update([word for word in words if word not in visible] or words)
    return telltale


def shows_any(reply: Extraction, page: int, words: set[str]) -> bool:
    """Return whether one of the words is in what the reply says of this page, or of no page in particular."""
    texts = [all_text(block) for block in reply.blocks if page in block.pages or not block.page]
    for part in reply.parts:
        texts += [f"{field.name} {field.value}" for field in part.fields if field.page in (page, None)]
    for score in reply.scores:
        texts += [word.text for word in score.weak if score.page == page]
    # A hidden word may be a part of a longer one, and a parser may put its spaces elsewhere.
    run_together = "".join(words_of(" ".join(texts)))
    # A PDF may store right-to-left text in either order.
    return any(word in run_together or word[::-1] in run_together for word in words)


def separable(reply: Extraction, pages: set[int]) -> set[int]:
    """Return those of the reply's pages that share no block, and no blueprint's fields, with any of its other pages."""
    spans = [set(block.pages) for block in reply.blocks if len(block.pages) > 1]
    spans += [set(part.pages) for part in reply.parts if part.document_type]
    while True:
        torn = set().union(*(span & pages for span in spans if span - pages))
        if not torn:
            return pages
        pages = pages - torn


def excerpt(reply: Extraction, pages: list[int]) -> Extraction:
    """Return the reply as if the parser had been sent only these pages, which must be `separable`."""
    new_number = {page: number for number, page in enumerate(pages, 1)}
    blocks = []
    for block in reply.blocks:
        if block.page in new_number:  # a summary has no page, and may tell of the other pages
            row_pages = block.row_pages and [new_number[page] for page in block.row_pages]
            page_end = block.page_end and new_number[block.page_end]
            blocks.append(replace(block, page=new_number[block.page], page_end=page_end, row_pages=row_pages))
    unread = [replace(hard, page=new_number[hard.page]) for hard in reply.hard_pages if hard.page in new_number]
    return replace(
        reply,
        blocks=blocks,
        title=reply.title if any(block.text == reply.title for block in blocks) else None,
        pages=reply.pages and sum(page <= reply.pages for page in pages),
        hard_pages=unread,
        scores=[replace(score, page=new_number[score.page]) for score in reply.scores if score.page in new_number],
        parts=_parts_on(reply, new_number),
    )


def _parts_on(reply: Extraction, new_number: Mapping[int, int]) -> list[Part]:
    """Return the reply's parts that have any of these pages, with only the fields of those pages."""
    parts = []
    for part in reply.parts:
        pages = [new_number[page] for page in part.pages if page in new_number]
        fields = []
        for field in part.fields:
            if field.page and field.page in new_number:
                fields.append(replace(field, page=new_number[field.page]))
            elif not field.page and len(pages) == len(part.pages):
                fields.append(field)
        if pages:
            parts.append(replace(part, pages=pages, fields=fields))
    return parts
