"""Recordings of over 500 MB, which stay in S3. Huge files are sparse here, so they take no room on disk."""

import struct
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from docweir import readers
from docweir.aws import large_object, s3
from docweir.aws.client import client
from docweir.aws.large_object import LargeObject
from docweir.errors import Hold
from docweir.governance.rollback import roll_back_document
from docweir.local import inbox
from docweir.model.blocks import Block, Extraction
from docweir.parsers.laptop import media as laptop
from docweir.pipeline.extract import extract
from docweir.readers import limits, media
from docweir.review.originals import Originals
from docweir.storage.readings import stored_keys
from tests.media import audio, padded_video, pdf, video

MB = 1_000_000
KEY = "in/talk.mp4"


@dataclass(frozen=True)
class CountedObject(LargeObject):
    """Serves the ranges from the file that `key` names, and records their sizes."""

    ranges: list = field(default_factory=list, compare=False)

    def read_range(self, start, end):
        self.ranges.append(end - start)
        with Path(self.key).open("rb") as file:
            file.seek(start)
            return file.read(end - start)


def sparse(path, start, size):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
    return path


def remote(tmp_path, start, size):
    return CountedObject("inbox", str(sparse(tmp_path / "file", start, size)), "version", "etag", size)


def wav_header(size):
    header = bytearray(audio(rate=48_000, channels=2)[:44])
    struct.pack_into("<I", header, 4, size - 8)
    struct.pack_into("<I", header, 40, size - 44)
    return bytes(header)


def test_a_video_of_10_gb_is_measured_from_under_two_megabytes(tmp_path):
    file = remote(tmp_path, padded_video(10_240 * MB), 10_240 * MB)
    extraction = readers.read(file, "talk.mp4")
    assert (extraction.modality, extraction.seconds) == ("video", 2)
    assert sum(file.ranges) < 2 * MB


def test_audio_of_2_gb_is_measured_from_under_two_megabytes(tmp_path):
    file = remote(tmp_path, wav_header(2048 * MB), 2048 * MB)
    extraction = readers.read(file, "talk.wav")
    assert (extraction.modality, round(extraction.seconds / 60)) == ("audio", 178)
    assert sum(file.ranges) < 2 * MB


@pytest.mark.parametrize(
    ("start", "size", "limit"),
    [
        (padded_video, 10_241 * MB, "10,240 MB"),
        (wav_header, 2049 * MB, "2,048 MB"),
        (lambda size: pdf("A page."), 501 * MB, "500 MB"),
    ],
    ids=["video", "audio", "pdf"],
)
@pytest.mark.parametrize("place", ["s3", "disk"])
def test_a_file_over_the_limit_of_its_kind_is_refused(tmp_path, start, size, limit, place):
    file = remote(tmp_path, start(size), size)
    with pytest.raises(Hold, match=f"the limit is {limit}"):
        readers.read(file if place == "s3" else tmp_path / "file", "file")


def test_a_large_video_that_is_cut_short_is_damaged(tmp_path):
    with pytest.raises(Hold, match="cut short"):
        readers.read(remote(tmp_path, padded_video(900 * MB), 600 * MB), "talk.mp4")


def test_no_file_makes_the_reader_fetch_more_than_its_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(media, "MAX_HEADER_BYTES", MB)
    file = remote(tmp_path, b"\x1aE\xdf\xa3", 600 * MB)
    with pytest.raises(Hold):
        readers.read(file, "talk.mkv")
    assert sum(file.ranges) < 3 * MB


@pytest.mark.parametrize(
    ("container", "options", "seconds"),
    [("matroska", {}, 2), ("avi", {}, 2), ("mp4", {"movflags": "empty_moov+frag_every_frame"}, None)],
)
def test_past_the_budget_a_length_counts_only_if_the_first_header_states_it(
    tmp_path, monkeypatch, container, options, seconds
):
    body = video(container, noise=True, **options)
    monkeypatch.setattr(media, "MAX_HEADER_BYTES", len(body) // 3)
    assert media.probe(remote(tmp_path, body, len(body))).seconds == seconds


@pytest.fixture
def large_video(monkeypatch):
    """Lower the limits, so that a video of 12 MB counts as large and is copied in three parts."""
    for module, name in [(s3, "MAX_COPIED_BYTES"), (inbox, "MAX_COPIED_BYTES"), (readers, "MAX_FILE_BYTES")]:
        monkeypatch.setattr(module, name, MB)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", MB)
    monkeypatch.setattr(large_object, "_PART_BYTES", 5 * 2**20)
    return padded_video(12 * MB).ljust(12 * MB, b"\0")


def test_the_parser_gets_the_whole_video_through_a_copy_inside_s3(aws, large_video):
    calls = []
    client("s3").meta.events.register("before-call", lambda model, **_: calls.append(model.name))
    aws.upload(KEY, large_video)
    aws.read()
    [job] = aws.bda.jobs
    assert job.body == large_video
    assert calls.count("UploadPartCopy") == 3
    assert aws.document(KEY).wanted


def test_the_copy_is_deleted_when_the_job_ends(aws, large_video):
    aws.upload(KEY, large_video)
    aws.read()
    assert [key for key in stored_keys(aws.ports) if "/input." in key] == []


def test_the_same_large_video_is_not_paid_for_twice(aws, large_video):
    for _ in range(2):
        aws.upload(KEY, large_video)
        aws.read()
    assert len(aws.bda.jobs) == 1


@pytest.mark.parametrize("operation", ["HeadObject", "UploadPartCopy"])
def test_a_video_that_is_erased_before_or_during_the_copy_leaves_no_job_and_no_parts(aws, large_video, operation):
    document = aws.upload(KEY, large_video)

    def erase(**_):
        aws.s3.delete_object(Bucket="inbox", Key=KEY, VersionId=document.source.version)

    client("s3").meta.events.register(f"before-call.s3.{operation}", erase)
    assert extract(aws.ports, document.work) is None
    assert aws.bda.jobs == []
    assert "Uploads" not in aws.s3.list_multipart_uploads(Bucket="work")


def test_a_reviewer_plays_a_large_video_by_range(aws, large_video):
    aws.bda.harms = [{"category": "Violence", "confidence": 0.99}]
    aws.upload(KEY, large_video)
    aws.read()
    with closing(Originals(aws.ports.inbox)) as originals:
        assert originals.recording(aws.document(KEY), 4, 900) == (large_video[4:900], len(large_video))


def test_a_rollback_of_a_large_video_outlasts_an_upload_of_the_same_bytes(aws, large_video):
    for body in (video(), large_video):
        aws.upload(KEY, body)
        aws.drain()
    roll_back_document(aws.ports, KEY, "tester")
    aws.upload(KEY, large_video)
    aws.drain()
    assert aws.document(KEY).pin


def transcribe_with(monkeypatch, on_read):
    def read(path, pages, is_image):
        on_read(path)
        return Extraction([Block("utterance", "The ferry leaves at noon.", start_seconds=0)], parser="speech")

    monkeypatch.setattr(laptop, "installed", lambda: True)
    monkeypatch.setattr(laptop, "read", read)


def test_locally_a_large_video_is_read_where_it_is(local, large_video, monkeypatch):
    paths = []
    transcribe_with(monkeypatch, paths.append)
    local.upload(KEY, large_video)
    local.read()
    assert local.document(KEY).wanted
    assert paths[0].as_posix().endswith(KEY)


def test_locally_a_large_video_that_changes_while_it_is_read_is_not_recorded(local, large_video, monkeypatch):
    transcribe_with(monkeypatch, lambda path: local.write(KEY, large_video + b"more"))
    extract(local.ports, local.upload(KEY, large_video).work)
    assert local.document(KEY).content is None
