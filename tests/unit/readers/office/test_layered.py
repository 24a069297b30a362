"""Which paragraphs and cells of a slide can be seen, in PPTX, PPT and ODP."""

import io
import random
import re
import zipfile

import pytest
from pptx.enum.text import MSO_AUTO_SIZE

from docweir.model import hidden
from docweir.readers import office
from docweir.readers.office.slides.geometry import Frame
from docweir.readers.office.slides.stack import Stack
from tests.unit.readers.office.layered import SCENES, bullets, layered
from tests.unit.readers.office.samples import sample

FILES = ["layered.pptx", "layered.ppt", "layered.odp"]
FREE_FORM, OVAL = bytes.fromhex("f2ff0af0"), bytes.fromhex("32000af0")  # how a shape's header starts in a PPT


def content(name):
    if name.endswith(".pptx"):
        return layered()
    # LibreOffice saves an oval in a PPT as a free form that it cannot draw again. PowerPoint saves it as an oval.
    return sample(name).replace(FREE_FORM, OVAL) if name.endswith(".ppt") else sample(name)


def marks(extraction, page):
    blocks = [block for block in extraction.blocks if block.page == page]
    return re.findall("SHOWN|SECRET", " ".join(f"{block.text} {block.rows}" for block in blocks))


@pytest.mark.parametrize("name", FILES)
def test_each_slide_gives_all_that_shows_and_nothing_else(read, name):
    extraction = read(name, content(name))
    found = {scene.__name__: marks(extraction, page) for page, scene in enumerate(SCENES, 1)}
    written = [slide.part.blob.count(b"SHOWN") for slide in layered().slides]
    assert found == {scene.__name__: ["SHOWN"] * count for scene, count in zip(SCENES, written, strict=True)}


@pytest.mark.parametrize("name", FILES)
def test_notes_name_only_the_slides_that_lose_text(read, name):
    assert [note for note in read(name, content(name)).notes if note.startswith("Left out")] == [
        "Left out: text under a box (slide 2; slide 3; slide 4; slide 5).",
        "Left out: text outside the slide (slide 6; slide 7).",
        "Left out: covered shapes (slide 8).",
        "Left out: text in the colour of its background (slide 9).",
    ]


def test_all_of_it_is_kept_if_hidden_content_is_indexed(tmp_path):
    deck = layered()
    deck.save(tmp_path / "a.pptx")
    with hidden.reading("index"):
        extraction = office.read_zip(tmp_path / "a.pptx")
    for page, slide in enumerate(deck.slides, 1):
        assert marks(extraction, page).count("SECRET") == slide.part.blob.count(b"SECRET")


@pytest.mark.parametrize(("setting", "value"), [("numCol", "3"), ("vert", "vert")])
def test_text_in_columns_or_on_its_side_is_not_taken_to_run_off_the_slide(read, setting, value):
    def scene(slide):
        bullets(slide, *["SHOWN"] * 14)._bodyPr.set(setting, value)

    assert marks(read("a.pptx", layered([scene])), 1) == ["SHOWN"] * 14


def test_text_that_shrinks_to_fit_is_not_taken_to_run_off_the_slide(read):
    def scene(slide):
        bullets(slide, *["SHOWN"] * 16).auto_size = MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE

    assert marks(read("a.pptx", layered([scene])), 1) == ["SHOWN"] * 16


@pytest.mark.parametrize(
    "style_end",
    [
        b'shrink-to-fit="true"/>',
        b'shrink-to-fit="false"><style:columns fo:column-count="2"/></style:graphic-properties>',
    ],
)
def test_an_odp_keeps_long_text_that_shrinks_or_is_in_columns(read, style_end):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(sample("layered.odp"))) as original, zipfile.ZipFile(changed, "w") as copy:
        for name in original.namelist():
            copy.writestr(name, re.sub(rb'shrink-to-fit="false"[^>]*/>', style_end, original.read(name)))
    assert marks(read("a.odp", changed.getvalue()), 7) == ["SHOWN", "SHOWN", "SECRET"]


def test_a_stack_finds_what_a_look_at_every_frame_finds():
    chance = random.Random(1)
    frames = [Frame(*(chance.uniform(0, most) for most in (500, 500, 150, 150))) for _ in range(200)]
    stack = Stack([(frame, layer) for layer, frame in enumerate(frames)])
    for frame in frames:
        layers = range(*sorted(chance.sample(range(201), 2)))
        expected = [layer for layer in reversed(layers) if frame.touches(frames[layer])]
        assert list(stack.find(layers, frame.touches)) == expected


def test_a_stack_looks_at_few_of_many_frames():
    stack = Stack([(Frame(layer % 64 * 10, layer // 64 * 10, 8, 8), layer) for layer in range(4096)])
    looked_at = []

    def matches(frame):
        looked_at.append(frame)
        return frame.touches(Frame(11, 11, 1, 1))

    assert list(stack.find(range(4096), matches)) == [65]
    assert len(looked_at) < 100
