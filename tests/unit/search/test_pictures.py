"""With Nova Multimodal Embeddings a picture is found by its look, and every promise about chunks holds for it."""

import base64
import io
import json
from dataclasses import replace

import docx
import pytest
from click.testing import CliRunner
from PIL import Image
from pptx import Presentation

from docweir.api import Client
from docweir.cli import main
from docweir.errors import UsageError
from docweir.governance.erase import erase
from docweir.governance.lookup import trace
from docweir.governance.rollback import roll_back_document
from docweir.indexing.confirm import LAG_SECONDS, confirm
from docweir.model.blocks import Block, Extraction
from docweir.model.embedding import DEFAULT, MODELS
from docweir.model.record.keys import is_picture_key
from docweir.pipeline import pictures
from docweir.readers.limits import damaged
from docweir.recovery.reconcile import reconcile
from docweir.reindex import commands
from docweir.review.decisions import approve, correct, reading_of
from docweir.runtime.stack import function_wiring
from functions.search.app import handler
from tests.media import picture
from tests.pictures import ONLY_PICTURES, photo, report
from tests.two_indexes import deploy_second
from tests.world import CONTEXT, aws_world, collection

pytestmark = pytest.mark.moto

KEY = "in/report.pdf"
STAFF = {"tenant": "acme", "audiences": ["staff"]}
on_both_routes = pytest.mark.parametrize("nova", ["chunker", "direct"], indirect=True)


@pytest.fixture
def nova(request):
    with aws_world(getattr(request, "param", "chunker"), "nova-multimodal") as world:
        world.apply(collection())
        yield world


def put(world, body, key=KEY):
    world.upload(key, body)
    world.drain()
    return world.document(key)


def like(world, colour, **options):
    """Return the pictures that a search by image finds, best first."""
    asked = STAFF | {"where": ONLY_PICTURES, "limit": 20} | options
    return Client.from_ports(world.ports).search(image=photo(colour), **asked)


def colour_of(world, hit):
    [key] = hit.figures
    levels = Image.open(io.BytesIO(world.ports.objects.get(key))).resize((1, 1)).getpixel((0, 0))
    return ("red", "lime", "blue")[levels.index(max(levels))]


def picture_files(world):
    """Return the key of every picture that is stored anywhere."""
    keys = []
    for bucket in ("work", "supplemental"):
        keys += [each["Key"] for each in world.s3.list_objects_v2(Bucket=bucket).get("Contents", ())]
    return [key for key in keys if ".jp" in key]


def in_the_index(world):
    return world.index.search("anything", ONLY_PICTURES, 100)


# Finding


@on_both_routes
def test_an_image_finds_the_figure_that_looks_like_it_and_cites_its_page(nova):
    assert put(nova, report("red", "blue", "lime")).state == "live"
    best = like(nova, "blue", where=None)[0]
    assert (best.key, best.metadata["page_start"], colour_of(nova, best)) == (KEY, 2, "blue")
    assert best.url.endswith("#page=2")


def test_pictures_need_not_go_through_the_chunker(nova):
    nova.bedrock.transforms_pictures = False
    put(nova, report("red"))
    assert len(like(nova, "red")) == 1


@pytest.mark.parametrize("expand", [False, True])
def test_words_find_a_figure_by_its_look(nova, expand):
    put(nova, report("red", "blue"))
    best = Client.from_ports(nova.ports).search("blue", expand=expand, **STAFF)[0]
    assert (best.text, colour_of(nova, best)) == (f"[Picture: {KEY}]", "blue")


def test_an_image_file_comes_with_the_parsers_description(nova):
    document = put(nova, photo("red"), "in/photo.png")
    [hit] = like(nova, "red")
    description = hit.text.partition("\n")[2]
    assert description
    assert description[:40] in Client.from_ports(nova.ports).fetch(document.key, **STAFF).text


def test_a_pictures_id_is_traced_to_its_file(nova):
    put(nova, report("red"))
    assert trace(nova.ports, like(nova, "red")[0].id)[0].key == KEY


def test_a_logo_on_every_page_is_indexed_once(nova):
    put(nova, report("red", "red", "red"))
    assert len(like(nova, "red")) == 1


def test_pictures_past_the_limit_get_a_note(nova, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PICTURES", 2)
    document = put(nova, report("red", "blue", "lime"))
    assert (len(like(nova, "red")), document.live.content.notes[0]) == (2, pictures.TOO_MANY)


def test_a_slides_picture_gets_a_note_and_is_not_indexed(nova):
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "The otters of the harbour"
    slide.shapes.add_picture(io.BytesIO(photo("red")), 0, 3_000_000)
    body = io.BytesIO()
    deck.save(body)
    document = put(nova, body.getvalue(), "in/deck.pptx")
    assert (like(nova, "red"), document.live.content.notes[0]) == ([], pictures.WRONG_FORMAT)


def test_a_file_whose_pictures_cannot_be_drawn_goes_live_with_a_note(nova, monkeypatch):
    def fail(*_):
        raise damaged("A page of the file cannot be drawn.")

    monkeypatch.setattr("docweir.readers.figures.draw", fail)
    assert put(nova, report("red")).live.content.notes == [pictures.NOT_DRAWN]


# Access, revisions and hidden content


@on_both_routes
@pytest.mark.parametrize("caller", [{"tenant": "other"}, {"audiences": ["board"]}])
def test_another_caller_finds_no_picture(nova, caller):
    nova.apply(collection(), collection("in/board/", audience="board"), collection("in/other/", tenant="other"))
    put(nova, report("red"))
    assert like(nova, "red", **caller) == []


def test_a_narrowed_audience_hides_a_picture_before_the_index_knows(nova):
    put(nova, report("red"))
    nova.apply(collection(audience="board"), collection("in/staff/"))
    assert in_the_index(nova)[0].metadata["audience"] == "staff"
    assert like(nova, "red") == []


@on_both_routes
def test_pictures_follow_a_new_audience(nova):
    put(nova, report("red"))
    nova.apply(collection(audience="board"))
    nova.drain()
    assert [each.metadata["audience"] for each in in_the_index(nova)] == ["board"]
    assert len(like(nova, "red", audiences=["board"])) == 1


@on_both_routes
@pytest.mark.parametrize("colours", [["lime"], []])
def test_a_new_revision_leaves_no_picture_of_the_old_one_in_the_index(nova, colours):
    put(nova, report("red", "blue"))
    assert put(nova, report(*colours or [None])).state == "live"
    assert [colour_of(nova, hit) for hit in like(nova, "red")] == colours
    assert len(in_the_index(nova)) == sum(key.endswith(".jpeg") for key in picture_files(nova)) == len(colours)


def test_an_answer_never_has_pictures_of_two_revisions(nova):
    put(nova, report("red"))
    [old] = in_the_index(nova)
    nova.upload(KEY, report("blue"))
    nova.read()
    nova.index.replace("not-removed-yet", [old])
    nova.drain()
    assert [colour_of(nova, hit) for hit in like(nova, "red")] == ["blue"]


def test_a_rollback_brings_the_earlier_pictures_back(nova):
    put(nova, report("red"))
    put(nova, report("blue"))
    roll_back_document(nova.ports, KEY, "tester")
    nova.drain()
    assert [colour_of(nova, hit) for hit in like(nova, "blue")] == ["red"]


def test_a_covered_picture_is_not_indexed(nova):
    assert put(nova, report("red", covered=True)).state == "live"
    assert picture_files(nova) == []


def test_a_held_files_pictures_stay_in_quarantine(nova):
    nova.write(f"{KEY}.metadata.json", json.dumps({"metadataAttributes": {"remark": "x" * 900}}).encode())
    assert put(nova, report("red")).state == "held"
    assert {key.partition("/")[0] for key in picture_files(nova)} == {"quarantine"}


@pytest.mark.parametrize(("is_corrected", "expected"), [(False, 1), (True, 0)])
def test_a_reviewers_correction_leaves_the_pictures_out(nova, is_corrected, expected):
    nova.bda.confidence = 0.7
    held = put(nova, picture((900, 1200), "TIFF"))
    assert held.content.pictures
    if is_corrected:
        corrected = replace(reading_of(nova.ports, held), blocks=[Block("paragraph", "Without the name.", page=1)])
        correct(nova.ports, KEY, corrected, "ada")
    else:
        approve(nova.ports, KEY, "ada")
    nova.drain()
    assert (nova.document(KEY).state, len(in_the_index(nova))) == ("live", expected)


def test_a_sidecar_cannot_make_a_chunk_pass_for_a_picture(nova):
    nova.write(f"{KEY}.metadata.json", json.dumps({"metadataAttributes": {"docweir_picture": 7}}).encode())
    put(nova, report("red"))
    assert len(like(nova, "red")) == 1


@pytest.mark.parametrize("length", [450, 500, 550])
def test_a_file_with_long_attributes_goes_live_with_them_or_is_held_at_the_gate(nova, length):
    nova.write(f"{KEY}.metadata.json", json.dumps({"metadataAttributes": {"remark": "x" * length}}).encode())
    document = put(nova, report("red"))
    if document.held:
        assert document.held.code == "metadata-too-large"
    else:
        assert like(nova, "red")[0].metadata["remark"] == "x" * length


# Proof and deletion


@on_both_routes
def test_a_file_is_not_live_while_one_of_its_pictures_is_missing(nova):
    nova.bedrock.lose_chunks("red")
    assert put(nova, report("red", "blue")).state != "live"
    nova.wait(LAG_SECONDS + 60)
    confirm(nova.ports, None)
    assert nova.document(KEY).held.code == "not-retrievable"


@on_both_routes
def test_a_picture_that_bedrock_refuses_holds_the_file_with_the_reason(nova):
    nova.bedrock.refuse("red red", "The image is not valid")
    assert "The image is not valid" in put(nova, report("red", "blue")).held.reason
    assert in_the_index(nova) == []


@on_both_routes
@pytest.mark.parametrize("remove", [lambda world: world.delete(KEY), lambda world: erase(world.ports, KEY, "tester")])
def test_deleting_or_erasing_leaves_no_picture_anywhere(nova, remove):
    put(nova, report("red", "blue"))
    remove(nova)
    assert like(nova, "red") == []
    nova.drain()
    assert "its published Markdown and pictures" in nova.document(KEY).receipt.removed
    assert picture_files(nova) == in_the_index(nova) == []


@on_both_routes
def test_reconcile_takes_published_pictures_as_its_own(nova):
    put(nova, report("red", "blue"))
    found = reconcile(nova.ports)
    assert (found.strangers, found.wrongly_published, found.wrongly_indexed) == ([], [], [])


@on_both_routes
def test_reconcile_publishes_a_lost_picture_again(nova):
    put(nova, report("red", "blue"))
    lost = next(filter(is_picture_key, picture_files(nova)))
    nova.ports.objects.delete(lost)
    assert reconcile(nova.ports).wrongly_published == [KEY]
    nova.drain()
    assert (nova.document(KEY).state, lost in picture_files(nova), len(in_the_index(nova))) == ("live", True, 2)


def test_a_file_from_before_the_model_gets_its_pictures_with_no_second_parser_job(nova):
    with_nova = nova.ports
    nova.ports = replace(with_nova, embedding=MODELS[DEFAULT], keeps_pictures=False)
    put(nova, photo("red"), "in/photo.png")
    jobs = len(nova.bda.jobs)
    nova.ports = with_nova
    reconcile(nova.ports)
    nova.drain()
    assert (len(like(nova, "red")), len(nova.bda.jobs)) == (1, jobs)


def test_reconcile_withdraws_pictures_that_the_model_no_longer_takes(nova):
    put(nova, report("red"))
    nova.ports = replace(nova.ports, embedding=MODELS[DEFAULT])
    reconcile(nova.ports)
    nova.drain()
    assert (nova.document(KEY).state, list(filter(is_picture_key, picture_files(nova)))) == ("live", [])


# A second index


@pytest.fixture(params=["chunker", "direct"])
def moved_to_nova(aws, request):
    """A stack that loaded a file with Titan, and then switched to a second index with Nova."""
    aws.apply(collection())
    put(aws, report("red"))
    deploy_second(aws, request.param, "nova-multimodal")
    aws.second.supplemental = "supplemental"
    aws.s3.create_bucket(Bucket="supplemental")
    commands.start(aws.ports, None)
    aws.drain()
    aws.ports = aws.ports.under(aws.ports.ledger.indexes())
    reconcile(aws.ports)
    aws.drain()
    return aws


def test_after_a_switch_only_the_index_with_nova_has_the_pictures(moved_to_nova):
    assert len(like(moved_to_nova, "red")) == 1
    assert in_the_index(moved_to_nova) == []


def test_a_deletion_after_a_switch_leaves_no_picture(moved_to_nova):
    moved_to_nova.delete(KEY)
    moved_to_nova.drain()
    assert moved_to_nova.document(KEY).receipt
    assert picture_files(moved_to_nova) == []


# The interfaces


@pytest.fixture
def command(nova, monkeypatch):
    monkeypatch.setattr("docweir.runtime.stack.stack_ports", lambda name: nova.ports)
    caller = ["--stack", "docweir", "--tenant", "acme", "--audience", "staff"]
    return lambda *options: CliRunner().invoke(main, ["search", *caller, *map(str, options)])


def test_the_command_takes_a_photo_that_is_too_large_for_bedrock(nova, command, tmp_path):
    put(nova, report("red", "blue"))
    (tmp_path / "large.tiff").write_bytes(photo("blue", "TIFF", (2000, 1500)))
    assert command("--image", tmp_path / "large.tiff").stdout.splitlines()[1] == f"1. {KEY} | page 2"


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        (photo("red"), ["otters"], "either QUERY or --image"),
        (photo("red"), ["--rerank"], "cannot be used with --image"),
        (photo("red"), ["--answer"], "needs a question in words"),
        (b"Not a picture.", [], "The image cannot be read"),
        (photo("red")[:60], [], "The image cannot be read"),
    ],
    ids=["words too", "rerank", "answer", "text", "cut off"],
)
def test_the_command_says_what_is_wrong(command, tmp_path, body, options, message):
    (tmp_path / "a.png").write_bytes(body)
    result = command("--image", tmp_path / "a.png", *options)
    assert result.exit_code
    assert message in result.stderr


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_the_function_takes_an_image_as_base64(nova, kind):
    put(nova, report("red", "blue"))
    function_wiring.cache_clear()
    reply = handler({"image": base64.b64encode(photo("blue", kind)).decode()} | STAFF, CONTEXT)
    function_wiring.cache_clear()
    assert reply["hits"][0]["metadata"]["page_start"] == 2


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({"image": base64.b64encode(photo("red")).decode()}, "tenant"),
        ({"image": base64.b64encode(photo("red")).decode(), "query": "otters"} | STAFF, "not with both"),
        ({"image": base64.b64encode(photo("red", "TIFF")).decode()} | STAFF, "must be a PNG"),
    ],
    ids=["no caller", "words too", "TIFF"],
)
def test_the_function_refuses_a_wrong_request(event, message):
    with pytest.raises(ValueError, match=message):
        handler(event, CONTEXT)


def test_an_index_of_text_says_what_an_image_query_needs(world):
    with pytest.raises(UsageError, match="EmbeddingModel=nova-multimodal"):
        like(world, "red")


def test_a_parsers_crop_of_a_word_file_is_indexed(local, tmp_path):
    path = tmp_path / "a.docx"
    docx.Document().save(path)
    local.ports.objects.put("quarantine/id/crop.png", photo("blue"))
    extraction = Extraction([Block("figure", page=3, crop="documents/id/crop.png")])
    stored, notes = pictures.store_pictures(local.ports, "documents/id/blocks.json", extraction, path)
    assert (stored.pages, notes) == ([3], [])
    assert Image.open(io.BytesIO(local.ports.objects.get("quarantine/id/blocks-picture-0.jpg"))).size == (300, 200)
