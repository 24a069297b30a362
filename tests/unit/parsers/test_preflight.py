import io
import json
import random

import pypdfium2
import pytest
from PIL import Image
from pydantic import ValidationError

from docweir.errors import Hold
from docweir.model.blocks import Block, Extraction, HardPage
from docweir.model.parsing import ParseJob, ParseSettings
from docweir.model.policy import Collection
from docweir.parsers import preflight
from docweir.parsers.blueprint import Schema
from docweir.parsers.stack.inputs import as_file, as_pictures
from docweir.readers.media import Probe
from docweir.readers.media import probe as probe_file
from tests.doubles.jobs import page_texts
from tests.media import video
from tests.world import collection

OURS = Extraction(
    [Block("paragraph", "Typed words", page=page) for page in (1, 2)] + [Block("paragraph", "Слова", page=4)],
    pages=4,
    hard_pages=[HardPage(2, "figure"), HardPage(3, "scan"), HardPage(4, "figure")],
)


def plan(ours=OURS, file_format="pdf", probe=None, stack="bda", **settings):
    return preflight.plan(ours, file_format, probe, Collection(**collection(**settings)), stack)


@pytest.mark.parametrize(
    ("settings", "routes"),
    [
        ({}, {"bda": [2, 3], "model": [4]}),
        ({"stack": "textract"}, {"textract": [2, 3], "model": [4]}),
        ({"stack": "model"}, {"model": [2, 3, 4]}),
        ({"parser": "economy"}, {"bda": [3]}),
        ({"parser": "textract"}, {"textract": [1, 2, 3], "model": [4]}),
        ({"parser": "model"}, {"model": [1, 2, 3, 4]}),
        ({"parsing": {"blueprints": ["a"], "forms": True}}, {"bda": [1, 2, 3], "textract": [1, 2, 3], "model": [4]}),
        ({"parser": "bda", "file_format": "zip"}, {}),
    ],
)
def test_each_page_goes_to_a_parser_that_can_read_it(settings, routes):
    assert {job.parser: job.pages for job in plan(**settings).jobs} == routes


def test_a_page_in_polish_goes_to_the_model():
    ours = Extraction([Block("paragraph", "Umowa została podpisana w piątek.", page=1)], pages=1)
    assert [job.parser for job in plan(ours, parser="bda").jobs] == ["model"]


def test_a_collection_that_names_a_parser_the_stack_lacks_holds_its_files():
    with pytest.raises(Hold, match=r"needs-parser.*Textract"):
        preflight.plan(OURS, "pdf", None, Collection(**collection(parsing={"forms": True})), "model", {"textract"})


def test_a_videos_codec_and_frame_rate_are_read_from_the_file(tmp_path):
    (tmp_path / "a").write_bytes(video())
    found = probe_file(tmp_path / "a")
    assert (found.video_codec, found.frame_rate) == ("MPEG-4 Visual", 5)


def test_a_page_of_over_40_inches_is_scaled_and_shows_the_same(tmp_path):
    scan = Image.new("L", (2480, 3508), "white")  # A4 at 300 dpi, which Pillow saves at 72 dpi
    scan.paste("black", (1860, 0, 2480, 877))
    scan.save(tmp_path / "a.pdf")
    _, body = as_file(ParseJob(parser="bda", pages=[1], file_format="pdf"), tmp_path / "a.pdf")
    page = pypdfium2.PdfDocument(body)[0]
    assert max(page.get_size()) <= 40 * 72
    drawn = page.render(scale=0.1).to_pil().convert("L")
    left, top, right, bottom = drawn.point(lambda shade: 255 * (shade < 128)).getbbox()
    shares = (left / drawn.width, top / drawn.height, right / drawn.width, bottom / drawn.height)
    assert shares == pytest.approx((0.75, 0, 1, 0.25), abs=0.02)


def test_a_blueprint_with_31_lists_is_refused():
    item = {"type": "array", "inferenceType": "explicit", "instruction": "List them.", "items": {"type": "string"}}
    schema = {"class": "a", "description": "A."}
    assert Schema(**schema, properties={f"list{number}": item for number in range(30)})
    with pytest.raises(ValidationError, match="31 list fields"):
        Schema(**schema, properties={f"list{number}": item for number in range(31)})


def test_a_long_scan_is_split_into_jobs_that_fit():
    jobs = plan(Extraction([], pages=3001, hard_pages=[HardPage(page, "scan") for page in range(1, 3002)])).jobs
    assert [(len(job.pages), round(job.usd, 2)) for job in jobs] == [(3000, 30), (1, 0.01)]
    fax = Extraction([], pages=150, hard_pages=[HardPage(page, "scan") for page in range(1, 151)])
    assert [len(job.pages) for job in plan(fax, "tiff", Probe("image", "tiff")).jobs] == [100, 50]


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ({"format": "aac"}, "it is aac"),
        ({"seconds": 14_401}, "240 minutes"),
        ({"sample_rate": 96_000}, "96,000 Hz"),
        ({"channels": 6}, "6 channels"),
        ({"modality": "video", "format": "mkv", "audio_tracks": 2}, "2 audio tracks"),
        ({"modality": "video", "format": "mov", "video_codec": "MPEG Video"}, "codec is MPEG Video"),
        ({"modality": "video", "format": "mp4", "width": 176, "height": 144}, "176 by 144"),
        ({"modality": "video", "format": "mp4", "frame_rate": 120}, "120 frames"),
    ],
)
def test_a_recording_that_bda_would_refuse_is_refused_for_free(facts, cause):
    probe = Probe(**{"modality": "audio", "format": "wav", "seconds": 60} | facts)
    with pytest.raises(Hold, match=f"parser-refused.*{cause}"):
        plan(Extraction([], modality=probe.modality), probe.format, probe)


def test_a_recording_of_unknown_length_is_priced_as_the_longest():
    assert plan(Extraction([], modality="video"), "webm", Probe("video", "webm")).jobs[0].usd == 12


def test_a_heavy_photo_is_made_to_fit(tmp_path):
    Image.frombytes("RGB", (2400, 2400), random.Random(1).randbytes(3 * 2400**2)).save(tmp_path / "a", "BMP")
    [jpeg] = as_pictures(ParseJob(parser="model", pages=[1], file_format="bmp"), tmp_path / "a")
    assert len(jpeg) <= 3_750_000
    assert Image.open(io.BytesIO(jpeg)).width > 1500


def test_a_tiff_keeps_its_pages(tmp_path):
    first, *others = (Image.new("1", (width, 400)) for width in (200, 400, 600))
    first.save(tmp_path / "b", "TIFF", append_images=others, compression="group4")
    _, body = as_file(ParseJob(parser="bda", pages=[1, 3], file_format="tiff"), tmp_path / "b")
    assert [text.split()[-2] for text in page_texts(body)] == ["72", "216"]


@pytest.mark.parametrize("settings", [{"blueprints": ["a b"]}, {"queries": {"total": "Größe?"}}, {"form": True}])
def test_settings_that_a_service_would_refuse_are_refused_in_the_policy(settings):
    with pytest.raises(ValidationError):
        ParseSettings(**settings)


@pytest.mark.parametrize("name", ["invoice", "purchase-order"])
def test_the_shipped_blueprints_for_documents_fit_bda(pytestconfig, name):
    schema = json.loads((pytestconfig.rootpath / f"blueprints/{name}.json").read_text())
    assert {field.inferenceType for field in Schema(**schema).properties.values()} >= {"explicit", "inferred"}


def test_a_field_with_no_instruction_is_named(pytestconfig):
    schema = json.loads((pytestconfig.rootpath / "blueprints/invoice.json").read_text())
    del schema["definitions"]["Line"]["properties"]["amount"]["instruction"]
    with pytest.raises(ValidationError, match=r"lines\.amount needs"):
        Schema(**schema)


def test_a_real_blueprint_is_accepted(shared):
    assert Schema.model_validate_json((shared / "aws/samples/bda/blueprints/explanation_of_benefits.json").read_bytes())


def docx(*texts, **facts):
    return Extraction([Block("paragraph", text) for text in texts], **facts)


def test_a_docx_goes_whole_to_bda_and_is_priced_by_its_length():
    [job] = plan(docx("word " * 1000), "docx", parser="bda").jobs
    assert (job.file_format, job.pages, job.usd) == ("docx", None, pytest.approx(0.03))


@pytest.mark.parametrize(
    ("ours", "why"),
    [(docx("Слова по-русски"), "lacks its letters"), (docx("Words.", has_omissions=True), "its hidden content")],
)
def test_a_docx_that_bda_must_not_read_is_read_by_us_with_a_note(ours, why):
    planned = plan(ours, "docx", parser="bda")
    assert planned.jobs == []
    assert why in planned.notes[0]


def test_a_docx_of_over_3000_pages_is_refused():
    with pytest.raises(Hold, match="the limit is 3,000"):
        plan(docx("." * 6_000_000), "docx", parser="bda")


def test_a_recording_is_refused_in_a_collection_that_chose_textract():
    with pytest.raises(Hold, match="it is a recording"):
        plan(Extraction([], modality="audio"), "wav", Probe("audio", "wav", seconds=9), parser="textract")


FIELD = {"type": "string", "inferenceType": "explicit", "instruction": "As printed."}
GROUP = {"$ref": "#/definitions/Group"}


@pytest.mark.parametrize(
    ("properties", "group", "problem"),
    [
        ({"a": {"instruction": "As printed."}}, FIELD, "needs a type"),
        ({f"a{number}": FIELD for number in range(101)}, FIELD, "has 101 fields"),
        ({"a": FIELD | {"enum": ["x" * 100_000]}}, FIELD, "100,000 characters"),
        ({"a": GROUP}, GROUP, "group in a group"),
        ({"a": {"$ref": "#/definitions/Other"}}, FIELD, "not defined"),
    ],
)
def test_a_schema_that_bda_would_refuse_is_refused(properties, group, problem):
    schema = {"class": "a", "description": "A.", "definitions": {"Group": {"properties": {"b": group}}}}
    with pytest.raises(ValidationError, match=problem):
        Schema(**schema, properties=properties)
