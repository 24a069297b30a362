"""Keep a page's hidden text away from parsers.

A parser that is given the page itself reads its text layer. One that is given a picture can still make out text that
is very faint, very small, or only marked for redaction.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, NamedTuple

import pypdfium2
from PIL import Image, ImageStat
from pypdfium2 import raw

from docweir.model.blocks import Box
from docweir.readers.pdf.content.appearances import add_missing_appearances, let_pdfium_add_appearances
from docweir.readers.pdf.content.doubts import BLENDED, INVISIBLE, REDACTED, TINY
from docweir.readers.pdf.content.features import may_have_layers
from docweir.readers.pdf.content.page import Content, open_content
from docweir.readers.pdf.geometry import Page, Run

_FAINT = 40  # grey levels between the darkest and the lightest pixel


class HiddenText(NamedTuple):
    """What one page hides, and what it shows."""

    passages: list[str]
    visible_text: str


def pages_that_conceal(path: Path, numbers: Iterable[int]) -> set[int]:
    """Return those of the page numbers whose pages may hold anything that a person cannot see."""
    return {content.number for content in _contents(path, numbers, may_have_layers(path)) if _conceals(content)}


def hidden_texts(path: Path, numbers: Iterable[int]) -> dict[int, HiddenText]:
    """Return the hidden text of each of these pages that has any, in its content or its annotations."""
    found = {}
    for content in _contents(path, numbers, may_have_layers(path)):
        passages = _hidden_passages(content) + [text for _, text in content.annotations.hidden_text]
        if passages:
            shown = content.text.visible + content.text.scanned
            found[content.number] = HiddenText(passages, " ".join(fragment.text for fragment in shown))
    return found


def _hidden_passages(content: Content) -> list[str]:
    """Return the page's hidden words, joined where they follow each other in the file."""
    passages: list[str] = []
    end = 0
    for fragment in sorted((fragment for _, fragment in content.hidden_text), key=lambda fragment: fragment.start):
        if passages and not content.letters.text[end : fragment.start].strip():
            passages[-1] += f" {fragment.text}"
        else:
            passages.append(fragment.text)
        end = fragment.stop
    return passages


def draw_pages(file: Path | IO[bytes], numbers: Iterable[int], side: int, dpi: float) -> Iterator[Image.Image]:
    """Yield a picture of each page, with no trace of hidden text.

    It has at most `side` pixels on its longer side, and at most `dpi` dots per inch.
    """
    with closing(pypdfium2.PdfDocument(file)) as document:
        document.init_forms()
        for content in _contents(file, numbers, has_layers=False):  # a layer that is off leaves no trace
            with closing(document[content.number - 1]) as page:
                if raw.FPDFPage_GetAnnotCount(page):
                    let_pdfium_add_appearances(page)  # first, because it also draws the text of typed notes
                    add_missing_appearances(document, content.number - 1, page)
                picture = page.render(scale=min(dpi / 72, side / max(page.get_size()))).to_pil().convert("RGB")
            _erase_hidden_text(picture, content)
            yield picture


def _contents(file: Path | IO[bytes], numbers: Iterable[int], has_layers: bool) -> Iterator[Content]:
    """Yield the content of each of these pages.

    The file is opened again, because reading a page changes it in memory.
    """
    with closing(pypdfium2.PdfDocument(file)) as document:
        document.init_forms()
        for number in numbers:
            with open_content(document, number, has_layers) as content:
                yield content


def _conceals(content: Content) -> bool:
    # A copy of a page loses the file's list of layers, so every layer would show.
    if content.objects.has_layers:
        return True
    # Text under a scan passes for its OCR layer, but it may also be an earlier page that the scan was pasted over.
    if any(not fragment.style.is_invisible for fragment in content.text.scanned):
        return True
    return bool(content.text.hidden or content.annotations.hidden_text or content.annotations.redactions)


def _erase_hidden_text(picture: Image.Image, content: Content) -> None:
    """Paint over the hidden text of which a picture of the page still shows a trace."""
    letters = content.letters
    for box in content.annotations.redactions:
        picture.paste((0, 0, 0), _pixels(letters.to_upright.box(box), content, picture))
    for way, fragment in content.text.hidden:
        if way not in (BLENDED, INVISIBLE, TINY, REDACTED):
            continue
        pixels = _pixels(letters.box(fragment.start, fragment.stop, fragment.style), content, picture)
        patch = picture.crop(pixels)
        if not patch.width or not patch.height:
            continue
        darkest, lightest = ImageStat.Stat(patch.convert("L")).extrema[0]
        # Strong contrast is visible writing in the same place, which must stay.
        if way in (TINY, REDACTED) or lightest - darkest < _FAINT:
            picture.paste(tuple(ImageStat.Stat(patch).median), pixels)


def _pixels(box: Box, content: Content, picture: Image.Image) -> tuple[int, int, int, int]:
    """Return where a box on the upright page lies in a picture of the page as it is displayed."""
    page = Page(content.number, content.letters.width, content.letters.height, [], [], [], [], [], content.turn)
    left, top, right, bottom = page.displayed_box(Run(*box))
    width, height = picture.size
    left, top = max(int(left * width) - 1, 0), max(int(top * height) - 1, 0)
    return int(left), int(top), min(int(right * width) + 2, width), min(int(bottom * height) + 2, height)
