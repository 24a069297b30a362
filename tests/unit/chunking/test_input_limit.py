"""Chunks keep within the embedding model's input limit, and lose nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docweir.chunking import chunk_blocks, settings_within
from docweir.markdown import Header
from docweir.model.blocks import Block
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.embedding import COHERE_ENGLISH, MODELS
from tests.doubles.transformation import checked

LIMIT = MODELS["cohere-english"].input_limit
PROSE = [Block("paragraph", f"Rule {number} says that the supplier keeps the records. " * 5) for number in range(40)]
SETTINGS = [
    ChunkSettings(),
    ChunkSettings(max_tokens=512),
    ChunkSettings(max_tokens=4000),
    ChunkSettings(strategy="whole"),
    ChunkSettings(strategy="fixed", max_tokens=1000),
    ChunkSettings(strategy="records", record_pattern="^Rule"),
]
WORDS = st.sampled_from(["the ", "t" * 90, "1,234.50 ", "休暇。", "휴가 ", "Rule\n", "| ", "ß"])


def fitted(blocks, chunking):
    return settings_within(LIMIT, blocks, Header(chunking=chunking))


@pytest.mark.parametrize("name", ["titan2-1024", "titan2-256", "nova-multimodal"])
def test_a_model_that_takes_our_longest_chunk_needs_no_limit(name):
    assert MODELS[name].input_limit is None


def test_settings_whose_chunks_fit_stay_as_they_are():
    assert fitted(PROSE, ChunkSettings()) == ChunkSettings()


def test_large_chunks_become_as_large_as_the_model_allows():
    assert fitted(PROSE, ChunkSettings(strategy="whole")) == ChunkSettings(strategy="whole", max_tokens=400)


@settings(max_examples=40)
@given(st.lists(st.tuples(WORDS, st.integers(1, 600)), min_size=1, max_size=4), st.sampled_from(SETTINGS))
def test_the_model_takes_every_chunk_of_any_text(runs, chunking):
    blocks = [Block("paragraph", "".join(word * count for word, count in runs).strip())]
    for chunk in chunk_blocks(blocks, Header(chunking=fitted(blocks, chunking))):
        checked(chunk.text, {}, COHERE_ENGLISH)


@pytest.mark.parametrize("chunking", SETTINGS)
def test_no_text_is_lost(chunking):
    chunks = chunk_blocks(PROSE, Header(chunking=fitted(PROSE, chunking)))
    text = " ".join(chunk.text for chunk in chunks)
    assert all(text.count(f"Rule {number} ") >= 5 for number in range(40))
