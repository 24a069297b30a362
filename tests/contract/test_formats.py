"""What a release stored has to open in every later one. Add a store for each new format, and never rewrite one."""

import gzip
import json
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from docweir.chunking import chunk_published
from docweir.model.blocks import Extraction
from docweir.model.record import document_id, published_key
from docweir.runtime.store import DATABASE, open_store
from docweir.search.search import Query, search
from docweir.storage.readings import load_extraction
from tests.doubles.bedrock import WordEmbedder
from tests.records import as_format_1

STORES = sorted((Path(__file__).parents[1] / "fixtures/formats").glob("store-*.sqlite.gz"))


@pytest.fixture(params=STORES, ids=lambda path: path.name)
def store(request, tmp_path):
    (tmp_path / DATABASE).write_bytes(gzip.decompress(request.param.read_bytes()))
    return open_store(tmp_path, create=False, embedder=WordEmbedder())


def keeps(loaded, stored):
    """Whether all that was stored is still there. Fields may have been added."""
    if isinstance(stored, dict):
        return all(name in loaded and keeps(loaded[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(keeps, loaded, stored))
    return loaded == stored


def test_the_ledger_and_the_policy_open_whole(store):
    states = {document.key: document.state for document in store.ledger.documents()}
    assert states == {"in/empty.md": "held", "in/gone.md": "deleted", "in/leave.md": "live", "in/prices.pdf": "live"}
    for name, body in store.database.run("SELECT id, body FROM ledger"):
        document, stored = store.ledger.get(name), json.loads(body)
        loaded = as_format_1(document) if stored["format"] == 1 else document.model_dump(mode="json")
        assert keeps(loaded, stored)
    policy = json.loads(store.database.value("SELECT body FROM policies"))
    assert keeps(store.ledger.policy().model_dump(mode="json"), policy)


def test_blocks_open_whole(store):
    keys = list(store.objects.keys("documents/"))
    assert len(keys) == 3
    for key in keys:
        loaded = TypeAdapter(Extraction).dump_python(load_extraction(store, key), mode="json")
        assert keeps(loaded, json.loads(store.objects.get(key)))


def test_published_markdown_still_cites_its_pages(store):
    chunks = chunk_published(store.objects.get(published_key(document_id("in/prices.pdf"))).decode())
    assert "FX-301" in "".join(chunk.text for chunk in chunks if chunk.metadata["page_start"] == 1)
    assert (chunks[-1].metadata["page_end"], chunks[-1].metadata["tenant"]) == (2, "acme")


def test_the_index_still_answers(store):
    [hit] = search(store, Query(text="Holiday days", tenant="acme", audiences=["staff"], limit=1))
    assert "thirty" in hit.text
    assert (hit.metadata["section"], hit.metadata["year"]) == ("Leave > Holiday", 2026)
