"""A hyphen at a line's end stays if it was typed, and goes if it only broke a word."""

import pytest

from docweir.readers.pdf.geometry import LINE_END
from docweir.readers.pdf.hyphens import Vocabulary


def wrapped(pdf, word):
    """Return how a word is read that wraps at its "|"."""
    head, tail = word.split("|")
    pdf.text(50, 100, f"All the details are given at {head}")
    pdf.text(50, 113, f"{tail} for now.")
    return " ".join(pdf.texts()).partition("All the details are given at ")[2].partition(" for now.")[0]


@pytest.mark.parametrize(
    "word", ["accounts-|payable@example.com", "www.example.com/late-|fees", "price-|list.pdf", "twenty-|one"]
)
def test_an_address_or_a_number_keeps_its_hyphen(pdf, word):
    assert wrapped(pdf, word) == word.replace("|", "")


@pytest.mark.parametrize(
    "word", ["goods-|returned", "risk-|free", "non-|cash", "case-|by-case", "Equity-|based", "e-|mail", "Smith-|Jones"]
)
def test_a_compound_that_occurs_once_keeps_its_hyphen(pdf, word):
    assert wrapped(pdf, word) == word.replace("|", "")


@pytest.mark.parametrize(
    "word", ["mainte-|nance", "there-|fore", "INFOR-|MATION", "organi-|sation", "Red-|field", "cross-sec-|tion"]
)
def test_a_broken_word_is_joined(pdf, word):
    assert wrapped(pdf, word) == word.replace("-|", "")


def test_a_broken_word_before_slashes_is_not_taken_for_a_path(pdf):
    assert wrapped(pdf, "train-|ing/development/testing") == "training/development/testing"


def test_a_hyphen_before_and_stays_with_a_space(pdf):
    assert wrapped(pdf, "short-|and long-term") == "short- and long-term"


@pytest.mark.parametrize(
    ("word", "elsewhere"), [("re-|sign", "re-sign"), ("line-|type", "linetype"), ("Post-|Script", "PostScript")]
)
def test_the_spelling_on_another_page_decides(pdf, word, elsewhere):
    pdf.text(50, 100, f"See {elsewhere} too.")
    pdf.showPage()
    head, tail = word.split("|")
    pdf.text(50, 100, f"All the details are under {head}")
    pdf.text(50, 113, f"{tail} for now.")
    assert pdf.texts()[-1] == f"All the details are under {elsewhere} for now."


def test_english_words_do_not_decide_in_another_language(pdf):
    pdf.text(50, 100, "Le fournisseur livre une par-")
    pdf.text(50, 113, "tie des marchandises.")
    assert pdf.texts() == ["Le fournisseur livre une partie des marchandises."]


@pytest.mark.parametrize(
    ("start", "end", "word"),
    [
        ("Le prix est pour les clients, peut-", "être plus bas.", "peut-être"),
        ("Não há uma entrega na segunda-", "feira de manhã.", "segunda-feira"),
    ],
)
def test_a_french_or_portuguese_compound_keeps_its_hyphen(pdf, start, end, word):
    pdf.text(50, 100, start)
    pdf.text(50, 113, end)
    assert word in pdf.texts()[0]


def test_a_broken_word_in_a_cell_is_joined(pdf):
    pdf.table(100, [["Role", "Duty"], ["Porter", "Does the mainte-"]], [50, 150, 300])
    pdf.text(154, 143, "nance")
    pdf.grid([50, 150, 300], [742, 724, 692])
    assert pdf.read().blocks[0].rows[1] == ["Porter", "Does the maintenance"]


@pytest.mark.parametrize("width", [None, 222], ids=["ragged", "justified"])
def test_a_page_that_breaks_no_words_keeps_every_hyphen(pdf, width):
    lines = [
        "The supplier has to complete the form and then re-",
        "sign the note and to send it on to the",
        "administration office of the depot on that day, and",
        "the office has to keep a copy of it for a year.",
    ]
    pdf.setFont("Helvetica", 10)
    for row, line in enumerate(lines):
        stretch = (width - pdf.stringWidth(line)) / line.count(" ") if width and line != lines[-1] else 0
        pdf.drawString(50, 742 - 13 * row, line, wordSpace=stretch)
    assert "re-sign" in pdf.texts()[0]


def test_a_document_that_breaks_only_between_words_keeps_every_hyphen(pdf):
    for row, line in enumerate(["The goods-", "returned note is re-", "signed by the clerk."]):
        pdf.text(50, 100 + 13 * row, line)
    assert pdf.texts() == ["The goods-returned note is re-signed by the clerk."]


def test_the_more_common_spelling_decides(pdf):
    pdf.text(50, 60, "Both real-time data and real-time maps are realtime.")
    assert wrapped(pdf, "real-|time") == "real-time"


def test_a_long_text_without_hyphenation_keeps_its_one_hyphen(pdf):
    pdf.prose(50, 200, "The clerk files each note in the office. " * 110)
    assert wrapped(pdf, "re-|sign") == "re-sign"


def test_a_hyphen_that_a_browser_added_is_told_from_a_typed_one():
    text = f"The well-known clerk will re-{LINE_END}sign the data\u2010{LINE_END}columns."
    assert Vocabulary([text]).settle(text, False) == "The well-known clerk will re-sign the datacolumns."
