"""The doubts that a reviewer is shown, and their places in the text."""

from docweir.model.blocks import Block, Extraction, HardPage, PageScore, Word
from docweir.model.gate import GateSettings
from docweir.review.editor import CorrectionEditor
from docweir.review.views import editable_text

BLOCKS = [
    Block("paragraph", "Pay 10 now.", page=1, box=(0.1, 0.1, 0.9, 0.12)),
    Block("paragraph", "Signed by the bvyer.", page=1, box=(0.1, 0.8, 0.5, 0.82)),
]


def view(reading):
    return editable_text(CorrectionEditor(reading, GateSettings()))


def weak_words(*words, page=1):
    return view(Extraction(BLOCKS, pages=1, scores=[PageScore(page, 7, list(words))]))["weak"]


def test_weak_words_come_in_reading_order():
    words = weak_words(Word("bvyer.", 0.4, (0.4, 0.8, 0.5, 0.82)), Word("", 0, (0.1, 0.4, 0.9, 0.42)))
    assert [word["text"] for word in words] == ["", "bvyer."]


def test_a_word_on_a_page_that_the_file_lacks_has_no_position():
    assert weak_words(Word("Pay", 0.4), page=9)[0]["position"] is None


def test_two_words_with_no_box_never_share_a_place():
    positions = [word["position"] for word in weak_words(Word("10", 0.4), Word("10", 0.4))]
    assert positions == [None, {"entry": 0, "start": 4, "end": 6}]


def test_a_scan_for_which_the_parser_returned_nothing_is_a_doubt():
    reading = Extraction(BLOCKS, pages=2, hard_pages=[HardPage(2, "scan", read_by="bda")])
    assert view(reading)["doubtful_pages"] == [2]
