import random
import subprocess
import sys

import pypdfium2
import pytest
from PIL import Image, ImageDraw
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader

from docweir import readers
from docweir.errors import Hold
from docweir.model.blocks import HardPage
from docweir.parsers.routing import pages_for_parser
from docweir.readers.pdf import MAX_PAGES, read_pdf
from tests.unit.readers.pdf.by_hand import stream, write_page

pytestmark = pytest.mark.slow

PROSE = " ".join(["The day crew checks every valve before the morning shift begins."] * 8)


def picture(pdf, width=595, height=842, words="Signed at the harbour office"):
    image = Image.new("L", (600, 840), 245)
    ImageDraw.Draw(image).text((60, 300), words, font_size=16)
    pdf.drawImage(ImageReader(image), 0, 0, width, height)


def stamped_scan(pdf):
    picture(pdf)
    pdf.text(400, 820, "Received 3 May, copy 000123")


def scan_stamped_in_the_middle(pdf):
    picture(pdf, words="Signed at the harbour office\n\n" * 8)
    pdf.text(350, 200, "Received 3 May")


def hidden_layer(pdf):
    pdf.scan([PROSE[:64]] * 20, with_layer=True)


def garbled(pdf):
    pdf.prose(50, 100, PROSE.translate(str.maketrans("aeiouy", "#qx%zk")))


def figure(pdf):
    pdf.prose(50, 100, PROSE)
    picture(pdf, 500, 400)


def large_chart(pdf):
    for step in range(5):
        pdf.line(80, 742 - 80 * step, 540, 742 - 80 * step)
        pdf.text(60, 103 + 80 * step, str(80 - 20 * step))
        pdf.text(100 + 90 * step, 410, str(2031 + step))
    pdf.grid([80, 540], [742, 422])


def diagram(pdf):
    pdf.prose(50, 100, PROSE)
    for n in range(12):
        pdf.circle(100 + 130 * (n % 4), 150 + 130 * (n // 4), 55)


@pytest.mark.parametrize(
    ("draw", "reason"),
    [
        (picture, "scan"),
        (stamped_scan, "scan"),
        (scan_stamped_in_the_middle, "scan"),
        (hidden_layer, "invisible-text"),
        (garbled, "garbled"),
        (figure, "figure"),
        (diagram, "figure"),
        (large_chart, "figure"),
    ],
)
def test_a_hard_page_has_its_reason(pdf, draw, reason):
    draw(pdf)
    assert pdf.read().hard_pages == [HardPage(1, reason)]


def test_a_page_without_usable_text_gives_no_blocks(pdf):
    garbled(pdf)
    assert pdf.read().blocks == []


def test_no_sentence_is_joined_to_a_hard_page(pdf):
    pdf.prose(50, 100, PROSE + " Spare keys are kept in the")
    pdf.showPage()
    pdf.prose(50, 100, "locked box by the door. " + PROSE)
    picture(pdf, 500, 400)
    assert [(block.page, block.page_end) for block in pdf.read().blocks] == [(1, None), (2, None)]


def test_text_that_layout_loses_is_noticed(pdf, monkeypatch):
    monkeypatch.setattr("docweir.readers.pdf.lay_out", lambda page: [])
    pdf.prose(50, 100, PROSE)
    extraction = pdf.read()
    assert (extraction.blocks, extraction.hard_pages) == ([], [HardPage(1, "lost-text")])


@pytest.mark.parametrize(
    "draw",
    [lambda pdf: pdf.showPage(), lambda pdf: picture(pdf, words=""), lambda pdf: pdf.text(290, 810, "1")],
    ids=["empty", "scanned", "numbered"],
)
def test_a_blank_page_is_not_hard(pdf, draw):
    draw(pdf)
    extraction = pdf.read()
    assert (extraction.pages, extraction.hard_pages, extraction.blocks) == (1, [], [])


def test_a_logo_does_not_make_its_page_hard(pdf):
    picture(pdf, 80, 60)
    pdf.text(50, 300, "A short notice.")
    assert pdf.read().hard_pages == []


def test_a_letterhead_behind_the_whole_page_is_no_figure(pdf):
    picture(pdf, words="")
    pdf.prose(50, 100, PROSE)
    assert pdf.read().hard_pages == []


def test_a_dynamic_form_has_a_note(pdf, read):
    form = b"/NeedsRendering true /AcroForm << /Fields [] /XFA 5 0 R >>"
    write_page(pdf.path, b"BT /F 10 Tf 50 700 Td (Please wait) Tj ET", catalog=form, objects=[stream(b"<xdp/>")])
    [note] = read(pdf.path).notes
    assert note.startswith("The PDF is a dynamic XFA form")


def test_every_page_of_a_long_file_is_judged(pdf):
    for _ in range(60):
        pdf.prose(50, 100, PROSE)
        pdf.showPage()
    hidden_layer(pdf)
    assert pdf.read().hard_pages == [HardPage(61, "invisible-text")]


def overprinted(pdf):
    for shift in (0, 0.3):
        pdf.prose(50 + shift, 100, PROSE)


def clipped(pdf):
    frame = pdf.beginPath()
    frame.rect(0, 735, 595, 100)
    pdf.clipPath(frame, stroke=False)
    pdf.prose(50, 100, PROSE)


@pytest.mark.parametrize(
    "draw",
    [
        overprinted,
        clipped,
        lambda pdf: pdf.line(50, 400, 500, 400),
        lambda pdf: pdf.rect(0, 0, 595, 200, fill=True),
        lambda pdf: pdf.drawImage(ImageReader(Image.new("L", (90, 90))), 480, 760, 50, 40),
        lambda pdf: pdf.prose(50, 100, " ".join(f"XK{n}-QRT PLN {7 * n} MNT" for n in range(80))),
    ],
)
def test_an_odd_but_sound_page_does_not_hold_its_file(pdf, draw):
    draw(pdf)
    assert pdf.read().hard_pages == []


def test_a_comment_is_listed_with_its_page(pdf):
    pdf.prose(50, 100, PROSE)
    pdf.textAnnotation("Check this price", Rect=(300, 600, 320, 620))
    assert pdf.read().notes == ["Comments were not read on 1 of the pages, starting with page 1."]


def test_attached_files_are_listed(pdf):
    pdf.prose(50, 100, PROSE)
    document = pypdfium2.PdfDocument(pdf.getpdfdata())
    document.new_attachment("prices.csv").set_data(b"a,b")
    document.save(pdf.path)
    assert read_pdf(pdf.path).notes == ["The PDF's attached files (1) were not read. Upload them separately."]


def test_a_page_with_thousands_of_rules_is_hard(pdf):
    pdf.text(50, 100, "Ground floor")
    for number in range(3100):
        x, y = 10 * (number % 55), 4 * (number // 55)
        pdf.line(x, y, x + 4.5, y)
    assert pdf.read().hard_pages == [HardPage(1, "doubtful-table")]


HARD = [HardPage(9, "garbled"), HardPage(2, "figure"), HardPage(4, "scan"), HardPage(5, "doubtful-table")]
HARD += [HardPage(6, "formula"), HardPage(7, "lost-letters")]


def test_auto_pays_for_every_hard_page():
    assert pages_for_parser(HARD, "auto") == [2, 4, 5, 6, 7, 9]


def test_economy_pays_only_for_pages_with_no_usable_text():
    assert pages_for_parser(HARD, "economy") == [4, 9]


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data + b"9 0 obj\n<< /Length 900", "truncated"),
        (lambda data: b"%PDF-1.4\nnothing\n%%EOF", "damaged"),
        (lambda data: data.replace(b"/Count 1", b"/Count 2"), "damaged"),
    ],
)
def test_a_bad_file_is_held_with_its_cause(pdf, spoil, code):
    pdf.prose(50, 100, PROSE)
    pdf.save()
    pdf.path.write_bytes(spoil(pdf.path.read_bytes()))
    with pytest.raises(Hold, match=f"^{code}:"):
        readers.read(pdf.path, pdf.path.name)


def test_a_password_holds_a_file(new_pdf):
    pdf = new_pdf(encrypt="secret")
    pdf.prose(50, 100, PROSE)
    with pytest.raises(Hold, match=r"^password:"):
        pdf.read()


def test_a_file_that_only_forbids_copying_is_read(new_pdf):
    pdf = new_pdf(encrypt=StandardEncryption("", "owner", canCopy=0))
    pdf.prose(50, 100, PROSE)
    assert pdf.texts() == [PROSE]


def test_no_page_is_lost_when_the_file_is_opened_again(pdf):
    for _ in range(130):
        pdf.text(50, 400, "More follows.")
        pdf.showPage()
    assert [block.page for block in pdf.read().blocks] == list(range(1, 131))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_pages_already_passed(new_pdf):
    script = (
        "import pathlib, sys; from docweir.readers.pdf import read_pdf; read_pdf(pathlib.Path(sys.argv[1]));"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    peaks = []
    for count in (130, 500):
        pdf = new_pdf(pageCompression=0)
        for page in range(count):
            pdf.text(50, 400, "More follows.")
            pdf.addLiteral("%" + random.Random(page).randbytes(25_000).hex())  # weighs as much as a small picture
            pdf.showPage()
        pdf.save()
        peaks.append(int(subprocess.check_output([sys.executable, "-c", script, pdf.path])) / 1024)
    assert peaks[1] - peaks[0] < 5  # MB


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse the name")
def test_a_file_name_need_not_be_utf8(pdf):
    pdf.prose(50, 100, PROSE)
    assert pdf.read() == read_pdf(pdf.path.rename(pdf.path.with_name("caf\udce9.pdf")))


def test_too_many_pages_are_refused(pdf):
    for _ in range(MAX_PAGES + 1):
        pdf.showPage()
    with pytest.raises(Hold, match=r"^too-many-pages:.*10,001"):
        pdf.read()


@pytest.mark.soak
def test_ordinary_files_lose_no_text_and_route_few_pages(shared):
    read = [read_pdf(path) for path in (shared / "corpus").glob("*.pdf") if path.stem != "encrypted"]
    reasons = [hard.reason for extraction in read for hard in extraction.hard_pages]
    assert not {"lost-text", "garbled"} & set(reasons)
    assert len(reasons) < 0.1 * sum(extraction.pages for extraction in read)
