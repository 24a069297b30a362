"""The parts of the docs that come from the code, and the written tables that must keep up with it."""

from docweir.model.chunk_limits import RESERVED_KEYS
from docweir.model.policy import Collection
from scripts import docs
from scripts.toolchain import ROOT
from tests.examples import text

PAGES = {path.name: path.read_text() for path in (ROOT / "docs").rglob("*.md")}


def test_every_generated_part_is_up_to_date():
    stale = [name for name, page in PAGES.items() if docs.regenerated(page) != page]
    assert not stale, "Run `make docs`."


def test_every_generator_is_used():
    used = {part["name"] for part in docs.PART.finditer("\n".join(PAGES.values()))}
    assert used == set(docs.GENERATORS)


def test_every_reserved_key_is_described():
    described = text("chunks.md#metadata")
    assert [key for key in RESERVED_KEYS if f"`{key}`" not in described] == []


def test_every_key_of_a_collection_says_what_its_change_does():
    described = text("policy.md#what-a-change-does")
    assert [key for key in Collection.model_fields if f"`{key}`" not in described] == []
