"""Writes small EPUB files for tests."""

from tests.unit.readers.fuzz.files import zipped

HEAD = '<head><title/><link rel="stylesheet" href="../style/book.css"/></head>'


def epub(chapters, style=".unseen {display:none}", more=()):
    """Each chapter is the markup inside its <body>. `more` adds or replaces parts."""
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{number}" href="text/{number}.xhtml"/>' for number in reversed(numbers))
    spine = "".join(f'<itemref idref="c{number}"/>' for number in numbers)
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book/list.opf"/></rootfiles></container>',
        "book/list.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
        "book/style/book.css": style,
    }
    for number, body in enumerate(chapters):
        parts[f"book/text/{number}.xhtml"] = f"<html>{HEAD}<body>{body}</body></html>"
    return zipped(parts | dict(more))
