"""A stack with EmbeddingModel=nova-multimodal, under its roles' real permissions."""

import base64

import pytest

from tests.deployed.stack import deploy
from tests.pictures import ONLY_PICTURES, photo, report


@pytest.fixture(scope="module")
def deployment(built, tmp_path_factory):
    with deploy(built, tmp_path_factory.mktemp("nova"), EmbeddingModel="nova-multimodal") as stack:
        yield stack


def pages_like(stack, key, colour, audience="private"):
    event = {"image": base64.b64encode(photo(colour)).decode(), "filter": ONLY_PICTURES}
    hits = stack.invoke("SearchFunction", event | {"tenant": "default", "audiences": [audience]})["hits"]
    return [hit["metadata"]["page_start"] for hit in hits if hit["key"] == key]


def bedrocks_copies(stack):
    listing = stack.client("s3").list_objects_v2(Bucket=stack.ids["SupplementalBucket"])
    return {each["Key"] for each in listing.get("Contents", [])}


def test_the_function_finds_a_figure_by_an_image_for_its_own_audience(stack):
    stack.upload("found.pdf", report("red", "blue"))
    assert stack.settled("found.pdf").state == "live"
    assert pages_like(stack, "found.pdf", "blue") == [2, 1]
    assert pages_like(stack, "found.pdf", "blue", audience="board") == []


def test_the_command_finds_an_image_file_by_an_image(stack):
    stack.upload("photo.png", photo("yellow"))
    assert stack.settled("photo.png").state == "live"
    (stack.folder / "query.bmp").write_bytes(photo("yellow", "BMP"))
    assert stack.docweir("search", "--image", "query.bmp")[0]["key"] == "photo.png"


def test_a_deletion_leaves_no_picture_in_any_bucket(stack):
    before = bedrocks_copies(stack)
    stack.upload("deleted.pdf", report("lime"))
    stack.settled("deleted.pdf")
    assert len(bedrocks_copies(stack) - before) == 1
    stack.delete("deleted.pdf")
    assert stack.settled("deleted.pdf").receipt
    assert stack.chunks("deleted.pdf") == stack.stored("deleted.pdf") == []
    assert bedrocks_copies(stack) == before
