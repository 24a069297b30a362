"""One row for each parser: its limits, its price and what it can read.

To add a parser, give it a name and a row here, write its engine in `parsers/stack/`, build that engine in
`runtime/stack.py`, and give the extract function its permissions in template.yaml.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from docweir.model import prices

StackParser = Literal["bda", "textract", "model"]
Parser = Literal[StackParser, "moderation", "expenses", "ocr", "speech"]  # the last two run on a laptop

# The letters that Textract's guide lists, in lower case. They cover BDA's six languages too.
WESTERN_LETTERS = "abcdefghijklmnopqrstuvwxyzäöüçéâêîôûàèùëïáíóúñìòãõßøœ"


@dataclass(frozen=True)
class ParserSpec:
    title: str  # its name in messages
    page_price: float = 0  # in dollars
    extra_page_prices: Mapping[str, float] = field(default_factory=dict)  # for each of its settings that is in use
    settings: tuple[str, ...] = ()  # the fields of a collection's `parsing` that it is told about
    finds_fields: bool = False  # whether those settings ask for fields, so that it has to see whole files
    gives_text: bool = True  # if not, only its fields are used, and the text is read as it would be without it
    takes_docx: bool = False
    takes_recordings: bool = False
    letters: str | None = None  # the letters that it can read, or None for every script
    weak_word: float = 0.8  # a word with a lower confidence counts as weak
    job_pages: int = 100  # the most pages in one job
    image_side: int = 2400  # the longest side of an image, in pixels
    image_bytes: int = 3_750_000
    how_to_get: str = "Deploy in a Region that has it, or choose another parser."  # for a stack that lacks it


PARSERS: dict[Parser, ParserSpec] = {
    "bda": ParserSpec(
        title="Bedrock Data Automation",
        page_price=prices.BDA_PAGE,
        extra_page_prices={"blueprints": prices.BDA_BLUEPRINT_PAGE - prices.BDA_PAGE},
        settings=("blueprints",),
        finds_fields=True,
        takes_docx=True,
        takes_recordings=True,
        letters=WESTERN_LETTERS,
        job_pages=3000,
        # A document may be larger, but BDA decides only later whether a picture is one.
        image_side=7680,
        image_bytes=5_000_000,
        how_to_get="It needs Bedrock Data Automation: deploy with Parser=auto, in a Region that has it.",
    ),
    # BDA moderates only what it reads as an image, and applies an image's blueprint only then. This is a second job
    # for a picture that is read as a document.
    "moderation": ParserSpec(
        title="Bedrock Data Automation",
        page_price=prices.BDA_IMAGE,
        extra_page_prices={"image_blueprint": prices.BDA_BLUEPRINT_IMAGE - prices.BDA_IMAGE},
        settings=("image_blueprint",),
        image_side=7680,
        image_bytes=5_000_000,
    ),
    "textract": ParserSpec(
        title="Textract",
        page_price=prices.TEXTRACT_PAGE["tables"],
        extra_page_prices={"forms": prices.TEXTRACT_PAGE["forms"], "queries": prices.TEXTRACT_PAGE["queries"]},
        settings=("forms", "queries", "signatures"),
        finds_fields=True,
        letters=WESTERN_LETTERS,
        job_pages=500,  # it takes 3,000, but their results would not fit in a function's memory
        image_side=10_000,
        image_bytes=10_000_000,
    ),
    "expenses": ParserSpec(
        title="Textract's expense analysis",
        page_price=prices.TEXTRACT_PAGE["expenses"],
        settings=("expenses",),
        finds_fields=True,
        gives_text=False,  # it finds no headings, lists or columns
        letters=WESTERN_LETTERS,
        job_pages=500,
        image_side=10_000,
        image_bytes=10_000_000,
    ),
    "model": ParserSpec(title="the model", page_price=prices.MODEL_PAGE, settings=("prompt",)),
    "ocr": ParserSpec(title="OCR"),
    # Whisper's confidence is about its choice of words, so it runs lower than the confidence of reading letters.
    "speech": ParserSpec(title="speech to text", weak_word=0.3),
}
