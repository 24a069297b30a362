"""The review page in Chromium, served by `docweir review --stack`."""

import json

import pytest

from tests.browser import chromium, new_page, sees, shows
from tests.media import pdf
from tests.unit.review.scans import film

pytestmark = pytest.mark.browser

INVOICE, VIDEO, COSTLY = "review/invoices/a.pdf", "review/videos/a.mp4", "review/capped/a.pdf"
COLLECTIONS = {
    "invoices": {
        "parsing": {"blueprints": ["bill"]},
        "field_metadata": {"total": "total"},
        "gate": {"required_fields": ["total", "number"]},
    },
    "videos": {"gate": {"required_fields": ["presenter"]}},
    "capped": {"spend_cap": 0},
}


def write_policy(folder):
    common = {"tenant": "default", "audience": "private", "owner": "review@example.com", "purpose": "Testing"}
    common |= {"trust": "unreviewed", "retention": "forever"}
    own = [common | {"prefix": f"review/{name}/"} | settings for name, settings in COLLECTIONS.items()]
    (folder / "review.yaml").write_text(json.dumps({"collections": [common | {"prefix": ""}, *own]}))
    return folder / "review.yaml"


def write_blueprint(folder):
    field = {"type": "string", "inferenceType": "explicit", "instruction": "As printed."}
    schema = {"class": "Bill", "description": "A demand for payment.", "type": "object"}
    (folder / "bill.json").write_text(json.dumps(schema | {"properties": {"total": field, "number": field}}))
    return folder / "bill.json"


@pytest.fixture(scope="module")
def address(deployment):
    """The page's address, once the three files are held."""
    stack = deployment
    stack.docweir("blueprint", "promote", write_blueprint(stack.folder))
    stack.apply(write_policy(stack.folder))
    files = {INVOICE: pdf("Bill for tiles, total: 12O"), VIDEO: film(), COSTLY: pdf(507)}
    for key, body in files.items():
        stack.upload(key, body)
    codes = [stack.wait(key, lambda document: document.held).held.code for key in files]
    assert codes == ["missing-field", "missing-field", "spend-cap"]
    with stack.review_page() as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, address, stack):
    with new_page(browser) as made:
        made.goto(address)
        yield made


def choose(page, key):
    """Open a file from the queue, which may also have the held files of other tests."""
    sees(page, "body:is([data-state=shown], [data-state=finished])")
    page.locator("#queue").get_by_role("button", name=key).click()
    shows(page, key)


def is_live(document):
    return document.state == "live" and not document.queue


def test_corrected_fields_become_metadata_and_undo_holds_the_file_again(stack, page):
    choose(page, INVOICE)
    sees(page, "#picture img")
    sees(page, ".field", "missing")
    page.locator(".box[title^=total]").dispatch_event("click")  # the double gives every field the same box
    page.keyboard.press("Control+a")
    page.keyboard.type("120")
    page.get_by_label("field number").fill("4417")
    page.keyboard.press("Control+Enter")
    sees(page, "#status", f"Corrected {INVOICE}")
    assert stack.wait(INVOICE, is_live).review.by.startswith("arn:aws:")
    assert stack.chunks(INVOICE)[0].metadata["total"] == "120"

    sees(page, "body:is([data-state=shown], [data-state=finished])")
    page.keyboard.press("u")
    shows(page, INVOICE)
    assert page.get_by_label("field total").input_value() == "12O"
    stack.wait(INVOICE, lambda document: document.held and not document.queue)
    assert stack.chunks(INVOICE) == []


def test_a_video_plays_from_the_inbox_and_can_be_rejected(stack, page):
    choose(page, VIDEO)
    page.locator("#texts button").last.click()
    page.wait_for_function("() => document.querySelector('video').played.length > 0")
    assert page.locator("video").evaluate("video => video.videoWidth") == 320
    page.keyboard.press("r")
    sees(page, "#status", f"Rejected {VIDEO}")
    choose(page, VIDEO)
    sees(page, "#reason", "presenter was not found")
    assert stack.document(VIDEO).held.code == "rejected"


def test_a_cost_is_shown_and_is_paid_only_after_its_approval(stack, page):
    choose(page, COSTLY)
    sees(page, "#reason", "$0.01")
    document_id = stack.document(COSTLY).id
    assert stack.bda.of(document_id) == []
    page.locator("#approve").dblclick(delay=100)
    sees(page, "#status", f"Approved {COSTLY}")
    stack.wait(COSTLY, is_live)
    assert len(stack.bda.of(document_id)) == 1
    assert not page.locator("#undo").is_visible()
