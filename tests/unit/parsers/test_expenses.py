"""Textract's expense analysis, as a collection's `parsing` option."""

import pytest

from docweir.governance import blueprints
from docweir.storage.readings import load_reading
from scripts.toolchain import ROOT
from tests.doubles.jobs import page_texts, scanned_words
from tests.media import pdf, picture
from tests.world import collection

KEY = "in/a.pdf"
RECEIPT = "Invoice for tiles, total: 120"


def upload(aws, body, key=KEY, **keys):
    aws.apply(collection(**{"parsing": {"expenses": True}, "field_metadata": {"total": "total"}} | keys))
    aws.upload(key, body)
    aws.read()
    return aws.document(key)


def reading(aws, document):
    return load_reading(aws.ports, document.content.blocks)


def test_a_typed_receipt_gets_its_fields_from_one_job_and_keeps_our_text(aws):
    document = upload(aws, pdf(RECEIPT))
    assert document.wanted.metadata["total"] == "120"
    assert [block.text for block in reading(aws, document).blocks] == [RECEIPT]
    assert (len(aws.textract.jobs), aws.bda.jobs, document.content.notes) == (1, [], [])


def test_each_receipt_of_a_file_is_a_part_with_its_own_page(aws):
    document = upload(aws, pdf(RECEIPT, "A covering letter.", "Invoice for glue, total: 7"))
    parts = reading(aws, document).parts
    assert [(part.document_type, part.pages) for part in parts] == [("expense", [1]), ("expense", [3])]


def test_a_scans_text_still_comes_from_the_stacks_parser(aws):
    document = upload(aws, pdf(RECEIPT, 501))
    assert [page_texts(job.body) for job in aws.bda.jobs] == [[scanned_words(501)]]
    assert scanned_words(501) in [block.text for block in reading(aws, document).blocks]


def test_a_real_reply_gives_a_photos_total_and_items(aws, shared):
    aws.textract.replay = shared / "aws/samples/textract/expense-invoice/response.json"
    document = upload(aws, picture(), "in/a.png", field_metadata={"total": "total", "items": "items.item"})
    assert document.wanted.metadata["total"] == "$1810.46"
    assert len(document.wanted.metadata["items"]) == 4


def test_a_weak_required_field_holds_the_file(aws):
    aws.textract.confidence = 0.7
    assert upload(aws, pdf(RECEIPT), gate={"required_fields": {"expense": ["total"]}}).held.code == "weak-field"


def test_a_file_with_no_receipt_goes_live_with_a_note(aws):
    document = upload(aws, pdf("A covering letter."))
    assert document.wanted.content.notes == ["Textract's expense analysis found no invoice or receipt."]


def test_a_page_on_which_the_analysis_failed_is_noted(aws):
    aws.textract.failing_pages = [2]
    assert "failed on 1 of 2 pages" in upload(aws, pdf(RECEIPT, RECEIPT + "5")).content.notes[0]


def test_a_blueprint_and_the_analysis_must_agree(aws):
    blueprints.promote(aws.ports, blueprints.read_blueprint(ROOT / "blueprints/invoice.json"))
    body = pdf("Invoice, subtotal: 100 total: 120")  # the double of Textract takes the first for the total
    document = upload(aws, body, parsing={"blueprints": ["invoice"], "expenses": True})
    assert document.held.code == "parsers-disagree"


def test_turning_it_on_does_not_pay_for_forms_again(aws):
    upload(aws, pdf(RECEIPT), parsing={"forms": True})
    upload(aws, pdf(RECEIPT), parsing={"forms": True, "expenses": True})
    assert ["FeatureTypes" in job.request for job in aws.textract.jobs] == [True, False]


@pytest.mark.parametrize(("cap", "code"), [(0.02, None), (0.019, "spend-cap")])
def test_each_page_costs_a_cent(aws, cap, code):
    held = upload(aws, pdf(RECEIPT, "A covering letter."), spend_cap=cap).held
    assert (held and held.code) == code
