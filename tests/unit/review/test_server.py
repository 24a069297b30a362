"""The review page's server: whom it answers, and which picture it serves."""

import http.client
import io
import json
import time
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from PIL import Image

from docweir.errors import Hold
from docweir.pipeline.stage import hold
from tests.unit.review.scans import KEY, pdf, plant
from tests.world import WORLDS

APPROVAL = json.dumps({"key": KEY, "generation": 1, "action": "approve"})

on_a_stack_too = pytest.mark.parametrize("world", WORLDS, indirect=True)


@pytest.fixture
def world(request):
    """Most of the page is the same whichever store is behind it."""
    with WORLDS[getattr(request, "param", "local")]() as made:
        yield made


def ask(server, name, body=None, token=None, **headers):
    connection = http.client.HTTPConnection(*server.server_address)
    connection.request("POST" if body else "GET", f"/{token or server.token}/{name}", body, headers)
    reply = connection.getresponse()
    return reply.status, reply.read()


def own_origin(server):
    return f"http://127.0.0.1:{server.server_port}"


def test_the_server_listens_only_on_loopback(server):
    assert server.server_address[0] == "127.0.0.1"


def test_only_the_page_itself_can_read_or_decide(world, server):
    plant(world)
    own = own_origin(server)
    rebound = f"other.example:{server.server_port}"
    for wrong in ({"token": "guess"}, {"Host": rebound}, {"Origin": "http://other.example"}, {"Origin": "null"}):
        assert ask(server, "queue", **wrong)[0] == 403
        assert ask(server, "decide", APPROVAL, **{"Origin": own} | wrong)[0] == 403
    assert ask(server, "decide", APPROVAL)[0] == 403
    assert world.document(KEY).held
    assert ask(server, "decide", APPROVAL, Origin=own)[0] == 200


def test_a_decision_that_is_not_json_is_refused(server):
    assert ask(server, "decide", "{", Origin=own_origin(server))[0] == 400


def test_a_decision_that_is_too_large_is_refused_before_it_is_read(server):
    assert ask(server, "decide", APPROVAL, Origin=own_origin(server), **{"Content-Length": str(10**9)})[0] == 413


@pytest.mark.parametrize(("name", "body"), [("../server.py", None), ("queue", "{}")])
def test_other_pages_do_not_exist(server, name, body):
    assert ask(server, name, body, Origin=own_origin(server))[0] == 404


def test_a_live_file_is_not_served(world, server):
    plant(world)
    ask(server, "decide", APPROVAL, Origin=own_origin(server))
    assert world.document(KEY).state == "live"
    assert ask(server, "page?" + urlencode({"key": KEY}))[0] == 409


def test_a_range_of_a_file_is_served_with_its_last_byte(world, server):
    body = pdf()
    plant(world, body=body)
    assert ask(server, "recording?" + urlencode({"key": KEY}), Range="bytes=2-5") == (206, body[2:6])


@pytest.mark.parametrize("byte_range", ["", "bytes=9-2", "bytes=999999999-"])
def test_a_missing_or_impossible_range_is_refused(world, server, byte_range):
    plant(world)
    assert ask(server, "recording?" + urlencode({"key": KEY}), Range=byte_range)[0] == 409


def test_a_photo_is_shown_upright_after_a_larger_file(world, server):
    exif = Image.Exif()
    exif[0x0112] = 6  # taken on its side
    photo = io.BytesIO()
    Image.new("RGB", (40, 20)).save(photo, "JPEG", exif=exif)
    plant(world)
    plant(world, "in/photo.jpg", body=photo.getvalue())
    replies = [ask(server, "page?" + urlencode({"key": key})) for key in (KEY, "in/photo.jpg")]
    assert Image.open(io.BytesIO(replies[1][1])).size == (20, 40)


@on_a_stack_too
def test_the_picture_is_of_the_version_that_was_read_or_of_none(world, target, server):
    plant(world)
    second_page = "page?" + urlencode({"key": KEY, "page": 2})
    red, _, blue = Image.open(io.BytesIO(ask(server, second_page)[1])).getpixel((50, 50))
    assert blue - red > 100
    assert ask(server, "page?" + urlencode({"key": KEY, "page": 3}))[0] == 409
    before = ask(server, second_page)
    server.originals.forget()
    world.write(KEY, pdf("second scan"))
    gone = 409, b"The version that was read is no longer in the inbox."
    assert ask(server, second_page) == (before if target.stack else gone)


def test_a_file_that_was_never_read_has_no_picture(world, server):
    hold(world.ports, world.upload(KEY, "x").work, Hold("password", "It is locked.", "Remove the password."))
    assert ask(server, "page?" + urlencode({"key": KEY})) == (409, f"{KEY} has not been read.".encode())


@pytest.mark.parametrize("world", ["aws"], indirect=True)
def test_a_very_large_recording_is_read_from_s3_by_range(world, server, monkeypatch):
    body = pdf()
    plant(world, body=body)
    monkeypatch.setattr("docweir.aws.s3.MAX_COPIED_BYTES", 10)
    monkeypatch.delattr("docweir.review.originals.pages_file")  # which every copy goes through
    assert ask(server, "recording?" + urlencode({"key": KEY}), Range="bytes=20-29") == (206, body[20:30])


@pytest.mark.parametrize("world", ["aws"], indirect=True)
def test_a_file_on_its_way_back_to_the_gate_is_waited_for(world, server, monkeypatch):
    plant(world)
    ask(server, "decide", APPROVAL.replace("approve", "reject"), Origin=own_origin(server))
    assert world.document(KEY).is_in_progress
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: world.drain())
    monkeypatch.setattr("docweir.review.service.time", clock)
    status, body = ask(server, "document?" + urlencode({"key": KEY, "wait": True}))
    assert (status, json.loads(body)["code"]) == (200, "rejected")
