"""Text that a shape, a picture or a style hides, and text that they make visible."""

import io
import re
from functools import cache

import pytest

from docweir import readers
from docweir.readers.tables import cell_text
from tests.unit.readers.office import covered, crowded, painted
from tests.unit.readers.office.samples import FOLDER, WHITE, run, shape, texts, word

FILES = ["report.docx", "report.doc", "report.rtf", "report.odt", "show.pptx", "show.ppt", "show.odp"]
FILES += ["ledger.xlsx", "ledger.xls", "ledger.ods"]
FILES += ["pasted.docx", "pasted.doc", "pasted.rtf", "pasted.odt", "boxed.xlsx", "boxed.xls", "boxed.ods"]
FILES += ["marked.pptx", "screenshots.pptx", "screenshots.odp"]
FILES += ["crowded.docx", "crowded.doc", "crowded.rtf", "crowded.odt"]
FILES += ["form.docx", "form.doc", "form.rtf", "form.odt"]
# LibreOffice's RTF puts every shape in front of the text, fills every text box, and makes text flow around it.
CHANGED = {".rtf": {"SECRET under a label", "SHOWN over a dark shape", "SHOWN on the cover", "SHOWN on a banner"}}
CHANGED[".rtf"] |= {"SECRET below the page"}  # it is measured from the paragraph there
CHANGED[".doc"] = {"SECRET in a covered box"}  # its text moves to a second box, which is measured from the page


@cache
def content(name):
    samples = painted.SAMPLES | covered.SAMPLES | crowded.SAMPLES
    if name not in samples:
        return (FOLDER / name).read_bytes()
    samples[name]().save(saved := io.BytesIO())
    return saved.getvalue()


def passages(folder, name, first_word, hidden):
    (folder / name).write_bytes(content(name))
    text = cell_text(readers.read(folder / name, name, hidden).blocks)
    found = set(re.findall(rf"{first_word}[ a-z0-9]*", text))
    return found - CHANGED.get((folder / name).suffix, set())


@pytest.mark.parametrize("name", FILES)
def test_text_that_cannot_be_seen_is_left_out(tmp_path, name):
    assert passages(tmp_path, name, "SECRET", "index")
    assert passages(tmp_path, name, "SECRET", "omit") == set()


@pytest.mark.parametrize("name", FILES)
def test_text_that_can_be_seen_stays(tmp_path, name):
    assert passages(tmp_path, name, "SHOWN", "omit") == passages(tmp_path, name, "SHOWN", "index") != set()


def test_white_text_is_left_out_when_the_only_backdrop_is_pages_away(read):
    document = word(shape("1F3864", 200, is_behind=True), run("Words. " * 2000), run("Unseen", WHITE))
    assert "Unseen" not in texts(read("a.docx", document))


def test_white_text_stays_where_a_header_puts_a_picture_behind_every_page(read):
    document = word(run("Seen", WHITE))
    header = word(shape("1F3864", 700, width=500, is_behind=True)).paragraphs[0]
    document.sections[0].header.paragraphs[0]._p.addnext(header._p)
    assert texts(read("a.docx", document)) == ["Seen"]


def test_letters_without_a_fill_are_left_out(read):
    assert texts(read("a.docx", word(run("Seen") + run(" Unseen", painted.NO_FILL)))) == ["Seen"]


def test_the_colour_of_the_theme_wins_over_the_one_beside_it(read):
    white, black = (
        '<w:color w:val="000000" w:themeColor="background1"/>',
        '<w:color w:val="FFFFFF" w:themeColor="text1"/>',
    )
    assert texts(read("a.docx", word(run("Unseen", white), run("Seen", black)))) == ["Seen"]


def test_a_box_that_passes_its_text_on_loses_none(read):
    linked = shape("", 30, inside=crowded.LINES).replace("<wps:txbx>", '<wps:txbx id="1">')
    assert texts(read("a.docx", word(linked)))[-1] == "SECRET low in a box"


@pytest.mark.parametrize(
    "style",
    ["<w:outline/>", '<w:shd w:val="clear" w:fill="FFFFFF" w:themeFill="text2"/>'],
    ids=["outline", "fill of the theme"],
)
def test_white_text_stays_if_its_style_shows_it(read, style):
    assert texts(read("a.docx", word(run("Seen", WHITE + style)))) == ["Seen"]
