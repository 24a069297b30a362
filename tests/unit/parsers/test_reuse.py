"""A paid reply is used again for every page on which it cannot bring back what the index must not hold."""

import io
import json
from dataclasses import replace
from unittest import mock

import pytest
from reportlab.pdfgen.canvas import Canvas

from docweir import readers
from docweir.model.blocks import Block, Extraction, Field, HardPage, PageScore, Part, Word
from docweir.parsers import reuse
from docweir.review import decisions as review
from docweir.storage.readings import stored_keys
from tests.doubles.jobs import page_texts, scanned_words
from tests.media import pdf
from tests.unit.parsers.test_pipeline import KEY, extraction, paragraphs, read, restack
from tests.unit.readers.test_containers import zipped
from tests.world import collection

ARCHIVE = "in/a.zip"
SCANS = zipped({"private/a.pdf": pdf(501), "y.pdf": pdf(502), "z.pdf": pdf(503)})


def sheets():
    """Return three typed pages. The second has words under a black box."""
    canvas = Canvas(body := io.BytesIO(), invariant=True)
    for number in (1, 2, 3):
        canvas.drawString(50, 700, f"This is sheet {number} of the offer.")
        if number == 2:
            canvas.drawString(50, 600, "The margin is forty.")
            canvas.rect(48, 595, 200, 18, fill=True)
        canvas.showPage()
    canvas.save()
    return body.getvalue()


def read_with_hidden_text(world, **settings):
    """Read the sheets as release 0.2.0 did: it knew of no hidden text, and sent the parser the pages themselves."""
    world.apply(collection(hidden="index", **settings))
    with mock.patch("docweir.parsers.stack.inputs.pages_that_conceal", return_value=set()):
        read(world, sheets())


def read_again(world, monkeypatch, key=KEY, **settings):
    monkeypatch.setattr(readers, "READER_VERSION", readers.READER_VERSION + 1)
    world.apply(collection(**settings, chunking={"max_tokens": 100 + readers.READER_VERSION}))
    return read(world, key=key)


def forget_scan_names(world):
    """Make the stored jobs look like those of release 0.3.0."""
    for key in stored_keys(world.ports):
        if key.endswith("/job.json"):
            job = json.loads(world.ports.objects.get(key))
            del job["scan_names"], job["excerpt_of"], job["excerpt_pages"]
            job["format"] = 2
            world.ports.objects.put(key, json.dumps(job).encode())


def scans_by_member(world):
    return {block.member: block.text for block in extraction(world, ARCHIVE).blocks if block.kind == "paragraph"}


@pytest.mark.slow
@pytest.mark.parametrize("parser", ["bda", "textract"])
def test_only_the_page_whose_reply_has_hidden_text_is_paid_for_again(aws, monkeypatch, parser):
    if parser == "textract":
        restack(aws, BDA_PROJECT="")
    read_with_hidden_text(aws, parser=parser)
    assert "margin" in str(paragraphs(aws))

    read_again(aws, monkeypatch, parser=parser)

    assert [len(page_texts(job.body)) for job in getattr(aws, parser).jobs] == [3, 1]
    assert paragraphs(aws) == [(number, f"This is sheet {number} of the offer.") for number in (1, 2, 3)]
    assert {score.page for score in extraction(aws).scores} >= {1, 3}  # these pages are the parser's


@pytest.mark.slow
def test_the_next_reader_pays_for_neither_part_of_such_a_file(aws, monkeypatch):
    read_with_hidden_text(aws, parser="bda")
    read_again(aws, monkeypatch, parser="bda")
    before = extraction(aws)
    read_again(aws, monkeypatch, parser="bda")
    assert len(aws.bda.jobs) == 2
    assert extraction(aws) == before


@pytest.mark.slow
def test_a_page_is_not_paid_for_again_if_its_reply_has_none_of_the_hidden_words(aws, monkeypatch):
    aws.apply(collection(hidden="index", parser="bda"))
    read(aws, sheets())  # the parser gets a picture of the page, in which the box covers the words
    read_again(aws, monkeypatch, parser="bda")
    assert len(aws.bda.jobs) == 1
    assert "margin" not in str(extraction(aws))


@pytest.mark.slow
def test_hidden_text_does_not_return_from_a_page_that_is_no_longer_wanted(aws, monkeypatch):
    read_with_hidden_text(aws, parser="bda")
    real_read = readers.read
    with mock.patch.object(
        readers, "read", lambda *args: replace(real_read(*args), hard_pages=[HardPage(3, "figure")])
    ):
        read_again(aws, monkeypatch)
    assert len(aws.bda.jobs) == 1
    assert extraction(aws).hard_pages == [HardPage(3, "figure", "bda")]
    assert "margin" not in str(extraction(aws))


@pytest.mark.slow
def test_an_older_readers_hidden_text_goes_down_although_the_new_reading_is_too_expensive(aws, monkeypatch):
    def shown():
        aws.drain()
        return " ".join(aws.texts(tenant="acme", audiences=["staff"]))

    aws.apply(collection())
    real_read = readers.read
    with mock.patch.object(readers, "read", lambda file, name, *_: real_read(file, name, "index")):
        read(aws, sheets())
    assert "margin" in shown()
    assert read_again(aws, monkeypatch, parser="bda", spend_cap=0.01).held.code == "spend-cap"
    assert shown() == ""


@pytest.mark.slow
def test_a_correction_of_a_parsed_file_stands_after_a_new_reader(aws, monkeypatch):
    aws.bda.confidence = 0.3
    assert read(aws, pdf(501)).held
    corrected = replace(extraction(aws), blocks=[Block("paragraph", "Pay within thirty days.", page=1)])
    review.correct(aws.ports, KEY, corrected, "ada")
    aws.drain()
    read_again(aws, monkeypatch)
    aws.drain()
    assert aws.document(KEY).live.content.reader_version == readers.READER_VERSION
    assert "thirty" in " ".join(aws.texts(tenant="acme", audiences=["staff"]))
    assert len(aws.bda.jobs) == 1


@pytest.mark.slow
def test_each_scan_keeps_its_own_text_when_a_member_before_it_is_excluded(aws, monkeypatch):
    read(aws, SCANS, ARCHIVE)
    read_again(aws, monkeypatch, ARCHIVE, exclude=["private/"])
    assert scans_by_member(aws) == {"y.pdf": scanned_words(502), "z.pdf": scanned_words(503)}
    assert len(aws.bda.jobs) == 1


@pytest.mark.slow
def test_only_the_scan_of_a_member_that_is_no_longer_excluded_is_paid_for(aws, monkeypatch):
    aws.apply(collection(exclude=["private/"]))
    read(aws, SCANS, ARCHIVE)
    read_again(aws, monkeypatch, ARCHIVE)
    assert list(scans_by_member(aws).values()) == [scanned_words(width) for width in (501, 502, 503)]
    assert page_texts(aws.bda.jobs[-1].body) == [scanned_words(501)]


@pytest.mark.slow
def test_a_job_that_does_not_name_its_scans_is_used_while_they_are_the_same(aws, monkeypatch):
    read(aws, SCANS, ARCHIVE)
    forget_scan_names(aws)
    read_again(aws, monkeypatch, ARCHIVE)
    assert len(scans_by_member(aws)) == 3
    assert len(aws.bda.jobs) == 1


@pytest.mark.slow
def test_a_job_that_does_not_name_its_scans_is_not_taken_for_other_scans(aws, monkeypatch):
    read(aws, SCANS, ARCHIVE)
    forget_scan_names(aws)
    read_again(aws, monkeypatch, ARCHIVE, exclude=["private/"])
    assert scans_by_member(aws) == {"y.pdf": scanned_words(502), "z.pdf": scanned_words(503)}


def test_a_word_that_the_page_also_shows_is_a_sign_only_if_its_passage_has_no_other():
    assert reuse.telltale_words(["The margin", "not"], "The offer is not final") == {"margin", "not"}


@pytest.mark.parametrize(
    "reply",
    [
        Extraction([Block("paragraph", "Account 12 4017 9", page=2)]),
        Extraction([Block("table", rows=[["Account", "124 0179"]], page=1, page_end=2)]),
        Extraction([Block("paragraph", "A letter about account 4017.")]),
        Extraction([], parts=[Part("bda", "letter", fields=[Field("account", 4017)])]),
        Extraction([], scores=[PageScore(2, 1, [Word("4017", 0.2)])]),
    ],
    ids=["text", "cell", "summary", "field", "weak word"],
)
def test_a_hidden_word_is_found_anywhere_in_the_reply_for_its_page(reply):
    assert reuse.shows_any(reply, 2, {"4017"})
    assert not reuse.shows_any(reply, 2, {"4018"})


def test_a_page_is_not_used_apart_from_one_with_which_it_shares_a_block_or_a_blueprint():
    reply = Extraction([Block("paragraph", "Runs on.", page=2, page_end=3)], parts=[Part("bda", "form", pages=[3, 4])])
    assert reuse.separable(reply, {1, 3, 4, 5}) == {1, 5}


def test_an_excerpt_has_nothing_of_the_other_pages():
    blocks = [Block("paragraph", "Secret summary"), Block("heading", "Secret", page=1), Block("paragraph", "B", page=2)]
    fields = [Field("a", "Secret", page=1), Field("b", "B", page=2), Field("c", "Secret")]
    scores = [PageScore(1, 1, [Word("Secret", 0.2)]), PageScore(2, 1)]
    reply = Extraction(blocks, "Secret", pages=2, scores=scores, parts=[Part("textract", pages=[1, 2], fields=fields)])

    assert reuse.excerpt(reply, [2]) == Extraction(
        [Block("paragraph", "B", page=1)],
        pages=1,
        scores=[PageScore(1, 1)],
        parts=[Part("textract", pages=[1], fields=[Field("b", "B", page=1)])],
    )
