"""`--rerank` on a laptop: a cross-encoder reads the question together with each of the best chunks."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial

from docweir.local.cores import CORES
from docweir.local.models import TextModel

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MOST_TEXTS = 10  # each one costs about as much as embedding a chunk
MAX_TOKENS = 512


class CrossEncoder:
    """Scores texts against a question. `model` is a name on Hugging Face, or a folder, and is loaded on first use."""

    def __init__(self, model: str = DEFAULT_RERANKER) -> None:
        self.model = model

    def __call__(self, query: str, texts: Sequence[str]) -> list[float]:
        """Return each text's log-odds of being the answer.

        Pass the best texts first. Only the first MOST_TEXTS are scored, and the others get the lowest of those scores.
        """
        with ThreadPoolExecutor(CORES) as pool:
            scores = list(pool.map(partial(_score, self._loaded, query), texts[:MOST_TEXTS]))
        return scores + [min(scores)] * (len(texts) - len(scores))

    @cached_property
    def _loaded(self) -> TextModel:
        return TextModel(self.model, MAX_TOKENS)


def _score(model: TextModel, query: str, text: str) -> float:
    return float(model.run(model.tokenizer.encode(query, text))[0])
