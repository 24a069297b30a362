import subprocess
import sys
import wave

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from docweir.errors import Hold
from docweir.model.blocks import Block, Extraction, HardPage
from docweir.model.gate import GateSettings, decide
from docweir.parsers.laptop import media
from docweir.readers.media import probe, read_media
from tests.notes import blurred, note

pytestmark = pytest.mark.slow

needs_extra = pytest.mark.skipif(not media.installed(), reason="the media extra is absent")
LINES = ["The tenant shall keep the door in working", "order and have it serviced every year."]
SENTENCE = " ".join(LINES)


def scan():
    image = Image.new("RGB", (760, 740), "white")
    for row, text in enumerate(LINES):
        ImageDraw.Draw(image).text((40, 50 + 32 * row), text, "black", ImageFont.load_default(24))
    return image


def silence(path, seconds):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000 * seconds))
    return path


def saved(tmp_path, image, format="PNG", **options):
    image.save(tmp_path / "file", format, **options)
    return tmp_path / "file"


def read(path, extraction=None):
    found = media.complete(path, extraction or read_media(path))
    return found, decide(found, GateSettings())


def test_each_frame_of_a_tiff_is_a_scanned_page(tmp_path):
    path = saved(tmp_path, scan(), "TIFF", save_all=True, append_images=[Image.new("L", (900, 10))])
    assert read_media(path).unread_pages == [1, 2]
    assert (probe(path).format, probe(path).width, probe(path).height) == ("tiff", 900, 740)


def test_a_recording_is_probed_by_its_content(tmp_path):
    found = probe(silence(tmp_path / "call.mp4", 3))
    assert (found.modality, found.format, found.seconds, found.sample_rate) == ("audio", "wav", 3, 8000)


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "WAV"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_file_that_is_cut_short_is_held(tmp_path, format, share):
    path = silence(tmp_path / "file", 3) if format == "WAV" else saved(tmp_path, scan(), format)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(Hold, match="damaged"):
        read_media(path)


@pytest.mark.parametrize("side", [9000, 20000])
def test_too_many_pixels_are_refused(tmp_path, side):
    with pytest.raises(Hold, match="too-large"):
        read_media(saved(tmp_path, Image.new("1", (side, side))))


def test_nothing_heavy_is_imported_when_there_is_nothing_to_do():
    script = """
import sys
from docweir.model.blocks import Extraction, HardPage
from docweir.parsers.laptop.media import complete
complete(None, Extraction([], pages=1, hard_pages=[HardPage(1, "figure")]))
sys.exit(bool({"numpy", "PIL", "av"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_without_the_extra_a_scan_still_needs_a_parser(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    assert read(saved(tmp_path, scan()))[1].code == "needs-parser"


@needs_extra
@pytest.mark.parametrize("angle", [0, 90, 183, 270])
def test_a_scan_is_read_whichever_way_it_lies(tmp_path, angle):
    found, decision = read(saved(tmp_path, scan().rotate(angle, Image.Resampling.BICUBIC, True, fillcolor="white")))
    assert ([block.text for block in found.blocks], decision.band) == ([SENTENCE], "high")


@needs_extra
def test_boxes_are_on_the_photo_as_it_is_shown(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    [block] = read(saved(tmp_path, scan().rotate(90, expand=True), "JPEG", exif=exif))[0].blocks
    assert block.box == pytest.approx((0.05, 0.07, 0.66, 0.15), abs=0.04)


@needs_extra
@pytest.mark.parametrize("kind", ["transparent", "16-bit"])
def test_unusual_pixels_are_read(tmp_path, kind):
    grey = np.asarray(scan().convert("L"))
    pixels = np.dstack([grey * 0, 255 - grey]) if kind == "transparent" else grey.astype(np.uint16) * 200 + 5000
    assert read(saved(tmp_path, Image.fromarray(pixels)))[0].blocks[0].text == SENTENCE


@needs_extra
def test_a_long_screenshot_is_read_once_across_its_tiles(tmp_path):
    image = Image.new("RGB", (760, 1800), "white")
    image.paste(scan(), (0, 1520))
    assert [block.text for block in read(saved(tmp_path, image))[0].blocks] == [SENTENCE]


@needs_extra
def test_a_thin_blank_image_is_empty(tmp_path):
    assert read(saved(tmp_path, Image.new("RGB", (3000, 9), "white")))[1].code == "empty"


@pytest.mark.parametrize("size", [(16, 16), (32, 32), (3000, 2), (1, 1)])
def test_a_picture_too_small_for_a_word_has_no_text(tmp_path, size):
    with pytest.raises(Hold, match="no-text"):
        read_media(saved(tmp_path, Image.new("RGB", size)))


def test_a_tiny_page_of_a_tiff_is_only_a_note(tmp_path):
    found = read_media(saved(tmp_path, scan(), "TIFF", save_all=True, append_images=[Image.new("L", (16, 16))]))
    assert (found.unread_pages, found.notes) == ([1], ["Page 2 is too small to hold a word, and was not read."])


@needs_extra
@pytest.mark.parametrize("rows", [[1], [0, 2], [0, 1, 2]])
def test_wholly_blurred_lines_hold_a_short_note(tmp_path, rows):
    page, _ = note(dict.fromkeys(rows, blurred))
    assert read(saved(tmp_path, page))[1].code == "unread-ink"


@needs_extra
@pytest.mark.parametrize(("blur", "passes"), [(5, False), (12, False), (None, True)])
def test_a_blurred_page_holds_a_typed_document_and_a_blank_one_does_not(tmp_path, blur, passes):
    page = scan().filter(ImageFilter.GaussianBlur(blur)) if blur else Image.new("RGB", (760, 740), "ivory")
    path = saved(tmp_path, scan(), "PDF", save_all=True, append_images=[page], resolution=200)
    typed = Extraction([Block("paragraph", "Typed", page=1)], pages=2, hard_pages=[HardPage(2, "scan")])
    assert (read(path, typed)[1].outcome == "auto_index") == passes


@needs_extra
def test_blurred_line_ends_count_as_unread_ink(tmp_path):
    image = scan()
    for copy in (1, 2):
        image.paste(scan().crop((0, 40, 760, 120)), (0, 40 + 80 * copy))
    image.paste(image.filter(ImageFilter.GaussianBlur(4)).crop((380, 0, 760, 740)), (380, 0))
    decision = read(saved(tmp_path, image))[1]
    assert (decision.code, decision.outcome != "auto_index") == ("unread-ink", True)


@needs_extra
def test_one_line_of_an_unknown_script_holds_a_clean_page(tmp_path, shared):
    import pypdfium2

    arabic = pypdfium2.PdfDocument(shared / "corpus/arabic-text.pdf")[0].render(scale=1.4).to_pil()
    rows = np.flatnonzero(np.asarray(arabic.convert("L")).min(axis=1) < 128)
    image = scan()
    for copy in range(1, 5):
        image.paste(scan().crop((0, 40, 760, 120)), (0, 40 + 80 * copy))
    image.paste(arabic.crop((40, rows[0] - 3, 800, rows[0] + 22)), (0, 520))
    decision = read(saved(tmp_path, image))[1]
    assert (decision.code, decision.outcome != "auto_index") == ("unread-ink", True)


@needs_extra
def test_a_long_recording_is_held_in_memory_a_stretch_at_a_time(tmp_path):
    from docweir.parsers.laptop import speech

    with speech._open(silence(tmp_path / "long.wav", 1000)) as container:
        stretches = [(start, len(samples) / speech.RATE) for start, samples in speech._stretches(container)]
    assert max(length for _, length in stretches) <= 361
    assert [start for start, _ in stretches[1:]] + [1000] == pytest.approx([sum(one) for one in stretches], abs=0.01)


@needs_extra
def test_a_video_gives_timed_speech_and_its_screen(shared):
    found, decision = read(shared / "corpus/video-with-speech.mp4")
    spoken = next(block for block in found.blocks if "public domain" in block.text)
    assert spoken.start_seconds < spoken.end_seconds == pytest.approx(10, abs=0.5)
    assert (found.blocks[0].text[:10], found.modality, decision.band) == ("On screen:", "video", "high")


@needs_extra
@pytest.mark.soak
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("scan-book-page.pdf", "along a path amongst the trees"),
        ("scan-short.pdf", "PDF document conversion"),
        ("earnings-table.png", "Statements of Cash Flows"),
        ("page-with-table.jpg", "takes a document image as an input"),
        ("speech-inaugural.flac", "what your country can do for you"),
        ("speech-librivox.mp3", "Oscar Wilde"),
    ],
)
def test_clean_real_files_pass(shared, name, words):
    scanned = Extraction([], pages=1, hard_pages=[HardPage(1, "scan")]) if name.endswith(".pdf") else None
    found, decision = read(shared / "corpus" / name, scanned)
    assert (decision.outcome, words in " ".join(block.text for block in found.blocks)) == ("auto_index", True)
