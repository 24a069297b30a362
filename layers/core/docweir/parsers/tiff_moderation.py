"""Plans the moderation of a TIFF of several pages. BDA reads such a file as a document, and moderates only images.

So each page that may be a picture is also sent alone, as a JPEG.
"""

from pathlib import Path

from PIL import Image, ImageStat

from docweir.model.parser_specs import PARSERS
from docweir.model.parsing import ParseSettings, Plan
from docweir.parsers.preflight import jobs_for
from docweir.readers.pictures import draw

MAX_PAGES = 50  # each is a job of its own, and a Region may run only five at once
_MOST_INK_OF_WRITING = 0.15  # of a page. A photo that a fax has turned into dots has more.


def plan(path: Path, pages: list[int]) -> Plan:
    """Return a job for each of these pages that is worth moderating, and notes on the others."""
    ink_by_page = {}
    for number, page in zip(pages, draw(path, pages, PARSERS["moderation"].image_side), strict=True):
        grey = page.convert("L")
        ink = 1 - ImageStat.Stat(grey).mean[0] / 255
        if ink > _MOST_INK_OF_WRITING or not _is_black_and_white(grey):
            ink_by_page[number] = ink
    darkest_first = sorted(ink_by_page, key=ink_by_page.__getitem__, reverse=True)  # a photo is darker than writing

    planned = Plan()
    for number in sorted(darkest_first[:MAX_PAGES]):
        planned.jobs += jobs_for("moderation", ParseSettings(), "jpeg", [number])
    faxed = len(pages) - len(ink_by_page)
    if faxed:
        planned.notes.append(f"It was not moderated on {faxed} of its pages, which look like black-and-white writing.")
    beyond = len(darkest_first[MAX_PAGES:])
    if beyond:
        planned.notes.append(f"It was not moderated on {beyond} of its pages, as only the {MAX_PAGES} darkest are.")
    return planned


def _is_black_and_white(grey: Image.Image) -> bool:
    return not any(grey.histogram()[1:255])
