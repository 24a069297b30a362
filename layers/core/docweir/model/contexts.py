"""Model-written context: one sentence for each chunk that says what it is about, so that search finds it more often.

The sentences are asked for as string attributes, so they are checked, cached and charged as attributes are.
"""

import hashlib
import json
from collections.abc import Sequence

from docweir.model import prices
from docweir.model.attributes import Attribute, Question
from docweir.model.filters import batches

MAX_CHUNKS = 2000  # of one document
MAX_BYTES = 200
CHUNKS_PER_QUESTION = 20  # their sentences must fit in one reply
OPENING_CHARACTERS = 3000
_QUESTION_BYTES = 5000  # the opening and the instructions
_INSTRUCTION = "For search: one short sentence, in the text's language, on what {} is about within this document."


def fingerprint(text: str) -> str:
    """Return a hash of a chunk's text. Its context is stored under this hash, so a changed chunk has no context."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def context_questions(texts: Sequence[str]) -> list[tuple[Question, dict[str, str]]]:
    """Return the questions that ask a model for these chunks' contexts.

    Each comes with a mapping from its keys, such as `passage1`, to the fingerprint of that chunk.
    """
    opening = "\n".join(texts[:CHUNKS_PER_QUESTION])[:OPENING_CHARACTERS]
    made = []
    for some in batches(texts[:MAX_CHUNKS], CHUNKS_PER_QUESTION):
        passages = {f"passage{number}": text for number, text in enumerate(some, 1)}
        attributes = {
            key: Attribute(type="string", instruction=_INSTRUCTION.format(key), max_bytes=MAX_BYTES) for key in passages
        }
        shown = json.dumps({"opening": opening} | passages, ensure_ascii=False)
        fingerprints = {key: fingerprint(text) for key, text in passages.items()}
        made.append((Question(attributes=attributes, text=shown, is_excerpt=False), fingerprints))
    return made


def estimate_usd(model_id: str, chunks: int) -> float:
    """Return about what the contexts of a document with this many chunks cost."""
    chunks = min(chunks, MAX_CHUNKS)
    calls = -(-chunks // CHUNKS_PER_QUESTION)
    return prices.model_usd(model_id, calls * _QUESTION_BYTES + chunks * prices.CHUNK_BYTES, chunks)
