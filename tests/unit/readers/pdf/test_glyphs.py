"""Glyphs whose text in the file is missing, or is not what a reader sees."""

import pytest

from docweir.model.blocks import HardPage
from tests.unit.readers.pdf.by_hand import write_with_glyph


@pytest.fixture
def with_glyph(pdf, read):
    def write_and_read(*arguments, **options):
        write_with_glyph(pdf.path, *arguments, **options)
        return read(pdf.path)

    return write_and_read


def text_of(extraction):
    return " ".join(block.text for block in extraction.blocks)


def test_a_fonts_own_raised_digit_does_not_join_its_number(with_glyph):
    assert text_of(with_glyph(b"Limit 10@ cells", b"threesuperior", "3", width=333)) == "Limit 10³ cells"


def test_a_narrow_digit_on_the_baseline_stays_in_its_number(with_glyph):
    assert text_of(with_glyph(b"Limit 10@ cells", b"one", "1", width=333)) == "Limit 101 cells"


@pytest.mark.parametrize("text", [None, "\ue001"], ids=["no text", "private use"])
def test_a_ligature_without_text_is_restored_from_its_words(with_glyph, text):
    extraction = with_glyph(b"The informa@on on Tarnwickifica@on takes @me.", b"g415", text)
    assert (text_of(extraction), extraction.hard_pages) == ("The information on Tarnwickification takes time.", [])


def test_two_ligatures_of_one_width_are_told_apart(with_glyph):
    assert text_of(with_glyph(b"Con@rm the in@ux.", b"g415")) == "Confirm the influx."


def test_a_ligature_that_could_be_either_of_two_is_not_guessed(with_glyph):
    assert with_glyph(b"They are si@ing.", b"g415").hard_pages == [HardPage(1, "lost-letters")]


@pytest.mark.parametrize("line", [b"Take 20 \\001g a day.", b"It fell to \\0015 degrees."])
def test_a_word_or_a_number_with_a_lost_sign_makes_its_page_hard(with_glyph, line):
    assert with_glyph(line, b"at").hard_pages == [HardPage(1, "lost-letters")]


def test_a_page_with_a_lost_letter_has_a_note(with_glyph):
    [note] = with_glyph(b"Take 20 \\001g a day.", b"at").notes
    assert note.startswith("Some words lack a letter on 1 of the pages")


def test_a_bullet_without_text_does_not_make_its_page_hard(with_glyph):
    assert with_glyph(b"\\001 Wear gloves.", b"at").hard_pages == []


def test_a_sign_that_was_typed_inside_a_word_stays(with_glyph):
    assert text_of(with_glyph(b"Write to informa@on.example", b"at")) == "Write to informa@on.example"


def test_latin_signs_inside_hindi_words_make_the_page_hard(with_glyph):
    assert with_glyph(b"@2@ @=@", b"K", "क").hard_pages == [HardPage(1, "lost-letters")]


@pytest.mark.parametrize(
    ("font_name", "glyph_text", "width", "text"),
    [
        (b"Symbol", "\uf0a3", 556, "1 ≤ 5"),
        (b"Wingdings", "\uf0fe", 556, "1 ☒ 5"),
        (b"Helvetica", "𝑥", 556, "1 x 5"),
        (b"CMR10", "\x0c", 556, "1 fi 5"),
        (b"CMEX10", "X", 556, "1 ∑ 5"),
    ],
)
def test_a_special_fonts_sign_becomes_its_usual_character(with_glyph, font_name, glyph_text, width, text):
    assert text_of(with_glyph(b"1 @ 5", b"K", glyph_text, width, font_name)) == text


def test_an_accent_that_is_drawn_over_its_letter_joins_it(pdf):
    pdf.addLiteral("BT /F1 10 Tf 50 700 Td [(caf) -100 (\\264) 433 (e menu)] TJ ET")
    assert pdf.texts() == ["café menu"]


@pytest.mark.parametrize(("font", "shown"), [(b"CAAAAA+OpenSymbol", "5 μ"), (b"SegoeUISymbol", "5 m")])
def test_a_letter_in_the_font_symbol_is_greek(with_glyph, font, shown):
    assert text_of(with_glyph(b"5 @", b"mu", "m", font_name=font)) == shown
