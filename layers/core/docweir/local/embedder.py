"""Turns text into vectors, with a sentence-embedding model."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from docweir.local.cores import CORES
from docweir.local.models import POOLING_FILE, PROMPTS_FILE, TextModel

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
WINDOW_TOKENS = 256  # small models are trained on this many, so a longer text is embedded in windows
# The E5 models are trained with these prefixes, and none of their files says so.
_E5_NAME = re.compile(r"(?i)\be5-(?:small|base|large)")
_E5_PREFIXES = {"query": "query: ", "passage": "passage: "}

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return one row for each text. All rows have the same length."""


class OnnxEmbedder:
    """Embeds text with an ONNX model. `model` is a name on Hugging Face, or a folder, and is loaded on first use."""

    def __init__(self, model: str = DEFAULT_MODEL, *, use_prefixes: bool = True) -> None:
        self.model = model
        self._use_prefixes = use_prefixes

    def load(self) -> None:
        """Load the model now, so that a wrong name fails at once."""
        _ = self._prefixes, self._pools_first_token

    def embed(self, texts: Sequence[str]) -> Vectors:
        self.load()
        prefix = self._prefixes.get("passage") or self._prefixes.get("document", "")
        with ThreadPoolExecutor(CORES) as pool:
            return np.array(list(pool.map(self._embed_one, [prefix + text for text in texts])), dtype=np.float32)

    def embed_query(self, text: str) -> Vectors:
        return self._embed_one(self._prefixes.get("query", "") + text)

    def _embed_one(self, text: str) -> Vectors:
        whole = self._loaded.tokenizer.encode(text)
        states = []
        for window in (whole, *whole.overflowing):
            tokens = np.atleast_2d(self._loaded.run(window))
            states.append(tokens[:1] if self._pools_first_token else tokens)
        mean: Vectors = np.concatenate(states).mean(axis=0)
        return mean

    @cached_property
    def _loaded(self) -> TextModel:
        return TextModel(self.model, WINDOW_TOKENS)

    @cached_property
    def _pools_first_token(self) -> bool:
        return bool(self._loaded.settings(POOLING_FILE).get("pooling_mode_cls_token"))

    @cached_property
    def _prefixes(self) -> dict[str, str]:
        """Return what the model expects in front of a query and of a passage."""
        if not self._use_prefixes:
            return {}
        stated = self._loaded.settings(PROMPTS_FILE).get("prompts") or {}
        if not any(stated.values()) and _E5_NAME.search(Path(self.model).name):
            return _E5_PREFIXES
        return dict(stated)
