"""A scan inside a message or an archive goes to the parser and the gate like any other."""

import io

import pytest
from PIL import Image

from docweir.review.originals import Originals
from docweir.search.search import Query, search
from docweir.storage.readings import load_reading
from tests.doubles.jobs import page_texts, scanned_words
from tests.media import pdf
from tests.unit.parsers.test_pipeline import restack
from tests.unit.readers.test_containers import mail, zipped
from tests.world import collection

KEY = "in/order.eml"
TYPED = "The lease starts in March."
MESSAGE = mail(a_pdf=pdf(501, TYPED), b_zip=zipped({"c.pdf": pdf(502), "d.txt": "Last words."})).as_bytes()


def upload(world):
    world.upload(KEY, MESSAGE)
    world.drain()
    return world.document(KEY)


@pytest.mark.parametrize("parser", ["bda", "textract"])
def test_only_the_scans_are_sent_and_each_returns_to_its_member(aws, parser):
    if parser == "textract":
        restack(aws, BDA_PROJECT="")
    document = upload(aws)
    [job] = getattr(aws, parser).jobs
    assert page_texts(job.body) == [scanned_words(501), scanned_words(502)]
    blocks = load_reading(aws.ports, document.content.blocks).blocks
    assert [(block.member, block.text) for block in blocks if block.kind == "paragraph"] == [
        (None, "See the file."),
        ("a.pdf", scanned_words(501)),
        ("a.pdf", TYPED),
        ("b.zip/c.pdf", scanned_words(502)),
        ("b.zip/d.txt", "Last words."),
    ]


def test_a_hit_in_a_scan_cites_its_member_and_its_page_there(aws):
    upload(aws)
    [hit] = [hit for hit in search(aws.ports, Query(text=scanned_words(502))) if scanned_words(502) in hit.text]
    assert "b.zip/c.pdf" in hit.metadata["member_path"]
    assert (hit.metadata["page_start"], hit.metadata["page_end"]) == (1, 1)  # it is the second scan of the message


def test_a_message_does_not_go_live_without_its_scan(aws):
    aws.apply(collection(spend_cap=0))
    document = upload(aws)
    assert document.held.code == "spend-cap"
    assert not document.live


def test_a_reviewer_sees_the_scanned_page(aws):
    document = upload(aws)
    originals = Originals(aws.ports.inbox)
    assert Image.open(io.BytesIO(originals.page(document, 2))).format == "JPEG"
    originals.close()


def test_a_scan_that_the_collection_excludes_goes_to_no_parser(aws):
    aws.apply(collection(exclude=["private/"]))
    aws.upload("in/a.zip", zipped({"private/a.pdf": pdf(501), "z.pdf": pdf(502)}))
    aws.drain()
    [job] = aws.bda.jobs
    assert page_texts(job.body) == [scanned_words(502)]
