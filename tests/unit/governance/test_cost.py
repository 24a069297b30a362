from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from docweir import readers
from docweir.governance import apply_cost as costing
from docweir.governance.apply import plan
from docweir.governance.rollback import release, roll_back_document
from docweir.model import prices
from docweir.parsers.stack.engines import StackParsers
from tests.backfill import ATTRIBUTES
from tests.media import pdf
from tests.world import collection, local_world, policy

ONE_SCANNED_PAGE = Path(__file__).parents[2] / "fixtures/cases/agreement-with-scanned-signature-page.pdf"


@pytest.fixture
def world():
    with local_world() as made:
        made.apply(collection("in/known/"))
        made.upload("in/known/a.md", "Otters swim. " * 600)
        for number in range(3):
            made.upload(f"in/new/{number}.pdf", ONE_SCANNED_PAGE.read_bytes())
        made.drain()
        yield made


def cost(world, *collections):
    ports = replace(world.ports, parsers=StackParsers("bda", {"bda": None}))  # it can plan, but cannot call its engine
    return costing.cost(ports, plan(ports, policy(*collections)))


def test_stored_documents_cost_only_their_embedding(world):
    assert cost(world, collection("in/known/", owner="new")) == costing.Cost()
    total = cost(world, collection("in/known/", audience="hr"))
    assert (total.to_read, total.parser_usd) == (0, 0)
    assert 1500 < total.tokens < 4000


def test_files_never_read_cost_their_hard_pages(world, monkeypatch):
    monkeypatch.setattr(costing, "MEASURED", 2)
    total = cost(world, collection("in/known/"), collection("in/new/"))
    assert (total.to_read, total.measured, total.paid_pages) == (3, 2, 3)
    assert total.parser_usd == pytest.approx(3 * prices.BDA_PAGE)
    assert cost(world, collection("in/known/"), collection("in/new/", parser="bda")).paid_pages > 3


def test_no_change_of_access_retention_or_chunking_reads_or_pays_again(aws, monkeypatch):
    key = "in/a.pdf"
    aws.apply(collection())
    for ending in (b"", b"\n"):
        aws.upload(key, pdf("A typed page, and after it a scanned one.", 500) + ending)
        aws.drain()
    monkeypatch.setattr(readers, "read", None)
    monkeypatch.setattr(type(aws.ports.parsers.engine("bda")), "start", None)

    def change(**settings):
        assert costing.cost(aws.ports, plan(aws.ports, policy(collection(**settings)))).to_read == 0
        aws.apply(collection(**settings))
        aws.drain()
        return aws.document(key).state

    assert change(tenant="other", audience="hr", chunking={"max_tokens": 64}) == "live"
    aws.wait(2 * 86400)
    assert (change(retention="1d"), change(retention="1d", audience="hr"), change()) == ("held", "held", "live")
    aws.apply(collection("elsewhere/"))
    aws.drain()
    aws.apply(collection())
    aws.drain()
    roll_back_document(aws.ports, key, "tester")
    assert change(audience="hr") == "held"
    release(aws.ports, key)
    aws.drain()
    assert aws.document(key).state == "live"


@pytest.mark.parametrize("setting", [{"attributes": ATTRIBUTES}, {"chunk_context": True}])
def test_a_new_question_for_the_model_is_priced(world, setting):
    world.ports = replace(world.ports, model=Mock(model_id="auto"))
    total = cost(world, collection("in/known/", **setting))
    assert total.to_ask == 1
    assert 0 < total.model_usd < 0.1
