"""Read an EPUB, which is a zip of web pages, with the HTML reader."""

import posixpath
import re

from docweir.model.blocks import Extraction
from docweir.model.marks import unread_notes
from docweir.readers import limits
from docweir.readers.html import read_html
from docweir.readers.office.package import Package, resolve
from docweir.readers.text import decode

_ENCRYPTION = "meta-inf/encryption.xml"
_EMPTY_ELEMENT = re.compile(r"<(?!br\b)([\w:]+)((?:\s[^<>]*)?)/>")
_PICTURE_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8")
_IMPORT = re.compile(r"""@import\s*+(?:url\()?["']?([^"'();\s]++)["']?\)?\s*+(?:all|screen)?\s*+;""")
_STYLE_SHEET = re.compile(r"""<link\s[^<>]*href=["']([^"'<>]+\.css)["'][^<>]*>""")


def read_epub(package: Package) -> Extraction:
    root_file = package.xml("meta-inf/container.xml").findall("rootfiles/rootfile")[0]
    listing_part = resolve("", root_file.get("full-path", ""))
    listing = package.xml(listing_part)
    folder = posixpath.dirname(listing_part)
    items = {item.get("id"): item for item in listing.iter("item")}
    locked = package.xml(_ENCRYPTION).iter("CipherReference") if _ENCRYPTION in package else ()
    locked_parts = {resolve("", each.get("URI", "")) for each in locked}
    book = Extraction([], title=listing.findtext("metadata/title") or None)
    for entry in listing.iter("itemref"):
        part = resolve(folder, items[entry.get("idref")].get("href", ""))
        if part in locked_parts:
            raise limits.encrypted()
        if _is_picture(package, part):  # a comic or a cover may stand in the spine by itself
            package.unread["picture"] += 1
            continue
        chapter = read_html(_as_html(package, part))
        book.blocks += chapter.blocks
        book.notes += [note for note in chapter.notes if note not in book.notes]
    book.notes += unread_notes(package.unread)
    return book


def _is_picture(package: Package, part: str) -> bool:
    with package.open(part) as file:
        return file.read(4).startswith(_PICTURE_SIGNATURES)


def _as_html(package: Package, part: str) -> str:
    """Return a chapter with its style sheets inside it, since they may hide text."""

    def style_element(link: re.Match[str]) -> str:
        return f"<style>{_style_sheet(package, part, link[1], set())}</style>"

    page = _STYLE_SHEET.sub(style_element, decode(package.read(part)))
    return _EMPTY_ELEMENT.sub(r"<\1\2></\1>", page)  # in HTML, <title/> would swallow the rest of the page


def _style_sheet(package: Package, source: str, address: str, seen: set[str]) -> str:
    """Return the style sheet at `address`, relative to the part `source`, with the sheets that it imports.

    It adds each sheet to `seen`. A sheet that is missing, or was seen before, gives "".
    """
    part = resolve(posixpath.dirname(source), address)
    if part not in package or part in seen:
        return ""
    seen.add(part)
    sheet = package.read(part).decode("utf-8-sig", "replace")
    return _IMPORT.sub(lambda statement: _style_sheet(package, part, statement[1], seen), sheet)
