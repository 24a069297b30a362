"""Count the hyphens at line ends that the PDF reader wrongly keeps or removes.

    pip install -r benchmarks/requirements.txt
    python benchmarks/pdf_hyphens.py FOLDER [--list]

Each Markdown or text file under FOLDER is typeset in a narrow column, with and without automatic hyphenation. Both
kinds of hyphen are the same character, so only the words tell them apart.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from difflib import SequenceMatcher
from html import escape
from pathlib import Path

import pypdfium2
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate

from docweir.readers.pdf import read_pdf

PAGE = (380, 842)  # points. With the margins, a line has about 55 letters.
WORD = re.compile(r"\w+(?:-\w+)*")


def typeset(paragraphs: list[str], path: Path, language: str) -> int:
    """Write the PDF, and return how many of its lines end in a hyphen. An empty `language` turns hyphenation off."""
    style = ParagraphStyle("body", alignment=TA_JUSTIFY, spaceAfter=8, embeddedHyphenation=1, hyphenationLang=language)
    SimpleDocTemplate(str(path), pagesize=PAGE).build([Paragraph(escape(text), style) for text in paragraphs])
    texts = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]
    return sum(len(re.findall(r"\ufffe|\w-\r", text)) for text in texts)  # PDFium has a code for most such hyphens


def misread_words(written: str, read: str) -> Iterator[tuple[str, str]]:
    """Yield each word that was read with other hyphens, as it was written and as it was read."""
    sides = WORD.findall(written), WORD.findall(read)
    bare = [[word.replace("-", "") for word in side] for side in sides]
    for first, second, length in SequenceMatcher(None, bare[0], bare[1]).get_matching_blocks():
        for pair in zip(sides[0][first : first + length], sides[1][second : second + length], strict=True):
            if pair[0] != pair[1]:
                yield pair


def report(sources: list[Path], language: str, lists_words: bool) -> None:
    hyphens = 0
    misread: list[tuple[str, str]] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "text.pdf")
        for source in sources:
            lines = source.read_text(encoding="utf-8").splitlines()
            paragraphs = [line for line in lines if line.count(" ") > 12 and "|" not in line]  # prose, and no tables
            if paragraphs:
                hyphens += typeset(paragraphs, path, language)
                misread += misread_words(" ".join(paragraphs), " ".join(block.text for block in read_pdf(path).blocks))
    lost = sum(len(read) < len(written) for written, read in misread)
    setting = "with hyphenation" if language else "without hyphenation"
    print(f"{setting}: of {hyphens} hyphens, {lost} were wrongly removed and {len(misread) - lost} wrongly kept")
    if lists_words:
        print(*[read for _, read in misread])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--list", action="store_true", help="print the misread words")
    options = parser.parse_args()
    files = sorted(path for path in options.folder.rglob("*") if path.suffix in (".md", ".txt"))
    for hyphenation_language in ("en_US", ""):
        report(files, hyphenation_language, options.list)
