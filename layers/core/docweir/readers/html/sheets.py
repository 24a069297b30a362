"""Find a page's style sheets. Only those that are written in the page can be read, because nothing is fetched."""

import base64
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docweir.markdown import css
from docweir.markdown.css import Rule

_LINKS = "link[rel~=stylesheet]"
_ONLY_FONTS = re.compile(r"//(?:fonts\.|use\.typekit\.)|font-?awesome", re.IGNORECASE)
_IMPORT = re.compile(r"@import[^;]*", re.IGNORECASE)
_IN_THE_ADDRESS = re.compile(r"\s*data:text/css([^,]*),(.*)", re.IGNORECASE | re.DOTALL)


def rules_in(scope: LexborHTMLParser | LexborNode, may_match: Callable[[str], bool]) -> Iterator[Rule]:
    """Yield the rules that apply on a screen, and whose selector `may_match` accepts."""
    for sheet in scope.css(f"style, {_LINKS}"):
        media = (sheet.attributes.get("media") or "").lower()
        is_without_scripts = sheet.parent is not None and sheet.parent.tag == "noscript"
        is_css = (sheet.attributes.get("type") or "text/css").lower() == "text/css"
        text = sheet.text() if sheet.tag == "style" else _text_in_address(sheet)
        if text and is_css and not css.is_for_no_screen(media):
            yield from css.rules(text, css.is_for_some_screens(media) or is_without_scripts, may_match)


def has_linked_sheet(tree: LexborHTMLParser) -> bool:
    """Return whether the page links to a sheet that may change its colours or its layout."""
    addresses = (link.attributes.get("href") or "" for link in tree.css(_LINKS))
    return any(not _ONLY_FONTS.search(address) and not _IN_THE_ADDRESS.match(address) for address in addresses)


def has_imported_sheet(tree: LexborHTMLParser) -> bool:
    imports = _IMPORT.findall(";".join(sheet.text() for sheet in tree.css("style")))
    return not all(map(_ONLY_FONTS.search, imports))


def _text_in_address(link: LexborNode) -> str:
    """Return the sheet in a `data:` address, or ""."""
    found = _IN_THE_ADDRESS.match(link.attributes.get("href") or "")
    if not found:
        return ""
    text = unquote(found[2])
    try:
        return base64.b64decode(text).decode(errors="replace") if "base64" in found[1].lower() else text
    except ValueError:  # a browser ignores it too
        return ""
