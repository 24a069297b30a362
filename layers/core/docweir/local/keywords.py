"""Keyword candidates, from SQLite's FTS5."""

import sqlite3
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from docweir.local.attributes import Mask
from docweir.model.blocks import Metadata

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]")

Ids = NDArray[np.intp]


def indexable(text: str, metadata: Metadata) -> str:
    """Return what FTS5 should index for a chunk: its file's key, its section path and its text."""
    return _spaced(f"{metadata.get('source_key', '')}\n{metadata.get('section', '')}\n{text}")


def _spaced(text: str) -> str:
    """Return the text with spaces around each character of a script that has none, such as Chinese.

    FTS5 splits words only at spaces and punctuation.
    """
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))


class Finder:
    """Finds chunks in one version of the index, and remembers where the latest keywords occur."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._chunks_with = lru_cache(maxsize=256)(self._read)

    def best(self, keywords: Sequence[str], allowed: Mask, limit: int) -> Ids:
        """Return the allowed chunks that have the most and the rarest of the keywords, best first.

        Rarity is counted among the allowed chunks. FTS5's own BM25 counts it among all chunks, so with that,
        another tenant's files would change which chunks are chosen.
        """
        total = np.count_nonzero(allowed)
        scores = np.zeros(len(allowed))
        for keyword in keywords:
            ids = self._chunks_with(keyword)
            ids = ids[allowed[ids]]
            scores[ids] += np.log1p(total / (len(ids) + 1))
        found = np.flatnonzero(scores)
        return found[np.argsort(-scores[found], kind="stable")[:limit]]

    def _read(self, keyword: str) -> Ids:
        # In quotes, a keyword is a phrase, and nothing in it is read as FTS5 syntax.
        phrase = '"' + _spaced(keyword).replace('"', " ").replace("\0", " ") + '"'
        # One string is much quicker to read than a row for each chunk.
        sql = "SELECT group_concat(rowid) FROM words WHERE words MATCH ?"
        listed = self._connection.execute(sql, (phrase,)).fetchone()[0]
        return np.fromstring(listed or "", dtype=np.intp, sep=",")
