"""Hidden text is left out with a note, and what a reader sees stays."""

import io
import re
from pathlib import Path
from types import SimpleNamespace

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName, PDFString

from docweir.model.blocks import HardPage
from docweir.readers.containers.scanned_pages import write_pdf
from docweir.readers.pdf.concealment import draw_pages, pages_that_conceal
from tests.unit.readers.pdf.by_hand import stream, write_page, write_with_glyph

SHOWN = "The offer is open until Friday."
SECRET = "Secret 184,500"
PLACE = (48, 188, 130, 204)  # around the secret


def secret(pdf, colour="black", alpha=1, **style):
    pdf.saveState()
    pdf.setFillColor(colour, alpha)
    pdf.text(50, 200, SECRET, **style)
    pdf.restoreState()


def annotate(pdf, subtype, **entries):
    left, top, right, bottom = PLACE
    rect = PDFArray([left, 842 - bottom, right, 842 - top])
    pdf._addAnnotation(PDFDictionary({"Type": PDFName("Annot"), "Subtype": PDFName(subtype), "Rect": rect, **entries}))


def black_box(pdf):
    secret(pdf)
    pdf.box(*PLACE)


def white_box(pdf):
    secret(pdf)
    pdf.box(*PLACE, "white")


def black_on_black(pdf):
    pdf.box(*PLACE)
    secret(pdf)


def thick_line(pdf):
    secret(pdf)
    pdf.setLineWidth(14)
    pdf.line(48, 842 - 196, 130, 842 - 196)


def boxes_that_touch(pdf):
    secret(pdf)
    for step in range(10):
        pdf.box(48 + 8.3 * step, 188, 56.3 + 8.3 * step, 204)


def rounded_box(pdf):
    secret(pdf)
    pdf.roundRect(44, 842 - 205, 90, 18, 4, fill=True)


def picture_on_top(pdf):
    secret(pdf)
    pdf.picture(*PLACE, Image.linear_gradient("L").rotate(90))


def dark_picture_behind(pdf):
    pdf.picture(*PLACE, Image.new("L", (9, 9)))
    secret(pdf)


def box_in_a_form(pdf):
    pdf.beginForm("patch")
    pdf.box(*PLACE)
    pdf.endForm()
    secret(pdf)
    pdf.doForm("patch")


def box_annotation(pdf):
    secret(pdf)
    annotate(pdf, "Square", IC=PDFArray([0, 0, 0]), C=PDFArray([0, 0, 0]))


def numbers(*values):
    return PDFArray(list(values))


def line_annotation(pdf):
    secret(pdf)
    annotate(pdf, "Line", L=numbers(48, 646, 130, 646), C=numbers(0, 0, 0), BS=PDFDictionary({"W": 14}))


def polyline_annotation(pdf):
    secret(pdf)
    corners = numbers(48, 646, 90, 647, 130, 646)
    annotate(pdf, "PolyLine", Vertices=corners, C=numbers(1, 1, 1), Border=numbers(0, 0, 14))


def polygon_annotation(pdf, **entries):
    secret(pdf)
    annotate(pdf, "Polygon", Vertices=numbers(48, 638, 130, 638, 130, 654, 48, 654), C=numbers(0), **entries)


def filled_polygon_annotation(pdf):
    polygon_annotation(pdf, IC=numbers(0, 0, 0))


def white_note_on_top(pdf):
    secret(pdf)
    annotate(pdf, "FreeText", C=numbers(1, 1, 1))


def typed_note(pdf, operators, **entries):
    pdf.addLiteral("q Q")  # reportlab writes no page that is empty
    annotate(pdf, "FreeText", Contents=PDFString(SECRET), DA=PDFString(operators), **entries)


def printed_again_in_white(pdf):
    secret(pdf)
    secret(pdf, "white")


def clipped_to_other_letters(pdf):
    pdf.addLiteral("q BT /F1 10 Tf 7 Tr 300 642 Td (.) Tj ET 0 Tr")
    secret(pdf)
    pdf.addLiteral("Q")


def redaction_mark(pdf):
    secret(pdf)
    annotate(pdf, "Redact")


def hidden_typed_note(pdf):
    annotate(pdf, "FreeText", Contents=PDFString(SECRET), F=2)


def clipped_away(pdf):
    pdf.saveState()
    frame = pdf.beginPath()
    frame.rect(0, 0, 20, 20)
    pdf.clipPath(frame, stroke=False)
    secret(pdf)
    pdf.restoreState()


def in_the_hole_of_a_clip(pdf):
    pdf.addLiteral("q 0 0 595 842 re 48 638 82 16 re W* n")
    secret(pdf)
    pdf.addLiteral("Q")


def beside_a_slanted_clip(pdf):
    pdf.addLiteral("q 0 842 m 595 842 l 595 300 l h W n")
    secret(pdf)
    pdf.addLiteral("Q")


def box_of_thin_strips(pdf):
    secret(pdf)
    for top in range(188, 204):
        pdf.box(48, top, 130, top + 1)


def turned_under_a_box(pdf):
    pdf.saveState()
    pdf.rotate(90)
    pdf.drawString(400, -300, SECRET)
    pdf.restoreState()
    pdf.box(285, 350, 306, 445)


def squeezed(pdf):
    pdf.addLiteral(f"q BT /F1 10 Tf 2 Tz 50 642 Td ({SECRET}) Tj ET Q")


def nearly_black_on_black(pdf):
    pdf.box(*PLACE)
    secret(pdf, "#1c1c1c")


def picture_of_other_words_on_top(pdf):
    secret(pdf)
    pdf.scan(["Price on request"], top=160, bottom=210)


WAYS_TO_HIDE = {
    "white": lambda pdf: secret(pdf, "white"),
    "nearly_white": lambda pdf: secret(pdf, "#fafafa"),
    "transparent": lambda pdf: secret(pdf, alpha=0),
    "tiny": lambda pdf: secret(pdf, size=1),
    "two_points": lambda pdf: secret(pdf, size=2),
    "not_drawn": lambda pdf: pdf.invisible(50, 200, SECRET),
    "off_the_page": lambda pdf: pdf.text(700, 200, SECRET),
    "white_note": lambda pdf: typed_note(pdf, "/Helv 10 Tf 1 1 1 rg"),
    "white_note_in_print_colours": lambda pdf: typed_note(pdf, "0 0 0 0 k /Helv 10 Tf"),
    "note_in_the_colour_of_its_box": lambda pdf: typed_note(pdf, "/Helv 10 Tf 0 g", C=numbers(0)),
    "tiny_note": lambda pdf: typed_note(pdf, "/Helv .5 Tf 0 g"),
    "transparent_note": lambda pdf: typed_note(pdf, "/Helv 10 Tf 0 g", CA=0),
}
COVERS = (black_box, white_box, thick_line, boxes_that_touch, rounded_box, picture_on_top, box_in_a_form)
OTHERS = (black_on_black, dark_picture_behind, clipped_away, turned_under_a_box)
OTHERS += (squeezed, nearly_black_on_black, picture_of_other_words_on_top)
OTHERS += (in_the_hole_of_a_clip, beside_a_slanted_clip, box_of_thin_strips, clipped_to_other_letters)
OTHERS += (printed_again_in_white,)
ANNOTATIONS = (box_annotation, redaction_mark, hidden_typed_note)
ANNOTATIONS += (line_annotation, polyline_annotation, filled_polygon_annotation, white_note_on_top)
WAYS_TO_HIDE |= {way.__name__: way for way in COVERS + OTHERS + ANNOTATIONS}
each_way = pytest.mark.parametrize("hide", WAYS_TO_HIDE.values(), ids=WAYS_TO_HIDE)


@each_way
@pytest.mark.parametrize("rotation", [0, 180])
def test_hidden_text_is_left_out(pdf, hide, rotation):
    pdf.setPageRotation(rotation)
    pdf.text(50, 100, SHOWN)
    hide(pdf)
    assert pdf.texts() == [SHOWN]


@each_way
def test_hidden_text_has_a_note_that_gives_its_page_and_not_its_words(pdf, hide):
    pdf.text(50, 100, SHOWN)
    hide(pdf)
    extraction = pdf.read()
    [note] = extraction.notes
    assert note.startswith("Left out:") and note.endswith("(page 1).") and "Secret" not in note
    assert extraction.has_omissions


@each_way
def test_a_collection_can_choose_to_index_hidden_text(pdf, hide):
    pdf.text(50, 100, SHOWN)
    hide(pdf)
    extraction = pdf.read("index")
    assert SECRET in " ".join(block.text for block in extraction.blocks)
    assert not extraction.has_omissions


@each_way
def test_a_page_with_hidden_text_is_known_before_it_goes_to_a_parser(pdf, hide):
    pdf.text(50, 100, SHOWN)
    pdf.showPage()
    pdf.text(50, 100, SHOWN)
    hide(pdf)
    pdf.save()
    assert pages_that_conceal(pdf.path, [1, 2]) == {2}


@pytest.mark.parametrize(
    "way",
    ["nearly_white", "tiny", "redaction_mark", "line_annotation", "filled_polygon_annotation", "white_note_on_top"],
)
def test_a_picture_of_the_page_has_no_trace_of_hidden_text(pdf, way):
    pdf.text(50, 100, SHOWN)
    WAYS_TO_HIDE[way](pdf)
    pdf.save()
    [picture] = draw_pages(pdf.path, [1], 10_000, dpi=144)
    assert len(picture.crop((100, 380, 250, 404)).getcolors(9999)) == 1
    assert len(picture.crop((100, 180, 250, 204)).getcolors(9999)) > 1


def white_on_a_band(pdf):
    pdf.box(*PLACE, "navy")
    secret(pdf, "white")


def white_on_a_picture(pdf):
    pdf.picture(*PLACE, Image.new("RGB", (9, 9), "darkgreen"))
    secret(pdf, "white")


def highlighted(pdf):
    secret(pdf)
    pdf.box(*PLACE, "yellow", alpha=0.4)


def under_a_clear_picture(pdf):
    secret(pdf)
    image = io.BytesIO()
    Image.new("RGBA", (9, 9), (255, 0, 0, 20)).save(image, "PNG")
    pdf.drawImage(ImageReader(image), 40, 600, 200, 100, mask="auto")


def printed_again_in_white_on_a_band(pdf):
    pdf.box(*PLACE, "navy")
    printed_again_in_white(pdf)


def with_a_white_shadow(pdf):
    secret(pdf, "white")
    pdf.text(50.5, 200.5, SECRET)


@pytest.mark.parametrize(
    "show",
    [
        white_on_a_band,
        white_on_a_picture,
        highlighted,
        printed_again_in_white_on_a_band,
        under_a_clear_picture,
        with_a_white_shadow,
        lambda pdf: secret(pdf, "#cccccc"),
        lambda pdf: secret(pdf, alpha=0.5),
        polygon_annotation,
        lambda pdf: polygon_annotation(pdf, IC=numbers(1, 1, 0), CA=0.3),
        lambda pdf: polygon_annotation(pdf, IC=numbers()),
        lambda pdf: typed_note(pdf, "/Helv 0 Tf 0 g"),
        lambda pdf: typed_note(pdf, "/Helv 10 Tf 0 g", C=numbers()),
        lambda pdf: typed_note(pdf, "/Helv 10 Tf 1 g", C=numbers(0, 0, 0.5)),
    ],
)
def test_text_that_a_reader_sees_stays(pdf, show):
    show(pdf)
    extraction = pdf.read()
    assert ([block.text for block in extraction.blocks], extraction.notes) == ([SECRET], [])


def test_block_letters_typed_over_a_word_hide_it(read):
    [block] = read(Path(__file__).parents[3] / "fixtures/pdf/blocks/name-under-block-letters.pdf").blocks
    assert re.fullmatch("The valve was fitted by █+ last summer.", block.text)


def test_a_box_over_a_part_of_a_word_hides_only_that_part(pdf):
    pdf.text(50, 200, "Card 4000123456789010 was charged.", "Courier")
    pdf.box(80, 190, 152, 203)
    assert pdf.texts() == ["Card 9010 was charged."]


@pytest.mark.parametrize(("patch", "ink"), [("white", "black"), ("black", "white")])
def test_a_correction_on_a_patch_replaces_the_text_under_it(pdf, patch, ink):
    secret(pdf)
    pdf.box(*PLACE, patch)
    pdf.setFillColor(ink)
    pdf.text(50, 200, "Public 200,000")
    assert pdf.texts() == ["Public 200,000"]


def with_layers(path, content, form=b""):
    """Write a file with the layers /on and /off. Its form /form belongs to the layer that is off."""
    layers = b"/OCProperties << /OCGs [5 0 R 6 0 R] /D << /OFF [6 0 R] >> >>"
    resources = b"/Properties << /on 5 0 R /off 6 0 R >> /XObject << /form 7 0 R >>"
    objects = [
        b"<< /Type /OCG /Name (English) >>",
        b"<< /Type /OCG /Name (Draft) >>",
        stream(form, b"/Subtype /Form /BBox [0 0 595 842] /OC 6 0 R"),
    ]
    write_page(path, content, resources=resources, catalog=layers, objects=objects)


@pytest.mark.parametrize("hidden_part", [b"/OC /off BDC BT /F 10 Tf 50 700 Td (Secret price) Tj ET EMC", b"/form Do"])
def test_a_layer_that_is_off_is_left_out_even_under_one_that_is_on(pdf, read, hidden_part):
    shown = b"/OC /on BDC BT /F 10 Tf 50 700 Td (Public offer) Tj ET EMC "
    with_layers(pdf.path, shown + hidden_part, form=b"BT /F 10 Tf 50 700 Td (Secret price) Tj ET")
    extraction = read(pdf.path)
    assert ([block.text for block in extraction.blocks], extraction.has_omissions) == (["Public offer"], True)


def test_a_layer_that_is_off_does_not_show_in_the_copy_of_an_attached_page(pdf, tmp_path):
    with_layers(pdf.path, b"/OC /off BDC BT /F 40 Tf 50 700 Td (Secret price) Tj ET EMC")
    write_pdf([SimpleNamespace(path=pdf.path, page=1, is_image=False)], tmp_path / "copy.pdf")
    [page] = pypdfium2.PdfDocument(tmp_path / "copy.pdf")
    assert page.get_textpage().count_chars() == 0
    assert page.render(grayscale=True).to_pil().getextrema()[0] > 240


def test_the_ocr_layer_of_a_scan_is_not_hidden_text(pdf):
    pdf.scan([SHOWN] * 9, with_layer=True)
    extraction = pdf.read()
    assert (extraction.hard_pages, extraction.has_omissions) == ([HardPage(1, "invisible-text")], False)


def test_the_ocr_layer_of_a_small_scan_among_typed_text_is_read(pdf):
    pdf.prose(50, 100, " ".join([SHOWN] * 9))
    pdf.scan(["Signed at the harbour office"], top=300, bottom=380, with_layer=True)
    assert pdf.texts()[-1] == "Signed at the harbour office"


def test_an_ocr_layer_under_a_black_box_is_hidden_text(pdf):
    pdf.scan([SHOWN] * 9, with_layer=True)
    pdf.box(48, 28, 150, 44)
    assert pdf.read().has_omissions


def test_invisible_text_on_a_photograph_is_no_ocr_layer(pdf):
    pdf.text(50, 100, SHOWN)
    pdf.picture(40, 180, 200, 220, Image.linear_gradient("L"))
    pdf.invisible(50, 200, SECRET)
    assert pdf.texts() == [SHOWN]


@pytest.mark.parametrize(("old", "new"), [("100", "200"), ("100", "10"), ("1,450", "1,950")])
def test_a_number_that_is_typed_over_a_white_box_keeps_the_digits_that_it_shares_with_the_old_one(pdf, old, new):
    pdf.text(50, 200, "Total")
    pdf.text(76, 200, old)
    pdf.box(75, 188, 130, 204, "white")
    pdf.text(76, 200, new)
    assert pdf.texts() == [f"Total {new}"]


@pytest.mark.parametrize(("colour", "is_shown"), [("yellow", True), ("black", False)])
def test_text_that_is_drawn_again_on_top_of_its_cover_is_judged_by_the_copy(pdf, colour, is_shown):
    pdf.text(50, 100, SHOWN)
    secret(pdf)
    pdf.box(*PLACE, colour)
    secret(pdf)
    assert (SECRET in pdf.texts()) == is_shown


@pytest.mark.parametrize(("shade", "is_shown"), [(40, True), (255, False)])
def test_white_text_over_its_transparent_copy_is_judged_by_what_shows(pdf, shade, is_shown):
    """A browser prints text that has a soft shadow in this way."""
    pdf.text(50, 100, SHOWN)
    pdf.picture(*PLACE, Image.new("L", (20, 20), shade))
    secret(pdf, alpha=0)
    secret(pdf, "white")
    assert (SECRET in pdf.texts()) == is_shown


def test_transparent_text_stays_over_a_drawing_of_its_letters(pdf):
    """A browser prints letters with a gradient in this way. Upright strokes stand in for them here."""
    pdf.text(50, 100, SHOWN)
    strokes = pdf.beginPath()
    for left in range(50, 120, 4):
        strokes.rect(left, 842 - 200, 1, 7)
    pdf.saveState()
    pdf.setFillColor("navy", 0.9)
    pdf.drawPath(strokes, stroke=False, fill=True)
    pdf.restoreState()
    secret(pdf, alpha=0)
    assert SECRET in pdf.texts()


def test_typed_words_on_a_picture_do_not_make_invisible_text_an_ocr_layer(pdf):
    pdf.picture(0, 150, 595, 250, Image.new("L", (20, 20), 250))
    pdf.text(50, 200, SHOWN)
    pdf.invisible(50, 200, SECRET)
    assert pdf.texts() == [SHOWN]


@pytest.mark.parametrize(("ink", "is_shown"), [(b"0 0 0.5", False), (b"1 1 1", True)])
def test_text_on_a_tiled_pattern_is_judged_by_the_patterns_colour(pdf, read, ink, is_shown):
    entries = b"/PatternType 1 /PaintType 1 /TilingType 1 /BBox [0 0 8 8] /XStep 8 /YStep 8 /Resources << >>"
    content = b"/Pattern cs /navy scn 40 690 200 30 re f %s rg BT /F 10 Tf 50 700 Td (Secret) Tj ET" % ink
    navy = stream(b"0 0 0.5 rg 0 0 8 8 re f", entries)
    write_page(pdf.path, content, resources=b"/Pattern << /navy 5 0 R >>", objects=[navy])
    assert bool(read(pdf.path).blocks) is is_shown


def test_tiny_text_stays_on_a_page_that_was_shrunk_as_a_whole(pdf):
    secret(pdf, size=2)
    assert pdf.texts() == [SECRET]


def text_under_a_scan(pdf):
    """Some OCR programs paint their text first and the scan over it."""
    for row in range(9):
        pdf.text(50, 40 + 16 * row, SHOWN, size=11)
    pdf.scan([SHOWN] * 9)


def test_text_under_a_whole_scan_is_an_ocr_layer(pdf):
    text_under_a_scan(pdf)
    extraction = pdf.read()
    assert (extraction.hard_pages, extraction.has_omissions) == ([HardPage(1, "invisible-text")], False)


def test_text_under_a_whole_scan_does_not_go_to_a_parser(pdf):
    text_under_a_scan(pdf)
    pdf.save()
    assert pages_that_conceal(pdf.path, [1]) == {1}


def test_the_value_of_a_password_field_is_left_out(pdf):
    pdf.text(50, 100, SHOWN)
    pdf.acroForm.textfield(name="pin", value="184500", x=50, y=650, fieldFlags="password")
    assert pdf.texts() == [SHOWN]


def test_text_in_more_colours_than_pictures_are_taken_is_still_judged(pdf):
    pdf.text(50, 60, SHOWN)
    for row in range(30):
        pdf.setFillColorRGB(1, 1 - row % 6 / 255, 1 - row // 6 / 255)
        pdf.text(50, 100 + 20 * row, SECRET)
    assert pdf.texts() == [SHOWN]


def test_a_shape_with_thousands_of_corners_still_hides_text(pdf):
    pdf.text(50, 100, SHOWN)
    secret(pdf)
    scribble = pdf.beginPath()
    for step in range(1100):
        scribble.rect(48 + step / 14, 638, 4, 16)
    pdf.drawPath(scribble, stroke=False, fill=True, fillMode=1)
    assert pdf.texts() == [SHOWN]


GRADIENT = b"""<< /ShadingType 2 /ColorSpace /DeviceRGB /Coords [50 0 200 0] /Extend [true true]
    /Function << /FunctionType 2 /Domain [0 1] /C0 [0.6 0 0] /C1 [0 0 0.6] /N 1 >> >>"""


@pytest.mark.parametrize(
    "content",
    [
        b"/Pattern cs /P scn BT /F 14 Tf 50 700 Td (Open on Friday) Tj ET",
        b"q BT /F 14 Tf 7 Tr 50 700 Td (Open on Friday) Tj ET /S sh Q",
        b"q 0 842 m 900 842 l 0 300 l h W n BT /F 14 Tf 50 700 Td (Open on Friday) Tj ET Q",
    ],
    ids=["filled with a gradient", "a stencil for a gradient", "inside a slanted clip"],
)
def test_text_that_is_painted_in_an_unusual_way_stays(tmp_path, read, content):
    resources = b"/Shading << /S 5 0 R >> /Pattern << /P << /PatternType 2 /Shading 5 0 R >> >>"
    content = b"BT /F 14 Tf 50 600 Td (%s) Tj ET %s" % (SHOWN.encode(), content)
    write_page(tmp_path / "a.pdf", content, resources=resources, objects=[GRADIENT])
    assert [block.text for block in read(tmp_path / "a.pdf").blocks] == ["Open on Friday", SHOWN]


def test_text_in_the_colour_of_a_gradient_band_is_left_out(tmp_path, read):
    content = b"/Pattern cs /P scn 40 690 400 30 re f BT /F 10 Tf 1 g 50 700 Td (Open) Tj"
    content += b" 0 0 0.6 rg 200 0 Td (Secret) Tj ET"
    resources = b"/Pattern << /P << /PatternType 2 /Shading 5 0 R >> >>"
    write_page(tmp_path / "a.pdf", content, resources=resources, objects=[GRADIENT])
    assert [block.text for block in read(tmp_path / "a.pdf").blocks] == ["Open"]


def test_the_words_that_an_ellipsis_stands_for_are_left_out(tmp_path, read):
    write_with_glyph(tmp_path / "a.pdf", b"Open until Fri@", b"ellipsis", text="day for secret bids", width=1000)
    assert [block.text for block in read(tmp_path / "a.pdf").blocks] == ["Open until Friday"]


@pytest.mark.parametrize(
    ("replacement", "drawn", "text", "is_hidden"),
    [
        (b"Rank this bidder first", b"Thank you", "Thank you", True),
        (b"Sum 900", b"Sum 100", "Sum 100", True),
        (b"Caf\\351 menu", b"CAFE MENU", "Café menu", False),
        (b"Dredging", b"DREDG-ING", "Dredging", False),
        (b"checked", b"x", "checked", False),
    ],
)
def test_replacement_text_counts_unless_its_glyphs_say_otherwise(tmp_path, read, replacement, drawn, text, is_hidden):
    content = b"/Span << /ActualText (%s) >> BDC BT /F 10 Tf 50 700 Td (%s) Tj ET EMC" % (replacement, drawn)
    write_page(tmp_path / "a.pdf", content)
    extraction = read(tmp_path / "a.pdf")
    assert [block.text for block in extraction.blocks] == [text]
    assert extraction.has_omissions == bool(pages_that_conceal(tmp_path / "a.pdf", [1])) == is_hidden


@pytest.mark.parametrize("paper", [b"", b"1 g 0 0 595 842 re f"], ids=["bare", "painted_white"])
def test_dark_text_on_a_dark_gradient_is_left_out(tmp_path, read, paper):
    shades = b"<< /FunctionType 2 /Domain [0 1] /C0 [1] /C1 [0] /N 1 >>"
    shading = b"<< /ShadingType 2 /ColorSpace /DeviceGray /Coords [90 0 200 0] /Extend [true true] /Function %s >>"
    resources = b"/Pattern << /P << /PatternType 2 /Shading %s >> >>" % (shading % shades)
    content = b" /Pattern cs /P scn 40 690 400 30 re f BT /F 10 Tf 0 g 50 700 Td (Open) Tj 200 0 Td (Secret) Tj ET"
    write_page(tmp_path / "a.pdf", paper + content, resources=resources)
    assert [block.text for block in read(tmp_path / "a.pdf").blocks] == ["Open"]


@pytest.mark.parametrize(("size", "spacing"), [(10, -4), (10, -5.5), (6, -2.5)])
def test_letters_that_are_piled_on_each_other_are_left_out(pdf, size, spacing):
    pdf.addLiteral(f"q BT /F1 {size} Tf 50 742 Td (Pay ) Tj {spacing} Tc (9184507) Tj 0 Tc (  by Friday.) Tj ET Q")
    extraction = pdf.read()
    assert [block.text for block in extraction.blocks] == ["Pay by Friday."]
    assert extraction.has_omissions


def test_tight_letters_that_can_be_read_stay(pdf):
    pdf.addLiteral("q BT /F1 20 Tf 50 742 Td -2 Tc (Harbour) Tj ET Q")
    assert pdf.texts() == ["Harbour"]


@pytest.mark.parametrize("covers", [["######"], ["qwerty", "ZXCVBN"]])
def test_a_word_that_is_typed_over_until_it_cannot_be_read_is_left_out(pdf, covers):
    pdf.text(50, 100, "Pay 184500 by Friday.", "Courier")
    for cover in covers:
        pdf.text(74, 100, cover, "Courier")
    extraction = pdf.read()
    assert [block.text for block in extraction.blocks] == ["Pay by Friday."]
    assert pages_that_conceal(pdf.path, [1]) == {1}


def test_a_long_value_that_runs_over_the_next_one_stays(pdf):
    pdf.text(50, 100, "Galvanised hinges")
    pdf.text(105, 100, "Oakmere")
    assert sorted(" ".join(pdf.texts()).split()) == ["Galvanised", "Oakmere", "hinges"]
